"""Watershed superpixels: the basins of steepest descent on a boundary map."""

from collections.abc import Sequence

import numpy as np

from gcut.runtime.kernel import in_place_kernel
from gcut.types.arrays import Bool, Float32, Int32, as_planes

# Fainter edges than this count as a plateau, or each ripple in them would make a superpixel.
# A plateau is dimpled into squares, so that no superpixel leaks far along it.
_BASE_HEIGHT = 0.01
_DIMPLE_SIZE = 20


def basins(
    edges: Float32, valid: Bool | None, middle: Sequence[float] | None = None
) -> tuple[Int32, int]:
    """Number the basins in raster order, -1 where masked, and count them.

    In a tile, `middle` is where the middle of the whole image lies.
    """
    middle = middle or [(size - 1) / 2 for size in edges.shape]
    bases, planes = list(map(_dimples, edges.shape, middle)), as_planes(edges, edges.ndim)
    rises = bases[0] - np.float32(_BASE_HEIGHT / 2) if edges.ndim == 3 else [0]
    heights = np.full(np.add(planes.shape, (0, 2, 2)), np.inf, np.float32)
    for index, (plane, rise) in enumerate(zip(planes, rises, strict=True)):
        _smooth(np.pad(plane, 1, mode="edge"), bases[-2] + rise, bases[-1], heights[index])
    if valid is not None:
        heights[:, 1:-1, 1:-1][~as_planes(valid, edges.ndim)] = np.inf
    superpixels = np.empty(planes.shape, np.int32)
    _point_downhill(heights, superpixels)
    return superpixels.reshape(edges.shape), _follow(superpixels.reshape(-1))


def _dimples(size: int, middle: float) -> Float32:
    """Half of a plateau's height along one axis, the same on either side of the middle."""
    phases = np.abs(np.arange(size) - middle) % _DIMPLE_SIZE / _DIMPLE_SIZE
    return np.asarray(_BASE_HEIGHT * (0.5 + 0.01 * np.abs(phases - 0.5)), np.float32)


@in_place_kernel
def _smooth(framed: Float32, row_base: Float32, column_base: Float32, heights: Float32) -> None:
    """A 3 x 3 binomial blur of one plane, which takes out the network's 2 x 2 pattern."""
    for row in range(len(row_base)):
        above, here, below, result = framed[row], framed[row + 1], framed[row + 2], heights[row + 1]
        for left in range(len(column_base)):
            middle, right = left + 1, left + 2
            sides = (above[middle] + below[middle]) + (here[left] + here[right])
            corners = (above[left] + above[right]) + (below[left] + below[right])
            total = np.float32(4) * here[middle] + np.float32(2) * sides + corners
            result[middle] = max(total / np.float32(16), row_base[row] + column_base[left])


@in_place_kernel
def _point_downhill(framed: Float32, downhill: Int32) -> None:
    """Each pixel's lowest neighbour, or itself. Between equals, pixels point to earlier ones."""
    depth, height, width = downhill.shape
    frame = framed[0, 0]
    for line in range(depth * height):
        plane, row = divmod(line, height)
        above, here, below = framed[plane, row], framed[plane, row + 1], framed[plane, row + 2]
        before = framed[plane - 1, row + 1] if plane else frame
        behind = framed[plane + 1, row + 1] if plane + 1 < depth else frame
        result = downhill[plane, row]
        for column in range(width):
            lowest, step = here[column + 1], 0
            if behind[column + 1] < lowest:
                lowest, step = behind[column + 1], height * width
            if below[column + 1] < lowest:
                lowest, step = below[column + 1], width
            if here[column + 2] < lowest:
                lowest, step = here[column + 2], 1
            if here[column] <= lowest:
                lowest, step = here[column], -1
            if above[column + 1] <= lowest:
                lowest, step = above[column + 1], -width
            if before[column + 1] <= lowest:
                step = -height * width
            result[column] = line * width + column + step if here[column + 1] < np.inf else -1


@in_place_kernel
def _follow(pointers: Int32) -> int:
    """Replace each pointer by the number of the basin that it leads to, and count the basins."""
    # A finished pixel holds -2 - its basin.
    count = 0
    for pixel in range(len(pointers)):
        place, target = np.int32(pixel), pointers[pixel]
        while target >= 0 and target != place:
            place, target = target, pointers[target]
        if target >= 0:
            target = np.int32(-2 - count)
            count += 1
        place = np.int32(pixel)
        while place >= 0 and pointers[place] >= 0:
            pointers[place], place = target, pointers[place]
    for pixel in range(len(pointers)):
        pointers[pixel] = -2 - pointers[pixel]
    return count
