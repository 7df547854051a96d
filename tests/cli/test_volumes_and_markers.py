import json
import shutil
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
import zarr

import gcut as library
from gcut.io.reading import read_labels
from gcut.methods import METHODS
from tests.commands import contents, gcut, records, save_stripes, segment
from tests.scenes import stripes
from tests.stores import save_ome_zarr
from tests.test_selecting import clicks, two_discs

BALL = np.linalg.norm(np.indices((32, 32, 32)) - 15.5, axis=0) < 10
VOLUME = np.random.default_rng(0).normal(60 + 120 * BALL, 5).astype(np.uint8)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_work(monkeypatch):
    monkeypatch.setattr(library, "segment", lambda *_, **__: pytest.fail("the work began"))


def test_a_calibrated_stack_is_a_volume():
    metadata = {"axes": "ZYX", "spacing": 2, "unit": "um"}
    tifffile.imwrite("a.tif", VOLUME, imagej=True, resolution=(1, 1), metadata=metadata)
    ran = gcut("segment", "a.tif", "-o", "out", "--save", "labels,zarr,npy,overlay,table")
    assert (ran.status, ran.out.partition(" (model ")[0]) == (0, "a.tif: 2 regions")
    for name in ("tif", "ome.zarr", "npy"):
        assert (read_labels(f"out/a.labels.{name}") == BALL + 1).mean() > 0.99
    assert library.read("out/a.labels.tif").spacing == (2, 1, 1)
    scores = gcut("evaluate", "out/a.labels.ome.zarr", "out/a.labels.npy", "--json").out
    assert json.loads(scores)["all"]["covering"] == 1


@pytest.mark.parametrize(
    ("options", "spacing"), [(["--volume"], None), (["--spacing", "2,1,1"], [2, 1, 1])]
)
def test_an_unnamed_stack_with_a_mask(options, spacing):
    np.save("a.npy", VOLUME)
    tifffile.imwrite("mask.tif", mask := np.indices(BALL.shape)[0] > 3)
    assert "--volume" in gcut("segment", "a.npy", "-o", "out").problems[0]
    assert gcut("segment", "a.npy", "-o", "out", "--mask", "mask.tif", *options).status == 0
    assert np.array_equal(tifffile.imread("out/a.labels.tif") > 0, mask)
    assert json.loads(Path("out/a.json").read_text())["image"]["spacing"] == spacing


def test_each_time_has_a_name_of_its_own():
    save_ome_zarr("a.zarr", np.stack([stripes(2, 30), stripes(3, 20)]), "tyx")
    for time in range(2):
        segment("a.zarr", "-o", "out", "--time", time)
    assert [read_labels(f"out/a-time{time}.labels.tif").max() for time in range(2)] == [2, 3]


@pytest.mark.usefixtures("no_work")
def test_what_cannot_be_saved_is_refused_before_the_work(monkeypatch):
    np.save("a.npy", VOLUME)
    zarr.create_array("large.zarr", shape=(20_000, 20_000), dtype="u1")
    Path("taken").mkdir()
    Path("taken/large.labels.tif").touch()
    for arguments, cause in (
        (["a.npy", "--volume", "-o", "out", "--save", "polygons"], "polygons of a volume"),
        (["large.zarr", "-o", "out", "--save", "report"], "report of over 300,000,000"),
        (["large.zarr", "-o", "a.npy/out"], "cannot write a.npy/out"),
        (["large.zarr", "-o", "taken"], "not a file that gcut has recorded"),
    ):
        assert cause in gcut("segment", *arguments).problems[0]
    monkeypatch.setitem(sys.modules, "zarr", None)
    for option in ("--save=zarr", "--tile-size=64", "--scheduler=no-address"):
        (problem,) = gcut("segment", "a.npy", "--volume", "-o", "out", option).problems
        assert "needs the dask extra" in problem


@pytest.mark.parametrize("place", ["in", "in/**", "in/**/*"])
def test_zarr_folders_are_inputs_and_are_not_searched(place):
    save_ome_zarr("in/deep/a.ome.zarr", stripes(3), "yx")
    zarr.create_array("in/b", data=stripes(4))
    save_stripes("in/b/c.png")
    for _ in range(2):
        ran = segment(place, "-o", "in/out", "--save", "zarr")
        assert (ran.status, "Left out" in ran.err) == (0, False)
    assert "2 images: 2 already done" in ran.out
    assert read_labels("in/out/deep/a.ome.labels.ome.zarr").max() == 3


