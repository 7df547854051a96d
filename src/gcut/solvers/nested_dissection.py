"""The Dirichlet problem on a picture's grid, solved exactly by George's nested dissection.

A box is halved by a line of pixels, and its halves again. Pixels are eliminated from the smallest
boxes up, each handing its links on to its neighbours. Only positive numbers are added, so single
precision is enough, however weak a link is.

A box's front is its line, whose pixels it eliminates, and then the pixels around the box.

References
----------
A. George, "Nested dissection of a regular finite element mesh", SIAM J. Numer. Anal. 10(2), 1973.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gcut.runtime.kernel import kernel, kernel_part
from gcut.runtime.simd import WIDTH, load, maximum, multiply_add, store
from gcut.runtime.threads import thread_map
from gcut.solvers.frontal import NEGLIGIBLE, reduce_front
from gcut.solvers.pixel_graph import PixelGraph
from gcut.types.arrays import Array, Bool, Float32, Int32, Int64

_LEAF_AREA = 24
_BOXES_PER_CALL = 2048
_GAIN = np.float32(1e20)  # Keeps products with a negligible share above the range of slow floats.


class _Fronts(NamedTuple):
    """Box 1 is the picture, and the halves of box b are 2b and 2b + 1."""

    members: Int32  # The pixels of all fronts
    starts: Int64  # Of each front in `members`
    n_pivots: Int64
    rooms: Int64  # Where each front's matrix lies while it is needed
    firsts: Int64  # Where each front's rows lie in the shares


class Dissection:
    """Solves (D - W + G) x = b where links join only touching pixels, and G holds the `leaks`.

    Every piece of the graph has some leak, and no source is negative.
    """

    def __init__(self, graph: PixelGraph, leaks: Float32) -> None:
        self._fronts, self._order, room = _plan(graph.valid)
        self._shares = np.empty(self._fronts.firsts[-1], np.float32)
        self._degrees = np.ones(len(leaks), np.float32)
        links = graph.bands * _GAIN, graph.steps, leaks * _GAIN
        matrices, ranks = np.empty(room, np.float32), np.zeros((2, len(leaks)), np.int32)

        def eliminate(item: tuple[Int64, Int32]) -> None:
            boxes, ranks = item
            _eliminate(self._fronts, boxes, *links, matrices, ranks, self._shares, self._degrees)

        # The picture's two halves go side by side, and then the line between them.
        for batches in zip(*map(_batches, np.split(self._order[:-1], 2)), strict=True):
            thread_map(eliminate, list(zip(batches, ranks, strict=True)), graph.workers)
        eliminate((self._order[-1:], ranks[0]))

    def solve(self, sources: Array) -> Array:
        """Take up to `WIDTH` rows of sources."""
        values = np.zeros((sources.shape[1], WIDTH), np.float32)
        np.multiply(sources.T, _GAIN, out=values[:, : len(sources)])
        for boxes in _batches(self._order):
            _hand_on(self._fronts, boxes, self._shares, self._degrees, values)
        for boxes in _batches(self._order[::-1].copy()):
            _take_back(self._fronts, boxes, self._shares, values)
        return values.T[: len(sources)]


def _batches(order: Int64) -> Iterator[Int64]:
    return (order[at : at + _BOXES_PER_CALL] for at in range(0, len(order), _BOXES_PER_CALL))


def _plan(valid: Bool) -> tuple[_Fronts, Int64, int]:
    """The fronts, the boxes with each after its halves, and the room that their matrices need."""
    depth = max(math.ceil(math.log2(valid.size / _LEAF_AREA)), 0)
    n_boxes = 2 << depth
    starts, n_pivots = np.zeros(n_boxes + 1, np.int64), np.zeros(n_boxes, np.int64)
    members = _list_members(np.pad(valid, 1), starts, n_pivots)
    sizes = np.diff(starts)
    areas = sizes * (sizes // WIDTH + 1) * WIDTH
    rooms = np.zeros(n_boxes, np.int64)
    for level in range(depth):  # The first half's matrix must outlast the work on the second.
        boxes = np.arange(1 << level, 2 << level)
        rooms[2 * boxes] = rooms[boxes] + areas[boxes]
        rooms[2 * boxes + 1] = rooms[2 * boxes] + areas[2 * boxes]
    firsts = np.append(0, np.cumsum(n_pivots * (2 * sizes - n_pivots - 1) // 2))
    boxes = np.arange(n_boxes - 1, 0, -1)
    last_leaves = (boxes + 1) << (depth + 1 - np.frexp(boxes)[1])
    order = boxes[last_leaves.argsort(kind="stable")]
    rooms[order[len(order) // 2 : -1]] += (rooms + areas).max()  # Each half has its own room.
    return _Fronts(members, starts, n_pivots, rooms, firsts), order, int((rooms + areas).max())


@kernel
def _list_members(framed: Bool, starts: Int64, n_pivots: Int64) -> Int32:
    """Halve the boxes, and list the valid pixels of their fronts."""
    n_boxes, height, width = len(n_pivots), framed.shape[0] - 2, framed.shape[1] - 2
    boxes = np.zeros((2 * n_boxes, 4), np.int64)
    boxes[1, 2], boxes[1, 3] = height, width
    members, count = np.empty(8 * framed.size, np.int32), 0
    for box in range(1, n_boxes):
        top, left, bottom, right = boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3]
        if top < bottom and left < right:
            row, column = (top + bottom) // 2, (left + right) // 2
            if 2 * box >= n_boxes:
                line = first = second = (top, left, bottom, right)
            elif bottom - top > right - left:
                line = row, left, row + 1, right
                first, second = (top, left, row, right), (row + 1, left, bottom, right)
            else:
                line = top, column, bottom, column + 1
                first, second = (top, left, bottom, column), (top, column + 1, bottom, right)
            for side in range(4):
                boxes[2 * box, side], boxes[2 * box + 1, side] = first[side], second[side]
            count = _list_valid(framed, line, members, count)
            n_pivots[box] = count - starts[box]
            for y in (top - 1, bottom):
                count = _list_valid(framed, (y, left, y + 1, right), members, count)
            for x in (left - 1, right):
                count = _list_valid(framed, (top, x, bottom, x + 1), members, count)
        starts[box + 1] = count
    return members[:count]


@kernel_part
def _list_valid(framed: Bool, box: tuple[int, int, int, int], members: Int32, count: int) -> int:
    for row in range(box[0], box[2]):
        for column in range(box[1], box[3]):
            members[count] = row * (framed.shape[1] - 2) + column
            count += framed[row + 1, column + 1]
    return count


@kernel
def _eliminate(
    fronts: _Fronts,
    boxes: Int64,
    bands: Float32,
    steps: Int64,
    leaks: Float32,
    room: Float32,
    ranks: Int32,
    shares: Float32,
    degrees: Float32,
) -> None:
    """A front's matrix holds its links above the diagonal, and its leaks in one more column."""
    for box in boxes:
        members, matrix, stride = _front(fronts, box, room)
        size, n_pivots = len(members), fronts.n_pivots[box]
        for place in range(size * stride):
            matrix[place] = 0
        for rank in range(size):
            ranks[members[rank]] = rank
        for rank in range(n_pivots):
            pixel = members[rank]
            matrix[rank * stride + size] = leaks[pixel]
            for band in range(len(steps)):
                for other in (pixel - steps[band], pixel + steps[band]):
                    later = ranks[other] if 0 <= other < len(ranks) else 0
                    if rank < later < size and members[later] == other:
                        matrix[rank * stride + later] += bands[band, min(pixel, other)]
        for half in range(2 * box, min(2 * box + 2, len(fronts.n_pivots))):
            _add_remains(fronts, half, room, ranks, matrix, stride, size)
        reduce_front(matrix, stride, members, n_pivots, shares[fronts.firsts[box] :], degrees)


