"""The files beside an image in which map software keeps what the image's format does not."""

import os
from pathlib import Path
from typing import NamedTuple


class SideFiles(NamedTuple):
    """A world file, ESRI's coordinate system, and GDAL's metadata and mask: those that exist."""

    world: Path | None
    system: Path | None
    metadata: Path | None
    mask: Path | None

    @classmethod
    def of(cls, path: Path) -> "SideFiles":
        stem, suffix = path.parent / path.stem, path.suffix
        return cls(
            _first(stem, f".{suffix[1:2]}{suffix[-1:]}w", f"{suffix}w", ".wld") if suffix else None,
            _first(stem, ".prj"),
            _first(path, ".aux.xml"),
            _first(path, ".msk"),
        )


def _first(start: Path, *endings: str) -> Path | None:
    names = (f"{start}{case(ending)}" for ending in endings for case in (str.lower, str.upper))
    # Unlike Path's method, this takes a name that is too long as absent.
    return next(map(Path, filter(os.path.isfile, names)), None)
