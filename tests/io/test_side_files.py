"""Maps whose place, coordinate system or mask lies beside them, as GDAL writes and reads them."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from rasterio import CRS, Affine, warp

import gcut
from tests.commands import save_stripes, segment
from tests.results import result_of, tangle
from tests.scenes import quad

pytestmark = pytest.mark.filterwarnings(
    "ignore::PendingDeprecationWarning", "ignore::rasterio.errors.NotGeoreferencedWarning"
)

PLACE = Affine(1.2, 1.6, 500_000, 1.6, -1.2, 4_000_000)
WORLD = "2\n0\n0\n-2\n101\n899\n"
FORMATS = {
    "a.tif": {"driver": "GTiff", "profile": "baseline", "tfw": True},
    "a.png": {"driver": "PNG", "worldfile": True},
    "a.jpg": {"driver": "JPEG"},
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_map(name, crs=None, transform=PLACE, mask=None, tags=None, **options):
    size = {"width": 64, "height": 64, "count": 3, "dtype": "uint8"}
    with rasterio.open(name, "w", crs=crs, transform=transform, **size, **options) as file:
        file.write(np.moveaxis(quad(), -1, 0))
        file.update_tags(**tags or {})
        if mask is not None:
            file.write_mask(mask)
    return name


def assert_outputs_lie_at(name, crs, transform=PLACE):
    """Also after saving."""
    gcut.write(result_of(np.ones((64, 64), int), gcut.read(name)), "out.gcut.npz")
    for output in ("out.tif", "out.geojson"):
        gcut.write(gcut.load("out.gcut.npz"), output)
    collection = json.loads(Path("out.geojson").read_text())
    corners = collection["features"][0]["geometry"]["coordinates"][0]
    assert np.allclose(corners[0], (transform.c, transform.f), rtol=0, atol=1e-6)
    with rasterio.open("out.tif") as written:
        assert written.transform.almost_equals(transform)
        named = CRS.from_user_input(collection["crs"]["properties"]["name"])
        for found in (written.crs, named):  # By their effect, since ESRI's names differ.
            assert np.allclose(warp.transform(found, crs, [10], [20]), [[10], [20]], atol=1e-6)


SYSTEMS = {
    "EPSG:32633": "m",
    "EPSG:2263": "US survey ft",
    "EPSG:4326": None,
    "ESRI:54009": "m",
}  # PLACE lies off the globe in degrees.


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("crs", "unit"), SYSTEMS.items())
def test_gdals_side_files(name, crs, unit):
    assert_outputs_lie_at(save_map(name, crs, **FORMATS[name]), crs)
    image = gcut.read(name, lazy=True)
    assert (image.spacing, image.unit) == (unit and pytest.approx((2, 2), rel=0.02), unit)


@pytest.mark.parametrize("world", ["a.pgw", "a.PGW", "a.pngw", "a.wld"])
@pytest.mark.parametrize(("crs", "unit"), SYSTEMS.items())
def test_a_world_file_with_esris_definition(world, crs, unit):
    save_map("a.png", driver="PNG", worldfile=True)
    Path("a.wld").rename(world)
    Path("a.prj").write_text(CRS.from_user_input(crs).to_wkt(version="WKT1_ESRI"))
    assert_outputs_lie_at("a.png", crs)
    assert gcut.read("a.png").unit == unit


@pytest.mark.parametrize("counts_from", ["Area", "Point"])
def test_side_files_rank_as_in_gdal(counts_from):
    save_map("a.tif", "EPSG:32633", tags={"AREA_OR_POINT": counts_from})
    Path("a.tfw").write_text(WORLD)
    Path("a.prj").write_text(CRS.from_epsg(2263).to_wkt())
    for metadata in (
        "",
        f"<SRS>{CRS.from_epsg(27700).to_wkt()}</SRS>",
        "<GeoTransform>7, 2, 0, 9, 0, -3</GeoTransform>",
    ):
        Path("a.tif.aux.xml").write_text(f"<PAMDataset>{metadata}</PAMDataset>")
        with rasterio.open("a.tif") as source:
            assert_outputs_lie_at("a.tif", source.crs, source.transform)


def test_a_mask_and_nodata_beside_the_file():
    mask = tangle((64, 64)) > 0
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        save_map("a.tif", mask=mask)
    assert Path("a.tif.msk").exists()
    for lazy in (False, True):
        assert np.array_equal(gcut.read("a.tif", lazy=lazy).loaded().valid, mask)

    tifffile.imwrite(f"{save_map('c.png', driver='PNG')}.msk", mask.astype(np.uint8))  # No flags
    assert np.array_equal(gcut.read("c.png").valid, mask)

    with rasterio.open("b.tif", "w", "GTiff", 64, 64, 1, dtype="int16") as file:
        file.write(np.where(mask, 5, -9999), 1)
    band = '<PAMRasterBand band="1"><NoDataValue>-9.999E+03</NoDataValue></PAMRasterBand>'
    Path("b.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    assert np.array_equal(gcut.read("b.tif").valid, mask)


def test_a_definition_alone_makes_no_map():
    Path("a.prj").write_text(CRS.from_epsg(2263).to_wkt())
    assert gcut.read(save_stripes("a.png")).georeference is None


@pytest.mark.parametrize("side", ["a.pgw", "a.png.aux.xml", "a.png.msk"])
def test_a_damaged_side_file_is_named(side):
    Path(side).write_text("2\n0\n")
    with pytest.raises(gcut.InputError, match=f"a.png: {side}: "):
        gcut.read(save_stripes("a.png"))


def test_a_batch_redoes_a_map_that_has_moved():
    save_stripes("a.png")
    for world, left in ((WORLD, 100), (WORLD.replace("101", "201,5"), 200.5)):
        Path("a.pgw").write_text(world)
        segment("a.png", "-o", "out", "--save", "polygons")
        first = json.loads(Path("out/a.geojson").read_text())["features"][0]
        assert first["geometry"]["coordinates"][0][0] == [left, 900]
