"""Approximate solutions of (D - W) x = b on a connected graph, by algebraic multigrid.

References
----------
Y. Notay, "An aggregation-based algebraic multigrid method", ETNA 37, 2010.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from gcut.runtime.kernel import kernel
from gcut.runtime.threads import thread_map
from gcut.solvers.weighted_graph import SparseGraph, WeightedGraph
from gcut.types.arrays import Array, Float64, Int32

DENSE_SIZE = 160  # Up to this many nodes, dense algebra is quicker than another level.
_SHARED_FROM = 30_000  # With fewer links, a product is done before a second thread wakes.
DAMPING = 0.8
_SHIFT = 1e-13  # Of the degrees. Keeps the dense system regular however weak a link is.


class Level:
    """A graph and, unless it is small, the level of its groups."""

    def __init__(self, graph: WeightedGraph) -> None:
        self.graph = graph
        self.coarser: Level | None = None
        if len(graph.nodes) > DENSE_SIZE:
            self._groups, self.coarser = self._coarsened()

    def laplacian(self, vectors: Array, out: Array | None = None) -> Array:
        result = np.empty_like(vectors) if out is None else out
        self.graph.laplacian(vectors, result)
        return result

    def each_row(self, function: Callable[..., object], *blocks: Array) -> None:
        """Call `function` on the blocks' rows, side by side. One row fits the processor's cache."""
        rows = list(zip(*blocks, strict=True))
        thread_map(lambda arguments: function(*arguments), rows, self.graph.workers)

    def centred(self, vectors: Array) -> Array:
        """Take the trivial eigenvector out of each vector, in place."""
        shares = self._shares
        self.each_row(lambda row: np.subtract(row, row @ shares, out=row), vectors)
        return vectors

    def prolong(self, coarse: Float64, out: Array) -> None:
        """Give each place its group's values."""
        groups = self._groups
        self.each_row(
            lambda row, fine: row.astype(fine.dtype).take(groups, 0, fine, "wrap"), coarse, out
        )

    def smooth(self, guess: Array, image: Array) -> None:
        """Take one Jacobi step in place, given the excess `image` = (D - W) guess - b."""
        image *= self._step_sizes
        guess -= image

    def cycle(self, sources: Array, room: tuple[Array, Array] | None = None) -> Array:
        """One pass down the levels and back: smooth, correct by the groups, smooth.

        `room` is for the result and for scratch. Fresh memory is slow to touch, in large blocks.
        """
        if self.coarser is None:
            return self._solve_densely(sources)
        guess, excess = room or (np.empty_like(sources), np.empty_like(sources))
        step_sizes, groups = self._step_sizes, self._groups
        self.each_row(partial(np.multiply, step_sizes), sources, guess)
        self.laplacian(guess, excess)
        sums = np.zeros((len(sources), len(self.coarser.graph.degrees)))
        self.each_row(partial(_restrict, groups), sources, excess, sums)
        # Two steps a level keep the rate from falling with depth, if the work shrinks enough.
        shrinks = 5 * self.coarser.graph.n_links < 2 * self.graph.n_links
        correction = self.coarser.solve(sums, 2 if shrinks and self.coarser.coarser else 1)
        self.each_row(partial(_correct, groups), guess, correction)
        self.laplacian(guess, excess)
        self.each_row(partial(_relax, step_sizes), guess, sources, excess)
        return guess

    def solve(self, sources: Array, n_steps: int, tolerance: float = 0) -> Array:
        """Flexible conjugate gradients. With no ground, each of the sources must sum to zero.

        They end early once a cycle would change no value by `tolerance`.
        """
        if self.coarser is None:
            return self._solve_densely(sources)
        solution, direction = np.zeros_like(sources), self.centred(self.cycle(sources))
        gained = np.zeros((len(sources), 1))
        for steps_left in reversed(range(n_steps)):
            image = self.laplacian(direction)
            energy = _dots(direction, image)
            # Once all is solved, a direction is only rounding noise.
            noise = np.finfo(energy.dtype).eps ** 1.5 * gained
            energy[energy <= noise] = np.inf
            length = _dots(direction, sources) / energy
            solution += length * direction
            gained += length * _dots(direction, sources)
            if steps_left:
                sources = sources - length * image
                fresh = self.centred(self.cycle(sources))
                if tolerance and np.abs(fresh).max() < tolerance:
                    break
                direction = fresh - _dots(fresh, image) / energy * direction
        return solution

    def _coarsened(self) -> tuple[Int32, "Level"]:
        groups, coarse = self.graph.coarsened()
        return groups, Level(self._with_workers(coarse))

    def _with_workers(self, coarse: SparseGraph) -> SparseGraph:
        return replace(coarse, workers=self.graph.workers if coarse.n_links > _SHARED_FROM else 1)

    def _solve_densely(self, sources: Array) -> Array:
        solution, nodes = np.zeros_like(sources), self.graph.nodes
        solution[:, nodes] = sources[:, nodes] @ self._inverse
        return solution

    @cached_property
    def _inverse(self) -> Float64:
        graph = self.graph.as_sparse()
        matrix = graph.dense_laplacian() + np.diag(_SHIFT * graph.degrees)
        # The last term lifts the trivial eigenvalue, and changes no other.
        matrix += np.outer(graph.degrees, graph.degrees / graph.degrees.sum())
        return np.asarray(np.linalg.inv(matrix), np.float64)

    @cached_property
    def _step_sizes(self) -> Array:
        outflows = self.graph.outflows
        sizes: Array = DAMPING / np.where(
            outflows > 0, outflows + _SHIFT * self.graph.degrees, np.inf
        )
        return sizes

    @cached_property
    def _shares(self) -> Array:
        shares: Array = self.graph.degrees / self.graph.degrees.sum()
        return shares


def _dots(first: Array, second: Array) -> Array:
    dots: Array = np.vecdot(first, second)[:, None]
    return dots


@kernel
def _restrict(groups: Int32, sources: Array, image: Array, sums: Float64) -> None:
    for place in range(len(groups)):
        if groups[place] >= 0:
            sums[np.uint32(groups[place])] += sources[place] - image[place]


@kernel
def _correct(groups: Int32, guess: Array, correction: Float64) -> None:
    for place in range(len(groups)):
        if groups[place] >= 0:
            guess[place] += correction[np.uint32(groups[place])]


@kernel
def _relax(step_sizes: Array, guess: Array, sources: Array, image: Array) -> None:
    for place in range(len(guess)):
        guess[place] += step_sizes[place] * (sources[place] - image[place])
