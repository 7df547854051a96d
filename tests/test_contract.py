"""What every method promises. A method joins this suite by being listed in `METHODS`."""

import pickle
import subprocess
import sys
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage import data
from skimage.measure import label

import gcut
from gcut.methods import METHODS
from gcut.metrics import covering
from tests import scenes
from tests.promises import assert_markers_are_apart, assert_sound, is_nested

PHOTO = data.astronaut()[20:260:4, 100:372:4].copy()
HOLE = np.pad(np.ones((14, 14), bool), ((10, 40), (25, 25)))
QUADRANTS = scenes.quadrants()
FEATURES = {}


def needs_markers(name):
    return METHODS[name].markers == "needed"


def usual_markers(shape):
    """A dot in each quadrant, or one in all if the image is tiny."""
    height, width = shape[:2]
    if min(height, width) < 32:
        return np.eye(1, height * width, dtype=int).reshape(height, width)
    return scenes.dots(
        2 * (np.arange(height)[:, None] * 2 // height) + np.arange(width) * 2 // width
    )


def segment(image, name, markers=None, **options):
    """`gcut.segment`, with these markers or the usual ones if the method needs any."""
    if needs_markers(name):
        options["markers"] = usual_markers(np.shape(image)) if markers is None else markers
    return gcut.segment(image, name, **options)


@cache
def is_usable(name):
    """False if the method needs an extra that is not installed."""
    try:
        segment(scenes.quad(), name)
    except gcut.GcutError as error:
        if "install" in str(error):
            return False
        raise
    return True


@pytest.fixture(scope="module", params=list(METHODS))
def method(request):
    if not is_usable(request.param):
        pytest.skip(f"{request.param} needs an extra")
    return request.param


@pytest.fixture(autouse=True)
def _with_features_remembered(monkeypatch):
    """DINOv2 sees each picture once. It would take most of this suite's time."""

    def remembered(model, picture):
        if (key := (picture.shape, picture.tobytes())) not in FEATURES:
            FEATURES[key] = describe(model, picture)
        return FEATURES[key].copy()

    if foundation := sys.modules.get("gcut.models.foundation"):
        describe = foundation.patch_features
        monkeypatch.setattr(foundation, "patch_features", remembered)


@pytest.fixture(scope="module")
def photo_result(method):
    return segment(PHOTO, method, workers=1)


def test_regions_are_the_connected_pieces_of_the_classes(photo_result):
    assert_sound(photo_result, np.ones(PHOTO.shape[:2], bool))
    assert photo_result.n_regions > 1
    np.testing.assert_array_equal(label(photo_result.classes, connectivity=1), photo_result.labels)


@st.composite
def small_images(draw):
    """Tiny images of blocks or of single pixels, with any bands and any mask."""
    height, width, zoom = draw(st.integers(1, 7)), draw(st.integers(1, 7)), draw(st.integers(1, 4))
    n_bands = draw(st.sampled_from([1, 2, 3, 5]))
    pixels = draw(arrays(np.uint8, (height, width, n_bands), fill=st.nothing()))
    mask = draw(arrays(bool, (height, width), fill=st.just(True)))
    return tuple(each.repeat(zoom, axis=0).repeat(zoom, axis=1) for each in (pixels, mask))


@settings(max_examples=20)
@given(small_images(), st.integers(0, 2**31), st.integers(0, 5))
def test_any_small_image_gives_sound_labels(method, image, seed, n_extra):
    pixels, mask = image
    if needs_markers(method) and not mask.any():
        return
    first_valid = np.arange(mask.size).reshape(mask.shape) == mask.argmax()
    options = {"mask": mask, "channel_axis": -1, "rng": seed, "markers": first_valid}
    result = segment(pixels, method, **options)
    assert_sound(result, mask)
    other = np.where(mask[..., None], pixels / 255, -1e9)
    np.testing.assert_array_equal(segment(other, method, **options).labels, result.labels)
    fewest = label(mask, connectivity=1).max()
    if count := min(fewest + n_extra, mask.sum()):
        exact = segment(pixels, method, n_regions=count, **options)
        assert_sound(exact, mask)
        assert exact.n_regions == count


def test_what_masked_pixels_hold_has_no_effect(method):
    hole = HOLE[..., None]
    masked = segment(np.where(hole, 1e9, scenes.quad()), method, mask=~HOLE)
    assert_sound(masked, ~HOLE)
    with_nan = np.where(hole, np.nan, scenes.quad())
    transparent = np.dstack([np.where(hole, 77, scenes.quad()), ~HOLE * 255]).astype(np.uint8)
    for image in (with_nan, transparent):
        np.testing.assert_array_equal(segment(image, method).labels, masked.labels)
    if method != "min-cut":
        assert masked.n_regions == 4


def test_workers_do_not_change_the_labels(method, photo_result):
    np.testing.assert_array_equal(segment(PHOTO, method, workers=3), photo_result.labels)


@pytest.fixture(scope="session")
def labels_from_another_process():
    script = (
        "import gcut, pickle, sys; photo, runs = pickle.load(sys.stdin.buffer);"
        "labels = {n: gcut.segment(photo, n, markers=m).labels for n, m in runs};"
        "pickle.dump(labels, sys.stdout.buffer)"
    )
    names = list(filter(is_usable, METHODS))[::-1]
    runs = [(n, usual_markers(PHOTO.shape) if needs_markers(n) else None) for n in names]
    request = pickle.dumps((PHOTO, runs))
    return pickle.loads(subprocess.check_output([sys.executable, "-c", script], input=request))


def test_another_process_gives_the_same_labels(method, photo_result, labels_from_another_process):
    np.testing.assert_array_equal(labels_from_another_process[method], photo_result.labels)


def test_type_and_range_do_not_matter(method, photo_result):
    wide, single = PHOTO.astype(np.uint16) * 257, PHOTO.astype(np.float32)
    for image in (wide, PHOTO.astype(np.int64), PHOTO / 255, single, single / 255):
        np.testing.assert_array_equal(segment(image, method), photo_result.labels)


def test_the_callers_arrays_are_only_read(method):
    image, mask = np.asfortranarray(scenes.quad())[::-1], np.asfortranarray(~HOLE)
    expected = segment(image.copy(order="C"), method, mask=mask.copy(order="C"))
    image.flags.writeable = mask.flags.writeable = False
    np.testing.assert_array_equal(segment(image, method, mask=mask), expected.labels)
    np.testing.assert_array_equal(image, scenes.quad()[::-1])


@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (1, 40), (40, 1), (33, 47), (33, 47, 3)])
def test_a_constant_image_is_one_region(method, shape):
    result = segment(np.full(shape, 90, np.uint8), method, markers=np.eye(*shape[:2], dtype=int))
    np.testing.assert_array_equal(result.labels, np.ones(shape[:2]))


