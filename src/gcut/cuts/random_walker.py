"""The random walker.

References
----------
L. Grady, "Random walks for image segmentation", IEEE TPAMI 28(11), 2006.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from gcut.cuts.two_way import nearer_side
from gcut.runtime import progress
from gcut.runtime.blas import single_threaded_blas
from gcut.runtime.simd import WIDTH
from gcut.solvers.dirichlet import GroundedLevel
from gcut.solvers.nested_dissection import Dissection
from gcut.solvers.pixel_graph import PixelGraph
from gcut.solvers.weighted_graph import by_piece
from gcut.types.arrays import Array, Bool, Int32, Int64

_AT_ONCE = 4  # Markers that the multigrid solves for together
_TOLERANCE = 3e-3  # In probability


@single_threaded_blas()
def likeliest_markers(graph: PixelGraph, markers: Int32) -> Int32:
    """For each place, the marker value that a walk from it most likely meets first.

    `markers` has a value from 1, or 0, for each place. One value alone takes its side of the least
    Ncut along the walks' mean lengths. The rest stays 0, as does a piece with no marker.
    """
    classes, is_marked, pieces = markers.copy(), markers[graph.nodes] > 0, graph.pieces()
    free = graph.nodes[np.isin(pieces, pieces[is_marked]) & ~is_marked]
    if not len(free):
        return classes
    walks = _Walks(graph, free, markers > 0)
    *values, last = np.unique(markers[markers > 0]).tolist()
    classes[free] = last
    if not values:
        lengths = walks.lengths()
        for places in by_piece(graph.nodes, pieces):
            if lengths[places].any():
                classes[places[~nearer_side(graph.subgraph(places), lengths[places])]] = 0
        return classes
    best, left = np.zeros(len(free)), np.ones(len(free))
    for start in range(0, len(values), walks.at_once):
        progress.report("walking", start / len(values))
        some = values[start : start + walks.at_once]
        solved = walks.probabilities(np.equal.outer(some, markers))
        for value, probabilities in zip(some, solved, strict=True):
            classes[free[probabilities > best]] = value
            best, left = np.maximum(best, probabilities), left - probabilities
    classes[free[left > best]] = last  # The probabilities add up to 1.
    return classes


class _Walks:
    """Walks that start at the free places and end at the first marked one."""

    def __init__(self, graph: PixelGraph, free: Int64, is_marked: Bool) -> None:
        self._graph, self._free, self._inner = graph, free, graph.subgraph(free)
        self._leaks = self._links_to(is_marked[None])[0]
        self._solve: Callable[[Array], Array]
        if graph.valid.ndim == 2:
            self._solve, self.at_once = Dissection(self._inner, self._leaks).solve, WIDTH
        else:  # Elimination would fill a volume with links.
            level = GroundedLevel(self._inner, self._leaks)
            self._solve, self.at_once = partial(level.settled, tolerance=_TOLERANCE), _AT_ONCE

    def probabilities(self, targets: Bool) -> Array:
        """For each row of marked places, each free place's probability of ending at one."""
        return self._solve(self._links_to(targets))[:, self._inner.nodes]

    def lengths(self) -> Array:
        """For each place, the mean number of steps over the number of free places."""
        lengths, degrees = np.zeros(self._graph.valid.size), self._inner.degrees + self._leaks
        lengths[self._free] = self._solve(degrees[None] / len(self._free))[0, self._inner.nodes]
        return lengths

    def _links_to(self, targets: Bool) -> Array:
        """For each row of marked places, the weight of each inner place's links to them."""
        flows = np.empty(targets.shape, np.float32)
        self._graph.laplacian(targets.astype(np.float32), flows)
        links = np.zeros((len(targets), self._inner.valid.size), np.float32)
        links[:, self._inner.nodes] = -flows[:, self._free]
        return links
