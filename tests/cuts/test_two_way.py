import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag

from gcut.cuts.enclosures import or_enclosures
from gcut.cuts.min_cut import minimum_cut
from gcut.cuts.two_way import isoperimetric_cut, normalized_cut
from tests.matrices import (
    all_sides,
    cut_value,
    dense_eigenpairs,
    graph_of,
    ncut_value,
    random_matrix,
)

matrices = st.builds(random_matrix, st.integers(2, 9), st.integers(0, 10_000))


def splits_along(values):
    return [values <= value for value in np.sort(values)[:-1]]


@given(matrices)
def test_the_normalized_cut_is_the_best_split_of_the_eigenvector(matrix):
    cut = normalized_cut(graph_of(matrix))
    values, vectors = dense_eigenpairs(matrix)
    assert cut.cost == pytest.approx(ncut_value(matrix, cut.side))
    assert cut.cost == pytest.approx(min(ncut_value(matrix, s) for s in splits_along(vectors[0])))
    best = min(ncut_value(matrix, side) for side in all_sides(len(matrix)))
    assert values[0] - 1e-9 <= best <= cut.cost + 1e-9


@given(st.integers(0, 10_000))
def test_a_planted_cut_is_the_one_that_brute_force_finds(seed):
    is_first = np.random.default_rng(seed).permutation(9) < 4
    matrix = random_matrix(9, seed, 1) ** 0.1 * np.where(is_first == is_first[:, None], 1, 0.02)
    best = min(ncut_value(matrix, side) for side in all_sides(9))
    assert normalized_cut(graph_of(matrix)).cost == pytest.approx(best)


def test_a_smooth_eigenvector_is_unstable_and_a_step_is_not():
    links = np.ones(199)
    for middle, is_stable in ((1, False), (1e-4, True)):
        links[99] = middle
        cut = normalized_cut(graph_of(np.diag(links, 1) + np.diag(links, -1)), stability=0.06)
        assert (cut.side.sum(), cut.is_stable) == (100, is_stable)


@pytest.mark.parametrize(("at_once", "n_pieces"), [(0, 2), (0.1, 4), (1, 5)])
def test_cheap_enclosures_join_a_sound_cut(at_once, n_pieces):
    matrix = block_diag(*(1 - np.eye(size) for size in (9, 4, 4, 4, 4)))
    matrix[0, 9::4] = matrix[9::4, 0] = 1e-4, 2e-4, 3e-4, 5e-2
    graph = graph_of(matrix)
    cut = or_enclosures(normalized_cut, 0.01, at_once)(graph)
    assert graph.pieces(cut.side).max() + 1 == n_pieces


@given(matrices)
def test_the_minimum_cut_is_exact(matrix):
    cut = minimum_cut(graph_of(matrix))
    assert cut.cost == pytest.approx(cut_value(matrix, cut.side))
    assert cut.cost == pytest.approx(min(cut_value(matrix, s) for s in all_sides(len(matrix))))


@given(matrices)
def test_the_isoperimetric_cut_follows_the_grounded_potential(matrix):
    degrees = matrix.sum(axis=1)
    free = np.arange(len(matrix)) != degrees.argmax()
    potential = np.zeros(len(matrix))
    potential[free] = np.linalg.solve((np.diag(degrees) - matrix)[free][:, free], degrees[free])
    ratios = [
        cut_value(matrix, side) / min(degrees[side].sum(), degrees[~side].sum())
        for side in splits_along(potential)
        if not side.all()
    ]
    assert isoperimetric_cut(graph_of(matrix)).cost == pytest.approx(min(ratios))
