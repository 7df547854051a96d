"""Checking the affinity matrix of a user's own graph."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from gcut.solvers.weighted_graph import SparseGraph
from gcut.types.errors import InputError

Matrix = sparse.sparray | sparse.spmatrix | ArrayLike

_ROUNDING = 1e-5  # How far the two weights of a pair may differ, over their sum.
_NEGLIGIBLE = 1e-100  # Of the largest weight. Weaker links are raised to it, so nothing underflows.


def checked_graph(affinity: Matrix) -> SparseGraph:
    """The graph of a matrix, with its largest weight scaled to 1, or an `InputError`."""
    given: Any = affinity if sparse.issparse(affinity) else np.asarray(affinity)
    if given.dtype.kind not in "buif":
        raise InputError(f"the graph's weights must be real numbers, not {given.dtype}")
    if given.ndim != 2 or given.shape[0] != given.shape[1] or given.shape[0] == 0:
        raise InputError(f"the graph's matrix must be square and not empty, not {given.shape}")
    matrix = sparse.coo_array(given.astype(np.float64))
    matrix.sum_duplicates()
    for fault, is_faulty in (
        ("a NaN", np.isnan(matrix.data)),
        ("an infinite", np.isinf(matrix.data)),
        ("a negative", matrix.data < 0),
    ):
        if is_faulty.any():
            row, column = (int(axis[is_faulty.argmax()]) for axis in matrix.coords)
            raise InputError(f"the graph has {fault} weight at [{row}, {column}]")
    matrix.eliminate_zeros()
    matrix.data = np.maximum(matrix.data / matrix.data.max(initial=0), _NEGLIGIBLE)
    both_ways = matrix + matrix.T
    excess = sparse.coo_array(abs(matrix - matrix.T) > _ROUNDING * both_ways)
    if excess.nnz:
        row, column = (int(axis[0]) for axis in excess.coords)
        raise InputError(
            f"the graph is asymmetric: the weights at [{row}, {column}] and [{column}, {row}] "
            "differ; (W + W.T) / 2 is symmetric"
        )
    upper = sparse.triu(both_ways / 2, 1, format="coo")
    pairs = np.stack(upper.coords, axis=1, dtype=np.int32)
    return SparseGraph.from_links(pairs, upper.data, matrix.diagonal())
