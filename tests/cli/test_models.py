"""`--model` and `--object-size`, and what the command says of them."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
import tifffile

from gcut.cli.options import configured
from gcut.types.model import Model, shipped
from tests.commands import contents, gcut
from tests.scenes import disc_field, noisy

MINE = Path("private/mine.gcut-model")
BATCH = ("segment", "in", "-o", "out", "--objects", "--save", "labels,result,report")


@pytest.fixture(autouse=True)
def _with_discs_and_a_model(tmp_path, monkeypatch):
    """Nine discs of 16 pixels, which are 8 um in one file and of no known size in the other."""
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    pixels = noisy(40 + 150 * disc_field(3, 32, 16), 3)
    tifffile.imwrite("in/a.tif", pixels, imagej=True, resolution=(2, 2), metadata={"unit": "um"})
    tifffile.imwrite("in/b.tif", pixels)
    replace(shipped("objects"), name="=mine").save(MINE)


def summary():
    with Path("out/batch/images.csv").open(newline="") as file:
        return [(row["status"], row["model"], row["object_size"]) for row in csv.DictReader(file)]


def test_what_was_chosen_is_said_recorded_and_kept_for_a_rerun():
    ran, expected = gcut(*BATCH), []
    for name in "ab":
        record = json.loads(Path(f"out/{name}.json").read_text())
        model, size = record["derived"]["model"], record["derived"]["object_size"]
        assert 10 < size < 24
        line = f"{name}.tif: {record['n_regions']} objects (model {model}, object size {size} px)"
        assert line in ran.out
        expected.append(("done", model, str(size)))
    assert summary() == expected
    assert "2 already done" in gcut(*BATCH).out
    assert summary() == expected


def test_a_length_fails_only_the_image_that_has_no_unit():
    ran = gcut(*BATCH, "--model", MINE, "--object-size", "8um")
    assert (ran.status, summary()) == (1, [("done", "'=mine", "16"), ("failed", "", "")])
    assert "does not say how large its pixels are" in ran.problems[0]


def test_a_file_is_read_once_and_known_by_its_content_alone(monkeypatch):
    loads, load = [], Model.load
    monkeypatch.setattr(Model, "load", lambda path: loads.append(path) or load(path))
    assert (gcut(*BATCH, "--model", MINE).status, len(loads)) == (0, 1)
    assert not any(content and b"private" in content for content in contents("out").values())
    moved = MINE.rename("moved")
    assert "2 already done" in gcut(*BATCH, "--set", f"model={moved}").out
    replace(load(moved), fitted_on="more images").save(moved)
    assert "2 written" in gcut(*BATCH, "--model", moved).out


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--model", "object"], 2, "one of auto, photo, objects, overhead"),
        (["--model", "in"], 2, "cannot read the model 'in'"),
        (["--model", "in/a.tif"], 1, "a.tif is not a gcut model"),
        (["--model", "newer"], 1, "upgrade gcut"),
        (["--model", "photo", "--method", "kmeans"], 2, "kmeans has no setting 'model'"),
        (["--object-size", "0"], 2, "positive number of pixels"),
        (["--object-size", "8 furlongs"], 2, "such as 8um"),
    ],
)
def test_a_wrong_option_is_one_line_before_any_work(monkeypatch, options, status, words):
    with monkeypatch.context() as patch:
        patch.setattr("gcut.types.model.FORMAT_VERSION", 99)
        replace(shipped("photo"), name="newer").save("newer")
    ran = gcut(*BATCH, *options)
    assert (ran.status, ran.out, Path("out").exists()) == (status, "", False)
    (line,) = ran.err.splitlines()
    assert words in line


@pytest.mark.parametrize(("text", "value"), [("30", 30), ("7.5", 7.5), ("120m", "120m")])
def test_a_size_is_a_number_or_a_length(text, value):
    assert configured("gcut", [f"object-size={text}"]).object_size == value


def test_compare_gives_the_options_to_the_default_method():
    arguments = "compare", "in/b.tif", "--object-size", "8um", "--methods"
    assert "gcut: object_size is in µm" in gcut(*arguments, "gcut,threshold").out
    assert gcut(*arguments, "threshold").status == 2
