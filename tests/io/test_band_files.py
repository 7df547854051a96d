"""Images of one file a band, and masks that are laid on an image by their place."""

import json
from pathlib import Path

import numpy as np
import pytest
import shapely
import tifffile
from rasterio import Affine, warp

import gcut
from gcut.io.reading import as_image, read_markers
from gcut.render.display import display
from tests.commands import gcut as command
from tests.commands import records, segment
from tests.io.test_maps import BANDS, PLACE, save_map
from tests.results import result_of, tangle
from tests.scenes import stripes

X, Y = PLACE.c, PLACE.f
BOX = shapely.box(X + 100, Y - 300, X + 400, Y - 50)
INSIDE = np.zeros((48, 64), bool)
INSIDE[5:30, 10:40] = True
UUID = "10E01AFB-34C4-416E-A9D3-51B90AB5372"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(name, pixels)
    return name


def doubled(band):
    return band.repeat(2, 0).repeat(2, 1)


@pytest.mark.parametrize("lazy", [False, True])
def test_coarser_bands_are_resampled_by_their_place(lazy):
    coarse = BANDS[1:2, :24, :30]  # It starts 40 m further east.
    save_map("coarse.tif", coarse, transform=Affine(20, 0, X + 40, 0, -20, Y))
    image = gcut.read(["coarse.tif", save_map("fine.tif", BANDS[:1] / 2)], lazy=lazy)
    assert (image.is_lazy, image.band_names, image.spacing) == (lazy, ("coarse", "fine"), (10, 10))
    image = image.loaded()
    assert np.array_equal(image.pixels[:, 4:], np.dstack([doubled(coarse[0]), BANDS[0, :, 4:] / 2]))
    assert np.array_equal(image.valid[0], np.arange(64) >= 4)


def test_channels_are_named_by_what_differs_and_may_be_binned():
    files = [saved("A01_w1_t1.tif", BANDS[0]), saved("A01_w12_t1.tif", BANDS[1, :24, :32])]
    image = as_image(files, None, "auto")
    assert image.band_names == ("w1", "w12")
    assert np.array_equal(image.pixels[..., 1], doubled(BANDS[1, :24, :32]))
    numbered = gcut.read([saved(f"a-{n}.tif", BANDS[n]) for n in (1, 2)])
    assert numbered.band_names == ("channel1", "channel2")
    named = gcut.read(dict(zip(["DAPI", "GFP"], files, strict=True)), bands="gfp")
    assert (named.band_names, named.shape) == (("GFP",), (48, 64))
    with pytest.raises(gcut.OutputError, match="is the image itself"):
        gcut.write(result_of(INSIDE, image), files[1])
    with pytest.raises(gcut.InputError, match=r"b\.tif: its shape .* does not fit"):
        gcut.read([files[0], saved("b.tif", BANDS[1, :40])])


@pytest.mark.parametrize(
    ("name", "red"),
    [("T33UUP_20200101_B0{}_10m", 4), ("LC08_L2SP_1_SR_B{}", 4), ("LT05_L1TP_1_B{}", 3)],
)
def test_satellites_band_names_give_true_colour(name, red):
    files = [saved(name.format(n) + ".tif", BANDS[n - 1] * INSIDE) for n in (1, 2, 3, 4)]
    image = gcut.read(files)
    colours = gcut.Image.from_array(np.dstack(BANDS[[red - 1, red - 2, red - 3]])).masked(INSIDE)
    assert np.array_equal(display(image), display(colours))
    assert (image.is_rgb, gcut.read(files[red - 1 :: -1][:3]).is_rgb) == (False, True)


SENTINEL = """<n1:Product xmlns:n1="urn:a"><{0}QUANTIFICATION_VALUE unit="none">10000
</{0}QUANTIFICATION_VALUE><{1}_ADD_OFFSET band_id="7">-500</{1}_ADD_OFFSET>
<{1}_ADD_OFFSET band_id="8">-1000</{1}_ADD_OFFSET></n1:Product>"""
L2A, L1C = SENTINEL.format("BOA_", "BOA"), SENTINEL.format("", "RADIO")
LANDSAT = """REFLECTANCE_MULT_BAND_4 = 2.75e-05\nREFLECTANCE_ADD_BAND_4 = -0.2
TEMPERATURE_MULT_BAND_ST_B10 = 0.00341802\nTEMPERATURE_ADD_BAND_ST_B10 = 149.0
REFLECTANCE_MULT_BAND_4 = 2.0000E-05\nREFLECTANCE_ADD_BAND_4 = -0.100000"""


@pytest.mark.parametrize(
    ("band", "metadata", "text", "expected"),
    [
        ("GRANULE/a/IMG_DATA/R20m/T33UUP_1_B8A_20m.jp2", "MTD_MSIL2A.xml", L2A, 0.9),
        ("GRANULE/a/IMG_DATA/T33UUP_1_B08.jp2", "MTD_MSIL1C.xml", L1C, 0.95),
        ("T33UUP_1_B02_10m.jp2", "MTD_MSIL2A.xml", L2A, 1),
        ("LC08_L2SP_1_SR_B4.TIF", "LC08_L2SP_1_MTL.txt", LANDSAT, 0.075),
        ("LC08_L2SP_1_ST_B10.TIF", "LC08_L2SP_1_MTL.txt", LANDSAT, 183.1802),
    ],
    ids=["level 2A", "level 1C", "no offset", "Landsat", "temperature"],
)
def test_a_products_metadata_turns_counts_into_measurements(band, metadata, text, expected):
    Path(band).parent.mkdir(parents=True, exist_ok=True)
    save_map(band, np.uint16(10_000) * INSIDE[None])
    assert gcut.read(band).pixels.max() == 10_000
    Path(metadata).write_text(text)
    image = gcut.read([band, band])
    assert np.array_equal(image.valid, INSIDE)
    assert image.pixels[INSIDE] == pytest.approx(expected)
    Path(metadata).write_text(text[:20])
    with pytest.raises(gcut.InputError, match=f"{metadata}: the file is damaged"):
        gcut.read(band)


