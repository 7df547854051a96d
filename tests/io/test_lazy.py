"""A lazy image is the image in memory, read in pieces."""

import pickle
import shutil
import sys
from pathlib import Path

import distributed
import numpy as np
import PIL.Image
import pytest
import tifffile
import zarr

import gcut
from gcut.io.masks import read_mask
from gcut.io.reading import as_image
from tests.io.test_variants import corpus, sound_files  # noqa: F401
from tests.stores import save_ome_zarr

NOISE = np.random.default_rng(0).integers(0, 256, (5, 70, 90, 3), np.uint8)


@pytest.fixture(autouse=True)
def _with_small_chunks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gcut.io.decoders.lazy._CHUNK_PIXELS", 40 * 40)


def assert_lazy_is_the_same(path, **options):
    whole, lazy = (gcut.read(path, lazy=lazy, **options) for lazy in (False, True))
    assert lazy.is_lazy
    assert (lazy.pixels.shape, lazy.pixels.dtype) == (whole.pixels.shape, whole.pixels.dtype)
    loaded = pickle.loads(pickle.dumps(lazy)).loaded()
    np.testing.assert_equal(vars(loaded), vars(whole), str(path))
    return whole


@pytest.mark.parametrize("corpus", [0], indirect=True)
def test_every_variant_of_a_scene(corpus, monkeypatch):  # noqa: F811
    monkeypatch.setattr("gcut.io.decoders.lazy._CHUNK_PIXELS", 128 * 128)
    for path, _ in sound_files(corpus):
        assert_lazy_is_the_same(path)


def test_public_tiffs(shared, monkeypatch):
    monkeypatch.setattr("gcut.io.decoders.lazy._CHUNK_PIXELS", 256 * 256)
    paths = sorted(shared.glob("data/image-files/*/*.tif"))
    assert len(paths) > 20
    for path in paths:
        assert_lazy_is_the_same(path)


@pytest.mark.parametrize("layout", [{}, {"tile": (16, 32)}, {"rowsperstrip": 9}])
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("planar", [False, True])
def test_windows_of_every_layout(layout, compression, planar):
    stored = (np.moveaxis(NOISE, -1, 1) if planar else NOISE).astype(">u2")
    options = {"planarconfig": "separate" if planar else "contig", "photometric": "rgb"}
    tifffile.imwrite("a.tif", stored, compression=compression, **options, **layout)
    assert np.array_equal(assert_lazy_is_the_same("a.tif", channel_axis=None).pixels, NOISE)
    image = assert_lazy_is_the_same("a.tif", plane=3, bands=[2, 0])
    assert np.array_equal(image.pixels, NOISE[3][..., [2, 0]])


