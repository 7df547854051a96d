"""Labels as a multiscale image of OME-Zarr 0.5."""

from collections import deque
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.abc.buffer import Buffer
from zarr.codecs import ZstdCodec
from zarr.storage import LocalStore

from gcut.io.encoders.blocks import Corner, map_blocks_by_row
from gcut.io.encoders.labels import label_type
from gcut.io.folders import sealed
from gcut.io.units import UNITS
from gcut.segmentation import Segmentation
from gcut.types.arrays import Array, is_lazy
from gcut.types.image import Image

_CHUNKS = {2: (1024, 1024), 3: (32, 256, 256)}  # By the number of axes
_COARSEST_SIDE = 256


class _Draft(LocalStore):
    """A store that does not make its folder again, once Ctrl-C has removed that."""

    async def set(self, key: str, value: Buffer) -> None:
        for folder in reversed(Path(key).parents[:-1]):
            (self.root / folder).mkdir(exist_ok=True)
        (self.root / key).write_bytes(value.to_bytes())

    async def _open(self, *, mode: object = None) -> None:
        self._is_open = True


def write_ome_zarr(result: Segmentation, path: Path) -> None:
    """Each level takes every other row and column of the last. The group's metadata comes last."""
    image, dtype = result.image, label_type(result)
    labels: Any = result.labels
    path.mkdir()
    levels = [_write_level(labels, dtype, path / "0")]
    while max(levels[-1].shape[-2:]) > _COARSEST_SIDE:
        labels = (_read_back(levels[-1]) if is_lazy(labels) else labels)[..., ::2, ::2]
        levels.append(_write_level(labels, dtype, path / str(len(levels))))
    zarr.create_group(_Draft(path), attributes=sealed(path, {"ome": _metadata(image, len(levels))}))


def _read_back(level: Any) -> Any:
    """Reading lazy labels from their file is quicker than computing them again."""
    import dask.array

    *depth, height, width = level.chunks
    return dask.array.from_array(level, (*depth, 2 * height, 2 * width), name=False)


def _write_level(labels: Any, dtype: np.dtype[Any], path: Path) -> Any:
    path.mkdir()
    level = zarr.create_array(
        _Draft(path),
        shape=labels.shape,
        dtype=dtype,
        chunks=tuple(map(min, _CHUNKS[labels.ndim], labels.shape)),
        compressors=ZstdCodec(level=1),
        dimension_names=tuple("zyx"[-labels.ndim :]),
        config={"write_empty_chunks": True},  # Looking for empty ones costs more than they do.
    )
    if is_lazy(labels):
        deque(map_blocks_by_row(partial(_write_block, level), labels, level.chunks), maxlen=0)
    else:
        level[...] = labels
    return level


def _write_block(level: Any, block: Array, corner: Corner) -> None:
    level[*(slice(at, at + side) for at, side in zip(corner, block.shape, strict=True))] = block


def _metadata(image: Image, n_levels: int) -> dict[str, Any]:
    unit = {"unit": UNITS[image.unit].ngff_name} if image.unit in UNITS else {}
    *depth, height, width = spacing = image.spacing or (1.0,) * len(image.shape)
    # Every level has the same first pixel, and a translation places its centre.
    shift = np.multiply(image.offset or 0, spacing).tolist()
    moves = [{"type": "translation", "translation": shift}] if image.offset else []
    scales = ([*depth, height * 2**level, width * 2**level] for level in range(n_levels))
    multiscale = {
        "name": "regions",
        "axes": [{"name": name, "type": "space", **unit} for name in "zyx"[-len(image.shape) :]],
        "datasets": [
            {
                "path": str(level),
                "coordinateTransformations": [{"type": "scale", "scale": scale}, *moves],
            }
            for level, scale in enumerate(scales)
        ],
        "type": "nearest",
    }
    return {"version": "0.5", "multiscales": [multiscale], "image-label": {"version": "0.5"}}