def bands_of(record):
    return json.loads(Path(f"out/{record}.json").read_text())["image"]["bands"]


def test_the_command_groups_files_by_a_pattern():
    for n, name in enumerate(["A1_w1", "A1_w2", "A2_w2", "A2_w1", "A2_w10", "A3_w1"]):
        saved(f"in/{name}{UUID}{n}.tif", stripes(3))
    arguments = ["in", "-o", "out", "--group", "DAPI=_w2,_w1"]
    ran = segment(*arguments)
    assert (ran.status, records("out"), bands_of("A2")) == (1, ["A1", "A2"], ["DAPI", "w1"])
    assert ran.problems == [f"gcut: in/A3_w1{UUID}5.tif: no file beside it has the band DAPI"]
    saved(f"in/A1_w1{UUID}0.tif", stripes(3)[:, ::-1] // 2)
    assert "1 written, 1 already done" in segment(*arguments).out
    assert "no file has _w3" in segment(*arguments[:-1], "_w1,_w3").problems[0]


def test_a_sentinel_product_gives_each_band_once_at_its_finest():
    for band, metres in (("B04", 10), ("B04", 20), ("B11", 20), ("B11", 60), ("TCI", 10)):
        side = 600 // metres
        saved(
            f"in/R{metres}m/T33UUP_2020_{band}_{metres}m.tif", np.full((side, side), 1.0 * metres)
        )
    assert segment("in", "-o", "out", "--group", "B??", "--save", "result").status == 0
    image = gcut.load(next(Path("out").rglob("T33UUP_2020.gcut.npz"))).image
    assert (image.band_names, image.pixels[0, 0].tolist()) == (("B04", "B11"), [10, 20])


def valid_with(mask, name="a.tif", lazy=False):
    return as_image(name, mask, "auto", lazy).loaded().valid


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("system", [None, "urn:ogc:def:crs:EPSG::3857", "EPSG:32633"])
def test_a_geojson_mask_in_any_system(system, lazy, monkeypatch):
    monkeypatch.setattr("gcut.io.decoders.lazy._CHUNK_PIXELS", 256)
    save_map("a.tif")
    shape = warp.transform_geom("EPSG:32633", system or "EPSG:4326", BOX)
    content = {"type": "FeatureCollection", "features": [{"geometry": shape}, {"geometry": None}]}
    named = {"crs": {"type": "name", "properties": {"name": system}}} if system else {}
    Path("area.json").write_text(json.dumps(content | named))
    assert np.array_equal(valid_with("area.json", lazy=lazy), INSIDE)


@pytest.mark.parametrize("name", ["area.gpkg", "area.shp", "area.fgb"])
def test_a_mask_in_one_of_ogrs_formats(name):
    raw = pytest.importorskip("pyogrio.raw")
    shape = shapely.geometry.shape(warp.transform_geom("EPSG:32633", "EPSG:3035", BOX))
    raw.write(name, shapely.to_wkb([shape]), [], [], geometry_type="Polygon", crs="EPSG:3035")
    assert np.array_equal(valid_with(name, save_map("a.tif")), INSIDE)
    Path("new!").mkdir()
    for path in Path().glob("area.*"):
        path.rename(f"new!/1;{path}")
    assert np.array_equal(valid_with(f"new!/1;{name}"), INSIDE)


def test_on_no_map_polygons_are_in_pixels():
    Path("area.json").write_text(shapely.to_geojson(shapely.box(10, 5, 40, 30)))
    assert np.array_equal(valid_with("area.json", saved("a.tif", BANDS[0])), INSIDE)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [(BOX, "not degrees"), (shapely.box(15, 0, 16, 1), "outside"), (BOX.centroid, "no polygon")],
)
def test_polygons_that_mask_nothing_are_refused(shape, cause):
    Path("area.json").write_text(shapely.to_geojson(shape))
    with pytest.raises(gcut.InputError, match=rf"area\.json: .*{cause}"):
        valid_with("area.json", save_map("a.tif"))


def test_a_mask_or_markers_on_the_map_are_aligned_or_refused():
    painted = tangle((48, 64)).astype(np.uint8)
    (
        save_map("a.tif"),
        save_map("near.tif", painted[None], transform=Affine(10, 0, X + 30, 0, -10, Y)),
    )
    moved = np.pad(painted, ((0, 0), (3, 0)))[:, :64]
    assert np.array_equal(valid_with("near.tif"), moved > 0)
    assert np.array_equal(read_markers("near.tif", gcut.read("a.tif")), moved)
    save_map("far.tif", painted[None], transform=Affine(10, 0, X + 50_000, 0, -10, Y))
    save_map("other.tif", painted[None], crs="EPSG:32634")
    for name in ("far.tif", "other.tif"):
        with pytest.raises(gcut.InputError, match=f"{name}: it lies elsewhere"):
            valid_with(name)
        with pytest.raises(gcut.InputError, match="lies elsewhere"):
            gcut.segment("a.tif", markers=name)
        assert "lies elsewhere" in command("segment", "a.tif", "--markers", name).problems[0]
