"""Selecting one thing, and cutting it out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data

import gcut
from gcut.methods import Gcut

ROWS, COLUMNS = np.indices((96, 128))
LEFT, RIGHT = (np.hypot(ROWS - 48, COLUMNS - middle) < 20 for middle in (36, 92))


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def clicks(*pixels, shape=LEFT.shape):
    marked = np.zeros(shape, bool)
    for pixel in pixels:
        marked[pixel] = True
    return marked


def two_discs():
    colours = np.array([(70, 130, 60), (220, 60, 40), (50, 70, 210)])[LEFT + 2 * RIGHT]
    return np.random.default_rng(0).normal(colours, 4).astype(np.uint8)


@pytest.fixture(scope="module")
def cat():
    return gcut.segment(data.chelsea()[::4, ::4], Gcut(model="photo"))


@pytest.mark.parametrize("method", [Gcut(model="photo"), Gcut(model="objects"), "felzenszwalb"])
def test_each_kind_of_hint_picks_one_disc(method):
    result = gcut.segment(two_discs(), method)
    assert iou(result.select(clicks((48, 36))), LEFT) > 0.9
    assert iou(result.select(clicks((48, 92)), clicks((48, 36))), RIGHT) > 0.9
    assert iou(result.select(box=(25, 70, 70, 115)), RIGHT) > 0.9
    assert iou(result.select(box=LEFT), LEFT) > 0.9
    assert iou(result.select(clicks((48, 36), (48, 92))), LEFT | RIGHT) > 0.9


@given(st.dictionaries(st.tuples(st.integers(30, 40), st.integers(30, 40)), st.booleans()))
def test_clicked_pixels_keep_their_side_however_near(cat, sides):
    inside, outside = (
        clicks(*(pixel for pixel in sides if sides[pixel] == side), shape=cat.labels.shape)
        for side in (True, False)
    )
    mask = cat.select(inside, outside, box=(35, 35, 60, 90))
    assert mask[inside].all()
    assert not mask[outside].any()
    assert not (mask[60:].any())
    assert not (mask[:, 90:].any())


def test_a_saved_tiled_or_rescaled_result_selects_the_same(cat, tmp_path):
    gcut.write(cat, tmp_path / "cat.gcut.npz")
    tiled = gcut.segment(cat.image, Gcut(model="photo"), tile_size=128)
    inside = clicks((40, 50), shape=cat.labels.shape)
    for other in (gcut.load(tmp_path / "cat.gcut.npz"), cat.at(2), tiled):
        np.testing.assert_array_equal(other.select(), cat.select())
        np.testing.assert_array_equal(other.select(inside), cat.select(inside))


@pytest.mark.parametrize("values", [(1, 2), (2, 1), (3, 0)])
def test_markers_are_the_hint_whatever_their_values(values):
    markers = values[0] * clicks((48, 92)) + values[1] * clicks((5, 5))
    result = gcut.segment(two_discs(), Gcut(model="photo"), markers=markers)
    assert iou(result.select(), RIGHT) > 0.9


def test_of_two_markers_the_one_on_the_subject_is_the_thing(shared):
    folder, rng, rights = (
        shared / "data/labelled/subjects/grabcut/val",
        np.random.default_rng(0),
        [],
    )
    for path in sorted(folder.glob("images/*")):
        truth = gcut.read(next(folder.glob(f"labels/{path.stem}.*"))).pixels[..., 0]
        markers = np.zeros(truth.shape, int)
        for value in (1, 2):
            depths = ndimage.distance_transform_edt(truth == value)
            markers.flat[rng.choice(np.flatnonzero(depths > depths.max() / 3))] = value
        result = gcut.segment(path, Gcut(model="photo"), markers=markers)
        rights.append(result.select()[markers == 2].all())
    assert np.mean(rights) > 0.9


@pytest.mark.parametrize(
    "valid", [ROWS < 0, ROWS < 50, clicks((3, 3)), (ROWS + COLUMNS) % 2 == 0, ROWS == 7]
)
def test_masked_pixels_are_never_selected(valid):
    result = gcut.segment(two_discs(), Gcut(model="photo"), mask=valid)
    assert not result.select()[~valid].any()
    assert not result.cutout(ROWS >= 0)[~valid].any()


def test_a_volume_gives_its_objects():
    ball = np.linalg.norm(np.indices((24, 24, 24)) - 11.5, axis=0) < 8
    result = gcut.segment(60 + 120 * ball, "kmeans", channel_axis=None, n_regions=2)
    np.testing.assert_array_equal(result.select(), ball)
    np.testing.assert_array_equal(result.select(box=(2, 2, 2, 22, 22, 22)), ball)
    with pytest.raises(gcut.GcutError, match="volume"):
        result.cutout()


@pytest.mark.parametrize(
    ("hints", "message"),
    [
        ({"inside": [(3, 4)]}, "inside must be a boolean array of the image's shape"),
        ({"outside": "there"}, "outside must hold booleans"),
        ({"inside": LEFT, "outside": LEFT}, r"\(29, 30\) is marked both"),
        ({"box": (1, 2, 3)}, "top, left, bottom, right"),
        ({"box": (0, 0, np.nan, 9)}, "top, left, bottom, right"),
        ({"box": (50, 10, 20, 90)}, "holds no pixel"),
        ({"box": (100, 0, 120, 9)}, "holds no pixel"),
        ({"inside": ROWS == 0}, "masked"),
    ],
)
def test_bad_hints_are_refused(hints, message):
    with pytest.raises(gcut.InputError, match=message):
        gcut.segment(two_discs(), "felzenszwalb", mask=ROWS > 0).select(**hints)


def test_a_cutout_recovers_a_soft_rim_and_its_colour():
    alpha = ndimage.gaussian_filter(LEFT * 1.0, 1.2)[..., None]
    red, green = np.array([(220, 60, 40), (70, 130, 60)])
    photo = np.rint(alpha * red + (1 - alpha) * green).astype(np.uint8)
    ragged = np.hypot(ROWS - 48, COLUMNS - 36) < 20 + np.sin(ROWS)
    rgba = gcut.segment(photo, "felzenszwalb").cutout(ragged).astype(int)
    soft, hard = (np.abs(each - alpha[..., 0]).sum() for each in (rgba[..., 3] / 255, ragged))
    assert soft < hard / 2
    assert np.abs(rgba[rgba[..., 3] > 60, :3] - red).max() < 30
    assert not rgba[rgba[..., 3] == 0].any()


def test_a_slit_in_a_large_cut_out_is_closed():
    image, mask = np.full((1100, 1100, 3), 40, np.uint8), np.zeros((1100, 1100), bool)
    image[300:800, 300:800], mask[300:800, 300:800] = 220, True
    mask[300:600, 500:505] = False
    assert gcut.segment(image).cutout(mask)[320:780, 320:780, 3].min() == 255
