"""The k-way normalized cut.

References
----------
S. X. Yu and J. Shi, "Multiclass spectral clustering", ICCV, 2003.
"""

from collections.abc import Callable

import numpy as np

from gcut.runtime import progress
from gcut.runtime.blas import single_threaded_blas
from gcut.solvers.lobpcg import Eigenpairs, eigenpairs_of_piece
from gcut.solvers.weighted_graph import WeightedGraph, by_piece
from gcut.types.arrays import Array, Bool, Int32, Int64

MOST_CLASSES = 64  # In one piece. The search's time grows with the square of this.

_TOLERANCE = 0.05
_MOST_ROUNDS = 50
_MOST_ROWS = 20_000  # The rotation is fitted on an even sample of this many nodes.


# Given a piece's places and its eigenpairs, says which of them stand for a class.
Choice = Callable[[Int64, Eigenpairs], Bool]


@single_threaded_blas()
def kway_cut(
    graph: WeightedGraph, piece_of_node: Int32, n_classes: int | Choice, most: int, seed: int
) -> Int32:
    """Each node's class, from 0, with at most `most` in each of the given connected pieces.

    A piece has one class, and one more for each of its eigenvectors that is used: the lowest of
    all pieces, up to `n_classes`, or those that a function chooses.
    """
    pieces = by_piece(graph.nodes, piece_of_node)
    count = most - 1 if callable(n_classes) else max(min(most - 1, n_classes - len(pieces)), 0)
    solved = [eigenpairs_of_piece(graph, places, count, _TOLERANCE) for places in pieces]
    if callable(n_classes):
        chosen = list(map(n_classes, pieces, solved))
    else:
        ranks = np.concatenate([pairs.values for pairs in solved]).argsort(kind="stable").argsort()
        stops = np.cumsum([len(pairs.values) for pairs in solved])
        chosen = np.split(ranks < n_classes - len(pieces), stops[:-1])
    classes, n_so_far = np.empty(len(graph.degrees), np.int32), 0
    for places, pairs, is_used in zip(pieces, solved, chosen, strict=True):
        classes[places] = n_so_far
        if is_used.any():
            trivial = np.full(len(places), graph.degrees[places].sum() ** -0.5)
            rows = np.vstack([trivial, pairs.vectors[is_used]], dtype=np.float32).T
            classes[places] += discretise(rows, np.random.default_rng(seed))
        n_so_far += 1 + int(is_used.sum())
    return classes[graph.nodes]


def discretise(rows: Array, rng: np.random.Generator) -> Int32:
    """The classes whose indicators are nearest to a rotation of the rows, scaled to length 1."""
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    sample = rows if len(rows) <= _MOST_ROWS else rows[rng.integers(len(rows), size=_MOST_ROWS)]
    # The first axes are rows as nearly at right angles as can be found.
    axes, overlaps = [sample[rng.integers(len(sample))]], np.zeros(len(sample))
    while len(axes) < rows.shape[1]:
        overlaps += np.abs(sample @ axes[-1])
        axes.append(sample[overlaps.argmin()])
    rotation, fit = np.transpose(axes), 0.0
    for _ in range(_MOST_ROUNDS):
        progress.report("rounding eigenvectors")
        indicators = np.eye(len(axes), dtype=rows.dtype)[(sample @ rotation).argmax(axis=1)]
        left, strengths, right = np.linalg.svd(sample.T @ indicators)
        rotation = left @ right
        if strengths.sum() <= fit * (1 + 1e-6):
            break
        fit = strengths.sum()
    classes: Int32 = (rows @ rotation).argmax(axis=1).astype(np.int32)
    return classes
