"""Steps from a pixel to its neighbours, on any number of axes."""

import math
from itertools import product

import numpy as np

from gcut.types.arrays import Array, Bool, Int64
from gcut.types.image import Aspect

Offset = tuple[int, ...]
Window = tuple[slice, ...]


def face_offsets(n_axes: int) -> list[Offset]:
    """One step along each axis."""
    return [tuple(int(other == axis) for other in range(n_axes)) for axis in range(n_axes)]


def offsets_within(
    radius: float, shape: tuple[int, ...], aspect: Aspect | None = None
) -> list[Offset]:
    """The steps shorter than `radius` that fit the shape and go forward in raster order.

    The steps across a pixel's faces always count.
    """
    sides = aspect or (1,) * len(shape)
    reaches = [
        min(max(math.ceil(radius / side), 2), size) - 1
        for side, size in zip(sides, shape, strict=True)
    ]
    faces, still = face_offsets(len(shape)), (0,) * len(shape)
    return [
        step
        for step in product(*(range(-reach, reach + 1) for reach in reaches))
        if step > still and (step in faces or length(step, sides) < radius)
    ]


def length(offset: Offset, aspect: Aspect) -> float:
    return math.hypot(*(step * side for step, side in zip(offset, aspect, strict=True)))


def strides(shape: tuple[int, ...]) -> Int64:
    """How far a step along each axis goes in raster order."""
    return np.array([math.prod(shape[axis + 1 :]) for axis in range(len(shape))], np.int64)


def touching(places: Int64, shape: tuple[int, ...]) -> list[Int64]:
    """For each axis, the (n, 2) positions among rising flat `places` of pairs that share a face."""
    pairs = []
    for size, stride in zip(shape, strides(shape), strict=True):
        nexts = places.searchsorted(places + stride).clip(max=len(places) - 1)
        touches = (places[nexts] == places + stride) & (places // stride % size < size - 1)
        pairs.append(np.column_stack([np.flatnonzero(touches), nexts[touches]]))
    return pairs


def ends(offset: Offset, shape: tuple[int, ...]) -> tuple[Window, Window]:
    """The pixels that have a neighbour at `offset`, and those neighbours."""
    near = tuple(
        slice(max(-step, 0), max(-step, 0) + max(size - abs(step), 0))
        for step, size in zip(offset, shape, strict=False)
    )
    return near, moved(near, offset)


def moved(window: Window, offset: Offset) -> Window:
    """The same window, `offset` further on."""
    return tuple(
        slice(span.start + step, span.stop + step)
        for span, step in zip(window, offset, strict=True)
    )


def face_ends(shape: tuple[int, ...]) -> list[tuple[Window, Window]]:
    """For each axis, the pixels before and behind the cracks across it."""
    return [ends(offset, shape) for offset in face_offsets(len(shape))]


def beside_another(labels: Array, n_axes: int = 0, reaches: tuple[int, ...] = (1,)) -> Bool:
    """Which pixels have another label so many steps away, along any axis or the last `n_axes`."""
    is_beside = np.zeros(labels.shape, bool)
    for axis, reach in product(range(-(n_axes or labels.ndim), 0), reaches):
        marks, along = is_beside.swapaxes(0, axis), labels.swapaxes(0, axis)
        differs = along[reach:] != along[:-reach]
        marks[reach:] |= differs
        marks[:-reach] |= differs
    return is_beside
