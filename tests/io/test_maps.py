"""Maps in GDAL's formats, compared with what GDAL itself reads."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import tifffile
from rasterio import CRS, Affine, warp
from rasterio.rpc import RPC
from scipy.io import netcdf_file

import gcut
from tests.commands import save_stripes, segment
from tests.results import result_of, tangle

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

PLACE = Affine(10, 0, 500_000, 0, -10, 4_000_000)
BANDS = np.random.default_rng(0).integers(1, 3000, (4, 48, 64)).astype(np.uint16)
FORMATS = {
    "a.jp2": {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100},
    "a.vrt": {"driver": "VRT"},
    "a.dat": {"driver": "ENVI"},
    "a.img": {"driver": "HFA"},
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_map(name, bands=BANDS, crs="EPSG:32633", transform=PLACE, **properties):
    count, height, width = bands.shape
    with rasterio.open(name, "w", "GTiff", width, height, count, crs, transform, bands.dtype) as f:
        f.write(bands)
        for key, value in properties.items():
            setattr(f, key, value)
    return name


def first_corner(image):
    """Of the image's outline as gcut writes it, in degrees."""
    gcut.write(result_of(np.ones(image.shape, int), image), "out.geojson")
    collection = json.loads(Path("out.geojson").read_text())
    x, y = collection["features"][0]["geometry"]["coordinates"][0][0]
    return warp.transform(collection["crs"]["properties"]["name"], "EPSG:4326", [x], [y])


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("name", FORMATS)
def test_gdals_formats(name, lazy):
    used = tangle((48, 64)) > 0
    save_map("source.tif", BANDS * used, nodata=0, descriptions=("a", "b", "c", "d"))
    rasterio.shutil.copy("source.tif", name, **FORMATS[name])
    image = gcut.read(name, lazy=lazy)
    assert image.is_lazy == lazy
    assert np.array_equal(
        np.asarray(image.pixels[5:20, 7:30]), np.moveaxis(BANDS * used, 0, -1)[5:20, 7:30]
    )
    assert np.array_equal(image.loaded().valid, used)
    assert image.georeference[:2] == (PLACE[:6], 32633)
    assert CRS.from_wkt(image.georeference.crs).to_epsg() == 32633
    assert (image.spacing, image.unit) == ((10, 10), "m")
    assert image.band_names == tuple("abcd") or name == "a.jp2"


