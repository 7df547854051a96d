"""The claims of Yang's paper."""

import numpy as np
import pytest
from skimage import data

import gcut
from gcut.methods import GcutPaper
from tests.scenes import agreement, noisy, quadrants, random_scene


@pytest.mark.parametrize("units", ["blocks", "pixels"])
@pytest.mark.parametrize("n_components", [10, 20])
def test_five_regions_from_any_components(units, n_components):
    truth = quadrants(256)
    truth[88:168, 88:168] = 5
    image = noisy(np.array([0, 40, 90, 170, 220, 130])[truth], 6)
    labels = gcut.segment(image, GcutPaper(units=units, n_components=n_components)).labels
    assert labels.max() == 5
    assert agreement(labels, truth) > 0.999


def test_separate_patches_of_one_grey_stay_separate():
    image = np.where(quadrants(128) % 3 == 1, 230, 25)
    for row, column in [(24, 24), (24, 88), (88, 24), (88, 88)]:
        image[row : row + 16, column : column + 16] = 128
    result = gcut.segment(noisy(image, 4), "gcut-paper")
    assert result.n_regions == 8
    assert len(np.unique(result.labels[image == 128])) == 4


def two_scales():
    """Two halves that differ greatly, each of two quarters that differ a little."""
    return noisy(np.array([0, 50, 68, 190, 208])[quadrants(128)], 6)


def test_a_larger_alpha_gives_fewer_regions():
    counts = [gcut.segment(two_scales(), GcutPaper(alpha=alpha)).n_regions for alpha in (0.2, 5)]
    assert counts == [4, 2]
    ranges = gcut.segment(two_scales(), "gcut-paper").scales.ranges
    assert [stable.n_regions for stable in ranges if stable.n_regions in (2, 4)] == [4, 2]


def test_as_printed_alpha_does_nothing_and_little_is_merged():
    photo = data.camera()[::2, ::2]
    printed = {"criterion": "printed", "merging": "nearest-mean", "generations": 20}
    low, high = (gcut.segment(photo, GcutPaper(alpha=alpha, **printed)) for alpha in (0.25, 4))
    assert np.array_equal(low.labels, high.labels)
    assert np.median(np.bincount(low.labels.ravel())) <= 32  # Most regions are specks.


@pytest.mark.parametrize("method", ["gcut", "gcut-paper"])
def test_the_true_count_is_found_in_noisy_scenes(method):
    counts = 2 + np.arange(42) % 7
    scenes = (
        random_scene(n, 1000 + seed, deviation=3 + seed % 6)[0] for seed, n in enumerate(counts)
    )
    found = [gcut.segment(scene, method).n_regions for scene in scenes]
    assert np.mean(found == counts) >= 0.95
