import csv
import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile
from pycocotools.coco import COCO
from shapely.geometry import shape

import gcut
from gcut.io.folders import content_digest, files_in
from gcut.io.outputs import OUTPUTS, output_for
from gcut.io.reading import read_labels
from tests.measure.test_polygons import drawn_back
from tests.results import result_of, tangle
from tests.scenes import quad, quadrants


@pytest.fixture(scope="module")
def result():
    return gcut.segment(quad(), "gcut-paper", mask=np.tri(64, k=50))


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((f"a{output.suffix}", output.name) for output in OUTPUTS.values()),
        ("A.TIFF", "labels"),
        ("a.png", "png"),
        ("demean.png", "png"),
        ("overlay.png", "overlay"),
        ("a_overlay.png", "overlay"),
        ("a.npz", "result"),
        ("a.zarr", "zarr"),
        ("a.ome.zarr", "zarr"),
    ],
)
def test_the_name_gives_the_format(name, kind):
    assert output_for(Path(name)).name == kind


def test_an_unknown_ending_lists_the_known(result, tmp_path):
    with pytest.raises(gcut.OptionError, match=r"a\.jpg.*\.overlay\.png"):
        gcut.write(result, tmp_path / "a.jpg")


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.npy", "a.zarr"])
def test_labels_come_back(result, tmp_path, name):
    gcut.write(result, tmp_path / "new" / name)
    assert np.array_equal(read_labels(tmp_path / "new" / name), result.labels)


def test_70_000_labels_survive_in_tiff_and_are_refused_for_png(tmp_path):
    labels = np.arange(1, 70_001).reshape(250, 280)
    gcut.write(result_of(labels), tmp_path / "a.tif")
    assert np.array_equal(tifffile.imread(tmp_path / "a.tif"), labels)
    with pytest.raises(gcut.OutputError, match=r"65,535.*70,000.*TIFF"):
        gcut.write(result_of(labels), tmp_path / "a.png")
    assert not (tmp_path / "a.png").exists()


@pytest.mark.parametrize(
    ("spacing", "unit"), [((0.5, 0.25), "µm"), ((500, 250), "nm"), ((5e-7, 2.5e-7), "m")]
)
def test_a_label_tiff_keeps_the_microscopes_scale(tmp_path, spacing, unit):
    image = replace(gcut.Image.from_array(quad()), spacing=spacing, unit=unit)
    gcut.write(result_of(quadrants(), image), tmp_path / "a.tif")
    assert gcut.read(tmp_path / "a.tif").spacing == (0.5, 0.25)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # From pycocotools, about NumPy.
def test_pycocotools_decodes_the_masks(tmp_path):
    result = result_of(tangle((20, 30)))
    gcut.write(result, tmp_path / "a.coco.json")
    coco = COCO(tmp_path / "a.coco.json")
    assert len(coco.anns) == result.n_regions
    for label, annotation in coco.anns.items():
        mask = coco.annToMask(annotation)
        assert np.array_equal(mask, result.labels == label)
        rows, columns = np.nonzero(mask)
        box = [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]
        assert (annotation["area"], annotation["bbox"]) == (mask.sum(), box)


def test_cutouts(result, tmp_path):
    gcut.write(result, tmp_path / "a.cutouts.zip")
    with zipfile.ZipFile(tmp_path / "a.cutouts.zip") as archive:
        assert archive.namelist() == [f"region-{label}.png" for label in range(1, 5)]
        piece = imagecodecs.png_decode(archive.read("region-3.png"))
    assert np.array_equal(piece[..., :3], quad()[32:, :32])


def test_cutouts_bear_the_images_name_but_no_path(result, tmp_path):
    named = replace(result, image=replace(result.image, source=Path("trip/..\\été 1.jpg")))
    gcut.write(named, tmp_path / "a.cutouts.zip")
    with zipfile.ZipFile(tmp_path / "a.cutouts.zip") as archive:
        assert archive.namelist()[0] == "___été_1-1.png"


