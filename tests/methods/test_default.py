"""What the default method promises beyond the contract."""

from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data
from skimage.measure import label

import gcut
from benchmarks.labelled import labelled_sets
from gcut.evaluation.bsds import samples
from gcut.methods import Gcut
from gcut.metrics import RegionScores, covering, pri, region_scores
from gcut.types.model import Thresholds, shipped
from tests import scenes
from tests.scenes import noisy


def count(image, *method, **options):
    return gcut.segment(image, *method, **options).n_regions


@given(
    st.integers(16, 200),
    st.integers(16, 200),
    st.sampled_from([(), (3,)]),
    st.sampled_from(["normal", "uniform", "poisson"]),
    st.integers(0, 999),
)
def test_noise_is_one_region(height, width, bands, kind, seed):
    assert count(getattr(np.random.default_rng(seed), kind)(size=(height, width, *bands))) == 1


def test_a_ramp_is_one_region():
    assert count(noisy(np.tile(np.arange(20, 220), (100, 1)), 3)) == 1


@pytest.mark.parametrize("n_stripes", [2, 3, 5, 9])
@pytest.mark.parametrize("deviation", [0, 5])
def test_stripes_are_counted(n_stripes, deviation):
    assert count(noisy(scenes.stripes(n_stripes), deviation)) == n_stripes


@pytest.mark.parametrize(("dtype", "shift"), [(np.uint16, 0), (np.int16, -6000)])
def test_grey_quadrants_in_sixteen_bits(dtype, shift):
    noise = np.random.default_rng(0).normal(0, 50, (64, 64))
    result = gcut.segment((1000 * scenes.quadrants() + noise + shift).astype(dtype))
    assert np.array_equal(result.labels, scenes.quadrants())


