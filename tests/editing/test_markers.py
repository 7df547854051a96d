from functools import cache

import numpy as np
import PIL.Image
import pytest
from skimage import data
from skimage.segmentation import watershed

import gcut
from benchmarks.scribbles import scribbles
from benchmarks.steering import PEERS
from gcut.evaluation.bsds import samples
from tests import scenes
from tests.promises import assert_markers_are_apart, assert_sound, is_nested

QUADRANTS = scenes.quadrants()
DOTS = scenes.dots(QUADRANTS)
ALL = np.ones((64, 64), bool)


@cache
def quad():
    return gcut.segment(scenes.quad())


def test_markers_in_segment_steer_an_unsteered_run():
    photo = data.coffee()[::3, ::3]
    markers = np.zeros(photo.shape[:2], np.uint8)
    markers[5, 5:60], markers[40, 90:110], markers[100, 60:120] = 9, 4, 200
    direct, plain = gcut.segment(photo, markers=markers), gcut.segment(photo)
    assert set(np.unique(direct.classes)) == {4, 9, 200}
    later = plain.finer().with_markers(markers[::-1]).with_markers(markers)
    np.testing.assert_array_equal(later.classes, direct.classes)
    np.testing.assert_array_equal(direct.with_markers(None), plain.labels)
    assert direct.with_markers(None).edits == ()
    assert plain.with_markers(None) is plain


def test_finer_scales_bring_back_what_markers_hid():
    steered = quad().with_markers(np.where(DOTS < 3, DOTS, 0))
    assert steered.n_regions == steered.coarser().n_regions == 2
    assert 4 in steered.stops
    np.testing.assert_array_equal(steered.at(4), QUADRANTS)
    np.testing.assert_array_equal(steered.at(4).classes, steered.classes)
    assert steered.boundary_strength()[15, 31] == 1


@pytest.mark.parametrize("pixels", [np.zeros((64, 64)), scenes.quad()], ids=["flat", "quad"])
def test_marks_side_by_side_in_one_leaf_are_parted(pixels):
    markers = np.zeros((64, 64), int)
    markers[5, 5:9] = 1, 2, 1, 3
    result = gcut.segment(pixels, markers=markers)
    np.testing.assert_array_equal(result.classes[5, 5:9], (1, 2, 1, 3))
    for count in result.stops:
        assert_sound(result.at(count), ALL)
        assert_markers_are_apart(result.at(count), markers)


def test_a_flat_background_is_shared_about_evenly():
    markers = np.zeros((200, 300), int)
    markers[100, 30], markers[100, 270] = 1, 2
    classes = gcut.segment(np.zeros(markers.shape), markers=markers).classes
    assert 0.4 < np.mean(classes == 1) < 0.6


def test_a_leaf_is_divided_along_its_own_step():
    image = scenes.noisy(np.tile(np.repeat([20, 60, 250], [12, 20, 32]), (64, 1)), 2)
    coarse = gcut.segment(image, gcut.methods.Threshold(n_classes=2))
    markers = np.zeros((64, 64), int)
    markers[3, 1], markers[60, 14], markers[9, 60] = 1, 2, 3
    expected = np.tile(np.repeat([1, 2, 3], [12, 20, 32]), (64, 1))
    np.testing.assert_array_equal(coarse.with_markers(markers).classes, expected)


def test_each_of_many_cells_can_have_its_own_marker():
    cells = scenes.disc_field(12, 20, 12)
    truth = watershed(~cells, mask=cells) + 1
    result = gcut.segment(scenes.noisy(40 + 140 * cells, 5), markers=scenes.dots(truth))
    assert result.n_regions == 145
    assert np.mean(result.classes == truth) > 0.99


def test_a_count_and_a_least_size_yield_to_markers():
    steered = gcut.segment(scenes.quad(), markers=DOTS, n_regions=9)
    assert steered.n_regions == 9
    assert is_nested(steered, quad().with_markers(DOTS))
    with pytest.raises(gcut.OptionError, match=r"3 regions: gcut offers 4 to .* these markers"):
        gcut.segment(scenes.quad(), markers=DOTS, n_regions=3)
    result = gcut.segment(scenes.quad(), markers=DOTS, min_size=2000)
    assert scenes.agreement(result.labels, QUADRANTS) > 0.99


def test_markers_of_any_type_or_in_a_file_agree(tmp_path):
    PIL.Image.fromarray(DOTS.astype(np.uint8)).save(path := tmp_path / "markers.png")
    hidden = np.ma.masked_equal(np.where(DOTS, DOTS, -1), -1)
    for markers in (
        DOTS.astype(np.float16),
        DOTS.tolist(),
        DOTS.T.copy().T,
        hidden,
    ):
        np.testing.assert_array_equal(quad().with_markers(markers).classes, QUADRANTS)
    for name in (path, str(path)):
        np.testing.assert_array_equal(gcut.segment(scenes.quad(), markers=name).classes, QUADRANTS)


@pytest.mark.parametrize(
    ("markers", "cause"),
    [
        (0 * DOTS, "empty"),
        (DOTS[1:], r"shape is \(63, 64\), but the image's is \(64, 64\)"),
        (-DOTS, "negative"),
        (DOTS / 2, "fractions"),
        (np.where(DOTS, DOTS, np.nan), "NaN"),
        (np.where(DOTS, np.inf, 0), "at most"),
        (DOTS << 31, "at most"),
        (DOTS.astype(str), "whole numbers"),
        (DOTS == 1, "wholly masked"),
    ],
)
def test_bad_markers_get_a_clear_error(markers, cause):
    with pytest.raises(gcut.InputError, match=cause):
        gcut.segment(scenes.quad(), markers=markers, mask=QUADRANTS > 1)


def test_scribbles_on_photos_beat_the_watershed(shared):
    leads = []
    for sample in samples(shared / "data" / "bsds500")[::17]:
        photo, truth = sample.photo(), sample.truths()[0]
        markers = scribbles(truth)["stroke"]
        ours, theirs = gcut.segment(photo, markers=markers), PEERS["skimage watershed"]["stroke"]
        leads.append(np.mean(ours.classes == truth) - np.mean(theirs(photo, markers) == truth))
    assert np.mean(leads) > 0.03