def test_no_cell_is_too_long_for_a_spreadsheet(tmp_path):
    dots = np.ones((181, 181), int)
    dots[1::2, 1::2] = 2
    gcut.write(result_of(dots), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        ground, dot, *_ = csv.DictReader(file)
    assert (ground["n_neighbours"], ground["neighbours"], dot["neighbours"]) == ("8100", "", "1")


def test_polygons_for_qupath_are_in_pixels_whatever_the_spacing(tmp_path):
    result = result_of(quadrants(), gcut.Image.from_array(quad()).with_spacing(0.5))
    gcut.write(result, tmp_path / "a.geojson")
    collection = json.loads((tmp_path / "a.geojson").read_text())
    second = collection["features"][1]
    assert "crs" not in collection
    assert shape(second["geometry"]).bounds == (32, 0, 64, 32)
    assert second["properties"]["objectType"] == "annotation"
    assert second["properties"]["measurements"]["area"] == 256
    assert {type(figure) for figure in second["properties"]["measurements"].values()} == {
        int,
        float,
    }


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("kind", ["Area", "Point"])
@pytest.mark.parametrize("matrix", [(10, 0, 5e5, 0, -10, 4e6), (8, 6, 5e5, 6, -8, 4e6)])
def test_a_map_with_a_nodata_collar(tmp_path, kind, matrix):
    rasterio = pytest.importorskip("rasterio")
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(*matrix)}
    with rasterio.open(
        tmp_path / "map.tif", "w", "GTiff", 80, 80, 3, dtype="uint8", nodata=0, **place
    ) as source:
        source.update_tags(AREA_OR_POINT=kind)
        source.write(np.pad(np.moveaxis(quad(), -1, 0), [(0, 0), (8, 8), (8, 8)]))
    gcut.write(gcut.segment(tmp_path / "map.tif", "gcut-paper"), tmp_path / "a.gcut.npz")
    for name in ("a.tif", "a.geojson"):
        gcut.write(gcut.load(tmp_path / "a.gcut.npz"), tmp_path / name)

    with rasterio.open(tmp_path / "a.tif") as written:
        assert {"crs": written.crs, "transform": written.transform} == place
    collection = json.loads((tmp_path / "a.geojson").read_text())
    assert collection["crs"]["properties"]["name"] == "urn:ogc:def:crs:EPSG::32633"
    drawn = drawn_back(collection["features"], (80, 80), transform=place["transform"])
    assert np.array_equal(drawn, np.pad(quadrants(), 8))
    for feature in collection["features"]:
        polygon, figures = shape(feature["geometry"]), feature["properties"]
        assert figures["area"] == polygon.area == 320**2
        assert (figures["centroid_x"], figures["centroid_y"]) == polygon.centroid.coords[0]


