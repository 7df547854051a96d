"""Renumbering label images, which number regions from 0 and hold -1 where masked."""

from functools import partial
from typing import Any, cast

import numpy as np

from gcut.model.arrays import Array, Bools, Doubles, Ints, Longs, is_lazy
from gcut.runtime.kernel import kernel


def connected_pieces(classes: Array, valid: Bools | None = None) -> tuple[Ints, int]:
    """Number the face-connected pieces of classes in raster order, and count them."""
    from skimage.measure import label

    shifted = classes.astype(np.int64) + 1
    pieces, count = label(shifted if valid is None else shifted * valid, 0, True, connectivity=1)
    return np.subtract(pieces, 1, dtype=np.int32, order="C"), count


def joined_to(places: Longs, classes: Array) -> Bools:
    """The connected pieces of `classes` that hold any of the pixels at these flat indices."""
    pieces, count = connected_pieces(classes)
    is_joined = np.zeros(count, bool)
    is_joined[pieces.take(places)] = True
    return is_joined[pieces]


def relabel(labels: Ints, new_numbers: Ints, masked: int = -1) -> Ints:
    """Give each region its new number, and masked pixels `masked`. Lazy labels stay lazy."""
    if is_lazy(labels):
        renumber = partial(relabel, new_numbers=new_numbers, masked=masked)
        return cast(
            Ints,
            cast(Any, labels).map_blocks(renumber, meta=np.empty((0,) * labels.ndim, np.int32)),
        )
    table = np.concatenate([[masked], new_numbers], dtype=np.int32)
    result = np.empty(labels.shape, np.int32)
    _look_up(labels.reshape(-1), table, result.reshape(-1))
    return result


def bounding_box(inside: Bools) -> tuple[slice, ...]:
    """The least box that holds every true pixel. There must be one."""
    axes = set(range(inside.ndim))
    spans = (np.flatnonzero(inside.any(tuple(axes - {axis}))) for axis in range(inside.ndim))
    return tuple(slice(span[0], span[-1] + 1) for span in spans)


@kernel
def region_areas(labels: Ints, n_regions: int) -> Doubles:
    areas = np.zeros(n_regions + 1)
    for region in labels.reshape(-1):
        areas[region] += 1
    return areas[:-1]


@kernel
def put_in_raster_order(flat_labels: Ints, n_regions: int) -> Ints:
    """Renumber regions in place by their first pixel. Return each new region's old number."""
    new_numbers, old_numbers = np.empty(n_regions, np.int32), np.empty(n_regions, np.int32)
    for region in range(n_regions):
        new_numbers[region] = -1
    count = 0
    for pixel in range(len(flat_labels)):
        region = flat_labels[pixel]
        if region >= 0:
            if new_numbers[region] < 0:
                new_numbers[region], old_numbers[count] = count, region
                count += 1
            flat_labels[pixel] = new_numbers[region]
    return old_numbers[:count]


@kernel
def first_pixels(flat_labels: Ints, n_regions: int) -> Longs:
    """The first pixel of each region, in labels that are in raster order."""
    firsts, count = np.empty(n_regions, np.int64), 0
    for pixel in range(len(flat_labels)):
        if flat_labels[pixel] == count:
            firsts[count] = pixel
            count += 1
    return firsts


@kernel
def _look_up(labels: Ints, table: Ints, result: Ints) -> None:
    for pixel in range(len(labels)):
        result[pixel] = table[np.uint32(labels[pixel] + 1)]