@pytest.mark.parametrize("n_bands", [2, 5, 40])
def test_halves_that_differ_in_the_last_band_alone(n_bands):
    image = np.random.default_rng(0).normal(100, 3, (64, 64, n_bands))
    image[:, 32:, -1] += 60
    for result in (
        gcut.segment(image, channel_axis=-1),
        gcut.segment(np.moveaxis(image, -1, 0), channel_axis=0),
    ):
        assert np.array_equal(result.labels, np.tile(1 + np.arange(64) // 32, (64, 1)))


@pytest.mark.parametrize("deviation", [0, 3])
def test_strength_falls_with_contrast(deviation):
    results = [gcut.segment(noisy(60 + c * scenes.disc(), deviation)) for c in (120, 40, 15)]
    assert [result.n_regions for result in results] == [2, 2, 2]
    high, middle, low = (result.boundary_strength().max() for result in results)
    assert 1 >= high > middle > low > 0


@pytest.mark.parametrize("pitch", [25, 70])
def test_four_hundred_cells_are_four_hundred_and_one_regions(pitch):
    discs = scenes.disc_field(20, pitch, diameter=12)
    result = gcut.segment(noisy(40 + 150 * discs, 5))
    assert result.n_regions == 401
    assert np.mean(result.labels == 1 + label(discs)) > 0.9999


@pytest.mark.parametrize("shape", [(128, 128), (900, 1300)])
def test_boundaries_follow_the_image_to_the_pixel(shape):
    image, truth = scenes.random_scene(5, seed=3, shape=shape)
    result = gcut.segment(image)
    assert result.n_regions == 5
    assert (1 - scenes.agreement(result.labels, truth)) * truth.size < 5


@pytest.mark.parametrize("seed", range(3))
def test_a_mask_parts_the_regions_of_a_large_image(seed):
    truth = scenes.quadrants(800)
    mask = np.ones(truth.shape, bool)
    mask[:, 201], mask[600:, 600:], mask[700, 700] = False, False, True
    result = gcut.segment(noisy(50 * truth, 4, seed), mask=mask)
    assert np.array_equal(result.labels, label(truth * mask, connectivity=1))


def test_a_large_photo_has_the_regions_of_a_small_one():
    photo = data.coffee()
    large = gcut.segment(photo.repeat(3, axis=0).repeat(3, axis=1))
    assert large.derived["working_width"] < 600
    assert np.array_equal(large.labels, label(large.labels, connectivity=1))
    assert pri(large.labels[1::3, 1::3], gcut.segment(photo).labels) > 0.85


def test_seeds_and_mirroring_change_little():
    photo = data.chelsea()
    labels = gcut.segment(photo).labels
    assert covering(gcut.segment(photo[:, ::-1]).labels[:, ::-1], labels) > 0.8
    others = [gcut.segment(photo, rng=seed) for seed in range(30)]
    assert min(other.n_regions for other in others) > 1
    assert np.median([covering(other, labels) for other in others]) > 0.95


def test_cues_without_fitted_weights_find_plain_regions():
    assert np.array_equal(
        gcut.segment(scenes.quad(), Gcut(cues="plain")).labels, scenes.quadrants()
    )
    assert count(noisy(np.full((64, 64), 99), 9), Gcut(cues="plain")) == 1
    assert 3 <= count(data.coffee(), Gcut(cues="plain")) <= 60


@pytest.mark.parametrize("step", [1, 8])
def test_a_users_features_part_what_the_picture_does_not(step):
    truth = scenes.voronoi(4, seed=0)
    features = np.eye(5)[truth[step // 2 :: step, step // 2 :: step]]
    result = gcut.segment(noisy(np.full(truth.shape, 100), 5), Gcut(features=features))
    assert result.n_regions == 4
    assert scenes.agreement(result.labels, truth) > 0.96


def test_scores_on_bsds500_val(shared):
    photos = samples(shared / "data" / "bsds500")
    scores = RegionScores.pooled(
        [region_scores(gcut.segment(p.photo()), p.truths()) for p in photos]
    )
    assert scores.covering >= 0.655
    assert scores.pri >= 0.835
    assert scores.vi <= 1.47


def test_scores_on_coco_owe_something_to_the_cut(shared):
    (coco,) = labelled_sets(shared / "data" / "labelled", ["coco_panoptic"])
    photos = [(sample.image(), sample.truth()) for sample in coco.samples()]

    def score(model):
        method = Gcut(model=model)
        return np.mean([covering(gcut.segment(i, method), t, t > 0) for i, t in photos])

    model = shipped("photo")
    level = Thresholds(*[model.thresholds.merge] * 3)
    assert score(model) > score(replace(model, thresholds=level)) + 0.005


def test_a_speckled_mask_on_a_large_photo_leaves_no_crumbs():
    photo = data.astronaut().repeat(2, axis=0).repeat(2, axis=1)
    mask = np.random.default_rng(0).random(photo.shape[:2]) > 0.05
    result = gcut.segment(photo, mask=mask)
    n_islands = label(mask, connectivity=1).max()
    assert np.sum(np.bincount(result.labels.ravel()) <= 10) < n_islands
    assert n_islands <= result.coarser().n_regions < result.n_regions


def test_large_masked_noise_is_one_region():
    noise = np.random.default_rng(0).normal(128, 10, (900, 900))
    assert count(noise, mask=scenes.disc(900, 405)) == 1


def test_a_long_edge_does_not_hide_small_objects():
    image = np.full((2000, 2000), 60)
    image[:1500, :1500] += 140 * scenes.disc_field(5, pitch=300, diameter=13)
    image[:, 1700:] = 140
    assert gcut.segment(image).objects().n_regions in (25, 26)  # With or without the bright band


def test_a_field_keeps_the_objects_that_are_in_doubt():
    assert gcut.segment(scenes.noisy(60 + 30 * scenes.disc_field(10, 40, 10), 10)).n_regions == 101


def test_a_field_keeps_its_background_whole():
    assert gcut.segment(50 + 120 * scenes.disc_field(23, 20, 14)).n_regions == 530


def test_a_field_keeps_its_large_objects():
    result = gcut.segment(data.hubble_deep_field()[:600, :600])
    galaxies = result.labels[(400, 108, 73), (122, 290, 404)]
    assert len({*galaxies, np.bincount(result.labels.ravel()).argmax()}) == 4


@pytest.mark.xfail(reason="The objects model sees this faint worm in pieces, and drops them.")
def test_thin_objects_on_a_large_bare_background_are_kept(shared):
    worms = gcut.read(shared / "data/image-files/microscopy/worms_16bit.tif").pixels[..., 0]
    plate = np.tile(worms, (3, 3))
    labels = gcut.segment(plate).labels
    assert len(np.unique(labels[195::520, 219::696])) == 9


@pytest.mark.parametrize("step", [-35, 35, 60])
def test_objects_under_uneven_light_are_kept(step):
    light = np.linspace(45, 185, 480)
    assert count(scenes.noisy(light + step * scenes.disc_field(4, 120, 12), 3)) == 17


@pytest.mark.parametrize("quality", [50, 75])
def test_a_large_blank_jpeg_is_one_region(tmp_path, quality):
    noise = np.random.default_rng(1).normal(128, 2, (1200, 1600, 3)).round().astype(np.uint8)
    PIL.Image.fromarray(noise).save(tmp_path / "blank.jpg", quality=quality)
    assert count(tmp_path / "blank.jpg") == 1


@pytest.mark.parametrize("shape", [(1, 5000), (3, 30_000)])
def test_a_long_strip_keeps_its_step(shape):
    halves = np.broadcast_to(np.repeat([60, 180], shape[1] // 2), shape)
    assert count(noisy(halves, 10)) == 2
