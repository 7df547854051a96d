"""Small graphs, and the slow and obvious answers for them."""

from itertools import product

import numpy as np
from scipy import linalg

from gcut.solvers.weighted_graph import SparseGraph


def random_matrix(size, seed, density=0.4):
    """A connected graph's weights, over three orders of magnitude."""
    rng = np.random.default_rng(seed)
    is_linked = (rng.random((size, size)) < density) | np.eye(size, k=1, dtype=bool)
    upper = np.triu(is_linked * 10 ** rng.uniform(-3, 0, (size, size)), 1)
    return upper + upper.T


def graph_of(matrix):
    pairs = np.argwhere(np.triu(matrix, 1)).astype(np.int32)
    return SparseGraph.from_links(pairs, matrix[*pairs.T], matrix.diagonal().copy())


def dense_eigenpairs(matrix):
    """All but the trivial one, with the vectors as rows."""
    degrees = np.diag(matrix.sum(axis=1))
    values, vectors = linalg.eigh(degrees - matrix, degrees)
    return values[1:], vectors.T[1:]


def cut_value(matrix, side):
    return matrix[side][:, ~side].sum()


def ncut_value(matrix, side):
    return cut_value(matrix, side) * (1 / matrix[side].sum() + 1 / matrix[~side].sum())


def all_sides(size):
    """Every way to part the nodes in two."""
    return [np.array([False, *rest]) for rest in product([False, True], repeat=size - 1)][1:]
