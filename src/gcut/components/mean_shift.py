"""Comaniciu and Meer's mean-shift segmentation, in the joint space of place and colour."""

import math
from typing import NamedTuple, Self

import numpy as np

from gcut.components.specks import without_specks
from gcut.cues.neighbours import usual_step
from gcut.graph.disjoint_sets import number_sets, singletons, union
from gcut.graph.labels import connected_pieces
from gcut.model.arrays import Bools, Ints, Singles, as_planes
from gcut.model.image import Aspect, Image
from gcut.model.strips import row_strips
from gcut.runtime import progress
from gcut.runtime.kernel import kernel, kernel_part
from gcut.runtime.threads import thread_map

_LEAST_COLOUR_RADIUS = 6.0
_RADIUS_PER_STEP = 2.5
_MOST_SHIFTS = 20
_SETTLED = 0.01  # A squared shift, in bandwidths
_SAME_MODE = 0.5  # A distance, in bandwidths
_SAME_START = 0.5  # Pixels that start so near in place and in colour climb as one.
_VALUES_PER_CALL = 60_000_000
_FAR = 1e9


class _Window(NamedTuple):
    """A disc or ball as lines: each one's plane and row from the centre, and its half width."""

    lines: Ints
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


def usual_colour_radius(colours: Singles, valid: Bools | None) -> float:
    """The usual bandwidth for L*a*b*, or more if the image is noisy."""
    return max(_LEAST_COLOUR_RADIUS, _RADIUS_PER_STEP * usual_step(colours, valid))


def mean_shift_regions(
    colours: Singles,
    image: Image,
    space_radius: float,
    colour_radius: float,
    least_area: int,
    workers: int,
) -> tuple[Ints, int]:
    """Connected regions numbered from 0 in raster order, -1 where masked, and their count.

    `colours` are the image's, as from `lab`. Each pixel climbs to a mode of the density,
    touching pixels with near modes form a region, and small regions join a neighbour.
    """
    valid, aspect = image.valid, image.aspect
    scaled = np.ascontiguousarray(colours.swapaxes(-1, -2) / np.float32(colour_radius))
    if valid is not None:
        np.copyto(scaled, _FAR, where=~valid[..., None, :])  # Outside every valid pixel's window
    scaled = as_planes(scaled, len(aspect))
    depth, height, n_bands, width = scaled.shape
    modes = np.full((depth, height, width, n_bands), np.nan, np.float32)
    window, following = (
        _Window.of(max(r, 1), aspect) for r in (space_radius, _SAME_START * space_radius)
    )

    def climb(rows: slice) -> None:
        progress.report("shifting means", rows.start / (depth * height))
        _climb_rows(scaled, window, following.lines, rows.start, rows.stop, modes)

    per_row = int(n_bands * width * (2 * space_radius + 1) ** 2)
    thread_map(climb, row_strips(depth * height, per_row, most=_VALUES_PER_CALL), workers)
    classes = _link_modes(modes).reshape(image.shape)
    classes = without_specks(classes, colours, valid, least_area, aspect=aspect)
    return connected_pieces(classes, valid)


@kernel
def _climb_rows(
    scaled: Singles, window: _Window, following: Ints, start: int, stop: int, modes: Singles
) -> None:
    """`scaled` is (depth, height, bands, width), so that a window's lines are read in order.

    The like pixels around one that climbs would go the same way, so they just take its mode.
    """
    _, height, n_bands, width = scaled.shape
    totals, gaps = np.empty(n_bands, np.float32), np.empty(width, np.float32)
    for pixel in range(start * width, stop * width):
        z, y, x = pixel // width // height, pixel // width % height, pixel % width
        if not np.isnan(modes[z, y, x, 0]):
            continue
        _climb(scaled, window, z, y, x, modes[z, y, x], gaps, totals)
        for line in range(len(following)):
            plane, row, half = z + following[line, 0], y + following[line, 1], following[line, 2]
            if 0 <= row < height and pixel // width <= plane * height + row < stop:
                for column in range(max(x - half, 0), min(x + half + 1, width)):
                    gap = 0.0
                    for band in range(n_bands):
                        gap += (scaled[plane, row, band, column] - scaled[z, y, band, x]) ** 2
                    if gap < _SAME_START**2 and np.isnan(modes[plane, row, column, 0]):
                        for band in range(n_bands):
                            modes[plane, row, column, band] = modes[z, y, x, band]


@kernel
def _climb(
    scaled: Singles,
    window: _Window,
    z: int,
    y: int,
    x: int,
    mode: Singles,
    gaps: Singles,
    totals: Singles,
) -> None:
    """Fill `mode` with the colour that a pixel comes to. `gaps` and `totals` are scratch."""
    depth, height, n_bands, width = scaled.shape
    lines, (z_scale, y_scale, x_scale) = window.lines, window.squared_sides
    for band in range(n_bands):
        mode[band] = scaled[z, y, band, x]
    for _ in range(_MOST_SHIFTS if mode[0] < _FAR else 0):
        count = planes = rows = columns = 0
        for band in range(n_bands):
            totals[band] = 0
        for line in range(len(lines)):
            plane, row, half = z + lines[line, 0], y + lines[line, 1], lines[line, 2]
            if 0 <= plane < depth and 0 <= row < height:
                left, right = max(x - half, 0), min(x + half + 1, width)
                n_near, places = _add_near(scaled[plane, row], left, right, mode, gaps, totals)
                count, columns = count + n_near, columns + places
                planes, rows = planes + n_near * plane, rows + n_near * row
        if count == 0:
            return
        shift = z_scale * (planes / count - z) ** 2 + y_scale * (rows / count - y) ** 2
        shift += x_scale * (columns / count - x) ** 2
        z, y, x = int(planes / count + 0.5), int(rows / count + 0.5), int(columns / count + 0.5)
        for band in range(n_bands):
            shift += (totals[band] / count - mode[band]) ** 2
            mode[band] = totals[band] / count
        if shift < _SETTLED:
            return


@kernel_part
def _add_near(
    line: Singles, left: int, right: int, mode: Singles, gaps: Singles, totals: Singles
) -> tuple[int, int]:
    """Add to `totals` the colours within 1 of `mode`. Return their count and summed columns."""
    # Unsigned indices need no test for wrapping round.
    first, length = np.uint64(left), np.uint64(right - left)
    for place in range(length):
        gaps[place] = 0
    for band in range(len(mode)):
        centre = mode[band]
        for place in range(length):
            gaps[place] += (line[band, first + place] - centre) ** 2
    count = columns = 0
    for place in range(length):
        is_near = gaps[place] <= 1
        count, columns = count + is_near, columns + is_near * (left + np.int64(place))
        gaps[place] = is_near
    for band in range(len(mode)):
        total = np.float32(0)
        for place in range(length):
            total += gaps[place] * line[band, first + place]
        totals[band] += total
    return count, columns


@kernel
def _link_modes(modes: Singles) -> Ints:
    depth, height, width, n_bands = modes.shape
    flat, parents = modes.reshape(-1, n_bands), singletons(depth * height * width)
    for pixel in range(len(flat)):
        for stride, size in ((height * width, depth), (width, height), (1, width)):
            if pixel // stride % size:
                gap = 0.0
                for band in range(n_bands):
                    gap += (flat[pixel, band] - flat[pixel - stride, band]) ** 2
                if gap < _SAME_MODE**2:
                    union(parents, pixel, pixel - stride)
    number_sets(parents)
    return parents
