import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gcut.cuts.genetic.neighbourhoods import Neighbourhoods
from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.rag import area_graph
from gcut.hierarchy.dendrogram import spanning_edges
from gcut.types.graph import Dendrogram
from gcut.types.model import Thresholds


@given(st.integers(1, 30), st.floats(0, 3), st.integers(0, 99))
def test_neighbourhoods_are_small_and_hold_the_cut_at_the_threshold(side, doubt, seed):
    rng = np.random.default_rng(seed)
    graph = area_graph(np.arange(side**2, dtype=np.int32).reshape(side, side), side**2)
    edges = rng.permutation(graph.edges)
    merges = edges[spanning_edges(side**2, edges)]
    tree = Dendrogram(merges, np.sort(rng.normal(-1, 2, len(merges))))
    is_fixed = rng.random(side**2) < 0.02
    found = Neighbourhoods.of(graph, tree, Thresholds(-doubt, 0, doubt), is_fixed)

    partitions = [
        connected_groups(part.graph.n_regions, part.tree.merges[part.tree.heights < 0])
        for part in found.parts
    ]
    expected = connected_groups(side**2, merges[tree.heights < 0])
    pairs = np.column_stack([found.regions_of_leaves(partitions), expected])
    assert len(np.unique(pairs, axis=0)) == len(np.unique(pairs[:, 0])) == expected.max() + 1
    for part, partition in zip(found.parts, partitions, strict=True):
        assert len(part.tree.merges) <= 32
        assert partition.max() + 1 + part.n_settled == found.n_regions == expected.max() + 1
    assert (found.of_leaf[is_fixed] >= sum(map(len, partitions))).all()