@kernel
def _front(fronts: _Fronts, box: int, room: Float32) -> tuple[Int32, Float32, int]:
    members = fronts.members[fronts.starts[box] : fronts.starts[box + 1]]
    return members, room[fronts.rooms[box] :], (len(members) // WIDTH + 1) * WIDTH


@kernel
def _add_remains(
    fronts: _Fronts, half: int, room: Float32, ranks: Int32, matrix: Float32, stride: int, size: int
) -> None:
    """Add the links and leaks that a half has left among the pixels around it."""
    members, remains, half_stride = _front(fronts, half, room)
    for first in range(fronts.n_pivots[half], len(members)):
        row, rank = np.uint64(first * half_stride), ranks[members[first]]
        matrix[rank * stride + size] += remains[row + np.uint64(len(members))]
        for second in range(np.uint64(first + 1), np.uint64(len(members))):
            other = ranks[np.uint32(members[second])]
            matrix[np.uint64(min(rank, other) * stride + max(rank, other))] += remains[row + second]


@kernel
def _hand_on(
    fronts: _Fronts, boxes: Int64, shares: Float32, degrees: Float32, values: Float32
) -> None:
    """Each pixel shares its sources among its later neighbours, and divides them by its degree."""
    for box in boxes:
        members = fronts.members[fronts.starts[box] : fronts.starts[box + 1]]
        at = fronts.firsts[box]
        for rank in range(fronts.n_pivots[box]):
            pixel = members[rank]
            least = NEGLIGIBLE * degrees[pixel]
            own, most = maximum(load(values, pixel * WIDTH), least), np.float32(0)
            for lane in range(WIDTH):
                most = max(most, values[pixel, lane])
                values[pixel, lane] = max(values[pixel, lane], least) / degrees[pixel]
            later = members[rank + 1 :]
            for place in range(len(later) if most > least else 0):
                there, share = later[place] * WIDTH, shares[np.uint64(at + place)]
                store(values, there, multiply_add(share, own, load(values, there)))
            at += len(later)


@kernel
def _take_back(fronts: _Fronts, boxes: Int64, shares: Float32, values: Float32) -> None:
    """Each pixel, from the last, adds its shares of its later neighbours' solutions."""
    for box in boxes:
        members = fronts.members[fronts.starts[box] : fronts.starts[box + 1]]
        at = fronts.firsts[box + 1]
        for rank in range(fronts.n_pivots[box] - 1, -1, -1):
            later, sums = members[rank + 1 :], load(values, members[rank] * WIDTH)
            at -= len(later)
            for place in range(len(later)):
                share = shares[np.uint64(at + place)]
                sums = multiply_add(share, load(values, later[place] * WIDTH), sums)
            store(values, members[rank] * WIDTH, sums)
