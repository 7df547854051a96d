"""Public files of many kinds, each compared with a second reader."""

import json

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import tifffile
from shapely.geometry import shape

import gcut
from tests.measure.test_polygons import drawn_back
from tests.results import result_of, tangle


@pytest.fixture
def files(shared):
    return shared / "data/image-files"


def valid_of(image):
    return np.ones(image.shape, bool) if image.valid is None else image.valid


def test_pngsuite(files, capfd):
    paths = sorted(files.glob("pngsuite/*.png"))
    assert len(paths) == 161
    for path in paths:
        image = gcut.read(path)
        assert image.pixels.dtype == (np.uint16 if path.stem.endswith("16") else np.uint8)
        with PIL.Image.open(path) as picture:
            if picture.mode == "I;16":
                assert np.array_equal(image.pixels[..., 0], picture), path.name
                continue
            expected = np.asarray(picture.convert("RGBA"))
        shift = 8 * (image.pixels.itemsize - 1)
        assert ((image.pixels >> shift) == expected[..., :3]).all(), path.name
        if path.name.startswith("tb"):  # One picture, whose background is clear.
            assert 0.4 < valid_of(image).mean() < 0.6, path.name
        else:
            assert np.array_equal(valid_of(image), expected[..., 3] > 0), path.name
    assert capfd.readouterr().err == ""


def test_every_exif_orientation_gives_the_upright_photo(files):
    upright = gcut.read(files / "exif-orientation/Portrait_1.jpg").pixels[::8, ::8].astype(int)
    for number in range(9):
        pixels = gcut.read(files / f"exif-orientation/Portrait_{number}.jpg").pixels
        assert np.abs(pixels[::8, ::8] - upright).mean() < 4


def test_one_picture_in_ten_tiff_layouts(files):
    expected = gcut.read(files / "tiff-layouts/shapes_uncompressed.tif").pixels.ravel()
    for path in files.glob("tiff-layouts/shapes_*.tif"):
        image = gcut.read(path, bands=["red", "green", "blue"])
        assert image.is_rgb
        assert np.corrcoef(image.pixels.ravel(), expected)[0, 1] > 0.98, path.name


@pytest.mark.parametrize(
    "name", ["tiff-layouts/capitol.tif", "tiff-layouts/poppies.tif", "microscopy/01_POS002_D.TIF"]
)
def test_bilevel_and_palette_tiffs(files, name):
    with (files / name).open("rb") as file:
        expected = np.asarray(PIL.ImageOps.exif_transpose(PIL.Image.open(file)).convert("RGB"))
    pixels = np.broadcast_to(gcut.read(files / name).pixels, expected.shape)
    assert np.corrcoef(pixels.ravel(), expected.ravel())[0, 1] > 0.99


def test_micrographs_keep_their_values(files):
    for path in files.glob("microscopy/*.tif"):
        image, stored = gcut.read(path), tifffile.imread(path)
        assert image.is_volume == path.name.startswith("z-series")
        assert np.array_equal(np.moveaxis(image.pixels, -1, 0).squeeze(), stored), path.name
        assert image.spacing is None


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_maps_are_read_and_written_as_rasterio_sees_them(files, tmp_path):
    rasterio = pytest.importorskip("rasterio")
    for path in files.glob("remote-sensing/*.tif"):
        image = gcut.read(path)
        with rasterio.open(path) as source:
            crs, transform, stored = source.crs, source.transform, source.read()
            assert np.array_equal(valid_of(image), source.dataset_mask() > 0), path.name
        stored = stored[2::-1] if path.name == "RGBA.uint16.tif" else stored  # Blue comes first.
        differences = image.pixels.astype(float) - np.moveaxis(stored, 0, -1)
        assert np.abs(differences[valid_of(image)]).sum() <= 2 * differences.size, path.name

        classes = tangle((8, 8))[np.ix_(*(np.arange(n) * 8 // n for n in image.shape))]
        result = result_of(classes * valid_of(image), image)
        gcut.write(result, tmp_path / "labels.tif")
        with rasterio.open(tmp_path / "labels.tif") as written:
            assert (written.crs, written.transform, written.nodata) == (crs, transform, 0)
            assert np.array_equal(written.read(1), result.labels)

        gcut.write(result, tmp_path / "regions.geojson")
        collection = json.loads((tmp_path / "regions.geojson").read_text())
        features = collection["features"]
        assert np.array_equal(drawn_back(features, image.shape, transform=transform), result.labels)
        assert all(shape(f["geometry"]).exterior.is_ccw for f in features)
        if crs:
            assert rasterio.CRS.from_user_input(collection["crs"]["properties"]["name"]) == crs
