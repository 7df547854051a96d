from dataclasses import replace

import numpy as np
import pytest
from skimage.segmentation import relabel_sequential

import gcut
from gcut.io.encoders.record import record_json
from gcut.io.listing import Listing
from gcut.io.outputs import OUTPUTS
from gcut.types.extras import has_extra
from tests.results import tiled


@pytest.fixture(scope="module")
def truth():
    """Two objects that touch, one apart, and one that the edge cuts."""
    labels = np.zeros((48, 64), np.int32)
    labels[8:20, 8:20], labels[8:20, 20:32], labels[28:40, 30:44], labels[30:, 52:] = 1, 2, 3, 4
    return labels


@pytest.fixture(scope="module")
def result(truth):
    pixels = np.uint8([10, 250, 130, 190, 90])[truth]
    return replace(gcut.segment(pixels, gcut.methods.Felzenszwalb(sigma=0)), foreground=None)


@pytest.mark.parametrize("form", [lambda result: result, tiled])
def test_the_background_becomes_0(result, truth, form):
    objects = form(result).objects()
    np.testing.assert_array_equal(objects, truth)
    np.testing.assert_array_equal(objects.objects(), truth)
    np.testing.assert_array_equal(form(result).objects(clear_border=True), truth % 4)
    assert (objects.n_regions, type(objects.labels)) == (4, type(form(result).labels))
    assert objects.table()["mean_grey"].tolist() == [250, 130, 190, 90]
    assert not objects.table()["background"].any()
    assert (objects.overlay()[0, 0] == 10).all()


@pytest.mark.parametrize("form", [lambda result: result, tiled])
def test_a_region_is_background_if_most_of_it_is_not_foreground(result, truth, form):
    foreground = np.isin(truth, (1, 3))
    foreground[8:12, 20:32] = True  # A third of the second object
    known = form(replace(result, foreground=foreground))
    assert known.table()["background"].tolist() == [True, False, True, False, True]
    np.testing.assert_array_equal(known.objects(), relabel_sequential(truth * (truth % 2))[0])
    assert known.merge(2, 3).table()["background"].tolist() == [True, False, False, True]
    assert known.at(1).objects().n_regions == 0
    assert len(known.at(1).objects().table()["label"]) == 0


@pytest.mark.parametrize("form", [lambda result: result, tiled])
def test_every_output_is_written_when_there_is_no_object(result, form, tmp_path):
    none = form(result).at(1).objects()
    for output in OUTPUTS.values():
        if not output.extra or has_extra(output.extra):
            gcut.write(none, tmp_path / f"a{output.suffix}", extra="solidity", simplify=1)
    assert (tmp_path / "a.csv").read_text().count("\n") == 1
    assert not gcut.read(tmp_path / "a.labels.tif").pixels.any()


def test_objects_can_be_edited_and_never_take_in_the_background(result, truth):
    objects = result.objects()
    np.testing.assert_array_equal(objects.merge(1, 2), np.array([0, 1, 1, 2, 3])[truth])
    markers = np.zeros_like(truth)
    markers[10, 10], markers[10, 30], markers[0, 0] = 1, 2, 3
    others = [objects.split(3), objects.with_markers(markers)]
    for other in (*others, *map(objects.at, objects.scales.counts)):
        np.testing.assert_array_equal(other.labels > 0, truth > 0)


def test_foreground_objects_and_words_are_saved(result, truth, tmp_path):
    valid = np.ones(truth.shape, bool)
    valid[:3] = False
    masked = gcut.segment(result.image, gcut.methods.Felzenszwalb(sigma=0), mask=valid)
    known = replace(masked, foreground=truth > 1, derived={"model": "objects"})
    for each in (known, known.objects()):
        gcut.write(each, tmp_path / "a.gcut.npz")
        reopened = gcut.load(tmp_path / "a.gcut.npz")
        np.testing.assert_array_equal(reopened, each)
        np.testing.assert_array_equal(reopened.foreground, truth > 1)
        np.testing.assert_array_equal(reopened.image.valid, valid)
        assert b'"model": "objects"' in record_json(Listing(reopened))
        assert b'"masked_pixels": 192' in record_json(Listing(reopened))
