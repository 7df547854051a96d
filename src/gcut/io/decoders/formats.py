"""Choosing a decoder by a file's content."""

import re
from collections.abc import Sequence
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
from gcut.io.limits import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from gcut.io.side_files import SideFiles, is_dicom, is_vrt, start_of
from gcut.runtime.forks import process_lock
from gcut.types.arrays import is_lazy
from gcut.types.errors import InputError
from gcut.types.extras import require_extra

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_MAP_STARTS = {
    "JP2OpenJPEG": (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51"),
    "HFA": (b"EHFA_HEADER_TAG",),
    "netCDF": (b"CDF\x01", b"CDF\x02", b"\x89HDF"),
}
_MICROSCOPES = {"czi": b"ZISRAWFILE", "nd2": b"\xda\xce\xbe\x0a", "lif": rb"(?s)p\0\0\0.{4}\*"}
_WHOLE_SLIDE = b"1.2.840.10008.5.1.4.1.1.77.1.6"
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")


def decode(path: Path, request: Request, slices: Sequence[Path] = ()) -> Raster:
    """What a file holds, with what its side files say. `slices` are the rest of a DICOM series."""
    paths = [file.absolute() for file in (path, *slices)]
    raster = (
        _decode_scan(paths, request, "GDCM") if slices else _decode_by_content(paths[0], request)
    )
    if request.lazy in (False, "auto") or is_lazy(raster.samples):
        return raster
    require_extra("dask", "working in tiles")  # Of a picture that can only be decoded whole
    return replace(raster, samples=lazy_samples(raster.samples, request.name))


def is_one_scan(paths: Sequence[Path]) -> bool:
    """Whether these are slices. DICOM files that are each a series of its own are bands."""
    if not all(map(is_dicom, paths)):
        return False
    require_extra("medical", "reading DICOM")
    with process_lock:
        from gcut.io.decoders.scans import dicom_series

    return len(dicom_series(paths)) < len(paths)


def is_jpeg(path: Path) -> bool:
    return path.is_file() and start_of(path).startswith(b"\xff\xd8")


def _decode_by_content(path: Path, request: Request) -> Raster:
    if S_ISDIR(mode := path.stat().st_mode):
        if not is_zarr(path):
            if slices := sorted(filter(is_dicom, path.iterdir())):
                return _decode_scan(slices, request, "GDCM")
            raise InputError("this is a folder, and has no Zarr metadata or DICOM files")
        require_extra("dask", "reading Zarr")
        with process_lock:
            from gcut.io.decoders.zarrs import decode_zarr

        return decode_zarr(path, request)
    if not S_ISREG(mode):  # Opening a pipe would wait for ever.
        raise InputError("this is not a regular file")
    if not (start := start_of(path)):
        raise UnknownFormatError("the file is empty")
    if reader := _scan_reader(path, start):
        return _decode_scan([path], request, reader)
    if plugin := next((name for name, mark in _MICROSCOPES.items() if re.match(mark, start)), None):
        require_extra("microscopy", f"reading {plugin.upper()}")
        with process_lock:
            from gcut.io.decoders.microscopes import decode_microscopy

        return decode_microscopy(path, request, plugin)
    if start.startswith(_TIFF_STARTS):
        return decode_tiff(path, request)
    sides = SideFiles.of(path)
    if driver := _map_driver(path, start, sides):
        with process_lock:
            from gcut.io.decoders.maps import decode_map

        return decode_map(path, request, driver)
    raster = _decode_plain(path, request, start)
    if not sides.tell_of_a_map:
        return raster
    with process_lock:  # Its first call loads further modules.
        from gcut.io.decoders.maps import on_the_map

        return on_the_map(raster, path, request)


def _scan_reader(path: Path, start: bytes) -> str | None:
    """ITK's name for the format. It reads NIfTI only under that format's own file names."""
    if start[128:132] == b"DICM":
        if _WHOLE_SLIDE not in start:
            return "GDCM"
        if not start.startswith(_TIFF_STARTS):  # ITK would take its tiles for slices.
            raise InputError("a whole slide in DICOM is not read: convert it to TIFF")
    if start.startswith(b"NRRD0"):
        return "Nrrd"
    if start[208:212] == b"MAP " and start[13:15] == b"\0\0":
        return "MRC"
    return "Nifti" if path.name.lower().endswith((".nii", ".nii.gz")) else None


def _decode_scan(paths: Sequence[Path], request: Request, reader: str) -> Raster:
    require_extra("medical", "reading DICOM, NIfTI, NRRD or MRC")
    with process_lock:
        from gcut.io.decoders.scans import decode_scan

    return decode_scan(paths, request, reader)


def _map_driver(path: Path, start: bytes, sides: SideFiles) -> str | None:
    """ENVI's data starts with no mark, and is known by the header beside it."""
    if start.startswith(b"ENVI") and sides.header == path:
        raise UnknownFormatError("this is an ENVI header: give the data file beside it")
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
            if path.suffix.lower() in VIDEO_SUFFIXES:
                raise UnknownFormatError("this is a video: use gcut track") from None
            raise UnknownFormatError(
                "not an image that gcut reads (docs/files.md lists the formats), "
                "or its header is damaged"
            ) from None