def test_tiles_with_depth():
    tifffile.imwrite("a.tif", NOISE, volumetric=True, tile=(2, 32, 32), compression="zlib")
    assert np.array_equal(assert_lazy_is_the_same("a.tif").pixels, NOISE)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_alpha_and_nodata(orientation):
    stored = np.dstack([NOISE[0] // 64, (NOISE[1, ..., 0] > 50) * np.uint8(255)])
    tags = [(274, "H", 1, orientation), (42113, "s", 0, "0")]
    tifffile.imwrite("a.tif", stored, extrasamples=["unassalpha"], extratags=tags, tile=(16, 16))
    image = assert_lazy_is_the_same("a.tif")
    assert image.valid.sum() == (stored[..., :3].any(axis=-1) & (stored[..., 3] > 0)).sum()


def test_a_mask_page():
    with tifffile.TiffWriter("a.tif") as writer:
        writer.write(NOISE[0], tile=(16, 16), metadata=None)
        mask = NOISE[1, ..., 0] > 99
        writer.write(mask, photometric="mask", subfiletype=4, tile=(32, 32), metadata=None)
    assert np.array_equal(assert_lazy_is_the_same("a.tif").valid, mask)


@pytest.mark.parametrize("order", "CF")
def test_npy_with_nan(order):
    np.save("a.npy", np.asarray(np.where(NOISE > 9, NOISE, np.nan), order=order))
    image = assert_lazy_is_the_same("a.npy", channel_axis=-1)
    assert np.array_equal(image.valid, (NOISE > 9).all(axis=-1))


def test_masks_may_be_lazy():
    for mask in (NOISE[..., 0] > 99, np.zeros((70, 90))):
        np.save("mask.npy", mask)
        assert np.array_equal(read_mask("mask.npy", lazy=True).compute(), mask)


def test_chunks_are_near_a_tile_and_made_of_whole_stored_ones(monkeypatch):
    monkeypatch.setattr("gcut.io.decoders.lazy._CHUNK_PIXELS", 2048**2)
    for stored, expected in ((256, 2048), (240, 1920), (5000, 5000)):
        array = zarr.create_array({}, shape=(50_000, 50_000), chunks=(stored,) * 2, dtype="u1")
        assert as_image(array, None, "auto").pixels.chunksize == (expected, expected, 1)


def test_only_what_does_not_fit_is_lazy_by_default(monkeypatch):
    zarr.create_array("small.zarr", data=NOISE[0])
    zarr.create_array("medium.zarr", shape=(10_000, 10_000), dtype="u1")
    zarr.create_array("large.zarr", shape=(20_000, 20_000), dtype="u1")
    zarr.create_array("absurd.zarr", shape=(10**7, 10**7), dtype="u1")
    assert gcut.read("large.zarr").is_lazy
    monkeypatch.setattr("distributed.system.MEMORY_LIMIT", 1 << 30)
    assert [gcut.read(f"{size}.zarr").is_lazy for size in ("small", "medium")] == [False, True]
    for path, options, limit in (
        ("large.zarr", {"lazy": False}, "300,000,000"),
        ("large.zarr", {"max_pixels": 5000}, "5,000"),
        ("absurd.zarr", {}, "1,000,000,000,000"),
    ):
        with pytest.raises(gcut.InputError, match=f"limit of {limit} "):
            gcut.read(path, **options)


def test_the_missing_extra_is_named(monkeypatch):
    zarr.create_array("a.zarr", data=NOISE[0])
    np.lib.format.open_memmap("large.npy", "w+", np.uint8, (20_000, 20_000))
    monkeypatch.setitem(sys.modules, "dask", None)
    for path in ("a.zarr", "large.npy"):
        with pytest.raises(gcut.InputError, match="needs the dask extra"):
            gcut.read(path)


def test_damage_is_named_when_it_is_met():
    tifffile.imwrite("a.tif", NOISE[0], tile=(16, 16), compression="zlib")
    zarr.create_array("a.zarr", data=NOISE[0])
    images = {name: gcut.read(name, lazy=True) for name in ("a.tif", "a.zarr")}
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-900] + bytes(900))
    shutil.rmtree("a.zarr")
    for name, image in images.items():
        with pytest.raises(gcut.InputError, match=rf"\A{name}: "):
            image.loaded()


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_an_ome_tiff_with_a_file_for_each_slice(compression):
    slices = "".join(
        f'<TiffData FirstZ="{z}" PlaneCount="1"><UUID FileName="{z}.ome.tif">urn:uuid:{z}</UUID>'
        "</TiffData>"
        for z in range(5)
    )
    sizes = 'SizeX="90" SizeY="70" SizeZ="5" SizeC="1" SizeT="1"'
    for z, plane in enumerate(NOISE[..., 0]):
        described = (
            f'<?xml version="1.0"?><OME UUID="urn:uuid:{z}"><Image><Pixels {sizes} Type="uint8" '
            f'DimensionOrder="XYZCT">{slices}</Pixels></Image></OME>'
        )
        options = {"description": described, "metadata": None, "compression": compression}
        tifffile.imwrite(f"{z}.ome.tif", plane, **options)
    assert np.array_equal(assert_lazy_is_the_same("2.ome.tif").pixels, NOISE[..., :1])
    Path("4.ome.tif").unlink()
    with pytest.raises(gcut.InputError, match="missing"):
        gcut.read("2.ome.tif", lazy=True)


def test_other_processes_read_it_from_another_folder(monkeypatch):
    Path("in").mkdir()
    with distributed.Client(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"):
        monkeypatch.chdir("in")
        PIL.Image.fromarray(NOISE[0]).convert("CMYK").save("a.tif", compression="tiff_lzw")
        np.save("a.npy", NOISE[0])
        save_ome_zarr("a.zarr", np.moveaxis(NOISE[0], -1, 0), "cyx", chunks=(1, 16, 16))
        array = zarr.create_array("b.zarr", data=NOISE[0])
        for source in ("a.tif", "a.npy", "a.zarr", array):
            image = as_image(source, None, "auto", lazy=True)
            assert np.array_equal(image.pixels.compute(), NOISE[0])
