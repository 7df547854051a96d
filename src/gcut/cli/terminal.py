"""What the commands print. Results go to stdout; progress and problems go to stderr."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from gcut.cli.interrupts import finally_calling
from gcut.runtime import progress

_SECONDS_BETWEEN_LINES = 10
_WIDEST_TABLE = 1000

Advance = Callable[[], None]
Row = Mapping[str, str | float | None]


def say(line: str) -> None:
    print(printable(line), flush=True)


def note(line: str) -> None:
    sys.stderr.write(f"{printable(line)}\n")


def complain(problem: str) -> None:
    note(f"gcut: {problem}")


def printable(text: str) -> str:
    """One line, in which a file's name can neither steer the terminal nor fail to encode."""
    text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def print_table(rows: Sequence[Row], headings: Mapping[str, str]) -> None:
    """Print those of the columns in `headings` that the rows fill. Nothing is cut short."""
    from rich.console import Console
    from rich.table import Table

    def cell(value: str | float | None) -> str:
        return f"{value:.3f}" if isinstance(value, float) else printable(str(value))

    keys = [key for key in headings if any(row.get(key) is not None for row in rows)]
    table = Table(box=None, pad_edge=False)
    for key in keys:
        table.add_column(headings[key], justify="left" if key == keys[0] else "right")
    for row in rows:
        table.add_row(*(cell(row[key]) for key in keys))
    Console(markup=False, emoji=False, width=_WIDEST_TABLE).print(table)


@contextmanager
def showing_progress(n_steps: int = 1) -> Iterator[Advance]:
    """Show the work's own reports, and give a function to call after each of its steps."""
    with (_bar if sys.stderr.isatty() else _log)(n_steps) as (listener, advance):  # noqa: SIM117
        with progress.listening(listener):
            yield advance


def _staged(stage: str, done: float | None) -> str:
    return stage if done is None else f"{stage} {done:.0%}"


@contextmanager
def _bar(n_steps: int) -> Iterator[tuple[progress.Listener, Advance]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    bar = Progress(
        BarColumn(),
        MofNCompleteColumn() if n_steps > 1 else "",
        TimeElapsedColumn(),
        "{task.description}",
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    task = bar.add_task("", total=n_steps if n_steps > 1 else None)

    def listen(stage: str, done: float | None) -> None:
        bar.update(task, description=_staged(stage, done))

    with finally_calling(bar.stop):
        bar.start()
        yield listen, lambda: bar.update(task, advance=1, description="")


@contextmanager
def _log(n_steps: int) -> Iterator[tuple[progress.Listener, Advance]]:
    """For a file or a pipe: say that compiling has begun, and otherwise a line now and then."""
    last_line, n_done, has_compiled = time.monotonic(), 0, False

    def listen(stage: str, done: float | None) -> None:
        nonlocal last_line, has_compiled
        if stage == progress.COMPILING and not has_compiled:
            last_line, has_compiled = time.monotonic(), True
            note(stage)
        elif time.monotonic() > last_line + _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            at_work = f"still at work: {_staged(stage, done)}"
            note(f"{n_done} of {n_steps} done" if n_done else at_work)

    def advance() -> None:
        nonlocal n_done
        n_done += 1
        if n_done < n_steps:
            listen("", None)

    yield listen, advance
