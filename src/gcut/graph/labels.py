"""Connected components and relabelling, for labels that count from 0 and hold -1 where masked."""

from functools import partial
from typing import Any, cast

import numpy as np

from gcut.graph.disjoint_sets import number_sets, union
from gcut.runtime.kernel import in_place_kernel, kernel, kernel_part
from gcut.types.arrays import Array, Bool, Float64, Int32, Int64, as_planes, is_lazy


def connected_pieces(classes: Array, valid: Bool | None = None) -> tuple[Int32, int]:
    """Number the connected components of classes in raster order, and count them. -1 is none.

    `skimage.measure.label` needs SciPy, whose import adds a sixth to a baseline's command.
    """
    pieces = np.empty(classes.shape, np.int32)
    kind = np.int32 if np.can_cast(classes.dtype, np.int32) else np.int64
    used = np.ones(classes.shape, bool) if valid is None else valid
    arrays = np.require(classes, kind, ("C", "W")), np.require(used, None, ("C", "W")), pieces
    numbers = np.empty(classes.size, np.int32)
    numbers = numbers[: _number_runs(numbers, *(as_planes(each, classes.ndim) for each in arrays))]
    _look_up(pieces.reshape(-1), np.append(np.int32(-1), numbers), pieces.reshape(-1))
    return pieces, int(numbers.max(initial=-1)) + 1


def relabel(labels: Int32, new_numbers: Int32, masked: int = -1) -> Int32:
    """Give each region its new number, and masked pixels `masked`. Lazy labels stay lazy."""
    if is_lazy(labels):
        renumber = partial(relabel, new_numbers=new_numbers, masked=masked)
        meta = np.empty((0,) * labels.ndim, np.int32)
        return cast(Int32, cast(Any, labels).map_blocks(renumber, meta=meta))
    table = np.concatenate([[masked], new_numbers], dtype=np.int32)
    result = np.empty(labels.shape, np.int32)
    _look_up(labels.reshape(-1), table, result.reshape(-1))
    return result


def joined_to(places: Int64, classes: Array) -> Bool:
    """The connected pieces of `classes` that hold any of the pixels at these flat indices."""
    pieces, count = connected_pieces(classes)
    is_joined = np.zeros(count, bool)
    is_joined[pieces.take(places)] = True
    return is_joined[pieces]


def bounding_box(inside: Bool) -> tuple[slice, ...]:
    """The least box that holds every true pixel. There must be one."""
    axes = set(range(inside.ndim))
    spans = (np.flatnonzero(inside.any(tuple(axes - {axis}))) for axis in range(inside.ndim))
    return tuple(slice(span[0], span[-1] + 1) for span in spans)


@kernel
def region_areas(labels: Int32, n_regions: int) -> Float64:
    areas = np.zeros(n_regions + 1)
    for region in labels.reshape(-1):
        areas[region] += 1
    return areas[:-1]


@kernel
def put_in_raster_order(flat_labels: Int32, n_regions: int) -> Int32:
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
def first_pixels(flat_labels: Int32, n_regions: int) -> Int64:
    """The first pixel of each region, in labels that are in raster order."""
    firsts, count = np.empty(n_regions, np.int64), 0
    for pixel in range(len(flat_labels)):
        if flat_labels[pixel] == count:
            firsts[count] = pixel
            count += 1
    return firsts


@in_place_kernel
def _number_runs(parents: Int32, classes: Array, valid: Bool, runs: Int32) -> int:
    """Number and count the stretches of rows that hold one class. `parents` gets their pieces."""
    (depth, height, width), n_runs = classes.shape, 0
    for line in range(depth * height):
        plane, row = divmod(line, height)
        own, used, numbers = classes[plane, row], valid[plane, row], runs[plane, row]
        run = -1
        for column in range(width):
            if not used[column] or own[column] == -1:
                run = -1
            elif run < 0 or own[column] != own[column - 1]:
                parents[n_runs] = run = n_runs
                n_runs += 1
            numbers[column] = run
        if row:
            _join_runs(parents, own, numbers, classes[plane, row - 1], runs[plane, row - 1])
        if plane:
            _join_runs(parents, own, numbers, classes[plane - 1, row], runs[plane - 1, row])
    number_sets(parents[:n_runs])
    return n_runs


@kernel_part
def _join_runs(parents: Int32, own: Array, runs: Int32, beside: Array, others: Int32) -> None:
    run = other = -1
    for column in range(len(own)):
        if runs[column] != run or others[column] != other:
            run, other = runs[column], others[column]
            if run >= 0 and other >= 0 and own[column] == beside[column]:
                union(parents, run, other)


@in_place_kernel
def _look_up(labels: Int32, table: Int32, result: Int32) -> None:
    for pixel in range(len(labels)):
        result[pixel] = table[np.uint32(labels[pixel] + 1)]
