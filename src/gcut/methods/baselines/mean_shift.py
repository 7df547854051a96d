"""Mean-shift segmentation, in the joint space of place and colour.

References
----------
D. Comaniciu and P. Meer, "Mean shift: A robust approach toward feature space analysis", IEEE TPAMI
24(5), 2002.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from gcut.graph.disjoint_sets import number_sets, singletons, union
from gcut.graph.labels import connected_pieces
from gcut.hierarchy.small_regions import merge_small_regions
from gcut.preprocess.neighbours import usual_step
from gcut.runtime import progress
from gcut.runtime.kernel import kernel, kernel_part
from gcut.runtime.simd import WIDTH, load, multiply_add, store, total, up_to_one
from gcut.runtime.threads import over_rows, thread_map
from gcut.types.arrays import Bool, Float32, Int32
from gcut.types.image import Aspect, Image
from gcut.types.strips import row_strips

_LEAST_COLOUR_RADIUS = 6.0
_RADIUS_PER_STEP = 2.5
_MOST_SHIFTS = 20
_SETTLED = 0.01  # A squared shift, in bandwidths
_SAME_MODE = 0.5  # A distance, in bandwidths
_SAME_START = 0.5  # Pixels that start so near in place and in colour climb as one.
_VALUES_PER_CALL = 60_000_000
_FAR = 1e9
# Rows to load as SIMD vectors. A load that starts among the zeros ends among the far values.
_CONSTANTS = np.array([*np.outer([1, 0, _FAR], np.ones(WIDTH)), range(WIDTH)], np.float32)
_ONES, _ZEROS, _TOO_FAR, _COUNTING = range(0, 4 * WIDTH, WIDTH)


class _Window(NamedTuple):
    """A disc or ball as lines: each one's plane and row from the centre, and its half width."""

    lines: Int32
    squared_sides: tuple[float, ...]  # Of a pixel, in bandwidths

    @classmethod
    def of(cls, radius: float, aspect: Aspect) -> Self:
        """The disc of this radius or, in a volume, the ball that holds about as many pixels."""
        if len(aspect) == 3:
            radius = max((0.75 * radius**2 * math.prod(aspect)) ** (1 / 3), 1)
        sides = (2 * radius, *aspect)[-3:]
        reaches = np.array([int(radius / side) for side in sides[:2]])
        steps = np.argwhere(np.ones(2 * reaches + 1)) - reaches
        room = radius**2 - np.square(steps * sides[:2]).sum(axis=1)
        lines = np.column_stack([steps[room >= 0], np.sqrt(room[room >= 0]) / sides[2]])
        return cls(lines.astype(np.int32), tuple((side / int(radius)) ** 2 for side in sides))


def usual_colour_radius(colours: Float32, valid: Bool | None) -> float:
    """The usual bandwidth for L*a*b*, or more if the image is noisy."""
    return max(_LEAST_COLOUR_RADIUS, _RADIUS_PER_STEP * usual_step(colours, valid))


def mean_shift_regions(
    colours: Float32,
    image: Image,
    space_radius: float,
    colour_radius: float,
    least_area: int,
    workers: int,
) -> tuple[Int32, int]:
    """Connected regions numbered from 0 in raster order, -1 where masked, and their count.

    `colours` are the image's, as from `lab`. Each pixel climbs to a mode of the density,
    touching pixels with near modes form a region, and small regions join a neighbour.
    """
    valid, aspect = image.valid, image.aspect
    scaled = _scaled_lines(colours, valid, colour_radius, workers)
    depth, height, n_bands, width = scaled.shape
    modes = np.empty((depth, height, width, n_bands), np.float32)
    window, following = (
        _Window.of(max(r, 1), aspect) for r in (space_radius, _SAME_START * space_radius)
    )

    def climb(rows: slice) -> None:
        progress.report("shifting means", rows.start / (depth * height))
        modes.reshape(depth * height, -1)[rows] = np.nan
        _climb_rows(scaled, window, following.lines, rows.start, rows.stop, modes)

    per_row = int(n_bands * width * (2 * space_radius + 1) ** 2)
    thread_map(climb, row_strips(depth * height, per_row, most=_VALUES_PER_CALL), workers)
    classes = _link_modes(modes).reshape(image.shape)
    classes = merge_small_regions(classes, colours, valid, least_area, aspect=aspect)
    return connected_pieces(classes, valid)


def _scaled_lines(colours: Float32, valid: Bool | None, radius: float, workers: int) -> Float32:
    """Colours in bandwidths as (depth, height, bands, width), with room to load past the end."""
    lines = colours.reshape(-1, *colours.shape[-2:]).swapaxes(1, 2)
    scaled = np.zeros(lines.size + WIDTH, np.float32)[: lines.size].reshape(lines.shape)
    over_rows(
        lambda start, stop: np.divide(lines[start:stop], np.float32(radius), scaled[start:stop]),
        len(lines),
        workers,
    )
    if valid is not None:  # Outside every valid pixel's window
        np.copyto(scaled, _FAR, where=~valid.reshape(len(lines), 1, -1))
    return scaled.reshape(-1, colours.shape[-3], *lines.shape[1:])


