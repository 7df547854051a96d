import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from gcut.graph.labels import connected_pieces
from gcut.hierarchy import statistics as column
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.learned_rule import LearnedRule
from gcut.hierarchy.pair_features import ImageStatistics, describe_pairs
from gcut.hierarchy.statistics import superpixel_graph
from gcut.models.prediction import Prediction
from gcut.superpixels.blocks import block_medians, square_blocks
from gcut.superpixels.refinement import refine_boundaries
from gcut.superpixels.watershed import basins
from gcut.types.model import shipped
from tests.graphs import as_sets, random_pieces

seeds = st.integers(0, 999)


def random_superpixel_graph(seed):
    rng = np.random.default_rng(seed)
    superpixels, count = random_pieces(seed, shape=(11, 19), n_classes=2, masked_share=0.1)
    colours = rng.integers(256, size=(*superpixels.shape, 3), dtype=np.uint8)
    prediction = Prediction(
        rng.random((3, *superpixels.shape), np.float32), rng.random((3, 5, 4), np.float32), 4
    )
    return (
        superpixels,
        colours,
        prediction,
        superpixel_graph(superpixels, count, colours, prediction, workers=2),
    )


@given(seeds, st.sampled_from([(9, 12), (4, 5, 6)]))
def test_basins_are_where_steepest_descent_ends(seed, shape):
    rng = np.random.default_rng(seed)
    edges, valid = rng.uniform(0.1, 1, shape).astype(np.float32), rng.random(shape) > 0.15
    heights = edges.astype(float)
    for axis in (-2, -1):
        heights = ndimage.convolve1d(heights, [0.25, 0.5, 0.25], axis, mode="nearest")
    heights[~valid] = np.inf
    places = list(np.ndindex(shape))

    def bottom(place):
        around = [p for p in places if sum(abs(a - b) for a, b in zip(p, place, strict=True)) < 2]
        lowest = min(around, key=heights.item)
        return places.index(place) if lowest == place else bottom(lowest)

    expected = [bottom(place) if valid[place] else -1 for place in places]
    superpixels, count = basins(edges, valid)
    assert as_sets(superpixels.ravel()) == as_sets(np.array(expected))
    assert count == superpixels.max() + 1


@given(seeds, st.sampled_from([(20, 20), (6, 7, 8)]))
def test_refinement_never_parts_a_superpixel(seed, shape):
    superpixels, count = random_pieces(seed, shape=shape, n_classes=len(shape), masked_share=0.1)
    colours = np.random.default_rng(seed).integers(256, size=(*shape, 1), dtype=np.uint8)
    valid, before = superpixels >= 0, superpixels.copy()
    refine_boundaries(superpixels, count, colours, valid, np.ones(shape, bool), n_sweeps=3)
    assert (superpixels != before).any()
    assert np.array_equal(superpixels >= 0, valid)
    assert connected_pieces(superpixels, valid)[1] == len(np.unique(superpixels[valid]))


def test_refinement_moves_a_border_onto_the_step():
    columns = np.tile(np.arange(40), (20, 1))
    superpixels = (columns >= 18).astype(np.int32)
    colours = np.where(columns >= 20, 200, 50).astype(np.uint8)[..., None]
    refine_boundaries(superpixels, 2, colours, None, np.ones(superpixels.shape, bool), n_sweeps=2)
    assert np.array_equal(superpixels, columns >= 20)


@given(seeds)
def test_sums_match_sums_over_pixels(seed):
    superpixels, colours, prediction, graph = random_superpixel_graph(seed)
    rows, columns = np.indices(superpixels.shape)
    vectors, values = prediction.embedding[rows // 4, columns // 4], colours.astype(float)
    per_pixel = {
        column.AREA: np.ones(superpixels.shape),
        column.ROW: rows,
        column.COLUMN: columns,
        column.RADIUS_SQUARED: rows**2 + columns**2,
        column.EDGE: prediction.boundary,
        column.FOREGROUND: prediction.foreground,
        column.DISTANCE: prediction.distance,
        column.SQUARES: (values**2).sum(axis=-1),
        column.EMBEDDING_SQUARES: (vectors**2).sum(axis=-1),
        column.BANDS + 2: values[..., 2],
        column.BANDS + 3: vectors[..., 0],
    }
    for index, plane in per_pixel.items():
        expected = ndimage.sum_labels(plane, superpixels, range(graph.n_regions))
        np.testing.assert_allclose(graph.region_sums[:, index], expected, rtol=1e-5)


@given(seeds, st.sampled_from(["photo", "objects"]))
def test_the_learned_rule_is_its_network(seed, name):
    *_, graph = random_superpixel_graph(seed)
    weights, statistics = shipped(name).rule, ImageStatistics.of(graph, 2, 3, 4)
    features = describe_pairs(
        graph, np.arange(len(graph.edges), dtype=np.int32), statistics, len(weights.first) - 1
    )
    values = features.astype(float)
    for layer in weights[:2]:
        values = np.maximum(values @ layer[:-1] + layer[-1], 0)
    shares = graph.region_sums[graph.edges, 0].min(axis=1) / statistics.area
    costs = values @ weights.last[:-1] + weights.last[-1]
    costs += weights.size_weight * np.log2(shares)
    tree = agglomerate(graph, LearnedRule.of(weights, statistics))
    assert abs(tree.heights[0] - costs.min()) < 0.02


def test_block_medians_leave_out_masked_pixels():
    greys = np.random.default_rng(0).integers(256, size=(10, 9), dtype=np.uint8)
    blocks, count = square_blocks(greys.shape, 4, greys > 40)
    expected = [np.quantile(greys[blocks == block], 0.5, method="higher") for block in range(count)]
    assert block_medians(blocks, greys).tolist() == expected
