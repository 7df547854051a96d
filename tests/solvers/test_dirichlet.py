import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.linalg import spsolve

from gcut.methods.spectral.affinity import pixel_graph
from gcut.solvers.dirichlet import GroundedLevel
from gcut.solvers.nested_dissection import Dissection


def problem(shape, seed, share_valid, floor):
    """A graph in many pieces, with leaks in each, two sources, and SciPy's solution."""
    rng = np.random.default_rng(seed)
    colours, valid = rng.uniform(0, 100, (*shape, 1)).astype(np.float32), rng.random(shape)
    valid = valid <= max(share_valid, valid.min())
    graph, _ = pixel_graph(colours, valid, None, 1, 15, 2, (1,) * len(shape), floor)
    sources = np.zeros((2, valid.size), np.float32)
    firsts = graph.nodes[np.unique(graph.pieces(), return_index=True)[1]]
    for places in (firsts, rng.choice(graph.nodes, 5)):
        sources[rng.integers(2, size=len(places)), places] = 0.1
    weights, leaks = graph.affinity(), sources.sum(axis=0)
    matrix = sparse.diags_array(weights.sum(axis=1) + leaks + ~valid.ravel()) - weights
    return graph, leaks, sources, spsolve(matrix.tocsc(), sources.T.astype(float)).T


@settings(max_examples=60)
@given(st.integers(1, 45), st.integers(1, 45), st.integers(0, 999), st.sampled_from([0.3, 0.7, 1]))
def test_dissection_is_exact_though_links_span_ten_orders(height, width, seed, share_valid):
    graph, leaks, sources, expected = problem((height, width), seed, share_valid, 1e-10)
    found = Dissection(graph, leaks).solve(sources)
    np.testing.assert_allclose(found, expected.reshape(found.shape), atol=1e-3)


@pytest.mark.parametrize("share_valid", [0.05, 0.25, 0.4, 1])
@pytest.mark.parametrize("shape", [(1, 1, 1), (4, 5, 6), (14, 18, 20)])
def test_the_grounded_multigrid_converges_in_any_number_of_pieces(shape, share_valid):
    graph, leaks, sources, expected = problem(shape, 0, share_valid, 1e-10)
    found = GroundedLevel(graph, leaks).settled(sources, 1e-3)
    is_right = np.abs(found - expected.reshape(found.shape))[:, graph.nodes] < 0.01
    assert is_right.mean() >= (1 if share_valid == 1 else 0.98)  # Threads of weak links lag.
