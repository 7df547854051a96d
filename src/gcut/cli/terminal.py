"""What the commands print. Results go to stdout; notes and problems go to stderr."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

_WIDEST_TABLE = 1000
_HEADINGS = {
    "name": "",
    "n_regions": "Regions",
    "covering": "Covering",
    "pri": "PRI",
    "vi": "VI",
    "boundary_f": "Boundary F",
    "instance_f1": "Instance F1",
    "sm": "SM",
    "seconds": "Seconds",
}

Row = Mapping[str, str | float | None]


def say(line: str) -> None:
    print(printable(line), flush=True)


def note(line: str) -> None:
    sys.stderr.write(f"{printable(line)}\n")


def complain(problem: str) -> None:
    note(f"gcut: {problem}")


def note_left_out(files: Sequence[Path]) -> None:
    if files:
        note(f"Left out {counted(len(files), 'other file')}, such as {min(files)}.")


def printable(text: str) -> str:
    """One line, in which a file's name can neither steer the terminal nor fail to encode."""
    text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def print_scores(rows: Sequence[Row]) -> None:
    """Print the columns that the rows fill. Nothing is cut short."""
    from rich.console import Console
    from rich.table import Table

    def cell(value: str | float | None) -> str:
        return f"{value:.3f}" if isinstance(value, float) else printable(str(value))

    keys = [key for key in _HEADINGS if any(row.get(key) is not None for row in rows)]
    table = Table(box=None, pad_edge=False)
    for key in keys:
        table.add_column(_HEADINGS[key], justify="left" if key == keys[0] else "right")
    for row in rows:
        table.add_row(*(cell(row[key]) for key in keys))
    Console(markup=False, emoji=False, width=_WIDEST_TABLE).print(table)
