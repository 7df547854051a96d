"""The lowest eigenvectors of (D - W) y = λ D y, by LOBPCG on each level from the coarsest up.

References
----------
A. Knyazev, "Toward the optimal preconditioned eigensolver", SIAM J. Sci. Comput. 23(2), 2001.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from gcut.runtime import progress
from gcut.runtime.threads import thread_map
from gcut.solvers.multigrid import DENSE_SIZE, Level
from gcut.solvers.weighted_graph import WeightedGraph
from gcut.types.arrays import Array, Float64, Int64

_MOST_STEPS = 100
_COARSE_STEPS = 2
_RESOLUTION = 1e-13  # Eigenvalues below this count as zero.
_EXACT_SIZE, _EXACT_TOLERANCE = 5000, 1e-10  # Small graphs can afford double precision.
_CHUNK_VALUES = 1 << 17


class Eigenpairs(NamedTuple):
    """Rising eigenvalues, and their vectors as rows, with y' D y = 1."""

    values: Float64
    vectors: Array


def lowest_eigenpairs(graph: WeightedGraph, count: int, tolerance: float) -> Eigenpairs:
    """Up to `count` eigenpairs of a connected graph, without the trivial one.

    The search ends when each residual r has r' (D - W)⁻¹ r < `tolerance` λ, which estimates the
    relative error of λ.
    """
    spare = max(count // 2, 3) if count > 1 else 0
    if len(graph.nodes) <= max(DENSE_SIZE, 6 * count):
        return _dense(graph, count)
    search = _Search(Level(graph), n_guesses=count + 2 * max(spare, 1), width=count + spare)
    for _ in range(_MOST_STEPS):
        progress.report("finding eigenvectors")
        if search.step()[:count].max() < tolerance:
            break
    return Eigenpairs(search.values[:count], search.vectors[:count])


def eigenpairs_of_piece(
    graph: WeightedGraph, places: Int64, count: int, tolerance: float
) -> Eigenpairs:
    """The same for one connected piece of a graph, with a column for each of its `places`."""
    if count == 0 or len(places) == 1:
        return Eigenpairs(np.empty(0), np.empty((0, len(places))))
    piece = graph.subgraph(places)
    if len(places) <= _EXACT_SIZE:
        piece = piece.as_sparse()
    if len(graph.nodes) <= _EXACT_SIZE:
        tolerance = _EXACT_TOLERANCE
    values, vectors = lowest_eigenpairs(piece, count, tolerance)
    return Eigenpairs(values, vectors.take(piece.nodes, axis=1))


def _dense(graph: WeightedGraph, count: int) -> Eigenpairs:
    small = graph.as_sparse()
    count = min(count, len(small.degrees) - 1)
    vectors = np.zeros((count, len(graph.degrees)))
    if count == 0:
        return Eigenpairs(np.empty(0), vectors)
    roots = np.sqrt(small.degrees)
    matrix = small.dense_laplacian() / roots / roots[:, None]
    matrix += np.outer(roots, 3 * roots / small.degrees.sum())  # The trivial one now comes last.
    values, columns = eigh(matrix, subset_by_index=(0, count - 1), check_finite=False, driver="evx")
    vectors[:, graph.nodes] = columns.T / roots
    return Eigenpairs(np.maximum(values, 0), vectors)


def _coarse_vectors(level: Level, count: int) -> Array:
    """Up to `count` eigenvectors of the next coarser level, roughly."""
    coarser = level.coarser
    assert coarser is not None
    if coarser.coarser is None or len(coarser.graph.nodes) <= 6 * count:
        return _dense(coarser.graph, count).vectors
    search = _Search(coarser, n_guesses=count, width=count)
    for _ in range(_COARSE_STEPS):
        search.step()
    return search.vectors


class _Search:
    """Knyazev's LOBPCG. The basis holds the vectors, their corrections and their last moves."""

    def __init__(self, level: Level, n_guesses: int, width: int) -> None:
        self._level, self._width = level, width
        coarse, degrees = _coarse_vectors(level, n_guesses), level.graph.degrees
        self._basis = np.empty((3 * width, len(degrees)), degrees.dtype)
        self._images = np.empty_like(self._basis)  # (D - W) times the basis.
        self._residuals = np.empty_like(self.vectors)
        # The chunks do not depend on the workers, so neither do the sums.
        chunk = max(_CHUNK_VALUES // (3 * width), 1024)
        self._chunks = [slice(start, start + chunk) for start in range(0, len(degrees), chunk)]

        guesses, images = self._basis[:n_guesses], self._images[:n_guesses]
        level.prolong(coarse, guesses[: len(coarse)])
        guesses[len(coarse) :] = np.random.default_rng(0).normal(size=guesses[len(coarse) :].shape)
        for _ in range(2):
            level.graph.laplacian(guesses, images)
            level.each_row(level.smooth, guesses, images)
        level.graph.laplacian(level.centred(guesses), images)
        self._rayleigh_ritz(n_guesses)
        self._n_rows = 2 * width

    @property
    def vectors(self) -> Array:
        return self._basis[: self._width]

    def step(self) -> Float64:
        """Improve the vectors, and return the relative errors that they had."""
        level, width, residuals = self._level, self._width, self._residuals
        degrees = level.graph.degrees

        def find_residual(value: float, vector: Array, image: Array, residual: Array) -> None:
            np.multiply(vector, degrees, out=residual)
            residual *= -float(value)
            residual += image

        level.each_row(find_residual, self.values, self.vectors, self._images[:width], residuals)
        corrections, images = self._basis[width : 2 * width], self._images[width : 2 * width]
        level.centred(level.cycle(residuals, (corrections, images)))
        errors: Float64 = np.abs(np.vecdot(residuals, corrections)) / (self.values + _RESOLUTION)
        level.graph.laplacian(corrections, images)
        self._rayleigh_ritz(self._n_rows)
        self._n_rows = 3 * width
        return errors

    def _rayleigh_ritz(self, n_rows: int) -> None:
        """Make the vectors the best combinations of the first `n_rows` of the basis."""
        graph, width = self._level.graph, self._width
        basis, images, degrees = self._basis, self._images, graph.degrees

        def products(chunk: slice) -> tuple[Array, Array]:
            rows = basis[:n_rows, chunk]
            return rows @ images[:n_rows, chunk].T, (rows * degrees[chunk]) @ rows.T

        shares = np.array(thread_map(products, self._chunks, graph.workers), np.float64)
        energies, masses = shares[:, 0].sum(axis=0), shares[:, 1].sum(axis=0)
        self.values, best = _lowest_mixes(energies, masses, width, np.finfo(basis.dtype).eps)
        moves = best * (np.arange(n_rows) >= width)
        mixes = np.concatenate([best, moves]).astype(basis.dtype)

        def combine(chunk: slice) -> None:
            for block in (basis, images):
                mixed = mixes @ block[:n_rows, chunk]
                block[:width, chunk], block[2 * width :, chunk] = mixed[:width], mixed[width:]

        thread_map(combine, self._chunks, graph.workers)


def _lowest_mixes(energies: Float64, masses: Float64, count: int, epsilon: float) -> Eigenpairs:
    """Solve the small eigenproblem, leaving out directions that rounding has made dependent."""
    scales = 1 / np.sqrt(np.where(masses.diagonal() > 0, masses.diagonal(), np.inf))
    sizes, axes = np.linalg.eigh(masses * scales * scales[:, None])
    n_kept = max(int((sizes > 1000 * epsilon).sum()), count)
    frame = scales[:, None] * axes[:, -n_kept:] / np.sqrt(np.maximum(sizes[-n_kept:], epsilon))
    # The lower triangle pairs each row with the smaller image, which rounds less.
    energies = np.tril(energies) + np.tril(energies, -1).T
    values, columns = np.linalg.eigh(frame.T @ energies @ frame)
    return Eigenpairs(np.maximum(values[:count], 0), (frame @ columns[:, :count]).T)
