import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcut.solvers.lobpcg import lowest_eigenpairs
from gcut.solvers.multigrid import Level
from tests.matrices import dense_eigenpairs, graph_of, random_matrix


def star(size):
    matrix = np.zeros((size, size))
    matrix[0, 1:] = matrix[1:, 0] = np.linspace(1, 2, size - 1)
    return matrix


def chain(size, weak=()):
    links = np.ones(size - 1)
    links[list(weak)] = 1e-9
    return np.diag(links, 1) + np.diag(links, -1)


GRAPHS = {
    "random": random_matrix(700, 0, density=0.004),
    "expander": random_matrix(500, 1, density=0.1),
    "star": star(400),
    "chain": chain(900),
    "nearly in pieces": chain(900, weak=(1, 300, 650)),
    "self-loops": chain(600) + np.diag(np.random.default_rng(0).pareto(1, 600)),
}


@given(st.integers(2, 30), st.integers(0, 1000))
def test_small_graphs_agree_with_eigh(size, seed):
    matrix = random_matrix(size, seed)
    values, vectors = lowest_eigenpairs(graph_of(matrix), 3, 1e-8)
    true_values, true_vectors = dense_eigenpairs(matrix)
    np.testing.assert_allclose(values, true_values[:3], rtol=1e-8)
    overlaps = (vectors * true_vectors[:3]) @ matrix.sum(axis=1)
    np.testing.assert_allclose(np.abs(overlaps), 1, rtol=1e-6)


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("name", GRAPHS)
def test_the_multilevel_search_agrees_with_eigh(name, count):
    matrix = GRAPHS[name]
    values, vectors = lowest_eigenpairs(graph_of(matrix), count, 1e-9)
    np.testing.assert_allclose(values, dense_eigenpairs(matrix)[0][:count], rtol=1e-5, atol=1e-14)
    weighted = vectors * matrix.sum(axis=1)
    np.testing.assert_allclose(weighted @ vectors.T, np.eye(count), atol=1e-6)
    np.testing.assert_allclose(weighted.sum(axis=1), 0, atol=1e-6)


@pytest.mark.parametrize("name", ["random", "chain", "star"])
def test_the_linear_solver_converges(name):
    matrix = GRAPHS[name]
    sources = np.random.default_rng(0).normal(size=(2, len(matrix)))
    sources -= sources.mean(axis=1, keepdims=True)
    solution = Level(graph_of(matrix)).solve(sources, 25)
    np.testing.assert_allclose(solution * matrix.sum(1) - solution @ matrix, sources, atol=1e-5)
