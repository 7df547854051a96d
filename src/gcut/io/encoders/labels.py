"""Labels as TIFF, PNG and NPY. Lazy ones are written block by block."""

import math
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, product
from pathlib import Path
from typing import Any, BinaryIO, cast

import imagecodecs
import numpy as np
import tifffile

from gcut.io.encoders.blocks import Corner, map_blocks_by_row
from gcut.io.encoders.pictures import png_bytes
from gcut.segmentation import Segmentation
from gcut.types.arrays import Array, is_lazy
from gcut.types.errors import OutputError
from gcut.types.image import Image
from gcut.types.units import UNITS

_GDAL_NODATA = 42113
_MOST_IN_16_BITS = 65535
_TILE_SIDES = {2: 512, 3: 256}  # By the number of axes
_BIG_TIFF_FROM = 2**32 - 2**25


def label_type(count: int) -> np.dtype[Any]:
    """16 bits, which every viewer opens, or 32 if there are more regions than they hold."""
    return np.dtype(np.uint16 if count <= _MOST_IN_16_BITS else np.uint32)


def write_label_tiff(result: Segmentation, path: Path) -> None:
    with path.open("xb") as file:
        write_tiff(result.labels, label_type(result.n_regions), result.image, file)


def write_label_png(result: Segmentation, path: Path) -> None:
    if result.n_regions > _MOST_IN_16_BITS:
        raise OutputError(
            f"PNG holds at most {_MOST_IN_16_BITS:,} labels, and there are {result.n_regions:,}: "
            "save them as TIFF or NPY"
        )
    path.write_bytes(png_bytes(result.labels.astype(np.uint16)))


def write_label_npy(result: Segmentation, path: Path) -> None:
    labels = result.labels
    header = {"descr": labels.dtype.str, "fortran_order": False, "shape": labels.shape}
    with path.open("xb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        if not is_lazy(labels):
            file.write(np.ascontiguousarray(labels).data)
            return
        start = file.tell()

    def write_rows(block: Array, corner: Corner) -> None:
        # Not through a memory map, which a full disk would answer with a crash.
        firsts = np.indices((*block.shape[:-1], 1)).reshape(block.ndim, -1).T + corner
        offsets = start + block.itemsize * np.ravel_multi_index(tuple(firsts.T), labels.shape)
        rows = np.ascontiguousarray(block).reshape(len(firsts), -1)
        with path.open("r+b") as file:
            for offset, row in zip(offsets.tolist(), rows, strict=True):
                file.seek(offset)
                file.write(row.data)

    deque(map_blocks_by_row(write_rows, labels, (1,) * labels.ndim), maxlen=0)


def write_tiff(labels: Array, dtype: np.dtype[Any], image: Image, file: BinaryIO) -> None:
    """A TIFF that lies where `image` does: on the map, or to the microscope's scale."""
    options = tiff_options(image, dtype)
    if is_lazy(labels):
        side = _TILE_SIDES[labels.ndim]
        tiles = _compressed_tiles(labels, dtype, side)
        tifffile.imwrite(file, tiles, shape=labels.shape, dtype=dtype, tile=(side, side), **options)
    else:  # In strips, which ImageJ opens without a plugin.
        tifffile.imwrite(file, labels.astype(dtype), compressionargs={"level": 1}, **options)


def tiff_options(image: Image, dtype: np.dtype[Any], *n_frames: int) -> dict[str, Any]:
    """tifffile's arguments for the labels of an image, or of so many frames like it."""
    shape = (*n_frames, *image.shape)
    options = {} if image.is_volume else _plane_tags(image)
    if len(shape) > 2:
        options |= _stack_tags(image, shape)
    options |= {"photometric": "minisblack", "metadata": None, "compression": "zlib"}
    return options | {"bigtiff": math.prod(shape) * dtype.itemsize > _BIG_TIFF_FROM}


def _compressed_tiles(labels: Array, dtype: np.dtype[Any], side: int) -> Iterator[bytes]:
    """In the file's order. A row of blocks is held only once it is compressed."""
    grain = (1, side, side)[-labels.ndim :]

    def compress(block: Array, corner: Corner) -> list[tuple[list[int], bytes]]:
        tiles = []
        for start in product(*map(range, (0, 0, 0), block.shape, grain)):
            tile = block[*map(slice, start, np.add(start, grain))].astype(dtype, order="C")
            if tile.shape != grain:
                tile = np.pad(tile, [(0, short) for short in np.subtract(grain, tile.shape)])
            compressed = bytes(imagecodecs.deflate_encode(cast(bytes, tile), level=1))
            tiles.append((np.add(corner, start).tolist(), compressed))
        return tiles

    for row in map_blocks_by_row(compress, labels, grain):
        yield from (compressed for _, compressed in sorted(chain.from_iterable(row)))


def _plane_tags(image: Image) -> dict[str, Any]:
    if image.georeference:
        from gcut.io.georeferences import geotiff_tags

        return {"extratags": [*geotiff_tags(image.georeference), (_GDAL_NODATA, "s", 0, "0")]}
    if image.spacing and image.unit in UNITS:
        per_centimetre = float(f"{UNITS['cm'].metres / UNITS[image.unit].metres:.12g}")
        return _resolution(image.spacing, per_centimetre, "centimeter")
    return {}


def _stack_tags(image: Image, shape: tuple[int, ...]) -> dict[str, Any]:
    """ImageJ's description. tifffile's own ImageJ mode would refuse integers of 32 bits."""
    tags = _resolution(image.spacing, 1, "none") if image.spacing else {}
    calibration: dict[str, Any] = {}
    if tags and image.spacing:
        unit = re.sub("[^ -~]", lambda letter: f"\\u{ord(letter[0]):04X}", image.unit or "pixel")
        calibration = {"spacing": image.spacing[0]} if image.is_volume else {}
        calibration["unit"] = unit
    axes = "ZYX"[-len(image.shape) :].rjust(len(shape), "T")
    return tags | {"description": tifffile.imagej_description(shape, axes, **calibration)}


def _resolution(spacing: tuple[float, ...], length: float, unit: str) -> dict[str, Any]:
    down, across = (length / size for size in spacing[-2:])
    fits = max(down, across) < 2**32  # The most that the tag holds
    return {"resolution": (across, down), "resolutionunit": unit} if fits else {}
