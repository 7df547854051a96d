"""Labels of volumes and of lazy results, and outputs that are folders."""

import tracemalloc
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import dask
import dask.array
import numpy as np
import pytest
import tifffile
import zarr

import gcut
from gcut.io.reading import read_labels
from tests.commands import contents
from tests.results import result_of, tangle

NAMES = ["a.tif", "a.npy", "a.ome.zarr"]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def labelled(labels, n_regions=70_000, **described):
    """As much of a result as the writers of labels look at."""
    image = gcut.Image(labels[..., None], **described)
    return SimpleNamespace(labels=labels, n_regions=n_regions, image=image)


def counting(*shape):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape) % 70_001


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("shape", "chunks"),
    [((1100, 1300), 512), ((1100, 1300), 300), ((1, 5), 2048), ((40, 270, 20), (16, 100, 100))],
)
def test_lazy_labels_come_back(name, shape, chunks):
    labels = counting(*shape)
    gcut.write(labelled(dask.array.from_array(labels, chunks)), name)
    stored = {"a.tif": tifffile.imread, "a.npy": np.load}.get(name, lambda n: zarr.open(n)["0"][:])
    assert np.array_equal(stored(name), labels)


@pytest.mark.parametrize("name", NAMES)
def test_lazy_labels_are_never_held_whole(name):
    labels = dask.array.ones((6144, 6144), np.int32, chunks=1024) * 2
    gcut.write(labelled(labels[:9, :9]), f"warm-{name}")
    tracemalloc.start()
    with dask.config.set(num_workers=1):
        gcut.write(labelled(labels), name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < labels.nbytes / 2


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_lazy_map_is_a_tiled_geotiff():
    rasterio = pytest.importorskip("rasterio")
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
    rasterio.open("map.tif", "w", "GTiff", 700, 600, 1, dtype="uint8", **place).close()
    labels = dask.array.from_array(counting(600, 700), 256)
    gcut.write(labelled(labels, georeference=gcut.read("map.tif").georeference), "a.tif")
    with rasterio.open("a.tif") as written:
        assert {"crs": written.crs, "transform": written.transform} == place
        assert (written.block_shapes, written.nodata) == ([(512, 512)], 0)
        assert np.array_equal(written.read(1), labels.compute())


@pytest.mark.parametrize("name", ["a.tif", "a.ome.zarr"])
@pytest.mark.parametrize("unit", ["µm", "Å", None])
@pytest.mark.parametrize("n_regions", [300, 70_000])
def test_a_volumes_labels_keep_their_scale(name, unit, n_regions):
    labels = counting(3, 20, 4)
    gcut.write(labelled(labels, n_regions, spacing=(3, 0.5, 0.25), unit=unit), name)
    image = gcut.read(name)
    assert np.array_equal(image.pixels[..., 0], labels)
    assert image.pixels.dtype == (np.uint16 if n_regions == 300 else np.uint32)
    assert (image.spacing, image.unit) == ((3, 0.5, 0.25), unit)


def test_the_pyramid():
    labels = counting(2100, 1030)
    gcut.write(labelled(labels, spacing=(2, 3), unit="nm"), "a.zarr")
    group = zarr.open_group("a.zarr", mode="r")
    (multiscale,) = group.attrs["ome"]["multiscales"]
    assert multiscale["axes"] == [{"name": n, "type": "space", "unit": "nanometer"} for n in "yx"]
    for step, level in zip((1, 2, 4, 8, 16), multiscale["datasets"], strict=True):
        assert np.array_equal(group[level["path"]], labels[::step, ::step])
        assert level["coordinateTransformations"][0]["scale"] == [2 * step, 3 * step]


@pytest.mark.parametrize("name", ["a.png", "a.cutouts.zip", "a.coco.json"])
def test_what_needs_a_whole_plane_is_refused(name):
    for labels, cause in (
        (counting(3, 4, 5), "of a volume: choose from labels, zarr, npy, .*overlay"),
        (dask.array.ones((20_000, 20_000)), "of over 300,000,000 pixels: choose from labels"),
    ):
        with pytest.raises(gcut.OutputError, match=cause):
            gcut.write(labelled(labels), name)
    assert not contents(".")


def test_gcuts_own_zarr_is_replaced():
    for seed in range(2):
        gcut.write(result := result_of(tangle((9, 9), seed)), "a.zarr")
    assert np.array_equal(read_labels("a.zarr"), result.labels)
    assert [path.name for path in Path().iterdir()] == ["a.zarr"]


@pytest.mark.parametrize(
    "change",
    [
        lambda: zarr.open_array("a.zarr/0").set_basic_selection((0, 0), 99),
        lambda: zarr.open_group("a.zarr").attrs.update(note="mine"),
        lambda: Path("a.zarr/notes.txt").touch(),
        lambda: zarr.create_array("a.zarr", data=counting(4, 4), overwrite=True),
    ],
)
def test_no_other_folder_is_replaced(change):
    gcut.write(result := result_of(tangle((9, 9))), "a.zarr")
    change()
    before = contents(".")
    with pytest.raises(gcut.OutputError, match="not as gcut wrote it"):
        gcut.write(result, "a.zarr")
    assert contents(".") == before


def test_a_folder_is_not_replaced_by_a_file_or_by_its_own_labels():
    gcut.write(result := result_of(tangle((9, 9))), "a.zarr")
    Path("a.tif").mkdir()
    with pytest.raises(gcut.OutputError, match=r"cannot write a\.tif"):
        gcut.write(result, "a.tif")
    with pytest.raises(gcut.OutputError, match="the image itself"):
        gcut.write(replace(result, image=gcut.read("a.zarr/0")), "a.zarr")


@pytest.mark.parametrize("name", NAMES)
def test_an_interrupted_write_leaves_what_was_there(name):
    def interrupt(block, block_id):
        if block_id == (1, 1):
            assert [path.parent.name for path in Path().rglob(".*/*/zarr.json")] == []
            raise KeyboardInterrupt
        return block

    labels = dask.array.ones((2048, 4096), np.int32, chunks=1024)
    gcut.write(labelled(labels[:5, :5]), name)
    before = contents(".")
    with pytest.raises(KeyboardInterrupt):
        gcut.write(labelled(labels.map_blocks(interrupt, meta=labels)), name)
    assert contents(".") == before
