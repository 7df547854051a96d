"""Labels as a multiscale image of OME-Zarr 0.5."""

from collections import deque
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import numpy as np
import zarr
from zarr.abc.buffer import Buffer
from zarr.codecs import ZstdCodec
from zarr.storage import LocalStore

from gcut.io.decoders.zarrs import Level, pyramid_of
from gcut.io.encoders.blocks import Corner, map_blocks_by_row
from gcut.io.encoders.labels import label_type
from gcut.io.folders import is_zarr, sealed
from gcut.io.spool import Spool
from gcut.segmentation import Segmentation
from gcut.types.arrays import Array, is_lazy
from gcut.types.image import Image
from gcut.types.units import UNITS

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
    """Each level is sampled from the last. The group's metadata comes last."""
    image, dtype = result.image, label_type(result.n_regions)
    labels: Any = result.labels
    path.mkdir()
    pyramid = _pyramid(image)
    level = _write_level(labels, dtype, path / "0")
    for number, ((_, finer), (shape, factors)) in enumerate(pairwise(pyramid), 1):
        labels = _read_back(level) if is_lazy(labels) else labels
        for axis, step in enumerate(np.divide(factors, finer)):
            if shape[axis] < labels.shape[axis]:
                kept = (np.arange(shape[axis]) * step + 1e-6).astype(np.intp)
                labels = np.take(labels, kept.clip(max=labels.shape[axis] - 1), axis)
        level = _write_level(labels, dtype, path / str(number))
    metadata = _metadata(image, [factors for _, factors in pyramid])
    zarr.create_group(_Draft(path), attributes=sealed(path, {"ome": metadata}))


def write_ome_zarr_series(frames: Spool, dtype: np.dtype[Any], image: Image, path: Path) -> None:
    """The labels of frames like `image`, with time as the first axis."""
    path.mkdir()
    pyramid = _pyramid(replace(image, source=None))
    levels = [
        _new_level((len(frames), *shape), dtype, path / str(number), timed=True)
        for number, (shape, _) in enumerate(pyramid)
    ]
    for time, labels in enumerate(frames):
        for level, (_, factors) in zip(levels, pyramid, strict=True):
            level[time] = labels[*(slice(None, None, int(step)) for step in factors)]
    metadata = _metadata(image, [factors for _, factors in pyramid])
    (multiscale,) = metadata["multiscales"]
    multiscale["axes"].insert(0, {"name": "t", "type": "time"})
    for dataset in multiscale["datasets"]:
        for move in dataset["coordinateTransformations"]:
            move[move["type"]] = [float(move["type"] == "scale"), *move[move["type"]]]
    zarr.create_group(_Draft(path), attributes=sealed(path, {"ome": metadata}))


def list_in_labels(path: Path) -> None:
    """Name labels in their image's `labels` group, where viewers look for them."""
    if (path.absolute().parents[1] / "zarr.json").exists():  # An older format cannot hold this one.
        group = zarr.open_group(path.parent, mode="a", zarr_format=3)
        ome = cast(dict[str, Any], group.attrs.get("ome", {"version": "0.5"}))
        names = dict.fromkeys([*ome.get("labels", ()), path.name])
        group.attrs["ome"] = ome | {"labels": list(names)}


def _pyramid(image: Image) -> list[Level]:
    """That of the image's own OME-Zarr, as labels below it must have, or else one of halves."""
    if image.source and image.source.is_absolute() and is_zarr(image.source):
        n_axes, levels = (
            len(image.shape),
            pyramid_of(image.source, image.selection.get("series", 0)),
        )
        levels = [(shape[-n_axes:], factors[-n_axes:]) for shape, factors in levels]
        if levels and levels[0][0] == image.shape:
            return levels
    *depth, height, width = image.shape
    n_halvings = ((max(height, width) - 1) // _COARSEST_SIDE).bit_length()
    return [
        ((*depth, -(-height // step), -(-width // step)), (*[1] * len(depth), step, step))
        for step in (2**level for level in range(n_halvings + 1))
    ]


def _read_back(level: Any) -> Any:
    """Reading lazy labels from their file is quicker than computing them again."""
    import dask.array

    *depth, height, width = level.chunks
    return dask.array.from_array(level, (*depth, 2 * height, 2 * width), name=False)


def _new_level(shape: tuple[int, ...], dtype: np.dtype[Any], path: Path, timed: bool) -> Any:
    path.mkdir()
    n_axes = len(shape) - timed
    return zarr.create_array(
        _Draft(path),
        shape=shape,
        dtype=dtype,
        chunks=tuple(map(min, (1,) * timed + _CHUNKS[n_axes], shape)),
        compressors=ZstdCodec(level=1),
        dimension_names=tuple("t" * timed + "zyx"[-n_axes:]),
        config={"write_empty_chunks": True},  # Looking for empty ones costs more than they do.
    )


def _write_level(labels: Any, dtype: np.dtype[Any], path: Path) -> Any:
    level = _new_level(labels.shape, dtype, path, timed=False)
    if is_lazy(labels):
        deque(map_blocks_by_row(partial(_write_block, level), labels, level.chunks), maxlen=0)
    else:
        level[...] = labels
    return level


def _write_block(level: Any, block: Array, corner: Corner) -> None:
    level[*(slice(at, at + side) for at, side in zip(corner, block.shape, strict=True))] = block


def _metadata(image: Image, factors: list[tuple[float, ...]]) -> dict[str, Any]:
    unit = {"unit": UNITS[image.unit].ngff_name} if image.unit in UNITS else {}
    spacing = image.spacing or (1.0,) * len(image.shape)
    # Every level has the same first pixel, and a translation places its centre.
    shift = np.multiply(image.offset or 0, spacing).tolist()
    moves = [{"type": "translation", "translation": shift}] if image.offset else []
    scales = np.multiply(factors, spacing).tolist()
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
