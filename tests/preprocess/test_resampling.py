import numpy as np
import pytest
from scipy.ndimage import map_coordinates
from skimage.measure import block_reduce

from gcut.preprocess.resampling import blend, halved, pooled

SHAPES = [(1, 1), (1, 6), (7, 2), (37, 50)]


def enlarged(plane, factor, shape):
    places = (np.indices(shape) + 0.5) / factor - 0.5
    return map_coordinates(plane, places, order=1, mode="nearest")


@pytest.mark.parametrize("shape", SHAPES)
def test_a_blend_is_bilinear_in_the_coarse_level_and_in_the_shares(shape):
    rng, halves, squares = np.random.default_rng(0), *(-(-np.array(shape) // n) for n in (2, 8))
    coarse, fine, shares = (rng.random(s, "f") for s in ((3, *halves), (3, *shape), squares))
    share = enlarged(shares, 8, shape)
    expected = share * fine + (1 - share) * [enlarged(plane, 2, shape) for plane in coarse]
    blend(coarse, fine, shares, 8, workers=2)
    np.testing.assert_allclose(fine, expected, atol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_squares_at_the_frame_are_cut_short_or_filled_from_its_edge(shape):
    pixels = np.random.default_rng(0).random((*shape, 3), "f")
    even = np.pad(pixels, [(0, shape[0] % 2), (0, shape[1] % 2), (0, 0)], "edge")
    np.testing.assert_allclose(halved(pixels), block_reduce(even, (2, 2, 1), np.mean), atol=1e-6)
    plane = pixels[..., 0]
    np.testing.assert_array_equal(pooled(plane, 4, np.maximum), block_reduce(plane, 4, np.max))