@pytest.mark.parametrize("name", ["a.jp2", "a.dat", "a.img", "a.nc"])
def test_a_file_that_is_cut_short_is_refused(name, capfd):
    source = save_map("source.tif", np.tile(BANDS[:1], (1, 8, 8)).astype(np.int16))
    rasterio.shutil.copy(source, name, **FORMATS.get(name, {"driver": "netCDF"}))
    Path(name).write_bytes(Path(name).read_bytes()[: Path(name).stat().st_size * 3 // 4])
    with pytest.raises(gcut.InputError, match=f"{name}: the file is damaged"):
        gcut.read(name)
    assert capfd.readouterr().err == ""


def test_netcdfs_variables_times_and_packing():
    heat = BANDS.astype(np.int16)
    heat[:, :3] = -999
    with netcdf_file("a.nc", "w") as file:
        axes = {"time": np.arange(4.0), "lat": 40 + np.arange(48) / 8, "lon": np.arange(64) / 8}
        for name, values in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "d", (name,))[:] = values
        file.variables["lat"].units, file.variables["lon"].units = "degrees_north", "degrees_east"
        for name in ("rain", "heat"):
            (variable := file.createVariable(name, "h", tuple(axes)))[:] = heat
        variable._FillValue, variable.scale_factor, variable.add_offset = np.int16(-999), 0.5, 200.0
    with pytest.raises(gcut.InputError, match="--series"):
        gcut.read("a.nc")
    with pytest.raises(gcut.InputError, match="axes TYX"):
        gcut.read("a.nc", series=1)
    image = gcut.read("a.nc", series=1, time=2)
    assert np.array_equal(image.pixels[::-1, :, 0], heat[2] * 0.5 + 200)  # North is up.
    assert np.array_equal(image.valid[::-1], heat[2] != -999)


def test_a_vrt_of_bands_with_their_own_types_and_nodata():
    heights = np.where(tangle((48, 64)) > 0, BANDS[1] / 4, -9999).astype(np.float32)
    save_map("0.tif", BANDS[:1]), save_map("1.tif", heights[None])
    Path("a.vrt").write_text(vrt(("0.tif", "UInt16", 7), ("1.tif", "Float32", -9999)))
    image = gcut.read("a.vrt")
    assert np.array_equal(image.pixels, np.dstack([BANDS[0], heights]))
    assert np.array_equal(image.valid, (heights > 0) & (BANDS[0] != 7))


def vrt(*sources):
    bands = (
        f'<VRTRasterBand dataType="{kind}" band="{number}"><NoDataValue>{nodata}</NoDataValue>'
        f'<SimpleSource><SourceFilename relativeToVRT="1">{name}</SourceFilename></SimpleSource>'
        "</VRTRasterBand>"
        for number, (name, kind, nodata) in enumerate(sources, 1)
    )
    return f'<VRTDataset rasterXSize="64" rasterYSize="48">{"".join(bands)}</VRTDataset>'


def test_a_batch_redoes_a_vrt_whose_source_has_changed():
    Path("a.vrt").write_text(vrt(("0.tif", "UInt16", 0)))
    for bands in (BANDS[:1], BANDS[1:2]):
        save_map("0.tif", bands)
        ran = segment("a.vrt", "-o", "out")
        assert (ran.status, "already" in ran.out) == (0, False)


@pytest.fixture
def server():
    """An address of the test's own, and the paths that were asked of it."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):  # Every request is logged, as one that is not understood.
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{running.server_port}/a.tif", asked
        running.shutdown()


def test_no_file_makes_gcut_fetch_anything(server):
    address, asked = server
    Path("inner.vrt").write_text(vrt((address, "Byte", 0)))
    service = f'<Service name="TiledWMS"><ServerUrl>{address}</ServerUrl></Service>'
    Path("service.xml").write_text(f"<GDAL_WMS>{service}</GDAL_WMS>")
    for name in (
        address,
        f"/vsicurl/{address}",
        f'NETCDF:"{address}":a',
        "inner.vrt",
        "service.xml",
    ):
        Path("a.vrt").write_text(vrt((name, "Byte", 0)))
        with pytest.raises(gcut.InputError, match=r"a\.vrt: .*it names"):
            gcut.read("a.vrt")
    Path("service.xml").rename(f"{save_map('b.tif')}.msk")
    with pytest.raises(gcut.InputError, match="must be a TIFF"):
        gcut.read("b.tif")
    assert not asked


def test_a_scale_and_an_offset_are_applied_and_recorded():
    stored = BANDS[:2] * (tangle((48, 64)) > 0)
    save_map("a.tif", stored, nodata=0, scales=(1e-4, 2), offsets=(-0.1, 0))
    for lazy in (False, True):
        image = gcut.read("a.tif", bands=[1, 0], lazy=lazy).loaded()
        result = result_of(image.valid.astype(int), image)
        means = [result.table()[f"mean_band_{band}"][result.labels.max() - 1] for band in (0, 1)]
        last = stored[:, result.labels == result.labels.max()].mean(axis=1)
        assert means == pytest.approx([last[0] * 1e-4 - 0.1, last[1] * 2], abs=1e-6)
    gcut.write(result, "a.gcut.npz")
    gcut.write(gcut.load("a.gcut.npz"), "a.json")
    recorded = json.loads(Path("a.json").read_text())["image"]["scale_and_offset_applied"]
    assert recorded == [[2, 0], [1e-4, -0.1]]


def test_three_bands_are_scaled_too():
    image = gcut.read(save_map("a.tif", BANDS[:3], scales=(0.5,) * 3))
    assert np.array_equal(image.pixels, np.dstack(BANDS[:3]) / 2)


def test_a_map_that_follows_another_image_in_its_file():
    tags = [(33550, "d", 3, (3, 3, 0)), (33922, "d", 6, (0, 0, 0, 7, 9, 0)), (42113, "s", 0, "5")]
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(BANDS[0, :7, :9])
        tiff.write(BANDS[0] % 7, extratags=tags)
    image = gcut.read("a.tif", series=1)
    assert image.georeference.transform == (3, 0, 7, 0, -3, 9)
    assert np.array_equal(image.valid, BANDS[0] % 7 != 5)


def test_labels_keep_a_satellites_polynomials():
    terms = {f"{a}_{b}_coeff": [1.0] * 20 for a in ("line", "samp") for b in ("num", "den")}
    sizes = {
        f"{a}_{b}": 2 for a in ("height", "lat", "line", "long", "samp") for b in ("off", "scale")
    }
    image = gcut.read(save_map("a.tif", crs=None, transform=None, rpcs=RPC(**terms, **sizes)))
    gcut.write(result_of(np.ones(image.shape, int), image), "a.gcut.npz")
    gcut.write(gcut.load("a.gcut.npz"), "labels.tif")
    with rasterio.open("a.tif") as source, rasterio.open("labels.tif") as labels:
        assert labels.rpcs == source.rpcs is not None


def test_a_unit_key_outranks_the_unit_of_the_code():
    keys = (1, 1, 0, 3, 1024, 0, 1, 1, 3072, 0, 1, 32119, 3076, 0, 1, 9003)
    tags = [(33550, "d", 3, (3, 3, 0)), (33922, "d", 6, (0, 0, 0, 2e6, 7e5, 0))]
    tifffile.imwrite("a.tif", BANDS[0], extratags=[*tags, (34735, "H", len(keys), keys)])
    image = gcut.read("a.tif")
    assert np.allclose(first_corner(image), [[-79.0], [35.67]], atol=0.01)  # North Carolina
    assert (image.spacing, image.unit) == ((3, 3), "US survey ft")


@pytest.mark.parametrize("name", ["ProjLinearUnitsGeoKey_9036.tif", "cog_nonearth.tif"])
def test_hard_public_maps(shared, name):
    image = gcut.read(path := shared / "data/image-files/hard" / name)
    gcut.write(result_of(np.ones(image.shape, int), gcut.read(path, bands=0)), "labels.tif")
    with rasterio.open(path) as source, rasterio.open("labels.tif") as labels:
        assert np.all((True if image.valid is None else image.valid) == (source.dataset_mask() > 0))
        assert (labels.transform, labels.crs.to_dict()) == (source.transform, source.crs.to_dict())
        assert (image.georeference.epsg, image.unit) == (None, source.crs.to_dict()["units"])


@pytest.mark.parametrize(
    ("crs", "transform", "sides"),
    [
        ("EPSG:3857", Affine(10, 0, 0, 0, -10, 8_399_978), (5, 5)),  # At 60 degrees north
        ("EPSG:4326", Affine(1e-4, 0, 10, 0, -1e-4, 60), (11.14, 5.58)),
    ],
)
def test_a_distorted_pixel_has_its_size_on_the_ground(crs, transform, sides):
    image = gcut.read(save_map("a.tif", crs=crs, transform=transform))
    assert (image.spacing, image.unit) == (pytest.approx(sides, rel=0.005), "m")


@pytest.mark.parametrize("crs", ["EPSG:8857", "+proj=eqearth +lon_0=11", "EPSG:32633+5773"])
def test_labels_keep_a_system_that_geotiff_has_no_keys_for(crs):
    image = gcut.read(save_map("a.tif", crs=crs))
    gcut.write(result_of(np.ones(image.shape, int), image), "labels.tif")
    assert np.allclose(first_corner(gcut.read("labels.tif")), first_corner(image))


def test_a_photo_is_read_without_gdal():
    save_stripes("a.tif")
    script = "import gcut, sys; gcut.read('a.tif'); assert 'rasterio' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_gdal_stays_offline_even_past_the_check_of_names(server, monkeypatch):
    address, asked = server
    monkeypatch.setattr("gcut.io.decoders.maps.files_read_with", lambda path: [path])
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    for name in (address, f"/vsicurl/{address}", f"/vsicurl_streaming/{address}"):
        Path("a.vrt").write_text(vrt((name, "Byte", 0)).replace('VRT="1"', 'VRT="0"'))
        with pytest.raises(gcut.InputError):
            gcut.read("a.vrt")
    assert not asked
