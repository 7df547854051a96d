"""The command that a report offers for saving another count."""

import os
import shlex
from collections.abc import Sequence
from typing import NamedTuple


class Command(NamedTuple):
    """Where to run it, and the text on either side of the count."""

    where: str = "In Python:"
    start: str = "gcut.write(result.at("
    end: str = '), "labels.tif")'


def pick_from_saved(name: str) -> Command:
    start = f"gcut pick {_quoted(_as_path(name))} --regions "
    return Command("Run this in the folder of this page:", start, " -o .")


def pick_after(verb: str, files: Sequence[str], options: Sequence[str], name: str) -> Command:
    """Repeat the run and pick from it. `--regions` steers the search, so it could give another cut.

    The folder is a new one, since a run with other options replaces the outputs that it finds.
    """
    folder = _quoted(_as_path(f"{name}-picked"))
    again = " ".join(map(_quoted, [verb, *map(_as_path, files), *options]))
    start = f"gcut {again} --save result -o {folder} && gcut pick {folder}/*.npz --regions "
    return Command("Run this in the folder of the files that it names:", start, f" -o {folder}")


def _as_path(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def _quoted(word: str) -> str:
    """For a POSIX shell. What cannot be shown or copied is spelled as bytes."""
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(word)) + "'"
