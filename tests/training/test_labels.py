import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
import tifffile
from rasterio import warp

import gcut
from gcut.io.naming import BandPattern
from gcut.methods import Gcut
from gcut.metrics import instance_f1
from gcut.training.label_sources import labelled_images
from gcut.training.pairing import paired
from gcut.training.scoring import count_matches, leave_out
from tests import commands
from tests.training.scenes import SPOTS, blobs

IMAGE, LABELS = blobs(0)
SQUARES = shapely.box(10, 10, 20, 20), shapely.box(20, 10, 30, 20)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def labelled(image, labels, unlabelled=-1):
    (only,) = labelled_images(image, labels, unlabelled, "auto")
    return only


def outlined(*features, image=IMAGE):
    listed = [{"geometry": shape.__geo_interface__, "properties": own} for shape, own in features]
    Path("a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": listed}))
    return labelled(image, "a.geojson").labels


def touch(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


@pytest.mark.parametrize("name", ["a_masks.png", "a.labels.ome.tif", "a.geojson", "a.gcut.npz"])
def test_labels_are_found_beside_their_image(name):
    touch("in/a.ome.tif", "in/a.overlay.png", "in/a.subject.png", "in/notes.txt", f"in/{name}")
    assert paired(Path("in"), Path("in")) == [([Path("in/a.ome.tif")], Path("in", name))]


def test_twin_folders_are_paired_below_too_and_by_groups_of_bands():
    touch("x/p/a_w1.tif", "x/p/a_w2.tif", "x/q/a_w1.tif", "y/p/a.png", "y/q/a.png")
    pairs = paired(Path("x"), Path("y"), BandPattern("_w1,_w2"))
    assert {str(truth): len(files) for files, truth in pairs} == {"y/p/a.png": 2, "y/q/a.png": 1}


@pytest.mark.parametrize(
    "labels", [LABELS > 0, np.uint8(255) * (LABELS > 0), LABELS * np.int64(10**12), LABELS * 1.0]
)
def test_masks_and_any_numbers_give_the_same_objects(labels):
    found = labelled(IMAGE, labels).labels
    assert (found.max(), instance_f1(found, LABELS)) == (16, 1)


def test_many_objects_do_not_wrap():
    labels = np.arange(1, 70_001).reshape(250, 280)
    (example,) = labelled(labels % 7, labels).examples("objects")
    assert len(example.centres) == 70_000
    assert (example.targets[..., 0] > 0).all()


def test_another_value_may_mean_not_labelled():
    assert labelled(IMAGE, LABELS.astype(np.uint8), unlabelled=0).labels.min() == -1


@pytest.mark.parametrize("axis", [0, -1])
def test_the_labels_tell_which_axis_has_the_bands(axis):
    assert labelled(np.stack([IMAGE] * 5, axis), LABELS).n_bands == 5


@pytest.mark.parametrize("name", ["a.labels.tif", "a.gcut.npz", "a.geojson"])
@pytest.mark.parametrize("options", [[], ["--objects"]])
def test_gcuts_own_results_keep_their_background(name, options):
    tifffile.imwrite("a.tif", IMAGE)
    saving = "--save", "labels,result,polygons", "--set", f"model={SPOTS}"
    assert commands.gcut("segment", "a.tif", "-o", "out", *saving, *options).status == 0
    found = labelled("a.tif", f"out/{name}").labels
    assert instance_f1(found.clip(0), LABELS) == 1
    assert found.min() == 0


def test_what_a_result_masks_is_not_labelled():
    mask = np.indices(IMAGE.shape)[0] < 64
    result = gcut.segment(IMAGE, Gcut(model=str(SPOTS)), mask=mask)
    for name in ("a.labels.tif", "a.json"):
        gcut.write(result, name)
    for source in (result, "a.labels.tif"):
        found = labelled(IMAGE, source)
        assert (found.n_objects, np.array_equal(found.labels >= 0, mask)) == (8, True)


def test_polygons_alone_lie_on_background():
    labels = outlined(*((square, None) for square in SQUARES))
    assert np.bincount(labels.ravel()).tolist() == [IMAGE.size - 200, 100, 100]


@pytest.mark.parametrize(
    "background",
    [
        (shapely.LineString([(0, 40.5), (50, 40.5)]), {"classification": {"name": "Background"}}),
        (shapely.box(0, 35, 50, 45), {"kind": "background"}),
        (shapely.box(0, 0, 50, 50), {"objectType": "annotation"}),
    ],
)
def test_with_some_background_or_a_frame_the_rest_is_not_labelled(background):
    labels = outlined(*((square, {}) for square in SQUARES), background)
    assert labels[[15, 15, 40, 100], [15, 25, 20, 100]].tolist() == [1, 2, 0, -1]


def test_outlines_in_degrees_land_on_their_map():
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
    with rasterio.open("map.tif", "w", "GTiff", 128, 128, 1, dtype="uint8", **place) as file:
        file.write(IMAGE, 1)
    metres = shapely.transform(SQUARES, lambda points: points * (10, -10) + (5e5, 4e6))
    degrees = map(shapely.geometry.shape, warp.transform_geom(32633, 4326, list(metres)))
    on_map = outlined(*((shape, {}) for shape in degrees), image="map.tif")
    assert np.array_equal(on_map, outlined(*((square, {}) for square in SQUARES)))


@pytest.mark.parametrize("n_images", [1, 3, 10])
def test_a_fifth_of_the_objects_is_left_out_whole_and_no_pixel_is_on_both_sides(n_images):
    images = [labelled(*blobs(seed)) for seed in range(n_images)]
    fitted, left_out = leave_out(images)
    assert sum(each.n_objects for each in left_out) == round(16 * n_images / 5)
    assert sum(each.n_objects for each in fitted + left_out) == 16 * n_images
    for whole in images:
        parts = [each.labels for each in fitted + left_out if each.image is whole.image]
        assert (sum(part >= 0 for part in parts) == 1).all()


def test_only_what_is_labelled_is_scored():
    truth = labelled(np.zeros((1, 12)), np.array([[1, 1, 0, 0, -1, -1, 2, 2, -1, -1, -1, 0]]))
    found = np.array([[5, 5, 6, 6, 7, 7, 8, 8, 8, 8, 8, 0]])  # Right, false, unknown and too large
    assert count_matches(found, truth).tolist() == [1, 4]