def test_names_stay_text_in_the_table(tmp_path):
    image = gcut.Image.from_array(-quadrants()).with_spacing(1)
    image = replace(image, given_names=('=1+1,"\n',), unit="\t@x;+1", source=Path("=1+1.png"))
    gcut.write(result_of(quadrants(), image), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        row = next(csv.DictReader(file))
    assert (row["file"], row["unit"], row["neighbours"]) == ("'=1+1.png", "'@x;'+1", "2 3")
    assert row['mean_=1+1,"'] == "-1.0"


def test_no_output_tells_where_a_photo_was_taken_or_lies(tmp_path):
    exif = PIL.Image.Exif()
    exif.get_ifd(0x8825).update({1: "N", 2: (48, 51, 29), 18: "whereabouts-datum"})
    (folder := tmp_path / "whereabouts-folder").mkdir()
    PIL.Image.fromarray(quad()).save(folder / "a.jpg", exif=exif)
    assert b"whereabouts" in (folder / "a.jpg").read_bytes()
    result = gcut.segment(folder / "a.jpg", "gcut-paper")
    for output in OUTPUTS.values():
        gcut.write(result, path := tmp_path / f"a{output.suffix}")
        assert not any(b"whereabouts" in file.read_bytes() for file in files_in(path))
    with zipfile.ZipFile(tmp_path / "a.gcut.npz") as archive:
        assert not any(b"whereabouts" in archive.read(name) for name in archive.namelist())


def test_the_record(result, tmp_path):
    gcut.write(result.at(2), tmp_path / "a.json")
    record = json.loads((tmp_path / "a.json").read_text())
    assert (record["format_version"], record["gcut_version"]) == (1, gcut.__version__)
    assert (record["settings"], record["derived"]) == (result.settings, result.derived)
    assert (record["scale"]["n_regions"], record["scale"]["chosen_by_method"]) == (2, 4)


@pytest.mark.parametrize("pixels", [quad(), np.full((5, 5), np.nan), np.ones((1, 1), bool)])
def test_a_reopened_result_gives_the_same_bytes_at_another_time(pixels, tmp_path, monkeypatch):
    result = gcut.segment(pixels, "gcut-paper")
    gcut.write(result, tmp_path / "a.gcut.npz")
    for output in OUTPUTS.values():
        gcut.write(result.coarser(), tmp_path / f"before{output.suffix}")
    monkeypatch.setattr("time.time", lambda: 2e9)
    reopened = gcut.load(tmp_path / "a.gcut.npz")
    assert np.array_equal(reopened.boundary_strength(), result.boundary_strength())
    for name, output in OUTPUTS.items():
        gcut.write(reopened.coarser(), after := tmp_path / f"after{output.suffix}")
        assert content_digest(after) == content_digest(tmp_path / f"before{output.suffix}"), name


def test_load_refuses_foreign_newer_and_damaged_files(result, tmp_path, monkeypatch):
    np.savez(tmp_path / "foreign.npz", labels=result.labels)
    gcut.write(result, cut := tmp_path / "cut.npz")
    cut.write_bytes(cut.read_bytes()[:-100])
    tree = result.scales.tree._replace(merges=result.scales.tree.merges[:, [0, 0]])
    gcut.write(replace(result, scales=replace(result.scales, tree=tree)), tmp_path / "odd.npz")
    with monkeypatch.context() as patch:
        patch.setattr("gcut.io.saved.SAVED_VERSION", 99)
        gcut.write(result, tmp_path / "newer.npz")
    causes = {"foreign": "not a result", "cut": "damaged", "odd": "do not fit", "newer": "upgrade"}
    for name, cause in causes.items():
        with pytest.raises(gcut.InputError, match=f"{name}.npz: .*{cause}"):
            gcut.load(tmp_path / f"{name}.npz")


@pytest.mark.parametrize("opened", [str, PIL.Image.open])
def test_the_image_itself_is_not_overwritten(tmp_path, opened):
    PIL.Image.fromarray(quad()).save(path := tmp_path / "a.png")
    with pytest.raises(gcut.OutputError, match="the image itself"):
        gcut.write(
            gcut.segment(opened(path), "felzenszwalb"), tmp_path / ".." / tmp_path.name / "a.png"
        )
    assert np.array_equal(gcut.read(path).pixels, quad())


def test_a_write_that_runs_out_of_room_leaves_the_old_file(result, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # Python would keep it, cut short.
    resource = pytest.importorskip("resource")
    (path := tmp_path / "a.npy").write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(gcut.OutputError, match=r"cannot write .*a\.npy: File too large"):
            gcut.write(result, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_ctrl_c_leaves_nothing(result, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        gcut.write(result, tmp_path / "a.tif")
    assert not list(tmp_path.iterdir())


def test_permissions_are_ordinary_or_those_of_the_replaced_file(result, tmp_path):
    (ordinary := tmp_path / "ordinary").touch()
    (private := tmp_path / "private.csv").touch(0o600)
    for path, mode in (
        (tmp_path / "a.csv", ordinary.stat().st_mode),
        (private, private.stat().st_mode),
    ):
        gcut.write(result, path)
        assert path.stat().st_mode == mode


def test_listing_the_outputs_imports_nothing_slow():
    code = "import sys, gcut.io.outputs; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "scipy", "skimage", "tifffile", "rasterio", "dask", "zarr"} & set(loaded)
