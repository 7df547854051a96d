"""Regions as other tools' own readers see them."""

import json
from dataclasses import replace

import numpy as np
import PIL.Image
import pyogrio
import pytest
import rasterio
import roifile
import shapely
import zarr
from rasterio.features import rasterize

import gcut
from gcut.types.image import Georeference
from tests.results import result_of, tangle, tiled
from tests.scenes import quad, quadrants


def by_gdal(path):
    described, _, shapes, columns = pyogrio.raw.read(path)
    table = dict(zip(described["fields"], columns, strict=True))
    return described["crs"], shapely.from_wkb(shapes), table


@pytest.mark.parametrize("form", [lambda result: result, tiled])
@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson"])
def test_gdal_reads_a_maps_polygons_and_figures(tmp_path, name, form):
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
    classes = tangle((30, 45)).astype(np.uint8)
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 45, 30, 1, dtype="uint8", **place) as file:
        file.write(classes, 1)
    result = result_of(classes, gcut.read(tmp_path / "a.tif"))
    other = np.where(classes == 2, np.nan, 7)
    gcut.write(form(result), tmp_path / name, measure=other, extra="median")

    system, shapes, table = by_gdal(tmp_path / name)
    drawn = rasterize(
        zip(shapes, table["label"], strict=True), (30, 45), transform=place["transform"]
    )
    assert (system, set(table["unit"])) == ("EPSG:32633", {"m"})
    np.testing.assert_array_equal(drawn, result.labels)
    np.testing.assert_array_equal(table["area"], shapely.area(shapes))
    np.testing.assert_array_equal(np.unique(table["median_grey"]), [7, np.nan])


@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson"])
def test_a_place_with_no_coordinate_system_is_not_taken_for_degrees(tmp_path, name):
    PIL.Image.fromarray(quad()).save(tmp_path / "a.png")
    (tmp_path / "a.pgw").write_text("10\n0\n0\n-10\n500005\n3999995\n")
    gcut.write(result_of(quadrants(), gcut.read(tmp_path / "a.png")), tmp_path / name)
    system, shapes, _ = by_gdal(tmp_path / name)
    assert not rasterio.CRS.from_user_input(system).is_geographic
    assert shapes[0].bounds == (5e5, 4e6 - 320, 5e5 + 320, 4e6)


def test_a_geopackage_that_cannot_be_made_leaves_nothing(tmp_path):
    result = result_of(quadrants(), gcut.Image.from_array(np.ones((64, 64, 500)), -1))
    with pytest.raises(gcut.OutputError, match="GeoPackage"):
        gcut.write(result, tmp_path / "a.gpkg")
    assert not list(tmp_path.iterdir())


def test_a_geopackage_lands_in_a_folder_that_is_named_like_an_archive(tmp_path):
    gcut.write(result_of(quadrants()), tmp_path / "at last!" / "a.gpkg")
    assert len(by_gdal((tmp_path / "at last!" / "a.gpkg").rename(tmp_path / "a.gpkg"))[1]) == 4


def test_a_measured_map_is_aligned_by_its_place():
    def placed(pixels, side, left):
        place = Georeference((side, 0, left, 0, -side, 0), 32633, rasterio.CRS.from_epsg(32633).wkt)
        return replace(gcut.Image.from_array(pixels), georeference=place)

    result = result_of(quadrants(), placed(quadrants(), 10, 0))
    table = result.table(placed(np.array([[5, 6], [7, 8]]), 320, 320))
    np.testing.assert_equal(table["mean_grey"], [np.nan, 5, np.nan, 7])
    with pytest.raises(gcut.InputError, match="elsewhere"):
        result.table(placed(quadrants(), 10, 50_000))


def test_objects_are_detections_for_qupath(tmp_path):
    gcut.write(result_of(np.pad([[2]], 2, constant_values=1)).objects(), tmp_path / "a.geojson")
    (feature,) = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert feature["properties"]["objectType"] == "detection"


def test_roifile_reads_the_regions_with_their_holes(tmp_path):
    result = result_of(tangle((20, 30)))
    gcut.write(result, tmp_path / "RoiSet.zip")
    rois = roifile.roiread(tmp_path / "RoiSet.zip")
    assert any(roi.composite for roi in rois)
    rings = (roi.coordinates(multi=True) for roi in rois)
    shapes = [shapely.Polygon(outer, holes) for outer, *holes in rings]
    drawn = rasterize(zip(shapes, (int(roi.name) for roi in rois), strict=True), (20, 30))
    np.testing.assert_array_equal(drawn, result.labels)


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("is_in_place", [False, True])
def test_labels_below_an_ome_zarr_image_have_its_levels(tmp_path, is_in_place, lazy):
    classes, steps = np.kron(tangle((7, 9)), np.ones((13, 11), int)), [1, 3, 6, 12, 24]
    group = zarr.create_group(store := tmp_path / "image.ome.zarr")
    for step in steps:
        level = classes[None, : 91 // step * step : step, : 99 // step * step : step]
        group.create_array(f"s{step}", data=level, dimension_names=list("cyx"))
    axes = [{"name": "c", "type": "channel"}, *({"name": n, "type": "space"} for n in "yx")]
    scales = ([{"type": "scale", "scale": [1, step / 2, step / 2]}] for step in steps)
    datasets = [{"path": f"s{n}", "coordinateTransformations": next(scales)} for n in steps]
    group.attrs["ome"] = {"version": "0.5", "multiscales": [{"axes": axes, "datasets": datasets}]}

    image, path = gcut.read(store), store / "labels/cells.zarr"
    result = result_of(classes, replace(image, source=None) if is_in_place else image)
    gcut.write(tiled(result, 40) if lazy else result, path if is_in_place else tmp_path / "a.zarr")
    if not is_in_place:
        zarr.create_group(
            path.parent, attributes={"ome": {"version": "0.5", "labels": [path.name]}}
        )
        (tmp_path / "a.zarr").rename(path)
    for number, step in enumerate(steps):
        height, width = group[f"s{step}"].shape[1:]
        expected = result.labels[::step, ::step][:height, :width]
        np.testing.assert_array_equal(zarr.open_array(path / str(number)), expected)
    models = pytest.importorskip("ome_zarr_models.v05")
    found = models.Image.from_zarr(zarr.open_group(store, mode="r")).labels
    assert found.attributes.ome.labels == ["cells.zarr"]
    labels = models.ImageLabel.from_zarr(zarr.open_group(path, mode="r")).attributes.ome
    assert labels.multiscales[0].datasets[-1].coordinateTransformations[0].scale == [12, 12]
