import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gcut.preprocess.normalise import normalise
from gcut.types.image import Image
from tests.scenes import quadrants


def normalised_of(pixels):
    return normalise(Image.from_array(pixels, -1 if pixels.ndim == 3 else None)).normalised


@given(arrays(np.uint8, st.sampled_from([(1, 1), (6, 7), (5, 4, 3), (4, 4, 5)])))
def test_type_and_range_do_not_matter(pixels):
    for other in (pixels * np.uint16(257), pixels / np.float32(255), pixels.astype(int) - 900):
        assert np.array_equal(normalised_of(other), normalised_of(pixels))


@pytest.mark.parametrize("size", [1, 3])
def test_a_hot_spot_does_not_flatten_the_rest(size):
    pixels = quadrants() * 100
    pixels[9 : 9 + size, 9 : 9 + size] = 65535
    assert len(np.unique(normalised_of(pixels))) == 5


def test_a_small_bright_object_is_not_clipped():
    pixels = np.random.default_rng(0).normal(100, 2, (300, 300))
    pixels[50:54, 50:54], pixels[90:94, 90:94] = 1000, 2000
    normalised = normalised_of(pixels)
    assert (normalised[91, 91], normalised[51, 51] // 10) == (255, 12)


def test_grey_stored_as_rgb_is_grey():
    assert np.array_equal(normalised_of(np.dstack([quadrants()] * 3)), normalised_of(quadrants()))


def test_bands_of_noise_are_turned_down():
    pixels = np.random.default_rng(0).normal(0, 1, (64, 64, 2)) * [1000, 1]
    pixels[32:, :, 1] += 50
    assert np.ptp(normalised_of(pixels), axis=(0, 1))[0] < 64
