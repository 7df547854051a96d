"""The files below a folder, among which a Zarr counts as one."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

from gcut.io.folders import is_zarr
from gcut.types.errors import InputError


def walk(top: Path, problems: list[str], out: Path | None = None) -> Iterator[Path]:
    """The files that are not hidden, entering neither `out` nor any folder twice.

    A folder that cannot be listed is noted in `problems`.
    """
    folders, passed = deque([top]), {out} - {real_path(top)}
    while folders:
        if (real := real_path(folder := folders.popleft())) in passed:
            continue
        passed.add(real)
        try:
            for path in sorted(folder.iterdir()):
                if path.name.startswith("."):
                    continue
                if not is_searched(path):
                    yield path
                elif path.is_symlink():  # Last, so that a folder goes by its own name if it can.
                    folders.append(path)
                else:
                    folders.appendleft(path)
        except OSError as error:
            problems.append(f"{folder}: {error.strerror}")


def files_at(place: Path, is_wanted: Callable[[Path], bool]) -> dict[Path, Path]:
    """A file, or the wanted ones below a folder, each with its own folder as seen from there."""
    if not place.exists():
        raise InputError(f"{place}: there is no such file or folder")
    if not is_searched(place):
        return {place: Path()}
    problems: list[str] = []
    paths = sorted(filter(is_wanted, walk(place, problems)))
    if problems:
        raise InputError(problems[0])
    return {path: path.parent.relative_to(place) for path in paths}


def is_store(path: Path) -> bool:
    """Whether a folder is one image, a Zarr, and so is not searched for others."""
    return path.is_dir() and (path.suffix.lower() == ".zarr" or is_zarr(path))


def is_searched(path: Path) -> bool:
    return path.is_dir() and not is_store(path)


def real_path(path: Path) -> Path:
    """Unlike `resolve` before Python 3.13, this accepts a link that leads back to itself."""
    return Path(os.path.realpath(path))
