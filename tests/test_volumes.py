"""What every method with `takes_volumes` promises of a volume, and what is made of the result."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.linalg import eigh
from skimage.measure import label

import gcut
from gcut.evaluation.comparison import compare
from gcut.evaluation.label_files import evaluate
from gcut.evaluation.sheet import draw_sheet
from gcut.methods import METHODS, NcutRegions
from gcut.metrics import boundary_f, covering, sm
from tests import scenes
from tests.promises import assert_sound, is_nested

EQUAL, THICK = (1, 1, 1), (3, 1, 1)
BALL = scenes.balls(pitch=30, radius=10, spacing=THICK)
ABLE = [name for name, method in METHODS.items() if method.takes_volumes and not method.needs_extra]
each_method = pytest.mark.parametrize("method", ABLE)
each_finder = pytest.mark.parametrize("method", [name for name in ABLE if name != "min-cut"])


def grey(truth, deviation=10):
    return scenes.noisy(60 + 120 * (truth > 1), deviation)


def segment(volume, method, truth, **options):
    """`gcut.segment`, with a dot in each true region if the method needs markers."""
    if METHODS[method].markers == "needed":
        options["markers"] = scenes.dots(truth)
    return gcut.segment(volume, method, **options)


@each_finder
@pytest.mark.parametrize("spacing", [EQUAL, THICK, (0.2, 0.2, 0.4)])
def test_a_noisy_ball_is_two_regions(method, spacing):
    aspect = np.rint(np.divide(spacing, min(spacing))).astype(int)
    truth = scenes.balls(pitch=32, radius=11, spacing=aspect)
    result = segment(grey(truth), method, truth, spacing=spacing)
    assert result.n_regions == 2
    assert covering(result, truth) > 0.85  # Room for the steps of blocks
    assert result.table()["volume"].sum() == pytest.approx(truth.size * np.prod(spacing))


@pytest.mark.parametrize(
    ("method", "spacing"),
    # Twenty-five eigenvectors cannot tell 51 classes apart.
    [(name, THICK) for name in ABLE if name not in ("min-cut", "biased-ncut")]
    + [(name, EQUAL) for name in ("gcut", "gcut-paper", "ncut", "ncut-regions")],
)
def test_fifty_balls_are_51_regions(method, spacing):
    truth = scenes.balls((2, 5, 5), 18, 6, spacing)
    result = segment(grey(truth), method, truth, spacing=spacing)
    assert result.n_regions == 51
    assert scenes.agreement(result.labels, truth) > 0.92


@each_finder
def test_a_ball_in_one_band_of_four_is_found_around_a_mask(method):
    bands = np.stack([scenes.noisy(np.full(BALL.shape, 90), 3, seed) for seed in range(3)])
    volume, mask = np.concatenate([bands, grey(BALL, 3)[None]]), np.ones(BALL.shape, bool)
    mask[:, :3, :8] = mask[0, :, 20:] = False
    options = {"channel_axis": 0, "spacing": THICK, "mask": mask}
    result = segment(volume, method, BALL * mask + ~mask, **options)
    assert_sound(result, mask)
    assert result.n_regions == 2


@each_method
@pytest.mark.parametrize("deviation", [0, 10])
def test_a_blank_volume_is_one_region(method, deviation):
    if deviation and (METHODS[method].markers == "needed" or method == "min-cut"):
        pytest.skip("it cuts whatever is there")
    volume = scenes.noisy(np.full((12, 30, 30), 120), deviation)
    assert segment(volume, method, np.ones(volume.shape, int), spacing=THICK).n_regions == 1


@st.composite
def small_volumes(draw):
    shape, zoom = draw(array_shapes(min_dims=3, max_dims=3, max_side=4)), draw(st.integers(1, 3))
    pixels = draw(arrays(np.uint8, (*shape, draw(st.integers(1, 3))), fill=st.nothing()))
    mask = draw(arrays(bool, shape, fill=st.just(True)))
    mask.flat[0] = True
    return tuple(each.repeat(zoom, 0).repeat(zoom, 1).repeat(zoom, 2) for each in (pixels, mask))


@each_method
@settings(max_examples=8)
@given(small_volumes(), st.sampled_from([EQUAL, THICK, (1e-3, 40, 1)]), st.integers(0, 3))
def test_any_small_volume_gives_sound_labels(method, volume, spacing, n_extra):
    pixels, mask = volume
    options = {"mask": mask, "channel_axis": -1, "spacing": spacing}
    if METHODS[method].markers == "needed":
        options["markers"] = np.arange(1, mask.size + 1).reshape(mask.shape) % 11 * mask // 9
        options["markers"].flat[0] = 2
    result = gcut.segment(pixels, method, workers=1, **options)
    assert_sound(result, mask)
    other = np.where(mask[..., None], pixels / 255, -1e9)
    np.testing.assert_array_equal(gcut.segment(other, method, workers=2, **options), result)
    count = min(result.n_regions + n_extra, mask.sum())
    exact = gcut.segment(pixels, method, n_regions=count, **options)
    assert_sound(exact, mask)
    assert exact.n_regions == count
    assert is_nested(exact, exact.coarser())


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("tile_size", [None, 32])
def test_a_volume_of_one_plane_gives_the_labels_of_its_picture(axis, tile_size, small_tiles):
    picture = grey(1 + scenes.disc_field(5, 50, 10), 20)
    expected = np.asarray(gcut.segment(picture, tile_size=tile_size))
    result = gcut.segment(np.expand_dims(picture, axis), channel_axis=None, tile_size=tile_size)
    np.testing.assert_array_equal(result, np.expand_dims(expected, axis))


@pytest.mark.parametrize("axis", [1, 2])
@pytest.mark.parametrize("tile_size", [None, 32])
def test_thick_slices_may_lie_along_any_axis(axis, tile_size):
    volume = grey(scenes.balls((3, 4, 4), 18, 4, THICK), 22)
    mask = np.indices(volume.shape)[2] < 54
    first = gcut.segment(volume, spacing=THICK, mask=mask, tile_size=tile_size)
    volume, mask, expected = (np.moveaxis(np.asarray(a), 0, axis) for a in (volume, mask, first))
    result = gcut.segment(volume, spacing=np.roll(THICK, axis), mask=mask, tile_size=tile_size)
    np.testing.assert_array_equal(result, label(expected, connectivity=1))
    assert_sound(result.loaded().finer(), mask)
    assert result.derived["working_depth"] == len(volume)


def test_small_objects_are_kept_in_a_large_thin_volume_whose_depth_is_last():
    volume = grey(1 + np.dstack([scenes.disc_field(3, 400, 12)] * 2), 5)
    assert gcut.segment(volume, channel_axis=None).n_regions == 10


def test_features_and_superpixels_have_three_axes_too():
    octants = np.arange(8).reshape(2, 2, 2)
    truth = np.kron(octants, np.ones((6, 8, 10), int)) + 1
    for method in (NcutRegions(features=np.eye(8)[octants]), NcutRegions(superpixels=truth)):
        result = gcut.segment(truth % 2, method, n_regions=8, channel_axis=None)
        np.testing.assert_array_equal(result, truth)
    with pytest.raises(gcut.InputError, match="planes, rows, columns"):
        gcut.segment(truth, NcutRegions(features=np.ones((4, 4))), channel_axis=None)


def test_a_volumes_spectrum_is_that_of_its_matrix():
    volume = grey(scenes.balls(pitch=9, radius=3, spacing=THICK))
    spectrum = gcut.spectrum(volume, 4, radius=3.5, spacing=THICK)
    weights = spectrum.affinity().toarray()
    degrees = np.diag(weights.sum(axis=1))
    expected = eigh(degrees - weights, degrees, eigvals_only=True, subset_by_index=(1, 4))
    assert spectrum.vectors.shape == (*volume.shape, 4)
    np.testing.assert_allclose(spectrum.values, expected, rtol=1e-4)


@pytest.mark.parametrize("step", [1, 2, 3, 10])
def test_a_cut_of_one_area_costs_the_same_across_every_axis(step):
    blank = np.zeros((7, 7, 7))
    weights = gcut.spectrum(blank, 1, radius=3, spacing=(step, 1, 1)).affinity().toarray()
    links = weights[blank.size // 2].reshape(blank.shape)
    costs = (links * np.abs(np.indices(blank.shape) - 3)).sum(axis=(1, 2, 3)) * (step, 1, 1)
    np.testing.assert_allclose(costs, costs[0], rtol=1e-5)


@pytest.fixture(scope="module")
def result():
    return gcut.segment(grey(BALL), "ncut-regions", spacing=THICK)


@pytest.mark.parametrize("suffix", ["geojson", "coco.json", "cutouts.zip"])
def test_flat_outputs_say_that_they_are(result, tmp_path, suffix):
    with pytest.raises(gcut.GcutError, match="volume"):
        gcut.write(result, tmp_path / f"ball.{suffix}")
    assert not list(tmp_path.iterdir())


def test_the_record_and_the_table_give_the_third_axis(result, tmp_path):
    for suffix in ("json", "csv"):
        gcut.write(result, tmp_path / f"ball.{suffix}")
    image = json.loads((tmp_path / "ball.json").read_text())["image"]
    assert (image["depth"], image["height"], image["width"]) == BALL.shape
    assert (tmp_path / "ball.csv").read_text().startswith("label,pixels,volume,surface")


def test_a_volume_is_scored_by_its_regions(result, tmp_path):
    for name, array in (("found", result.labels), ("true", BALL)):
        np.save(tmp_path / name, array)
    scores = evaluate(tmp_path / "found.npy", tmp_path / "true.npy").pooled.as_dict()
    assert scores["covering"] > 0.99
    assert scores["boundary_f"] is None
    assert sm(result, grey(BALL)) == pytest.approx(8, abs=0.3)
    with pytest.raises(gcut.InputError, match="two dimensions"):
        boundary_f(result, BALL)


def test_methods_are_compared_on_a_volume(result):
    found, refused = trials = list(compare(result.image, ["threshold", "felzenszwalb"], BALL))
    assert found.regions.covering > 0.99
    assert "cannot segment a volume" in refused.reason
    assert draw_sheet(result.image, trials, [BALL]).shape[-1] == 3
