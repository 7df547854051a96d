"""What the default method promises of fields of objects, whatever their range and size."""

import io

import numpy as np
import PIL.Image
import pytest
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import data

import gcut
from benchmarks.labelled import labelled_sets
from gcut.methods import Gcut
from gcut.metrics import covering, instance_f1
from tests import scenes
from training.drawing.micrographs import with_scale_bar


def objects(image, *method, **options):
    return np.asarray(gcut.segment(image, *method, **options).objects())


def changed(image, place, value):
    image = image.copy()
    image[place] = value
    return image


@pytest.fixture(scope="module")
def files(shared):
    return shared / "data" / "image-files"


@pytest.fixture(scope="module")
def nuclei(files):
    return gcut.read(files / "microscopy/AS_09125_050116030001_D03f00d0.tif").pixels[..., 0]


@pytest.fixture(scope="module")
def found(nuclei):
    labels = objects(nuclei)
    assert 290 < labels.max() < 370
    return labels


OUTLIERS = {
    "speck": np.s_[50:54, 50:54],
    "spots": np.ix_([20, 21], [60, 61, 200, 201, 400, 401]),
    "scale bar": np.s_[490:496, 380:490],
    "frame": np.pad(np.zeros((508, 508), bool), 2, constant_values=True),
}


@pytest.mark.parametrize("name", list(OUTLIERS))
def test_saturated_pixels_flatten_nothing(nuclei, found, name):
    deep = changed(nuclei.astype(np.uint16) * 4 + 100, OUTLIERS[name], 65535)
    assert instance_f1(objects(deep), found) > 0.95


def test_padding_and_a_fill_value_flatten_nothing(nuclei, found):
    deep = nuclei.astype(np.uint16) * 4 + 100
    assert instance_f1(objects(np.pad(deep + 30_000, 100)), np.pad(found, 100)) > 0.95
    corner = np.s_[:60, :60]
    filled = objects(changed(deep.astype(np.float32), corner, -9999))
    assert instance_f1(filled, changed(found, corner, 0)) > 0.95


def test_a_speck_in_eight_bits_changes_nothing_else(files):
    cells = gcut.read(files / "microscopy/01_POS002_D.TIF").pixels[..., 0]
    assert instance_f1(objects(changed(cells, np.s_[50:53, 50:53], 255)), objects(cells)) > 0.98


def test_a_sun_leaves_a_photo_its_regions():
    photo = data.coffee() / 255
    lit = gcut.segment(changed(photo, np.s_[30:40, 540:550], 500))
    assert covering(lit, gcut.segment(photo).labels) > 0.7


def test_dim_nuclei_are_kept_beside_bright_ones():
    truth = ndimage.label(np.tile(scenes.disc(50, 10), (5, 6)))[0]
    counts = np.array([20, *[300] * 27, *[10_000] * 3])[truth]
    image = np.random.default_rng(0).poisson(ndimage.gaussian_filter(counts, 1))
    assert instance_f1(objects(image), truth) == 1


@pytest.mark.parametrize(
    ("colour", "deviation", "quality"), [(128, 1, 75), ((242, 238, 240), 2, 70)]
)
@pytest.mark.parametrize("shape", [(256, 256), (600, 800)])
def test_a_blank_jpeg_is_one_region(colour, deviation, quality, shape):
    blank = scenes.noisy(np.full((*shape, *np.shape(colour)), colour), deviation)
    PIL.Image.fromarray(blank).save(file := io.BytesIO(), "JPEG", quality=quality)
    assert gcut.segment(PIL.Image.open(file)).n_regions == 1


@pytest.mark.parametrize("seed", range(8))
def test_a_vignette_or_blotchy_noise_is_one_region(seed):
    rng = np.random.default_rng(seed)
    radii = np.hypot(*(np.indices((300, 400)).T / (300, 400) - 0.5).T)
    blotches = ndimage.gaussian_filter(rng.normal(0, 12, radii.shape), rng.uniform(0.7, 2))
    light = 200 - rng.uniform(40, 200) * radii**2 if seed % 2 else 128 + blotches
    assert gcut.segment(scenes.noisy(light, 1.5, seed)).n_regions == 1


@pytest.mark.parametrize(
    ("name", "least", "most"), [("0_1_N_R.png", 1500, 2600), ("6-1.jpg", 300, 2500)]
)
def test_spots_and_colonies_are_found(files, name, least, most):
    assert least < objects(files / "hard" / name).max() < most


@pytest.mark.parametrize(("per_side", "pitch", "diameter"), [(160, 16, 10), (80, 12, 7.5)])
def test_every_disc_of_a_crowd_is_found(per_side, pitch, diameter):
    truth = ndimage.label(scenes.disc_field(per_side, pitch, diameter))[0]
    assert instance_f1(objects(scenes.noisy(60 + 120 * (truth > 0), 5)), truth) > 0.9995


def test_what_is_found_does_not_depend_on_how_much_lies_elsewhere(nuclei, found):
    tiled = np.tile(nuclei, (3, 3))
    part = np.s_[:810, :810]
    assert instance_f1(objects(tiled[part]), objects(tiled[:1200, :1200])[part]) > 0.96
    middle = np.pad(np.ones(nuclei.shape, bool), 512)
    for labels in (objects(tiled, mask=middle), objects(np.where(middle, tiled, np.nan))):
        assert instance_f1(labels, np.pad(found, 512)) > 0.94


def test_turning_mirroring_and_zooming_keep_the_objects(nuclei, found):
    assert instance_f1(objects(np.rot90(nuclei)), np.rot90(found)) > 0.95
    assert instance_f1(objects(nuclei[::-1]), found[::-1]) > 0.95
    assert instance_f1(objects(ndimage.zoom(nuclei, 2, order=1))[::2, ::2], found) > 0.9