@kernel
def _climb_rows(
    scaled: Float32, window: _Window, following: Int32, start: int, stop: int, modes: Float32
) -> None:
    """The like pixels around one that climbs would go the same way, so they just take its mode."""
    _, height, n_bands, width = scaled.shape
    totals = np.empty((n_bands, WIDTH), np.float32)
    for line in range(start, stop):
        z, y = divmod(line, height)
        for x in range(width):
            if np.isnan(modes[z, y, x, 0]):
                _climb(scaled, window, z, y, x, modes[z, y, x], totals)
                for step in range(len(following)):
                    plane, row = z + following[step, 0], y + following[step, 1]
                    if 0 <= row < height and line <= plane * height + row < stop:
                        half, here, there = following[step, 2], (z, y, x), (plane, row)
                        _follow(scaled, here, there, max(x - half, 0), x + half + 1, modes)


@kernel_part
def _follow(
    scaled: Float32,
    leader: tuple[int, int, int],
    line: tuple[int, int],
    left: int,
    right: int,
    modes: Float32,
) -> None:
    (z, y, x), (plane, row), n_bands = leader, line, scaled.shape[2]
    for column in range(left, min(right, scaled.shape[3])):
        if np.isnan(modes[plane, row, column, 0]):
            gap = 0.0
            for band in range(n_bands):
                gap += (scaled[plane, row, band, column] - scaled[z, y, band, x]) ** 2
            if gap < _SAME_START**2:
                for band in range(n_bands):
                    modes[plane, row, column, band] = modes[z, y, x, band]


@kernel_part
def _climb(
    scaled: Float32, window: _Window, z: int, y: int, x: int, mode: Float32, totals: Float32
) -> None:
    """Fill `mode` with the colour that a pixel comes to. `totals` is scratch."""
    z_scale, y_scale, x_scale = window.squared_sides
    for band in range(len(mode)):
        mode[band] = scaled[z, y, band, x]
    for _ in range(_MOST_SHIFTS if mode[0] < _FAR else 0):
        count, planes, rows, columns = _sum_near(scaled, window.lines, z, y, x, mode, totals)
        if count == 0:
            return
        planes, rows, columns = planes / count, rows / count, columns / count
        shift = z_scale * planes**2 + y_scale * rows**2 + x_scale * columns**2
        z, y, x = int(z + planes + 0.5), int(y + rows + 0.5), int(x + columns + 0.5)
        for band in range(len(mode)):
            mean = total(load(totals, band * WIDTH)) / count
            shift += (mean - mode[band]) ** 2
            mode[band] = mean
        if shift < _SETTLED:
            return


@kernel_part
def _sum_near(
    scaled: Float32, lines: Int32, z: int, y: int, x: int, mode: Float32, totals: Float32
) -> tuple[float, float, float, float]:
    """The count and summed offsets of the window's pixels near `mode`. `totals` gets their sums."""
    depth, height, n_bands, width = scaled.shape
    ones, counting = load(_CONSTANTS, _ONES), load(_CONSTANTS, _COUNTING)
    count = planes = rows = columns = zeros = load(_CONSTANTS, _ZEROS)
    for band in range(n_bands):
        store(totals, band * WIDTH, zeros)
    for line in range(len(lines)):
        plane, row, half = z + lines[line, 0], y + lines[line, 1], lines[line, 2]
        if not (0 <= plane < depth and 0 <= row < height):
            continue
        left, right = max(x - half, 0), min(x + half + 1, width)
        while left < right:
            first = (plane * height + row) * n_bands * width + left
            gaps = load(_CONSTANTS, _TOO_FAR - min(right - left, WIDTH))
            for band in range(n_bands):
                steps = multiply_add(-mode[band], ones, load(scaled, first + band * width))
                gaps = multiply_add(steps, steps, gaps)
            near = up_to_one(gaps)
            for band in range(n_bands):
                values, sums = load(scaled, first + band * width), load(totals, band * WIDTH)
                store(totals, band * WIDTH, multiply_add(near, values, sums))
            count = multiply_add(1, near, count)
            planes = multiply_add(plane - z, near, planes)
            rows = multiply_add(row - y, near, rows)
            columns = multiply_add(multiply_add(left - x, ones, counting), near, columns)
            left += WIDTH
    return float(total(count)), float(total(planes)), float(total(rows)), float(total(columns))


@kernel
def _link_modes(modes: Float32) -> Int32:
    depth, height, width, n_bands = modes.shape
    flat, parents = modes.reshape(-1, n_bands), singletons(depth * height * width)
    for line in range(depth * height):
        plane, row = divmod(line, height)
        for column in range(width):
            pixel = line * width + column
            for place, stride in ((plane, height * width), (row, width), (column, 1)):
                if place:
                    gap = 0.0
                    for band in range(n_bands):
                        gap += (flat[pixel, band] - flat[pixel - stride, band]) ** 2
                    if gap < _SAME_MODE**2:
                        union(parents, pixel, pixel - stride)
    number_sets(parents)
    return parents
