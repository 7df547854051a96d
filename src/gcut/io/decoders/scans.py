"""Medical scans and tomograms, through SimpleITK: DICOM, NIfTI, NRRD and MRC."""

import gzip
import math
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import SimpleITK as sitk  # noqa: N813

from gcut.io.decoders.part import Index
from gcut.io.decoders.raster import Raster
from gcut.io.decoders.request import Request
from gcut.io.failures import UnknownFormatError, blaming, text_path
from gcut.io.side_files import start_of
from gcut.types.arrays import Array
from gcut.types.errors import InputError
from gcut.types.image import Geometry
from gcut.types.units import in_one_unit

_SERIES, _INSTANCE, _POSITION = "0020|000e", "0020|0013", "0020|0032"
_FRAME_TIMES = ("0018|1063", "0018|1065")
_PIXEL_SPACINGS = ("0028|0030", "0018|1164")
_ROWS_TAG = re.compile(rb"\x28\0\x10\0(US|\x02\0\0\0)")
_RUN_LENGTH_CODED = b"1.2.840.10008.1.2.5"
_UNEVENNESS = 0.1  # Of the step between slices


@dataclass(frozen=True, eq=False)
class Scan:
    """Files as one array. Its first axes count the files, and its last a voxel's values."""

    files: Array
    reader: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    chunks: tuple[int, ...]

    def __getitem__(self, index: Index, /) -> Array:
        spans = [np.atleast_1d(np.arange(n)[at]) for n, at in zip(self.shape, index, strict=True)]
        outer, inner = spans[: self.files.ndim], spans[self.files.ndim : -1]
        samples = np.empty(tuple(map(len, spans)), self.dtype)
        for place in np.ndindex(*map(len, outer)):
            path = self.files[tuple(span[at] for span, at in zip(outer, place, strict=True))]
            with _unmistakable(path) as name, _header(name, self.reader) as file:
                file.SetExtractIndex([int(span[0]) for span in reversed(inner)])
                file.SetExtractSize([len(span) for span in reversed(inner)])
                values = sitk.GetArrayFromImage(file.Execute())
            samples[place] = values.reshape(samples[place].shape)
        return samples[tuple(slice(None) if isinstance(at, slice) else 0 for at in index)]


def decode_scan(paths: Sequence[Path], request: Request, reader: str) -> Raster:
    """Read a file or, of DICOM files, the series that the request chooses."""
    if paths[1:]:
        every = dicom_series(paths) or [list(paths)]
        paths = every[request.choose_series(len(every))]
    else:
        request.choose_series(1)
    headers = [_read_header(path, reader) for path in paths]
    order, step = _slice_order(headers) if paths[1:] else (np.array(0), None)
    first = headers[order.flat[0]]
    size, n = first.GetSize(), min(first.GetDimension(), 3)
    if len(size) > 4:
        raise InputError(f"a scan may have space and time, but this has {len(size)} axes")
    dtype = np.result_type(*map(_dtype, {header.GetPixelID() for header in headers}))
    shape = (*order.shape, *size[::-1], first.GetNumberOfComponents())
    if shape[-1] > 1 and dtype.itemsize > 1 and _RUN_LENGTH_CODED in start_of(paths[0]):
        raise InputError("ITK misreads run-length coded colour of over 8 bits: decompress it")
    _check_length(paths[0], first, reader, math.prod(shape) * dtype.itemsize)

    is_film = any(map(first.HasMetaDataKey, _FRAME_TIMES))
    axes = "TZQYXS" if order.ndim else ("TYXS" if is_film else "TZYXS")[-len(shape) :]
    is_whole = not order.ndim and reader != "MRC" and paths[0].suffix != ".nii"
    chunks = shape if is_whole else (*(1,) * (len(shape) - 3), *shape[-3:])
    scan = Scan(np.array(paths, object)[order, ...], reader, shape, dtype, chunks)
    part = request.find(scan, axes)

    sides = (*first.GetSpacing()[:2], step) if step else first.GetSpacing()[:n]
    direction = np.reshape(first.GetDirection(), (len(size), -1))[:n, :n]
    origin = np.array(first.GetOrigin()[:n])
    if "Z" in axes and isinstance(plane := part.index[axes.index("Z")], int):
        origin += plane * sides[2] * direction[:, 2]
    unit = _unit(paths[0], first, reader)
    geometry = Geometry(tuple(origin.tolist()), tuple(direction.ravel().tolist()), sides, unit)
    spacing, unit = in_one_unit(sides[len(part.space) - 1 :: -1], [unit] * len(part.space))
    model: Any = "rgb" if shape[-1] == 3 and dtype == np.uint8 else "bands"
    return Raster(request.fetch(part), model, spacing=spacing, unit=unit, geometry=geometry)


