"""The other files that make up an image: those beside it, and those that it names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from gcut.io.failures import blaming
from gcut.io.products import product_metadata
from gcut.types.errors import InputError

# The elements, attributes and metadata keys by which GDAL's XML names a raster
_NAMING = {"sourcefilename", "sourcedataset", "dempath", "x_dataset", "y_dataset", "overview_file"}
_NOT_FOLLOWED = {"processingsteps", "verticalshiftgrids", "root_path"}


class SideFiles(NamedTuple):
    """Those that exist. The system is ESRI's, the header ENVI's, and the last three are GDAL's."""

    world: Path | None
    system: Path | None
    header: Path | None
    product: Path | None
    metadata: Path | None
    mask: Path | None
    overviews: Path | None

    @classmethod
    def of(cls, path: Path) -> "SideFiles":
        stem, suffix = path.parent / path.stem, path.suffix
        worlds = (f".{suffix[1:2]}{suffix[-1:]}w", f"{suffix}w", ".wld") if suffix else ()
        return cls(
            first_existing(stem, *worlds),
            first_existing(stem, ".prj"),
            first_existing(stem, f"{suffix}.hdr", ".hdr"),
            product_metadata(path),
            first_existing(path, ".aux.xml"),
            first_existing(path, ".msk"),
            first_existing(path, ".ovr"),
        )

    @property
    def tell_of_a_map(self) -> bool:
        return bool(self.world or self.metadata or self.mask)


def files_read_with(path: Path) -> list[Path]:
    """The file and all that GDAL would open for it. Anything but a local file is refused."""
    files, seen = [path], {os.path.realpath(path)}
    for file in files:
        with blaming(file.name if file != path else None):
            for other in (*filter(None, SideFiles.of(file)), *_named_by(file)):
                if (real := os.path.realpath(other)) not in seen:
                    seen.add(real)
                    files.append(other)
    return files


def start_of(path: Path, length: int = 1024) -> bytes:
    """By default, as much as GDAL looks at to tell a format."""
    with path.open("rb") as file:
        return file.read(length)


def is_dicom(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.is_file() and start_of(path)[128:132] == b"DICM"


def is_vrt(start: bytes) -> bool:
    return b"<VRTDataset" in start.partition(b"\0")[0]


def _named_by(path: Path) -> Iterator[Path]:
    start = start_of(path) if path.is_file() else b""
    if apart := re.match(rb"NRRD0(?:.+\n)+?data ?file: *(.+)", start):
        yield from filter(Path.is_file, [path.parent / os.fsdecode(apart[1].strip())])
    if not (is_vrt(start) or path.name.lower().endswith(".aux.xml")):
        return
    for node in ElementTree.parse(path).iter():
        entries = {name.lower(): value for name, value in node.items()}
        entries[entries.get("key", node.tag.rpartition("}")[2]).lower()] = node.text or ""
        if others := _NOT_FOLLOWED & entries.keys():
            raise InputError(f"a VRT with {min(others)} is not read: convert it to GeoTIFF")
        folder = path.resolve().parent if entries.get("relativetovrt", "0") != "0" else Path()
        yield from (_source(folder, entries[key]) for key in _NAMING & entries.keys())


def _source(folder: Path, name: str) -> Path:
    """GDAL takes a name with a prefix as an address, and a file of text as a service's."""
    _, plain = os.path.splitdrive(name)
    is_variable = name.startswith('NETCDF:"')
    path = folder / (name.split('"')[1] if is_variable else name)
    if (":" in plain and not is_variable) or "://" in name or not path.is_file():
        raise InputError(f"it names {name}, which is not a file on this machine")
    start = start_of(path)
    if start.lstrip().startswith((b"<", b"{")) and b"\0" not in start and not is_vrt(start):
        raise InputError(f"it names {name}, which describes a service and holds no pixels")
    return path


def first_existing(start: Path, *endings: str) -> Path | None:
    names = (f"{start}{case(ending)}" for ending in endings for case in (str.lower, str.upper))
    # Unlike Path's method, this takes a name that is too long as absent.
    return next(map(Path, filter(os.path.isfile, names)), None)