def test_everything_masked_gives_no_regions(method):
    if needs_markers(method):
        pytest.skip("markers that are wholly masked are an error")
    result = segment(scenes.quad(), method, mask=np.zeros((64, 64), bool))
    assert_sound(result, np.zeros((64, 64), bool))
    assert result.finer().n_regions == result.coarser().n_regions == 0


@pytest.mark.parametrize("count", [1, 2, 7, 30])
def test_the_count_is_exact(method, count):
    markers = usual_markers(PHOTO.shape)
    result = segment(PHOTO, method, markers * (markers <= count), n_regions=count)
    assert_sound(result, np.ones(PHOTO.shape[:2], bool))
    assert result.n_regions == count


def test_a_plain_image_gives_more_regions_than_it_has(method):
    assert segment(np.zeros((20, 20)), method, n_regions=3).labels.max() == 3
    assert segment(scenes.quad(), method, n_regions=9).labels.max() == 9


def test_an_impossible_count_is_refused(method):
    with pytest.raises(gcut.OptionError, match="7 regions"):
        segment(PHOTO[:2, :3], method, n_regions=7)


def test_the_scales_nest(photo_result):
    counts = photo_result.scales.counts
    steps = [photo_result.at(count) for count in counts[:: max(len(counts) // 6, 1)]]
    for coarse, fine in pairwise(steps):
        assert_sound(fine, np.ones(PHOTO.shape[:2], bool))
        assert is_nested(fine, coarse)
    finer, coarser = photo_result.finer(), photo_result.coarser()
    assert coarser.n_regions < photo_result.n_regions or photo_result.n_regions == counts[0] == 4
    assert finer.n_regions > photo_result.n_regions or finer.n_regions == counts[-1]
    assert is_nested(finer, photo_result)
    assert is_nested(photo_result, coarser)
    if coarser.n_regions < photo_result.n_regions:
        np.testing.assert_array_equal(coarser.finer().labels, photo_result.labels)
    heights = photo_result.scales.tree.heights
    assert np.all(np.diff(heights, prepend=0, append=1) >= 0)


def test_no_region_is_below_min_size(method):
    result = segment(PHOTO, method, min_size=300)
    assert_sound(result, np.ones(PHOTO.shape[:2], bool))
    marked = result.labels[usual_markers(PHOTO.shape) > 0] if needs_markers(method) else []
    assert np.delete(np.bincount(result.labels.ravel()), [0, *marked]).min(initial=300) >= 300


PLAIN_SCENES = {
    "quadrants": (scenes.quad(), QUADRANTS),
    "grey quadrants": (scenes.noisy(50 * QUADRANTS, 2.5), QUADRANTS),
    "stripes": (scenes.stripes(3), label(scenes.stripes(3))),
    "disc": (scenes.noisy(60 + 120 * scenes.disc(), 3), scenes.disc()),
    "cells": scenes.random_scene(5, seed=0, shape=(96, 96)),
    "one row": (scenes.stripes(2, 32, height=1), scenes.stripes(2, 32, height=1)),
}


@pytest.mark.parametrize("scene", list(PLAIN_SCENES))
def test_plain_regions_are_found(method, scene):
    if method == "min-cut":
        pytest.skip("the minimum cut prefers specks")
    image, truth = PLAIN_SCENES[scene]
    result = segment(image, method, markers=scenes.dots(truth))
    assert result.n_regions == len(np.unique(truth))
    assert covering(result, truth) > 0.9  # Room for the steps of 4 x 4 blocks


def test_any_result_can_be_corrected(photo_result):
    valid, markers = np.ones(PHOTO.shape[:2], bool), np.eye(*PHOTO.shape[:2], dtype=int) * 5
    markers[40:, 3] = 2
    largest = np.bincount(photo_result.labels.ravel()).argmax()
    split = photo_result.split(largest, 3)
    assert_sound(split, valid)
    parts = np.unique(split.labels[photo_result.labels == largest])
    np.testing.assert_array_equal(split.merge(*parts), photo_result.labels)
    steered = photo_result.with_markers(markers)
    assert_sound(steered, valid)
    np.testing.assert_array_equal(steered.classes[markers > 0], markers[markers > 0])


@pytest.fixture(
    scope="module", params=[name for name in METHODS if METHODS[name].markers != "refused"]
)
def seeded(request):
    if not is_usable(request.param):
        pytest.skip(f"{request.param} needs an extra")
    return request.param


@settings(max_examples=20)
@given(small_images(), st.integers(0, 2**31), st.sampled_from([0.02, 0.2, 1]))
def test_any_markers_are_kept_and_stay_apart(seeded, image, seed, share):
    (pixels, mask), rng = image, np.random.default_rng(seed)
    markers = rng.choice([3, 4, 70_000], mask.shape) * (rng.random(mask.shape) < share)
    options = {"mask": mask, "channel_axis": -1, "markers": markers}
    if not (is_marked := mask & (markers > 0)).any():
        with pytest.raises(gcut.InputError, match=r"empty|wholly masked"):
            gcut.segment(pixels, seeded, **options)
        return
    result = gcut.segment(pixels, seeded, **options)
    np.testing.assert_array_equal(result.classes[is_marked], markers[is_marked])
    np.testing.assert_array_equal(label(result.classes, connectivity=1), result.labels)
    most = gcut.segment(pixels, seeded, n_regions=int(mask.sum()), **options)
    for each in (result, most, most.at(most.scales.counts[0])):
        assert_sound(each, mask)
        assert_markers_are_apart(each, markers)


def test_scribbles_of_one_value_share_a_class(seeded):
    values = np.array([0, 7, 2, 2, 7])
    result = gcut.segment(scenes.quad(), seeded, markers=values[scenes.dots(QUADRANTS)])
    assert result.n_regions == 4
    assert np.mean(result.classes == values[QUADRANTS]) > 0.98


def test_one_value_alone_marks_an_object(seeded):
    disc = scenes.disc()
    markers = 5 * (scenes.dots(disc) == 2)
    result = gcut.segment(scenes.noisy(60 + 120 * disc, 3), seeded, markers=markers)
    assert np.mean(result.classes == np.where(disc, 5, 6)) > 0.98


def test_an_island_with_no_marker_gets_the_next_value(seeded):
    mask = np.ones((64, 64), bool)
    mask[50] = False
    markers = scenes.dots(QUADRANTS)
    result = gcut.segment(scenes.quad(), seeded, mask=mask, markers=markers)
    assert (result.classes[51:] == 5).all()
    assert result.classes[:50].max() == 4


def test_markers_are_needed_or_refused_as_declared(method):
    if needs_markers(method):
        with pytest.raises(gcut.OptionError, match=f"{method} needs markers"):
            gcut.segment(PHOTO, method)
    if METHODS[method].markers == "refused":
        with pytest.raises(gcut.OptionError, match=f"{method} takes no markers: choose from gcut"):
            gcut.segment(PHOTO, method, markers=usual_markers(PHOTO.shape))


def test_a_volume_is_segmented_or_refused_as_declared(method):
    ball = np.linalg.norm(np.indices((24, 32, 32)) - 12, axis=0) < 9
    volume, markers = scenes.noisy(60 + 120 * ball, 3), scenes.dots(ball)
    if not METHODS[method].takes_volumes:
        with pytest.raises(gcut.OptionError, match="cannot segment a volume"):
            segment(volume, method, markers, channel_axis=None)
        return
    result = segment(volume, method, markers, channel_axis=None)
    assert_sound(result, np.ones(ball.shape, bool))
    assert_sound(result.split(1, 3), np.ones(ball.shape, bool))
    if method != "min-cut":
        assert scenes.agreement(result.labels, ball) > 0.95  # Room for the steps of blocks
