import csv
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from pycocotools.coco import COCO

from tests.commands import contents, gcut, segment

ALL = ("in", "-o", "out", "--objects", "--save", "labels,table,coco")


def save_squares(name, count, n_bands=2):
    """Band 0 has squares, the first of them on the edge. Each other band holds its number."""
    pixels = np.ones((n_bands, 40, 30 * count), np.uint8) * np.uint8(range(n_bands))[:, None, None]
    pixels[0, 10:30] = 200 * (np.arange(30 * count) % 30 < 20)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(name, pixels, imagej=True, metadata={"axes": "CYX"})


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def counts():
    return [tuple(row.values())[:3] for row in rows("out/batch/images.csv")]


@pytest.fixture(autouse=True)
def _with_images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_squares("in/a/x.tif", 2)
    save_squares("in/b/x.tif", 3, n_bands=4)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # From pycocotools, about NumPy.
def test_a_batch_gives_one_table_a_summary_and_one_data_set():
    ran = segment(*ALL, "--bands", 0, "--measure", "all", "--extra", "median")
    assert (ran.status, str(Path("out/batch/regions.csv")) in ran.out) == (0, True)
    assert counts() == [("a/x.tif", "2", "done"), ("b/x.tif", "3", "done")]
    found = [(r["file"], r["pixels"], r["median_band_3"]) for r in rows("out/batch/regions.csv")]
    assert found == [("a/x.tif", "400", "")] * 2 + [("b/x.tif", "400", "3.0")] * 3

    coco = COCO("out/batch/regions.coco.json")
    assert [image["file_name"] for image in coco.imgs.values()] == ["a/x.tif", "b/x.tif"]
    assert COCO("out/b/x.coco.json").imgs[1]["file_name"] == "b/x.tif"
    assert len(coco.anns) == 5
    for each in coco.anns.values():
        labels = tifffile.imread(f"out/{'ab'[each['image_id'] - 1]}/x.labels.tif")
        np.testing.assert_array_equal(coco.annToMask(each), labels == each["label"])
    assert json.loads(Path("out/a/x.json").read_text())["measured"]["bands"][1] == "band_1"


def test_they_follow_failed_mended_changed_and_removed_inputs():
    segment(*ALL)
    Path("in/a/x.tif").write_text("damaged")
    assert segment(*ALL).status == 1
    assert counts() == [("a/x.tif", "", "failed"), ("b/x.tif", "3", "done")]
    assert {row["file"] for row in rows("out/batch/regions.csv")} == {"b/x.tif"}
    assert len(COCO("out/batch/regions.coco.json").anns) == 3

    save_squares("in/a/x.tif", 4)
    assert "1 written, 1 already done" in segment(*ALL).out
    segment(*ALL[:2], "fresh", *ALL[3:])
    assert contents("out/batch") == contents("fresh/batch")

    segment("in", "-o", "out", "--clear-border")  # Earlier kinds of output are kept up to date.
    assert [count for _, count, _ in counts()] == ["3", "2"]
    save_squares("in/c.tif", 2)
    segment("in", "-o", "out", "--clear-border")  # The others would lack this image.
    assert [path.name for path in Path("out/batch").glob("[!.]*")] == ["images.csv"]
    assert len(counts()) == 3


def test_an_image_that_lacks_a_bands_file_is_listed_as_failed():
    for name in ("A_w1", "A_w2", "B_w1"):
        save_squares(f"plate/{name}.tif", 2, n_bands=1)
    assert segment("plate", "-o", "out", "--group", "_w1,_w2", "--objects").status == 1
    assert counts() == [("A_w1.tif", "2", "done"), ("B_w1.tif", "", "failed")]


def test_edits_are_neither_lost_nor_mixed_in():
    segment(*ALL)
    Path("out/batch/regions.csv").write_text("mine")
    assert segment(*ALL).status == 0
    Path("out/a/x.csv").write_text("also mine")
    ran = segment(*ALL)
    assert (ran.status, "leaves out" in ran.problems[0], "--overwrite" in ran.problems[1]) == (
        1,
        1,
        1,
    )
    assert Path("out/batch/regions.csv").read_text() == "mine"
    assert segment(*ALL, "--overwrite").status == 0
    assert len(rows("out/batch/regions.csv")) == 5


def test_an_images_own_table_never_takes_the_batchs_name():
    save_squares("in/batch/regions.tif", 2)
    assert segment(*ALL).status == 0
    assert (len(rows("out/batch/regions.csv")), len(rows("out/batch/regions.tif.csv"))) == (7, 2)


def test_one_image_is_measured_in_another_and_scored_as_objects():
    other = np.tile(np.arange(60), (40, 1))
    np.save("other.npy", other)
    arguments = ("in/a/x.tif", "-o", "out", "--objects", "--measure", "other.npy")
    assert "2 objects" in segment(*arguments).out
    assert [row["max_grey"] for row in rows("out/x.csv")] == ["19.0", "49.0"]
    assert not Path("out/batch").exists()
    np.save("other.npy", 2 * other)
    segment(*arguments)
    assert [row["max_grey"] for row in rows("out/x.csv")] == ["38.0", "98.0"]

    np.save("truth.npy", tifffile.imread("out/x.labels.tif"))
    scores = json.loads(gcut("evaluate", "out", "truth.npy", "--json").out)["all"]
    assert (scores["instance_f1"], scores["masked_share"]) == (1, 0)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (("--measure", "9"), 1, "band"),
        (("--measure", "no/such.tif"), 1, "such.tif"),
        (("--extra", "mode"), 2, "median, solidity"),
        (("--simplify", "nan"), 2, "--simplify"),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_written(options, status, cause):
    ran = segment("in/a/x.tif", "-o", "out", *options)
    assert (ran.status, [cause in problem for problem in ran.problems]) == (status, [True])
    assert not list(Path().glob("out/*"))
