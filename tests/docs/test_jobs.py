"""The gallery's commands for an analyst's whole job, with the outputs read by others' readers."""

import csv
import re
import shlex
import shutil
from pathlib import Path

import nibabel
import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely
import SimpleITK as sitk  # noqa: N813
import tifffile
from rasterio import features, warp
from scipy import ndimage

from tests import commands
from tests.docs.pages import ROOT
from tests.scans import balls, save_series


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_job(folder, more=""):
    """Run the gallery's command for a folder. `more` is added to the outputs that it lists last."""
    gallery = (ROOT / "docs/gallery.md").read_text("utf-8")
    (line,) = re.findall(f"^gcut (segment {folder}/ .*)", gallery, re.MULTILINE)
    ran = commands.gcut(*shlex.split(line + more))
    assert (ran.status, ran.problems) == (0, [])


def test_three_channels_to_a_table_of_nuclei(shared):
    Path("cells").mkdir()
    files = [shutil.copy(path, "cells") for path in shared.glob("data/image-files/microscopy/AS_*")]
    run_job("cells", ",labels")
    name = "out/AS_09125_050116030001_D03f00"
    with Path(f"{name}.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    labels = tifffile.imread(f"{name}.labels.tif")
    assert 250 < len(rows) == labels.max() < 380
    assert 0.7 < (labels == 0).mean() < 0.95
    for band, path in zip(("DNA", "PH3", "actin"), sorted(files), strict=True):
        means = ndimage.mean(tifffile.imread(path), labels, np.arange(len(rows)) + 1)
        assert [float(row[f"mean_{band}"]) for row in rows] == pytest.approx(means)


def test_a_sentinel_2_product_to_parcels(shared):
    folder = shutil.copytree(shared / "data/image-files/sentinel-2", Path("sentinel-2"))
    run_job("sentinel-2")
    described, _, shapes, columns = pyogrio.raw.read("out/T18SVG_20160112.gpkg")
    parcels, table = shapely.from_wkb(shapes), dict(zip(described["fields"], columns, strict=True))
    area = shapely.from_geojson((folder / "area.geojson").read_text()).geoms[0]
    area = shapely.geometry.shape(warp.transform_geom("EPSG:4326", described["crs"], area))
    assert len(parcels) > 2
    assert shapely.union_all(parcels).symmetric_difference(area).area < 0.005 * area.area
    assert table["area"] == pytest.approx(shapely.area(parcels), rel=0.002)

    paths = sorted(folder.glob("*.jp2"))
    with rasterio.open(paths[0]) as finest:
        numbers, grid = np.arange(len(parcels)) + 1, finest.shape
        labels = features.rasterize(
            zip(parcels, numbers, strict=True), grid, transform=finest.transform
        )
    for band, path in zip(("B02", "B03", "B04", "B08", "B11"), paths, strict=True):
        with rasterio.open(path) as source:
            values = source.read(1, out_shape=grid)
        assert table[f"mean_{band}"] == pytest.approx(ndimage.mean(values, labels, numbers))


def test_a_dicom_series_to_nifti_labels():
    save_series("ct", np.random.default_rng(0).normal(balls(), 40).astype(np.int16))
    run_job("ct")
    sitk.WriteImage(sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames("ct")), "scan.nii")
    scan, labels = nibabel.load("scan.nii"), nibabel.load("out/ct.labels.nii.gz")
    assert np.allclose(labels.affine, scan.affine, atol=1e-4)
    expected, found = ndimage.label(scan.get_fdata() > 0)[0] + 1, labels.get_fdata()
    assert found.max() == 3
    assert (found == expected).mean() > 0.99
