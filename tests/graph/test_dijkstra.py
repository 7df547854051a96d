import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gcut.graph.dijkstra import nearest_values


@given(st.integers(2, 30), st.integers(0, 2**31))
def test_each_node_gets_the_seed_that_scipy_finds_nearest(n_nodes, seed):
    rng = np.random.default_rng(seed)
    edges = np.argwhere(np.triu(rng.random((n_nodes, n_nodes)) < 0.12, 1)).astype(np.int32, "C")
    lengths, seeds = rng.random(len(edges)), np.zeros(n_nodes, np.int32)
    seeds[rng.integers(n_nodes, size=3)] = 5, 6, 7
    graph = csr_array((lengths, tuple(edges.T)), (n_nodes, n_nodes))
    sources = dijkstra(graph, False, np.flatnonzero(seeds), True, min_only=True)[2]
    expected = np.where(sources >= 0, seeds[sources.clip(0)], 0)
    np.testing.assert_array_equal(nearest_values(seeds, edges, lengths), expected)
