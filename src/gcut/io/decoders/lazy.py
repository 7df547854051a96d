"""Stored samples as Dask arrays, on which the code that reads whole images runs unchanged."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gcut.io.decoders.part import Part, Window
from gcut.io.failures import blaming
from gcut.types.arrays import Array, is_lazy
from gcut.types.errors import InputError

_CHUNK_PIXELS = 2048**2
_CHUNK_BYTES = 64 << 20


def lazy_samples(part: Part | Array, name: str) -> Array:
    """Chunks of about a tile, each made of whole stored pieces so that none is decoded twice."""
    import dask.array

    *sides, n_bands = part.shape
    is_stored = isinstance(part, Part)
    chunk = list(part.in_space(part.stored.chunks)) if isinstance(part, Part) else [1] * len(sides)
    most = min(_CHUNK_PIXELS, _CHUNK_BYTES // (n_bands * part.dtype.itemsize))
    while 2 * math.prod(map(min, chunk, sides)) <= most:
        if not (short := [axis for axis, side in enumerate(sides) if chunk[axis] < side]):
            break
        chunk[min(reversed(short), key=chunk.__getitem__)] *= 2
    samples: Array = dask.array.from_array(
        part,
        (*chunk, n_bands),
        name=False,  # A new one each time, since the file may have changed.
        getitem=partial(_read_window, name) if is_stored else None,
        meta=np.empty((0,) * part.ndim, part.dtype),
    )
    return samples


def pixel_by_pixel(function: Callable[[Array], Array], samples: Array) -> Array:
    """Apply a function of (height, width, n) arrays to a volume or a Dask array as well."""
    if not is_lazy(samples):
        rows = function(samples.reshape(-1, *samples.shape[-2:]))
        return rows.reshape(*samples.shape[:-1], -1)
    lazy: Any = samples
    probe = function(np.zeros((1, 1, samples.shape[-1]), samples.dtype))
    mapped: Array = lazy.map_blocks(
        partial(pixel_by_pixel, function),
        chunks=(*lazy.chunks[:-1], probe.shape[-1:]),
        meta=np.empty((0,) * samples.ndim, probe.dtype),
    )
    return mapped


def _read_window(name: str, part: Part, window: Window) -> Array:
    with blaming(name):
        try:
            return part[window]
        except FileNotFoundError:
            raise InputError("it has gone, or a worker does not see it at the same path") from None
