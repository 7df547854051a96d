import json

import numpy as np
import pytest
import shapely
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from shapely.geometry import shape

import gcut
from tests.results import result_of, tangle, tangles, tiled


def drawn_back(features, size, **options):
    rasterize = pytest.importorskip("rasterio.features").rasterize
    shapes = [(feature["geometry"], feature["properties"]["label"]) for feature in features]
    return rasterize(shapes, size, dtype="int32", **options) if shapes else np.zeros(size)


@given(tangles)
@example(tangle((60, 70)))
@example(np.indices((9, 9)).sum(axis=0) % 2 + 1)
@example(np.array([[1, 1, 1], [1, 2, 1], [1, 1, 2]]))
def test_polygons_are_valid_and_give_the_labels_back(classes):
    result = result_of(classes)
    features = result.polygons()["features"]
    assert np.array_equal(drawn_back(features, classes.shape), result.labels)
    for feature in features:
        polygon = shape(feature["geometry"])
        assert polygon.is_valid
        assert polygon.exterior.is_ccw
        assert not any(hole.is_ccw for hole in polygon.interiors)
        assert all(ring[0] == ring[-1] for ring in feature["geometry"]["coordinates"])


def test_a_square_inside_a_square_has_one_hole():
    pixels = np.full((64, 64), 60, np.uint8)
    pixels[16:48, 20:52] = 180
    outer, inner = (
        f["geometry"] for f in gcut.segment(pixels, "gcut-paper").polygons()["features"]
    )
    assert inner["coordinates"] == [[(20, 16), (52, 16), (52, 48), (20, 48), (20, 16)]]
    assert len(outer["coordinates"]) == 2
    assert set(outer["coordinates"][1]) == set(inner["coordinates"][0])


def test_rings_that_span_strips_are_traced_once():
    result = result_of(np.kron(tangle((12, 12)), np.ones((100, 100), np.uint8)))
    assert np.array_equal(drawn_back(result.polygons()["features"], (1200, 1200)), result.labels)


def shapes_by_label(features):
    ordered = sorted(features, key=lambda feature: feature["properties"]["label"])
    return [shape(feature["geometry"]) for feature in ordered]


def streamed(result, side, simplify, path):
    gcut.write(tiled(result, side), path / "a.geojson", simplify=simplify)
    return json.loads((path / "a.geojson").read_text())["features"]


def blobs():
    noise = gaussian_filter(np.random.default_rng(0).normal(size=(3, 90, 100)), (0, 4, 4))
    return noise.argmax(axis=0) + 1


@given(tangles, st.sampled_from([0.8, 2, 50]))
@example(tangle((40, 50)), 3)
def test_simplified_polygons_are_valid_and_meet_without_gaps(classes, simplify):
    result = result_of(classes + 1)
    shapes = shapes_by_label(result.polygons(simplify)["features"])
    assert len(shapes) == result.n_regions
    assert all(polygon.is_valid and polygon.exterior.is_ccw for polygon in shapes)
    assert sum(polygon.area for polygon in shapes) == classes.size
    assert shapely.union_all(shapes).area == classes.size


def test_simplified_polygons_have_few_corners_and_stay_close():
    result = result_of(blobs() - 1)
    exact, simple = (shapes_by_label(result.polygons(by)["features"]) for by in (0, 1.5))
    assert shapely.get_num_coordinates(simple).sum() < shapely.get_num_coordinates(exact).sum() / 2
    assert shapely.hausdorff_distance(exact, simple).max() < 3


@pytest.mark.parametrize("classes", [blobs() - 1, tangle((45, 50)), np.zeros((30, 30), int)])
def test_polygons_that_are_streamed_by_tiles_are_the_same(classes, tmp_path):
    result = result_of(classes)
    shapes = shapes_by_label(streamed(result, 16, 0, tmp_path))
    whole = shapes_by_label(result.polygons()["features"])
    for ours, theirs in zip(shapes, whole, strict=True):
        assert ours.is_valid
        assert ours.exterior.is_ccw
        assert ours.equals(theirs)


@pytest.mark.parametrize("classes", [blobs(), tangle((45, 50)) + 1])
def test_simplified_polygons_meet_across_seams(classes, tmp_path):
    result = result_of(classes)
    shapes = shapes_by_label(streamed(result, 16, 2, tmp_path))
    assert (len(shapes), all(polygon.is_valid for polygon in shapes)) == (result.n_regions, True)
    assert sum(polygon.area for polygon in shapes) == classes.size == shapely.union_all(shapes).area


def test_a_region_too_long_for_one_polygon_is_streamed_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr("gcut.tiling.polygons.LONGEST_OUTLINE", 100)
    result = result_of(np.pad(np.full((10, 10), 2), 11, constant_values=1))
    features = streamed(result, 16, 0, tmp_path)
    assert [feature["properties"]["label"] for feature in features] == [1, 1, 1, 1, 2]
    assert np.array_equal(drawn_back(features, (32, 32)), result.labels)
