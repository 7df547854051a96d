import numpy as np
import pytest
from skimage import data
from skimage.measure import label

import gcut
from gcut.evaluation.bsds import samples
from gcut.methods.spectral.settings import Isoperimetric, MinCut, Ncut, NcutKway, NcutRegions, Tao
from tests import scenes

FINDERS = [Ncut, NcutKway, NcutRegions, Tao, Isoperimetric]
PHOTO = data.astronaut()[::4, ::4]


def is_the_partition(labels, truth):
    return labels.max() == label(truth + 1).max() and scenes.agreement(labels, truth) > 0.99


@pytest.mark.parametrize("method", FINDERS)
class TestPlainScenes:
    def test_quadrants_are_exact(self, method):
        np.testing.assert_array_equal(gcut.segment(scenes.quad(), method()), scenes.quadrants())

    @pytest.mark.parametrize("count", [2, 5, 9])
    def test_stripes(self, method, count):
        assert gcut.segment(scenes.noisy(scenes.stripes(count), 5), method()).n_regions == count

    @pytest.mark.parametrize("contrast", [120, 40, 15])
    def test_a_disc(self, method, contrast):
        image = scenes.noisy(100 + contrast * scenes.disc(), 3)
        assert is_the_partition(gcut.segment(image, method()).labels, scenes.disc())

    @pytest.mark.parametrize("count", [3, 5])
    def test_random_cells(self, method, count):
        image, truth = scenes.random_scene(count, seed=count)
        assert is_the_partition(gcut.segment(image, method()).labels, truth)

    @pytest.mark.parametrize("deviation", [0, 10])
    def test_a_blank_picture_is_one_region(self, method, deviation):
        image = scenes.noisy(np.full((80, 100), 120), deviation)
        assert gcut.segment(image, method()).n_regions == 1


@pytest.mark.parametrize("method", [Ncut, NcutKway, NcutRegions, Isoperimetric])
def test_coarse_features_take_the_place_of_colours(method):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(4, 64))[scenes.quadrants(8) - 1]
    features += rng.normal(0, 0.05, features.shape)
    result = gcut.segment(scenes.stripes(4, 16), method(features=features))
    np.testing.assert_array_equal(result, scenes.quadrants())
    assert "features" not in result.settings


@pytest.mark.parametrize("method", [*FINDERS, MinCut])
@pytest.mark.parametrize("count", [1, 7, 40])
def test_a_count_gives_that_many_connected_regions(method, count):
    for image in PHOTO[:48, :64], np.zeros((9, 9)):
        labels = gcut.segment(image, method(), n_regions=count).labels
        assert labels.max() == label(labels, connectivity=1).max() == count


@pytest.mark.parametrize("method", [*FINDERS, MinCut])
def test_a_ragged_mask(method):
    mask = np.random.default_rng(0).random((48, 48)) < 0.65
    labels = gcut.segment(PHOTO[:48, :48], method(), mask=mask).labels
    np.testing.assert_array_equal(labels > 0, mask)
    assert labels.max() == label(labels, connectivity=1).max()


@pytest.mark.parametrize("affinity", ["colour", "brightness"])
def test_the_other_affinities(affinity):
    image, truth = scenes.random_scene(4, seed=1)
    assert is_the_partition(gcut.segment(image, Ncut(affinity=affinity)).labels, truth)


@pytest.mark.parametrize("method", ["ncut", "ncut-kway", "ncut-regions"])
def test_a_small_object_is_found_in_a_large_picture(method):
    speck = scenes.disc(500, 10)[200:300]
    assert is_the_partition(gcut.segment(scenes.noisy(60 + 120 * speck, 3), method).labels, speck)


@pytest.mark.parametrize("method", ["ncut", "ncut-kway", "isoperimetric"])
def test_shading_and_a_long_ring_are_not_cut(method):
    ramp = np.tile(np.linspace(0, 255, 128), (96, 1))
    squares = np.pad(np.pad(np.full((20, 20), 200), 20, constant_values=120), 20)
    assert [gcut.segment(image, method).n_regions for image in (ramp, squares)] == [1, 3]


def test_an_object_that_the_first_eigenvector_misses_is_found(shared):
    sample = next(each for each in samples(shared / "data/bsds500") if each.name == "3096")
    result = gcut.segment(sample.photo(), "ncut")
    assert result.n_regions > 1
    assert result.labels[215, 270] != result.labels[50, 50]  # An aeroplane, and the sky


def test_the_recursion_has_no_ceiling():
    field = scenes.disc_field(7, 24, 14)
    assert gcut.segment(scenes.noisy(60 + 120 * field, 3), "ncut").n_regions == 50


def test_coarser_scales_undo_the_cuts_in_order():
    result = gcut.segment(PHOTO, "ncut", n_regions=6)
    np.testing.assert_array_equal(result.at(2), gcut.segment(PHOTO, "ncut", n_regions=2))
    assert (np.diff(result.scales.tree.heights) >= 0).all()


def test_kway_classes_are_as_many_as_asked_for():
    result = gcut.segment(scenes.quad(), "ncut-kway", n_regions=4)
    assert result.classes.max() == 4
    assert scenes.agreement(result.classes, scenes.quadrants()) == 1


@pytest.mark.parametrize("relabel", [lambda x: x, lambda x: x * -3.0, lambda x: x % 3 + 10**12])
def test_superpixels_stay_whole_whatever_their_numbers(relabel):
    blocks = np.add.outer(np.arange(64) // 8 * 8, np.arange(64) // 8)
    result = gcut.segment(scenes.quad(), NcutRegions(superpixels=relabel(blocks)))
    np.testing.assert_array_equal(result, scenes.quadrants())
    np.testing.assert_array_equal(result.at(64), blocks + 1)


@pytest.mark.parametrize(
    ("superpixels", "message"), [(np.ones((3, 3)), "shape"), (np.full((64, 64), 0.5), "whole")]
)
def test_bad_superpixels_are_named(superpixels, message):
    with pytest.raises(gcut.InputError, match=message):
        gcut.segment(scenes.quad(), NcutRegions(superpixels=superpixels))


def test_the_minimum_cut_prefers_a_speck_to_the_halves():
    image = scenes.stripes(2, 32)
    image[8:14, 8:14] = 255
    areas = [
        np.bincount(gcut.segment(image, method, n_regions=2).labels.ravel())[1:].min()
        for method in ("min-cut", "ncut-regions")
    ]
    assert areas == [36, 2048]