def test_small_and_large_objects_may_share_an_image():
    large = np.tile(scenes.disc(300, 110), (2, 1))
    truth = ndimage.label(np.hstack([large, scenes.disc_field(20, 30, 9)[:, :300]]))[0]
    assert instance_f1(objects(scenes.noisy(50 + 120 * (truth > 0), 8)), truth) > 0.99


CHOSEN_OR_NAMED = pytest.mark.parametrize(
    "model",
    ["overhead", pytest.param("auto", marks=pytest.mark.xfail(reason="It is taken for a photo."))],
)


@CHOSEN_OR_NAMED
def test_a_ruled_table_has_its_cells(model):
    page = np.full((3508, 2480), 255, np.uint8)
    for row in range(400, 3001, 260):
        page[row : row + 3, 240:2243] = 0
    for column in range(240, 2241, 400):
        page[400:3003, column : column + 3] = 0
    assert gcut.segment(page, Gcut(model=model)).n_regions == 52


def test_a_picture_of_labels_has_its_regions():
    rng = np.random.default_rng(0)
    centres = KDTree(rng.uniform(0, 800, (302, 2)))
    truth = centres.query(np.moveaxis(np.indices((800, 800)), 0, -1))[1] + 1
    colours = rng.integers(256, size=(303, 3), dtype=np.uint8)
    assert instance_f1(gcut.segment(colours[truth]).labels, truth) > 0.98


@pytest.mark.parametrize("model", ["overhead", "auto"])
def test_a_chessboard_has_its_squares(model):
    assert gcut.segment(data.checkerboard(), Gcut(model=model)).n_regions == 64


def test_gravel_has_its_stones():
    assert gcut.segment(data.gravel()).n_regions > 100


def test_no_size_of_a_photo_makes_its_regions_jump():
    photo = PIL.Image.fromarray(data.coffee())
    smaller, larger = (gcut.segment(photo.resize(size)) for size in ((773, 515), (780, 520)))
    assert smaller.derived["working_width"] == pytest.approx(larger.derived["working_width"], abs=2)


def test_touching_nuclei_are_parted():
    places = np.indices((64, 96)).T - 0.5
    gaps = np.min([np.linalg.norm(places - (32, x), axis=-1).T for x in (34.5, 61.5)], axis=0)
    pair = np.where(gaps < 15, 200 - 80 * (gaps / 15) ** 2, 20)
    assert objects(scenes.noisy(np.tile(pair, (4, 4)), 4)).max() == 32


@pytest.mark.xfail(reason="The hole of a large ring is taken for an object.")
def test_the_hole_of_a_ring_is_background():
    radii = np.hypot(*(np.indices((400, 400)) - 199.5))
    shine = np.sqrt((1 - ((radii - 100) / 16) ** 2).clip(0))[..., None]
    backdrop = (225 - 40 * (radii / 280) ** 2)[..., None] * np.ones(3)
    image = np.where(shine > 0, (0.55 + 0.45 * shine) * (230, 180, 60), backdrop)
    labels = objects(scenes.noisy(image, 2))
    assert labels[200, 200] == labels[0, 0] == 0
    assert labels[200, 300] > 0


@pytest.mark.parametrize("seed", range(4))
def test_a_scale_bar_and_lettering_are_no_particles(seed):
    truth = np.pad(ndimage.label(scenes.disc_field(4, 60, 36))[0], [(0, 120), (0, 0)])
    light = ndimage.gaussian_filter(180.0 - 110 * (truth > 0), 1)[..., None]
    strip = np.dstack([changed(light[240:], np.s_[0, :2, 0], (0, 255))])
    light[241:] = with_scale_bar(strip, truth[240:], np.random.default_rng(seed))[0][1:]
    assert instance_f1(objects(scenes.noisy(light[..., 0], 4)), truth) > 0.96


def test_an_object_in_each_band_of_many_is_found():
    truth = ndimage.label(np.tile(scenes.disc(48, 10), (4, 4)))[0]
    bands = np.stack([(truth > 0) & (truth % 5 == band) for band in range(5)], axis=-1)
    assert instance_f1(objects(scenes.noisy(20 + 150 * bands, 4), channel_axis=-1), truth) == 1


def test_plain_cues_take_a_size():
    image = scenes.noisy(60 + 120 * scenes.disc_field(3, 400, 200), 5)
    result = gcut.segment(image, Gcut(cues="plain", object_size=200))
    assert (result.n_regions, result.derived["working_width"]) == (10, 150)


@pytest.mark.parametrize(
    ("name", "least"), [("dsb_fluo", 0.88), ("dsb_histology", 0.72), ("emps_particles", 0.72)]
)
def test_scores_on_val(shared, name, least):
    (labelled,) = labelled_sets(shared / "data" / "labelled", [name])
    scores = [instance_f1(objects(each.image()), each.truth()) for each in labelled.samples()]
    assert np.mean(scores) > least


def test_features_count_and_least_size_suit_a_field_too():
    field = scenes.noisy(60 + 120 * scenes.disc_field(4, 32, 16), 5)
    halves = np.arange(128).reshape(1, -1, 1).repeat(128, 0) // 64
    assert gcut.segment(field, Gcut(features=halves)).n_regions == 18
    assert gcut.segment(field, n_regions=10, min_size=300).n_regions == 10
    with pytest.raises(gcut.OptionError, match="takes no features"):
        gcut.segment(field, Gcut(model="objects", features=halves))


def test_objects_in_one_band_of_forty_are_found():
    bands = np.zeros((128, 128, 40))
    bands[..., 0] = 120 * scenes.disc_field(4, 32, 16)
    assert gcut.segment(scenes.noisy(60 + bands, 4), channel_axis=-1).n_regions == 17
