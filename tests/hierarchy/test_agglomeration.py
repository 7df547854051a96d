import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcut.graph.rag import colour_graph
from gcut.hierarchy import agglomeration
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.dendrogram import cut_tree
from gcut.hierarchy.ward import MeanRule
from tests.graphs import as_sets, random_graph
from tests.scenes import agreement, random_scene


def merge_by_rescanning(graph, by_size):
    """The paper's steps 2 to 5. Yields the partition after each merge."""
    regions = np.arange(graph.n_regions)

    def cost(pair):
        first, second = (graph.region_sums[regions == region].sum(axis=0) for region in pair)
        gap = np.sum((first[1:] / first[0] - second[1:] / second[0]) ** 2)
        return gap * first[0] * second[0] / (first[0] + second[0]) if by_size else gap

    while pairs := {(a, b) for a, b in regions[graph.edges] if a != b}:
        kept, gone = min(pairs, key=cost)
        regions[regions == gone] = kept
        yield as_sets(regions)


@given(st.integers(0, 999), st.booleans(), st.sampled_from([0, 0.4]), st.sampled_from([1, 3]))
def test_the_heap_merges_as_rescanning_does(seed, by_size, masked_share, n_bands):
    graph = random_graph(seed, n_bands, masked_share=masked_share)
    tree = agglomerate(graph, MeanRule(by_size))
    n = graph.n_regions
    found = [as_sets(cut_tree(tree, n, n - 1 - step)) for step in range(len(tree.merges))]
    assert found == list(merge_by_rescanning(graph, by_size))


@pytest.mark.parametrize(("strip_size", "exact_degree"), [(300, 64), (1 << 15, 0)])
def test_the_short_cuts_for_large_graphs_find_the_same_regions(
    monkeypatch, strip_size, exact_degree
):
    monkeypatch.setattr(agglomeration, "_STRIP_SIZE", strip_size)
    image, truth = random_scene(6, seed=1, deviation=3)
    pixels = np.arange(image.size, dtype=np.int32).reshape(image.shape)
    graph = colour_graph(pixels, image.size, image[..., None])
    tree = agglomerate(graph, MeanRule(), exact_degree)
    assert len(tree.merges) == image.size - 1
    assert set(np.abs(np.diff(tree.merges)).ravel()) == {1, image.shape[1]}
    assert np.all(np.diff(tree.heights) >= 0)
    assert agreement(cut_tree(tree, image.size, 6).reshape(image.shape), truth) > 0.999
