"""The Dirichlet problem: solutions of (D - W + G) x = b, where G holds links to grounded nodes."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from gcut.graph.labels import relabel
from gcut.graph.rag import counts_and_sums
from gcut.runtime import progress
from gcut.runtime.kernel import kernel
from gcut.solvers.multigrid import DAMPING, Level
from gcut.solvers.weighted_graph import SparseGraph, WeightedGraph
from gcut.types.arrays import Array, Bool, Float64, Int32

_MOST_ROUNDS, _STEPS_PER_ROUND = 20, 6
_STIFF = 0.2  # Of the links within a group


class GroundedLevel(Level):
    """A level of a graph in any number of pieces, each with some `leaks` to the ground."""

    def __init__(self, graph: WeightedGraph, leaks: Array) -> None:
        self._leaks = leaks.astype(graph.degrees.dtype)
        super().__init__(graph)

    def settled(self, sources: Array, tolerance: float) -> Array:
        """Solve in rounds, until one changes no value by `tolerance`.

        Conjugate gradients heed the strongest links. A fresh start turns them to the weak ones.
        """
        solution = np.zeros_like(sources)
        for _ in range(_MOST_ROUNDS):
            progress.report("walking")
            change = self.solve(sources - self.laplacian(solution), _STEPS_PER_ROUND, tolerance)
            solution += change
            if np.abs(change).max() < tolerance:
                break
        return solution

    def laplacian(self, vectors: Array, out: Array | None = None) -> Array:
        images = super().laplacian(vectors, out)
        self.each_row(partial(_add_leaks, self._leaks), vectors, images)
        return images

    def centred(self, vectors: Array) -> Array:
        return vectors  # The ground leaves no trivial eigenvector.

    def _coarsened(self) -> tuple[Int32, Level]:
        groups, coarse, leaks = _grouped(self.graph, self._leaks, np.zeros(len(self._leaks), bool))
        if isinstance(self.graph, SparseGraph):
            # Pairs are paired again, but not those that move as one: smoothing would miss that.
            is_stiff = coarse.outflows + leaks < _STIFF * coarse.loops
            fours, coarse, leaks = _grouped(coarse, leaks, is_stiff)
            groups = relabel(groups, fours)
        coarse = replace(coarse, loops=np.zeros(len(leaks)))
        return groups, GroundedLevel(self._with_workers(coarse), leaks)

    @cached_property
    def _inverse(self) -> Float64:
        matrix = self.graph.as_sparse().dense_laplacian() + np.diag(self._leaks[self.graph.nodes])
        return np.asarray(np.linalg.inv(matrix), np.float64)

    @cached_property
    def _step_sizes(self) -> Array:
        diagonal = self.graph.outflows + self._leaks
        sizes: Array = DAMPING / np.where(diagonal > 0, diagonal, np.inf)
        return sizes


def _grouped(
    graph: WeightedGraph, leaks: Array, is_loner: Bool
) -> tuple[Int32, SparseGraph, Float64]:
    """Each place's group, and the groups' graph and leaks.

    A node that the ground holds harder than its links do joins no group, which it would pin.
    Smoothing solves for it, and the links to it count as leaks.
    """
    groups, is_held = np.full(len(leaks), -1, np.int32), (leaks >= graph.outflows) & ~is_loner
    loose = np.flatnonzero(~is_held)
    if not len(loose):
        return (
            groups,
            SparseGraph(np.empty((0, 2), np.int32), np.empty(0), np.empty(0)),
            np.empty(0),
        )
    flows, rest = np.empty((1, len(leaks)), leaks.dtype), graph.subgraph(loose)
    graph.laplacian(is_held[None].astype(leaks.dtype), flows)
    if isinstance(rest, SparseGraph):
        coarse = rest.contracted(of_rest := rest.pairs_without(is_loner[loose]))
    else:
        of_rest, coarse = rest.coarsened()
    groups[loose] = of_rest[rest.nodes]
    sums = counts_and_sums(groups, len(coarse.nodes), leaks[:, None] - flows.T)
    return groups, coarse, sums[:, 1].copy()


@kernel
def _add_leaks(leaks: Array, vector: Array, image: Array) -> None:
    for place in range(len(leaks)):
        image[place] += leaks[place] * vector[place]
