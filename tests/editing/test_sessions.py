"""Any sequence of corrections keeps every promise."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.measure import label

import gcut
from gcut.hierarchy.from_labels import hierarchy_of_classes
from gcut.types.method import Job
from tests.promises import assert_markers_are_apart, assert_sound, is_nested, touching_pairs


@st.composite
def results(draw):
    """Pictures and volumes with holes and islands, whose leaves are the pieces of their greys."""
    shape = draw(array_shapes(min_dims=2, max_dims=3, min_side=2, max_side=5))
    greys = draw(arrays(np.uint8, shape, elements=st.integers(0, 3), fill=st.nothing()))
    greys = greys.repeat(2, axis=-1)
    greys.flat[0] = 1
    image = gcut.Image.from_array(greys * 60, channel_axis=None).masked(greys)
    scales = hierarchy_of_classes(greys, Job(image, image.pixels, 1.0, None, 0, 1))
    count = draw(st.sampled_from(scales.counts))
    return gcut.Segmentation(image, scales, count, {"method": "given", "min_size": None}, {})


def correct(result, rng):
    """Make one correction at random, check it, and return it with the markers that still hold."""
    kind, labels = rng.choice(["merge", "split", "markers", "scale"]), result.labels
    if kind == "merge" and (pairs := touching_pairs(labels)):
        first, second = pairs[rng.integers(len(pairs))]
        merged = result.merge(first, second)
        expected = label(np.where(labels == first, second, labels), connectivity=1)
        np.testing.assert_array_equal(merged.labels, expected)
        np.testing.assert_array_equal(merged.split(merged.labels[labels == first][0]), labels)
        return merged
    if kind == "split":
        chosen, n_parts = rng.integers(result.n_regions) + 1, rng.integers(2, 5)
        if (labels == chosen).sum() < n_parts:
            with pytest.raises(gcut.OptionError, match="pixel"):
                result.split(chosen, n_parts)
            return result
        split = result.split(chosen, n_parts)
        assert len(np.unique(split.labels[labels == chosen])) == n_parts
        assert split.n_regions == result.n_regions + n_parts - 1
        assert is_nested(split, result)
        return split
    if kind == "markers":
        markers = rng.choice([0, 2, 5, 9], labels.shape, p=[0.85, 0.05, 0.05, 0.05]) * (labels > 0)
        markers.flat[0] = 2
        steered = result.with_markers(markers)
        np.testing.assert_array_equal(steered.classes[markers > 0], markers[markers > 0])
        assert_markers_are_apart(steered.at(steered.scales.counts[0]), markers)
        return steered
    return result.at(rng.choice(result.scales.counts))


@settings(max_examples=150)
@given(results(), st.integers(0, 2**31))
def test_corrections_in_any_order_are_sound_at_every_scale(result, seed):
    rng, valid = np.random.default_rng(seed), result.labels > 0
    for _ in range(6):
        result = correct(result, rng)
        counts = result.scales.counts
        for count in (counts[0], result.n_regions, rng.choice(counts), counts[-1]):
            assert_sound(result.at(count), valid)
        assert np.all(np.diff(result.scales.tree.heights, prepend=0, append=1) >= 0)
        if result.steering.marks:
            coarsest = result.at(counts[0])
            assert_markers_are_apart(coarsest, result.classes)


@given(results(), st.integers(0, 2**31))
def test_the_kept_graph_changes_no_correction(result, seed):
    for step in range(6):
        afresh = replace(result, steering=result.steering._replace(graph=None))
        result, afresh = (correct(r, np.random.default_rng([seed, step])) for r in (result, afresh))
        np.testing.assert_array_equal(result.labels, afresh.labels)
        np.testing.assert_array_equal(result.scales.tree.merges, afresh.scales.tree.merges)


@given(results(), st.integers(0, 2**31))
def test_a_saved_session_goes_on_as_it_would_have(tmp_path_factory, result, seed):
    path, rng = tmp_path_factory.mktemp("saved") / "a.gcut.npz", np.random.default_rng(seed)
    for _ in range(5):
        result = correct(result, rng)
    gcut.write(result, path)
    both = [result, gcut.load(path)]
    for step in range(4):
        assert both[0].edits == both[1].edits
        np.testing.assert_array_equal(both[0].labels, both[1].labels)
        np.testing.assert_array_equal(both[0].classes, both[1].classes)
        np.testing.assert_array_equal(*(each.with_markers(None) for each in both))
        both = [correct(each, np.random.default_rng([seed, step])) for each in both]