def dicom_series(paths: Sequence[Path]) -> list[list[Path]]:
    """Parallel slices of one series belong together, and any other image is alone.

    Files that hold no image, such as reports, are left out.
    """
    series = defaultdict(list)
    for path in paths:
        key: object = path
        try:
            header = _read_header(path, "GDCM")
        except UnknownFormatError:
            continue
        except InputError:  # A damaged file is refused when it is read.
            header = None
        if header and header.GetSize()[2] == 1 and header.HasMetaDataKey(_POSITION):
            key = _text(header, _SERIES), header.GetSize(), *np.round(header.GetDirection(), 2)
        series[key].append(path)
    return list(series.values())


def _slice_order(headers: Sequence[Any]) -> tuple[Array, float | None]:
    """The files' numbers by time and depth, and the step between depths."""
    normal = np.reshape(headers[0].GetDirection(), (3, 3))[:, 2]
    depths = np.array([header.GetOrigin() for header in headers]) @ normal
    _, levels, counts = np.unique(depths.round(2), return_inverse=True, return_counts=True)
    if counts.min() < counts.max():
        raise InputError("some of the series' slices are there more often than others")
    instances = np.array([int(_text(header, _INSTANCE) or 0) for header in headers])
    order = np.lexsort((instances, levels)).reshape(len(counts), -1).T
    if not (steps := np.diff(depths[order[0]])).size:
        return order, None
    if np.ptp(steps) > _UNEVENNESS * steps.min():
        raise InputError(
            f"the series' slices lie from {steps.min():.3g} to {steps.max():.3g} mm apart: "
            "some are missing, or it must be resampled"
        )
    return order, float(steps.mean())


@contextmanager
def _unmistakable(path: Path) -> Iterator[Path]:
    """ITK takes the voxels of a.nii.gz from any a.nii beside it, so then it gets a copy."""
    if path.suffix.lower() == ".gz" and path.with_suffix("").exists():
        with TemporaryDirectory() as folder:
            yield Path(shutil.copy(path, folder))
    else:
        yield path


@contextmanager
def _header(path: Path, reader: str) -> Iterator[Any]:
    file = sitk.ImageFileReader()
    file.SetImageIO(f"{reader}ImageIO")
    file.SetFileName(text_path(path))
    try:
        file.ReadImageInformation()
        yield file
    except RuntimeError as error:
        if reader == "GDCM" and (
            path.name == "DICOMDIR" or not _ROWS_TAG.search(path.read_bytes())
        ):
            raise UnknownFormatError("this DICOM file holds no image") from None
        # ITK's message starts with a place in its own source.
        cause = re.split(r"\): |\n", str(error).strip())[-1]
        raise ValueError(f"{path.name}: {cause}" if reader == "GDCM" else cause) from None


def _read_header(path: Path, reader: str) -> Any:
    with blaming(None), _header(path, reader) as header:
        return header


def _text(header: Any, key: str) -> str:
    return str(header.GetMetaData(key)).strip() if header.HasMetaDataKey(key) else ""


def _dtype(pixel_id: int) -> np.dtype[Any]:
    sample: Array = sitk.GetArrayFromImage(sitk.Image([1, 1], pixel_id))
    return sample.dtype


def _unit(path: Path, header: Any, reader: str) -> str | None:
    """ITK converts NIfTI's to millimetres, and does not hand on NRRD's."""
    if reader == "Nrrd":
        named = re.search(rb'\n(?:space )?units: *(?:"" )*"([^"]+)"', start_of(path, 1 << 14))
        return named[1].decode() if named else "mm" if _text(header, "NRRD_space") else None
    is_stated = set(header.GetSpacing()) != {1} or any(map(header.HasMetaDataKey, _PIXEL_SPACINGS))
    return "mm" if reader == "Nifti" else ("Å" if reader == "MRC" else "mm") if is_stated else None


def _check_length(path: Path, header: Any, reader: str, n_bytes: int) -> None:
    """ITK reads NIfTI and MRC files that are cut short without a word."""
    if reader == "Nifti":
        n_bytes = math.prod(header.GetSize()) * int(_text(header, "bitpix")) // 8
        n_bytes += int(float(_text(header, "vox_offset")))
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        if reader in ("Nifti", "MRC") and file.seek(0, os.SEEK_END) < n_bytes:
            raise EOFError("the file ends before its pixels do")
