"""The files that a list of files, folders and patterns stands for."""

import glob
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from gcut.batch.combined import FOLDER
from gcut.batch.records import is_output
from gcut.io.failures import UnknownFormatError
from gcut.io.folders import is_zarr
from gcut.io.naming import n_shared
from gcut.io.search import is_searched, is_store, real_path, walk


class Input(NamedTuple):
    """A file, and the folder below the output folder in which its results go.

    A guess may well be no image: it has no extension, or an unusual one and is listed with others.
    An image of several files has `others`, and its results may be named for an `alias`.
    """

    path: Path
    subfolder: Path
    is_guess: bool = False
    others: tuple[Path, ...] = ()
    alias: Path | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        return self.path, *self.others

    def is_no_image(self, error: Exception) -> bool:
        """Whether an error only shows that the guess was wrong."""
        return self.is_guess and isinstance(error, UnknownFormatError)


@dataclass
class Found:
    inputs: list[Input] = field(default_factory=list)
    incomplete: list[Input] = field(default_factory=list)  # Images that lack one of their files
    left_out: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def find_inputs(
    places: Sequence[Path], out: Path, is_wanted: Callable[[Path], bool], noun: str
) -> Found:
    """Find files in a fixed order, and keep the folders below the one that all places share.

    Places that share no folder are each laid out as if alone. A lone file is always taken. The
    shell may have made a list of files, so earlier outputs in one are not.
    """
    found = Found()
    taken: dict[Path, tuple[Input, Path]] = {}
    for given in places:
        place = _absolute(given) if given.name in ("", "..") and is_zarr(given) else given
        root, files = _search(place, real_path(out), found.problems)
        if root is None:
            continue
        is_named = files == [place] and not (len(places) > 1 and is_output(place))
        wanted = {path for path in files if (is_named and len(places) == 1) or is_wanted(path)}
        guesses = {p for p in files if is_named or (_is_bare(p) and p.is_file())} - wanted
        others = [path for path in files if path not in wanted and path not in guesses]
        left_out = [path for path in others if not is_output(path)]
        for path in sorted(wanted | guesses):
            taken.setdefault(
                _absolute(path), (Input(path, Path(), path in guesses), _absolute(root))
            )
        found.left_out += left_out
        holds_outputs = len(left_out) < len(others) or real_path(place) == real_path(out / FOLDER)
        if not (wanted or guesses or (holds_outputs and len(places) > 1)):
            found.problems.append(f"{place}: no {noun} were found there")

    depth = n_shared({root.parts for _, root in taken.values()})
    for absolute, (item, root) in sorted(taken.items()):
        below = absolute.parent.parts[depth if depth > 1 else len(root.parts) :]
        found.inputs.append(item._replace(subfolder=Path(*below)))
    return found


def _search(place: Path, out: Path, problems: list[str]) -> tuple[Path | None, list[Path]]:
    """The folder that a place starts from, and all the files that it covers."""
    if place.is_file() or is_store(place):
        return place.parent, [place]
    if place.is_dir():
        return place, list(walk(place, problems, out))
    if place.exists() or not _is_pattern(str(place)):
        problems.append(f"{place}: {'not a file' if place.exists() else 'no such file or folder'}")
        return None, []
    root = Path(*takewhile(lambda part: not _is_pattern(part), place.parts))
    starts_in_out = real_path(root).is_relative_to(out)
    files: dict[Path, Path] = {}
    stores: set[Path] = set()
    matches = map(Path, sorted(glob.glob(str(place), recursive=True)))  # noqa: PTH207
    # `**` goes round a loop of links, so a file keeps only the shortest way to it.
    for match in sorted(matches, key=lambda match: len(match.parts)):
        if not stores.isdisjoint(match.parents):
            continue
        if is_store(match):
            stores.add(match)
        if starts_in_out or not real_path(match).is_relative_to(out):
            for path in walk(match, problems, out) if is_searched(match) else [match]:
                files.setdefault(path.parent.resolve() / path.name, path)
    return root, list(files.values())


def _is_bare(path: Path) -> bool:
    """Whether it has no extension. DICOM files are often named by numbers with dots."""
    return not path.suffix[1:].strip("0123456789")


def _is_pattern(text: str) -> bool:
    return any(sign in text for sign in "*?[")


def _absolute(path: Path) -> Path:
    """Unlike `resolve`, this keeps the name of a link."""
    return Path(os.path.abspath(path))  # noqa: PTH100
