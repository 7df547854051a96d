"""Recursive bisection: cut a graph, then its parts, and rank the cuts by their costs."""

import heapq
from typing import NamedTuple

import numpy as np

from gcut.cuts.two_way import Bisect
from gcut.runtime import progress
from gcut.runtime.blas import single_threaded_blas
from gcut.runtime.threads import thread_map
from gcut.solvers.weighted_graph import WeightedGraph, by_piece
from gcut.types.arrays import Bool, Float64, Int32, Int64


class Splits(NamedTuple):
    """The parts of a graph, numbered as they were made.

    Attributes
    ----------
    leaves : (n_places,) array
        Each place's last part, or -1.
    parents, heights : (n_parts,) arrays
        The part that each came from, and how strongly it is set off from its siblings, 0 to 1.
    n_chosen : int
        The number of parts when no cut within the limit was left.
    """

    leaves: Int32
    parents: Int64
    heights: Float64
    n_chosen: int

    def strengths(self, pairs: Int32) -> Float64:
        """The height of the cut that parted each pair of linked places, or 0."""
        found = np.zeros(len(pairs))
        first, second = self.leaves[pairs].T
        rows = np.arange(len(pairs))
        while (are_apart := first != second).any():
            rows, first, second = rows[are_apart], first[are_apart], second[are_apart]
            first, second = np.minimum(first, second), np.maximum(first, second)
            are_siblings = self.parents[first] == self.parents[second]
            found[rows[are_siblings]] = self.heights[second[are_siblings]]
            second = self.parents[second]
        return found


class _Offer(NamedTuple):
    """A part's best cut. Offers sort by how soon they are taken."""

    is_refused: bool
    cost: float
    part: int
    pieces: list[Int64]


@single_threaded_blas()
def split_recursively(
    graph: WeightedGraph, bisect: Bisect, limit: float, n_regions: int | None, speck_size: int = 0
) -> Splits:
    """Make every stable cut that costs less than `limit`, then the cheapest until `n_regions`.

    Every part is connected: a side that falls apart gives several parts. Pieces of up to
    `speck_size` nodes change sides instead.
    """
    leaves = np.full(len(graph.degrees), -1, np.int32)
    parents: list[int] = []
    heights: list[float] = []
    unsearched: list[tuple[int, Int64]] = []
    offers: list[_Offer] = []

    def offer(part: int, places: Int64) -> _Offer:
        progress.report("cutting")
        subgraph = graph.subgraph(places)
        cut = bisect(subgraph)
        is_sound = cut.is_stable and cut.cost < limit
        if not (is_sound or n_regions):
            return _Offer(True, cut.cost, part, [])
        pieces = _without_small_parts(subgraph, cut.side, speck_size)
        is_sound &= bool(pieces.any())
        pieces = pieces if pieces.any() else subgraph.pieces(cut.side)
        return _Offer(not is_sound, cut.cost, part, by_piece(places, pieces))

    def add_parts(parent: int, pieces: list[Int64], height: float) -> None:
        for part, places in enumerate(sorted(pieces, key=len, reverse=True), len(parents)):
            leaves[places] = part
            parents.append(parent)
            heights.append(height * (1 - 1e-12 * part))  # Of equal cuts, the later is weaker.
            if len(places) > 1:
                unsearched.append((part, places))

    add_parts(-1, by_piece(graph.nodes, graph.pieces()), 1.0)
    count, n_chosen = len(parents), None
    while offers or unsearched:
        # All sound cuts are made before the next searches, so that the workers have many to share.
        if n_chosen or not offers or offers[0].is_refused:
            unsearched.sort(key=lambda item: -len(item[1]))
            for made in thread_map(lambda item: offer(*item), unsearched, graph.workers):
                heapq.heappush(offers, made)
            unsearched.clear()
        best = heapq.heappop(offers)
        if best.is_refused:
            n_chosen = n_chosen or count
        if n_chosen and count >= (n_regions or 0):
            break
        ceiling = min(heights) if n_chosen else heights[best.part]
        add_parts(
            best.part, best.pieces, min(ceiling, limit / (limit + best.cost) if limit else 0.5)
        )
        count += len(best.pieces) - 1
    return Splits(leaves, np.array(parents), np.array(heights), n_chosen or count)


def _without_small_parts(graph: WeightedGraph, side: Bool, speck_size: int) -> Int32:
    """The pieces of a cut, after the specks of first one side and then the other cross it."""
    pieces = graph.pieces(side)
    for speck_side in (True, False) if speck_size else ():
        crosses = (np.bincount(pieces) <= speck_size)[pieces] & (side == speck_side)
        if crosses.any():
            side = side ^ crosses
            pieces = graph.pieces(side)
    return pieces
