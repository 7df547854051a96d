"""Progress on stderr: a bar on a terminal, and a few lines anywhere else."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gcut.cli.interrupts import finally_calling
from gcut.cli.terminal import note
from gcut.runtime import progress

_SECONDS_BETWEEN_LINES = 10

Advance = Callable[[], None]


@contextmanager
def showing_progress(n_steps: int = 1) -> Iterator[Advance]:
    """Show the work's own reports, and give a function to call after each of its steps."""
    show = _bar if sys.stderr.isatty() else _log
    with show(n_steps) as (listener, advance), progress.listening(listener):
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
