"""Windows of a TIFF series, decoded from only the tiles or strips that they touch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import imagecodecs
import numpy as np
from tifffile import (
    COMPRESSION,
    PHOTOMETRIC,
    PLANARCONFIG,
    FileHandle,
    TiffFile,
    TiffFrame,
    TiffPage,
    TiffPageSeries,
)

from gcut.io.decoders.part import Index, Stored, Uncompressed
from gcut.runtime.threads import available_cores, thread_map
from gcut.types.arrays import Array, Int64

_READ_AT_ONCE = 16 << 20
_SHARED_FROM = 1 << 20  # Fewer samples are decoded before a second thread wakes.


class Page(NamedTuple):
    """Where a page's segments lie, which spares each window a search through the whole file."""

    path: Path
    offsets: Int64
    lengths: Int64
    jpeg_tables: bytes | None


@dataclass(frozen=True, eq=False)
class Pages:
    """A series as an array. Its first axes count pages, and the others lie within a page.

    Attributes
    ----------
    pages : dict
        Those that may be read, by their number in the series.
    keyframe : (path, place in the file's tree of pages)
        The page whose tags say how all are decoded.
    within : tuple of int or None
        For each axis within a page, its place in tifffile's five (sample, depth, row, column,
        sample). None for an axis of length 1.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    chunks: tuple[int, ...]
    pages: dict[int, Page]
    keyframe: tuple[Path, tuple[int, ...]]
    within: tuple[int | None, ...]
    nodata: float

    def __getitem__(self, index: Index, /) -> Array:
        spans = [
            range(size)[at] if isinstance(at, slice) else range(at, at + 1)
            for at, size in zip(index, self.shape, strict=True)
        ]
        n_outer = len(spans) - len(self.within)
        inner = dict(zip(self.within, spans[n_outer:], strict=True))
        box = [inner.get(axis, range(1)) for axis in range(5)]
        numbers = _page_numbers(self.shape[:n_outer], index)
        samples = np.empty((len(numbers), *map(len, box)), self.dtype)

        path, places = self.keyframe
        with TiffFile(path) as tiff:
            keyframe: Any = tiff
            for place in places:
                keyframe = keyframe.pages[place].aspage()
            if keyframe.planarconfig == PLANARCONFIG.SEPARATE:
                # Or tifffile would take each plane of a JPEG-compressed file for a colour picture.
                keyframe.photometric = PHOTOMETRIC.MINISBLACK
            for number, out in zip(numbers, samples, strict=True):
                self._read_page(self.pages[number], keyframe, box, out)
        kept = (len(span) for span, at in zip(spans, index, strict=True) if isinstance(at, slice))
        return samples.reshape(tuple(kept))

    def _read_page(self, page: Page, keyframe: TiffPage, box: list[range], out: Array) -> None:
        if keyframe.is_final:
            stored = _uncompressed(page.path, int(page.offsets[0]), keyframe.shaped, keyframe)
            out[...] = stored[tuple(slice(span.start, span.stop) for span in box)]
            return
        touched = [
            range(span.start // side, (span.stop - 1) // side + 1)
            for span, side in zip(box, _segment_shape(keyframe), strict=True)
        ]
        numbers = np.ravel_multi_index(np.ix_(*touched), _grid(keyframe)).ravel()
        place = partial(self._place, page, keyframe, box, out)
        # The windows of a lazy image already have a thread each.
        is_shared = out.shape == keyframe.shaped and out.size > _SHARED_FROM
        segments = (page.offsets[numbers].tolist(), page.lengths[numbers].tolist())
        with FileHandle(page.path) as file:
            batches: Any = file.read_segments(
                *segments, numbers.tolist(), buffersize=_READ_AT_ONCE, flat=False
            )
            for batch in batches:
                thread_map(place, batch, available_cores() if is_shared else 1)

    def _place(
        self,
        page: Page,
        keyframe: TiffPage,
        box: list[range],
        out: Array,
        segment: tuple[bytes | None, int],
    ) -> None:
        data, number = segment
        values, corner, shape = keyframe.decode(
            data, number, jpegtables=page.jpeg_tables, jpegheader=keyframe.jpegheader
        )
        if values is None:  # A sparse file leaves out the tiles that hold nothing.
            values = np.broadcast_to(np.array(self.nodata, self.dtype), shape)
        elif data and keyframe.compression == COMPRESSION.LERC and self.dtype.kind == "f":
            values = _with_nan(values, data)
        source, target = [], []
        for span, start, side in zip(box, corner, (1, *values.shape), strict=True):
            low, high = max(span.start, start), min(span.stop, start + side)
            source.append(slice(low - start, high - start))
            target.append(slice(low - span.start, high - span.start))
        out[*target] = values[None][*source]


def stored_series(series: TiffPageSeries, index: Index, nodata: float = 0) -> Stored:
    """The series as an array of which `index` may be read. Missing pixels are refused now."""
    keyframe = series.keyframe
    if series.dataoffset is not None:
        return _uncompressed(_path_of(keyframe), series.dataoffset, series.shape, keyframe)
    n_pages = series.size // keyframe.size
    n_outer = next(n for n in range(series.ndim + 1) if math.prod(series.shape[:n]) == n_pages)
    inner = series.shape[n_outer:]
    if [side for side in inner if side > 1] != [side for side in keyframe.shaped if side > 1]:
        raise ValueError("its pages do not have the shape that it describes")
    long_axes = (axis for axis, side in enumerate(keyframe.shaped) if side > 1)
    within = tuple(next(long_axes) if side > 1 else None for side in inner)
    least = (1,) * 5 if keyframe.is_final else _segment_shape(keyframe)
    chunks = (1,) * n_outer + tuple(1 if axis is None else least[axis] for axis in within)
    numbers = _page_numbers(series.shape[:n_outer], index)
    pages = {number: _find_segments(series[number], keyframe) for number in numbers}
    place = (_path_of(keyframe), keyframe.treeindex)
    return Pages(series.shape, series.dtype, chunks, pages, place, within, nodata)


def _find_segments(page: TiffPage | TiffFrame | None, keyframe: TiffPage) -> Page:
    if page is None:
        raise EOFError("a plane is missing, or lies in another file that is")
    offsets, lengths = np.array((page.dataoffsets, page.databytecounts), np.int64)
    is_complete = keyframe.is_final or len(offsets) >= math.prod(_grid(keyframe))
    if not is_complete or (offsets + lengths).max() > page.parent.filehandle.size:
        raise EOFError("the file ends before its pixels do")
    return Page(_path_of(page), offsets, lengths, page.jpegtables)


def _page_numbers(outer: tuple[int, ...], index: Index) -> list[int]:
    return np.arange(math.prod(outer)).reshape(outer)[index[: len(outer)]].ravel().tolist()


def _segment_shape(page: TiffPage) -> tuple[int, ...]:
    if page.is_tiled:
        return 1, page.tiledepth, page.tilelength, page.tilewidth, page.shaped[-1]
    return 1, 1, page.rowsperstrip, page.imagewidth, page.shaped[-1]


def _grid(page: TiffPage) -> Sequence[int]:
    return [-(-size // side) for size, side in zip(page.shaped, _segment_shape(page), strict=True)]


def _path_of(page: TiffPage | TiffFrame) -> Path:
    return Path(page.parent.filehandle.path)


def _uncompressed(path: Path, offset: int, shape: tuple[int, ...], page: TiffPage) -> Stored:
    assert page.dtype is not None
    dtype = page.dtype.newbyteorder("<" if page.parent.byteorder == "<" else ">")
    return Uncompressed(path, offset, shape, dtype)


def _with_nan(decoded: Array, data: bytes) -> Array:
    """LERC stores NaN as a mask in each tile. tifffile drops it, and leaves zeros."""
    values, valid = imagecodecs.lerc_decode(data, masks=True)
    if valid is None:
        return decoded
    values[~valid] = np.nan
    # With a mask for each band, the bands come first, which tifffile does not expect.
    return (np.moveaxis(values, 0, -1) if valid.ndim == 3 else np.atleast_3d(values))[None]
