import numpy as np
import pytest
from skimage.measure import label, regionprops

import gcut
from gcut.render.display import display
from tests.results import result_of
from tests.scenes import QUAD_COLOURS, balls, disc, quad, quadrants


def test_outlines_lie_on_the_boundaries_and_leave_the_rest_alone():
    pixels = quad()
    changed = (result_of(quadrants(), gcut.Image.from_array(pixels)).overlay() != pixels).any(-1)
    near = np.abs(np.arange(64) - 32) <= 1
    assert np.array_equal(changed, near | near[:, None])
    assert np.array_equal(pixels, quad())


def test_outlines_thicken_with_the_image():
    overlay = result_of(np.repeat([[1, 2]], 1800, axis=1).repeat(200, axis=0)).overlay()
    assert np.count_nonzero(overlay[0, :, 0] != overlay[0, :, 2]) == 6


def test_mean_colours():
    picture = result_of(quadrants(), gcut.Image.from_array(quad())).overlay("mean")
    assert np.abs(picture - QUAD_COLOURS[quadrants() - 1]).max() <= 1


def test_a_dim_micrograph_with_a_hot_pixel_fills_the_screen():
    pixels = np.where(disc(), 400, 100).astype(np.uint16)
    pixels[3, 3] = 65535
    picture = display(gcut.Image.from_array(pixels))
    assert (picture[48, 48].tolist(), picture[0, 0].tolist()) == ([255] * 3, [0] * 3)


@pytest.mark.parametrize("n_bands", [2, 4, 5, 30])
def test_a_difference_in_the_last_band_shows(n_bands):
    pixels = np.full((96, 96, n_bands), 7.0)
    pixels[disc(), -1] = 7.5
    picture = display(gcut.Image.from_array(pixels, -1)).astype(int)
    assert np.abs(picture[48, 48] - picture[0, 0]).max() > 200


@pytest.mark.parametrize("style", ["outlines", "mean"])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_what_masked_pixels_hold_does_not_show(style, dtype):
    classes = np.where(disc(64, 12), 0, quadrants())
    pictures = []
    for junk in (0, 255) if dtype == np.uint8 else (np.nan, 3e38):
        pixels = np.where(classes, classes * 20, junk).astype(dtype)
        pictures.append(result_of(classes, gcut.Image.from_array(pixels)).overlay(style))
    assert np.array_equal(*pictures)


def test_a_cutout_holds_its_region_and_nothing_else():
    pixels, inside = quad(), disc(64, 12)
    _, piece = result_of(inside + 1, gcut.Image.from_array(pixels)).cutouts()
    expected = np.dstack([pixels, np.full((64, 64), 255)]) * inside[..., None]
    assert np.array_equal(piece, expected[20:44, 20:44])


def red_shapes(sheet):
    return regionprops(label((sheet == (255, 0, 0)).all(axis=-1)))


def test_a_ball_is_round_in_every_slice_under_unequal_spacing():
    classes = balls(spacing=(3, 1, 1))
    pixels = np.uint8([(0, 0, 0), (255, 0, 0)])[classes - 1]
    result = result_of(classes, gcut.Image.from_array(pixels, -1).with_spacing((3, 1, 1)))
    for style in ("outlines", "mean"):
        shapes = red_shapes(result.overlay(style))
        assert len(shapes) >= 9
        assert all(0.8 < np.divide(*shape.image.shape) < 1.25 for shape in shapes)


def test_a_small_object_shows_across_every_axis():
    classes = np.ones((50, 60, 70), int)
    classes[1:3, 1:3, 1:3], classes[30:, 30:] = 2, 0
    pixels = np.uint8([(9, 9, 9), (0, 0, 0), (255, 0, 0)])[classes]
    result = result_of(classes, gcut.Image.from_array(pixels, -1))
    assert len(red_shapes(result.overlay("mean"))) == 3


def test_a_volumes_cutouts_are_volumes():
    _, piece = result_of(balls(pitch=12, radius=4)).cutouts()
    assert np.array_equal(piece[..., 3] > 0, balls(pitch=8, radius=4) > 1)
