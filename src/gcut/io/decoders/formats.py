"""Choosing a decoder by a file's content."""

from dataclasses import replace
from pathlib import Path
from stat import S_ISDIR, S_ISREG

import numpy as np
import PIL

from gcut.io.decoders.arrays import decode_npy
from gcut.io.decoders.lazy import lazy_samples
from gcut.io.decoders.pictures import decode_heif, decode_picture
from gcut.io.decoders.raster import Raster
from gcut.io.decoders.request import Request
from gcut.io.decoders.tiff import decode_tiff
from gcut.io.failures import UnknownFormatError
from gcut.io.folders import is_zarr
from gcut.io.limits import PICTURE_SUFFIXES
from gcut.io.side_files import SideFiles, is_vrt, start_of
from gcut.types.arrays import is_lazy
from gcut.types.errors import InputError
from gcut.types.extras import require_extra

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_MAP_STARTS = {
    "JP2OpenJPEG": (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51"),
    "HFA": (b"EHFA_HEADER_TAG",),
    "netCDF": (b"CDF\x01", b"CDF\x02", b"\x89HDF"),
}
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")


def decode(path: Path, request: Request) -> Raster:
    """What a file holds, with what its side files say."""
    path = path.absolute()
    raster = _decode_by_content(path, request)
    if request.lazy in (False, "auto") or is_lazy(raster.samples):
        return raster
    require_extra("dask", "working in tiles")  # Of a picture that can only be decoded whole
    return replace(raster, samples=lazy_samples(raster.samples, request.name))


def is_jpeg(path: Path) -> bool:
    return path.is_file() and start_of(path).startswith(b"\xff\xd8")


def _decode_by_content(path: Path, request: Request) -> Raster:
    if S_ISDIR(mode := path.stat().st_mode):
        if not is_zarr(path):
            raise InputError("this is a folder, and has no Zarr metadata")
        require_extra("dask", "reading Zarr")
        from gcut.io.decoders.zarrs import decode_zarr

        return decode_zarr(path, request)
    if not S_ISREG(mode):  # Opening a pipe would wait for ever.
        raise InputError("this is not a regular file")
    if not (start := start_of(path)):
        raise UnknownFormatError("the file is empty")
    if start.startswith(_TIFF_STARTS):
        return decode_tiff(path, request)
    sides = SideFiles.of(path)
    if driver := _map_driver(path, start, sides):
        from gcut.io.decoders.maps import decode_map

        return decode_map(path, request, driver)
    raster = _decode_plain(path, request, start)
    if not sides.tell_of_a_map:
        return raster
    from gcut.io.decoders.maps import on_the_map

    return on_the_map(raster, path, request)


def _map_driver(path: Path, start: bytes, sides: SideFiles) -> str | None:
    """ENVI's data starts with no mark, and is known by the header beside it."""
    if is_vrt(start):
        return "VRT"
    has_header = sides.header not in (None, path) and path.suffix.lower() not in PICTURE_SUFFIXES
    if sides.header and has_header and start_of(sides.header).startswith(b"ENVI"):
        return "ENVI"
    return next((name for name, marks in _MAP_STARTS.items() if start.startswith(marks)), None)


def _decode_plain(path: Path, request: Request, start: bytes) -> Raster:
    if start.startswith(np.lib.format.MAGIC_PREFIX):
        return decode_npy(path, request)
    with path.open("rb") as file:
        if start[4:8] == b"ftyp" and any(brand in start[:32] for brand in _HEIC_BRANDS):
            return decode_heif(file, request)
        try:
            return decode_picture(file, request)
        except PIL.UnidentifiedImageError:
            raise UnknownFormatError(
                "not an image that gcut reads (docs/files.md lists the formats), "
                "or its header is damaged"
            ) from None
