import math
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label

from gcut.graph.labels import connected_pieces, put_in_raster_order, relabel
from gcut.graph.rag import colour_graph, contract
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.dendrogram import cut_tree, join_heights, tree_through
from gcut.hierarchy.ward import MeanRule
from tests.graphs import as_sets, random_graph, random_pieces

seeds = st.integers(0, 999)


def border_lengths(graph):
    return dict(zip(map(tuple, graph.edges.tolist()), graph.border_sums[:, 0], strict=True))


@given(seeds, st.sampled_from([(1, 9), (9, 1), (6, 7), (3, 4, 5)]))
def test_borders_match_a_count_of_neighbouring_pixels(seed, shape):
    pieces, count = random_pieces(seed, shape, masked_share=0.2)
    expected = Counter()
    for axis in range(len(shape)):
        planes = np.moveaxis(pieces, axis, 0)
        pairs = zip(planes[:-1].ravel(), planes[1:].ravel(), strict=True)
        expected.update((min(pair), max(pair)) for pair in pairs if 0 <= min(pair) < max(pair))
    assert border_lengths(colour_graph(pieces, count, np.ones((*shape, 1)))) == expected


@given(seeds)
def test_contracting_equals_building_anew(seed):
    pieces, count = random_pieces(seed)
    values = np.random.default_rng(seed).random((*pieces.shape, 2))
    groups = np.arange(count, dtype=np.int32) % 5
    contracted = contract(colour_graph(pieces, count, values), groups)
    built = colour_graph(relabel(pieces, groups), 5, values)
    assert border_lengths(contracted) == border_lengths(built)
    np.testing.assert_allclose(contracted.region_sums, built.region_sums)


@given(seeds)
def test_join_heights_match_cutting_the_tree(seed):
    graph = random_graph(seed, masked_share=0.3)
    tree, n = agglomerate(graph, MeanRule()), graph.n_regions
    cuts = [cut_tree(tree, n, n - 1 - step) for step in range(len(tree.merges))]
    pairs = np.transpose(np.triu_indices(n, 1)).astype(np.int32, order="C")
    normalised = list(zip(tree.heights, cuts, strict=True))
    expected = [next((h for h, cut in normalised if cut[a] == cut[b]), math.inf) for a, b in pairs]
    assert join_heights(tree, n, pairs).tolist() == expected


@given(seeds, st.integers(1, 10))
def test_a_tree_passes_through_the_given_regions(seed, n_regions):
    graph = random_graph(seed)
    regions = cut_tree(agglomerate(graph, MeanRule()), graph.n_regions, n_regions)
    tree = tree_through(regions, graph.edges, np.random.default_rng(seed).random(len(graph.edges)))
    assert as_sets(cut_tree(tree, graph.n_regions, n_regions)) == as_sets(regions)
    assert np.all(np.diff(tree.heights) >= 0)


def test_raster_order_drops_empty_regions():
    labels = np.array([4, -1, 4, 0, 2, 0], np.int32)
    assert put_in_raster_order(labels, 5).tolist() == [4, 0, 2]
    assert labels.tolist() == [0, -1, 0, 1, 2, 1]


@given(st.integers(0, 999), st.sampled_from([(1, 9), (9, 1), (12, 13), (4, 5, 6)]))
def test_pieces_are_those_that_scikit_image_finds(seed, shape):
    rng = np.random.default_rng(seed)
    classes, valid = rng.integers(-1, 2, shape), rng.random(shape) < 0.9
    expected, count = label((classes + 1) * valid, return_num=True, connectivity=1)
    pieces, n_pieces = connected_pieces(classes, valid)
    assert n_pieces == count
    np.testing.assert_array_equal(pieces + 1, expected)
