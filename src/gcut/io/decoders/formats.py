"""Choosing a decoder by a file's content."""

from dataclasses import replace
from pathlib import Path
from stat import S_ISDIR, S_ISREG

import numpy as np
import PIL

from gcut.io.decoders.arrays import decode_npy
from gcut.io.decoders.lazy import lazy_samples
from gcut.io.decoders.maps import on_the_map
from gcut.io.decoders.pictures import decode_heif, decode_picture
from gcut.io.decoders.raster import Raster
from gcut.io.decoders.request import Request
from gcut.io.decoders.tiff import decode_tiff
from gcut.io.failures import UnknownFormatError
from gcut.io.folders import is_zarr
from gcut.types.arrays import is_lazy
from gcut.types.errors import InputError
from gcut.types.extras import require_extra

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")


def decode(path: Path, request: Request) -> Raster:
    """What a file holds, with what its side files say."""
    path = path.absolute()
    raster = on_the_map(_decode_by_content(path, request), path)
    if request.lazy in (False, "auto") or is_lazy(raster.samples):
        return raster
    require_extra("dask", "working in tiles")  # Of a picture that can only be decoded whole
    return replace(raster, samples=lazy_samples(raster.samples, request.name))


def is_jpeg(path: Path) -> bool:
    return path.is_file() and _start_of(path).startswith(b"\xff\xd8")


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(32)


def _decode_by_content(path: Path, request: Request) -> Raster:
    if S_ISDIR(mode := path.stat().st_mode):
        if not is_zarr(path):
            raise InputError("this is a folder, and has no Zarr metadata")
        require_extra("dask", "reading Zarr")
        from gcut.io.decoders.zarrs import decode_zarr

        return decode_zarr(path, request)
    if not S_ISREG(mode):  # Opening a pipe would wait for ever.
        raise InputError("this is not a regular file")
    if not (start := _start_of(path)):
        raise UnknownFormatError("the file is empty")
    if start.startswith(_TIFF_STARTS):
        return decode_tiff(path, request)
    if start.startswith(np.lib.format.MAGIC_PREFIX):
        return decode_npy(path, request)
    with path.open("rb") as file:
        if start[4:8] == b"ftyp" and any(brand in start for brand in _HEIC_BRANDS):
            return decode_heif(file, request)
        try:
            return decode_picture(file, request)
        except PIL.UnidentifiedImageError:
            raise UnknownFormatError(
                "not an image that gcut reads (PNG, JPEG, TIFF, WebP, AVIF, HEIC, BMP, GIF, PNM, "
                "NPY, Zarr), or its header is damaged"
            ) from None