@pytest.mark.parametrize("largest_digested", [0, 1 << 30])
def test_a_changed_zarr_is_redone(monkeypatch, largest_digested):
    monkeypatch.setattr("gcut.batch.records._LARGEST_DIGESTED", largest_digested)
    array = zarr.create_array("a.zarr", data=stripes(2, 30))
    segment("a.zarr", "-o", "out", "--save", "zarr")
    assert "2 regions, already done" in segment("a.zarr", "-o", "out", "--save", "zarr").out
    array[:] = stripes(3, 20)
    segment("a.zarr", "-o", "out", "--save", "zarr")
    assert read_labels("out/a.labels.ome.zarr").max() == 3
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.json", "a.labels.ome.zarr"]


def test_only_a_recorded_folder_is_ever_replaced():
    def run(*options):
        return segment("a.png", "-o", "out", "--save", "zarr", "--regions", 2, *options)

    segment(save_stripes("a.png"), "-o", "out", "--save", "zarr")
    zarr.open_array("out/a.labels.ome.zarr/0")[0, 0] = 9
    assert "has been edited" in run().problems[0]
    assert run("--overwrite").status == 0
    shutil.rmtree("out/a.labels.ome.zarr")
    save_stripes("out/a.labels.ome.zarr/mine.png")
    before = contents("out")
    assert "a folder that gcut has not recorded" in run("--overwrite").problems[0]
    assert contents("out") == before


def test_markers_steer_and_are_part_of_the_request():
    save_stripes("in/a.png", 2)
    markers = np.zeros(stripes(2).shape, np.uint8)
    for second in (1, 2):
        markers[2, 2], markers[-3, 2] = 1, second
        tifffile.imwrite("in/markers.tif", markers)
        ran = gcut("segment", "in", "-o", "out", "--markers", "in/markers.tif")
        labels = tifffile.imread("out/a.labels.tif")
        assert (ran.status, labels[2, 2] != labels[-3, 2]) == (0, second == 2)
    assert records("out") == ["a"]


def test_markers_are_never_overwritten():
    gcut("segment", save_stripes("a.png"), "-o", "out")
    before = Path("out/a.labels.tif").read_bytes()
    ran = gcut("segment", "a.png", "-o", "out", "--markers", "out/a.labels.tif", "--overwrite")
    assert (ran.status, records("out")) == (0, ["a", "a.png"])
    assert Path("out/a.labels.tif").read_bytes() == before


@pytest.mark.parametrize("method", METHODS.values())
def test_the_list_of_methods_says_what_each_takes(method):
    listing = " ".join(gcut("methods", method.name).out.split())
    assert ("Takes volumes." in listing) == method.takes_volumes
    assert ("Needs markers." in listing) == (method.markers == "needed")
    assert ("Takes markers." in listing) == (method.markers == "optional")


def test_compare_runs_only_what_can_do_the_image(monkeypatch):
    tried = []
    monkeypatch.setattr(
        "gcut.evaluation.comparison.compare",
        lambda _, methods, *__, **___: tried.extend(methods) or (),
    )
    np.save("a.npy", VOLUME)
    assert gcut("compare", "a.npy", "--volume").status == 0
    assert "gcut" in [method.name for method in tried]
    assert all(method.takes_volumes and method.markers != "needed" for method in tried)


def test_each_image_takes_its_own_scribbles_and_gives_its_subject():
    Path("in/marks").mkdir(parents=True)
    for name in "abc":
        PIL.Image.fromarray(two_discs()).save(f"in/{name}.png")

    def run(**columns):
        for name, column in columns.items():
            tifffile.imwrite(f"in/marks/{name}.tif", clicks((48, column)).astype(np.uint8))
        ran = gcut("segment", "in", "-o", "out", "--markers", "in/marks", "--save", "subject")
        assert (ran.status, records("out")) == (0, ["a", "b", "c"])
        alphas = (np.array(PIL.Image.open(f"out/{name}.subject.png"))[..., 3] for name in "ab")
        return [alpha[48, [36, 92]].tolist() for alpha in alphas]

    assert run(a=36, b=92) == [[255, 0], [0, 255]]
    written = Path("out/a.subject.png").stat().st_mtime_ns
    assert run(b=36) == [[255, 0], [255, 0]]
    assert Path("out/a.subject.png").stat().st_mtime_ns == written
    shutil.copy("in/marks/a.tif", "in/marks/a.tiff")
    assert "both named as scribbles" in gcut("segment", "in", "--markers", "in/marks").err
    assert "folder of their own" in gcut("segment", "in/c.png", "--markers", "in").err
