import numpy as np
from skimage.color import rgb2lab

from gcut.preprocess.lab import brightness, lab


def test_rgb_agrees_with_scikit_image():
    normalised = np.random.default_rng(0).integers(0, 256, (300, 40, 3), np.uint8)
    normalised[0, :2] = [[0], [255]]
    np.testing.assert_allclose(lab(normalised, True, workers=2), rgb2lab(normalised), atol=0.02)


def test_other_bands_span_the_range_of_lightness():
    normalised = np.array([[[0, 255, 51, 102, 102]]], np.uint8)
    colours = lab(normalised, False)
    assert colours.dtype == np.float32
    np.testing.assert_allclose(colours[0, 0], [0, 100, 20, 40, 40], rtol=1e-6)
    np.testing.assert_allclose(brightness(colours, False), [[[40]]], rtol=1e-6)
