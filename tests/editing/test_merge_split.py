import json
from functools import cache

import numpy as np
import pytest
from skimage import data

import gcut
from tests import scenes
from tests.promises import touching_pairs

QUADRANTS = scenes.quadrants()
DOTS = scenes.dots(QUADRANTS)


@cache
def quad():
    return gcut.segment(scenes.quad())


@cache
def photo():
    return gcut.segment(data.astronaut()[::3, ::3])


def corners(labels):
    return labels[::63, ::63].ravel().tolist()


def test_regions_that_touch_in_a_chain_merge_and_are_numbered_anew():
    assert corners(quad().merge(4, 2).labels) == [1, 2, 3, 2]
    assert corners(quad().merge(1, 4, 3, 3).labels) == [1, 2, 1, 1]
    np.testing.assert_array_equal(quad(), QUADRANTS)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda result: result.merge(1, 4), "regions 1, 4: they do not touch"),
        (lambda result: result.merge(2, 2), "two different"),
        (lambda result: result.merge(), "two different"),
        (lambda result: result.merge(0, 1), "from 1 to 4, not 0"),
        (lambda result: result.merge(1, 2.5), "whole number"),
        (lambda result: result.split(5), "from 1 to 4, not 5"),
        (lambda result: result.split(1, 1), "n_parts"),
        (lambda result: result.split(1, 1025), "only 1024 pixels"),
        (lambda result: result.split(1, 1024).split(1), "single pixel"),
    ],
)
def test_an_impossible_edit_gets_a_clear_error(edit, cause):
    with pytest.raises(gcut.OptionError, match=cause):
        edit(quad())


def test_a_split_follows_the_strongest_boundary():
    np.testing.assert_array_equal(quad().at(1).split(1, 4), QUADRANTS)


def test_one_leaf_is_split_by_its_colours():
    image = scenes.noisy(np.tile(np.repeat([20, 60, 250], [12, 20, 32]), (64, 1)), 2)
    coarse = gcut.segment(image, gcut.methods.Threshold(n_classes=2))
    assert coarse.scales.n_leaves == 2
    split = coarse.split(1)
    np.testing.assert_array_equal(split, np.tile(np.repeat([1, 2, 3], [12, 20, 32]), (64, 1)))
    np.testing.assert_array_equal(split.classes, coarse.classes)


def test_other_scales_keep_a_correction():
    result = photo()
    split = result.split(largest := np.bincount(result.labels.ravel()).argmax())
    for other in (split.coarser(), split.at(2)):
        assert len(np.unique(other.labels[result.labels == largest])) == 2
    merged = result.merge(*(pair := touching_pairs(result.labels)[0]))
    first, second = (set(merged.finer().labels[result.labels == label]) for label in pair)
    assert first & second
    for edited in (merged, split):
        np.testing.assert_array_equal(edited.finer().coarser(), edited.labels)
        np.testing.assert_array_equal(edited.coarser().finer(), edited.labels)


def test_edits_from_before_guide_the_markers():
    markers = np.where(np.isin(DOTS, (1, 4)), DOTS, 0)
    assert corners(quad().merge(1, 2).merge(2, 3).with_markers(markers).classes) == [1, 1, 4, 4]
    assert corners(quad().merge(2, 4).merge(1, 3).with_markers(markers).classes) == [1, 4, 1, 4]


def test_a_piece_that_was_handed_to_a_marker_stays_until_it_is_marked():
    markers = np.where(np.isin(DOTS, (1, 4)), DOTS, 0)
    start = quad().merge(1, 2).merge(2, 3)
    handed = start.with_markers(markers).split(1).merge(2, 3)
    assert corners(handed.classes) == [1, 4, 4, 4]
    assert corners(handed.with_markers(markers + 9 * (DOTS == 3)).classes) == [1, 4, 9, 4]
    assert corners(handed.with_markers(markers + (DOTS == 2)).classes)[1] == 1
    np.testing.assert_array_equal(handed.with_markers(None), start.labels)


def test_a_split_outlasts_new_markers_until_it_is_merged():
    markers = np.array([0, 1, 1, 2, 2])[DOTS]
    split = quad().with_markers(markers).split(1)
    assert corners(split.with_markers(markers).labels) == [1, 2, 3, 3]
    assert corners(split.merge(1, 2).with_markers(markers).labels) == [1, 1, 2, 2]


def test_the_later_of_a_merge_and_markers_wins():
    merged = quad().with_markers(DOTS).merge(1, 2)
    assert corners(merged.labels) == [1, 1, 2, 3]
    assert corners(merged.classes) == [1, 1, 3, 4]
    np.testing.assert_array_equal(merged.with_markers(DOTS).classes, QUADRANTS)


@pytest.mark.parametrize("steps_finer", [0, 2])
def test_markers_bring_back_a_boundary_that_was_merged_away(steps_finer):
    ball = np.linalg.norm(np.indices((40, 40, 40)) - 20, axis=0) <= 13
    result = gcut.segment(scenes.noisy(60 + 100 * ball, 10), channel_axis=None)
    markers = np.zeros(ball.shape, int)
    markers[2, 2, 2:9], markers[20, 20, 18:23] = 1, 2
    merged = result.merge(1, 2)
    for _ in range(steps_finer):
        merged = merged.finer()
    np.testing.assert_array_equal(merged.with_markers(markers).classes, result.labels)


def test_the_record_lists_the_edits(tmp_path):
    gcut.write(quad().merge(1, 2).split(3, 3).with_markers(DOTS), tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text())["edits"] == [
        {"kind": "merge", "labels": [1, 2], "n_regions": 3},
        {"kind": "split", "labels": [3], "n_regions": 5},
        {"kind": "markers", "labels": [], "n_regions": 4},
    ]


def test_a_lazy_result_takes_every_correction():
    lazy = pytest.importorskip("dask.array").from_array(scenes.quad())
    plain, steered = gcut.segment(lazy), gcut.segment(lazy, markers=DOTS)
    for result in (plain, steered, plain.with_markers(DOTS), steered.with_markers(None)):
        merged = result.merge(1, 2)
        assert merged.table()["pixels"].tolist() == [2048, 1024, 1024]
        np.testing.assert_array_equal(merged.split(1), QUADRANTS)
        assert np.asarray(result.split(4, 500)).max() == 503
