import json
import os
import re
from base64 import b64decode
from dataclasses import fields
from pathlib import Path

import numpy as np
import PIL.ExifTags
import PIL.Image
import pytest
import tifffile

import gcut as library
from gcut.cli.options import configured
from gcut.io.outputs import OUTPUTS
from gcut.methods import METHODS
from tests.commands import contents, gcut, n_regions, records, save_stripes, segment
from tests.scenes import quad, stripes


@pytest.fixture(autouse=True)
def _with_one_image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_stripes("a.png", 5)


def test_the_command_gives_what_the_library_gives():
    PIL.Image.fromarray(quad()).save("photo.jpg")
    ran = gcut("segment", "photo.jpg", "-o", "out", "--method", "gcut-paper", "--seed", 3)
    expected = library.segment("photo.jpg", "gcut-paper", rng=3)
    assert list(contents("out")) == ["photo.json", "photo.labels.tif", "photo.overlay.png"]
    assert np.array_equal(tifffile.imread("out/photo.labels.tif"), expected.labels)
    record = Path("out/photo.json").read_text()
    assert json.loads(record)["settings"] == expected.settings
    assert Path.cwd().name not in record
    assert (ran.status, ran.out.splitlines()[0]) == (0, f"photo.jpg: {expected.n_regions} regions")


def test_every_kind_of_output_can_be_saved_and_is_in_the_help():
    assert segment("a.png", "-o", "out", "--save", ",".join(OUTPUTS)).status == 0
    assert {path.name for path in Path("out").iterdir()} == {
        f"a{output.suffix}" for output in OUTPUTS.values()
    }
    help_text = gcut("segment", "--help").out
    assert [kind for kind in OUTPUTS if kind != "record" and kind not in help_text] == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--regions", 0], "--regions"),
        (["--regions", "many"], "--regions"),
        (["--workers", 0], "--workers"),
        (["--seed=-1"], "--seed"),
        (["--save", "labels,film"], "'film'"),
        (["--set", "size=3"], "choose from scale, sigma"),
        (["--set", "scale"], "needs a value"),
        (["--set", "scale=-1"], "scale must be a number"),
        (["--set", "scale=big"], "must be a number"),
        (["--set", "scale=nan"], "must be a number"),
        (["--colour"], "--colour"),
        (["--regions", 9000], "a.png: cannot give 9000 regions"),
        (["--mask", "missing.png"], "missing.png"),
        (["--markers", "a.png"], "takes no markers"),
        (["--spacing", "1,-1"], "--spacing must be"),
        (["--spacing", "big"], "--spacing must be"),
        (["--tile-size", 0], "--tile-size"),
        (["--bands", 4], "band"),
        (["--max-pixels", 100], "--max-pixels"),
    ],
)
def test_an_impossible_option_gives_one_line(options, cause):
    ran = segment("a.png", "-o", "out", *options)
    assert (bool(ran.status), ran.out, contents("out")) == (True, "", {})
    assert [cause in problem for problem in ran.problems] == [True]


def test_a_first_guess_at_the_options_works():
    assert segment("a.png", "--save", "csv,geojson,tif,png", "--spacing", 0.5).status == 0
    endings = {name.removeprefix("a.") for name in contents("gcut-out")}
    assert endings == {"csv", "geojson", "labels.tif", "labels.png", "json"}
    assert json.loads(Path("gcut-out/a.json").read_text())["image"]["spacing"] == [0.5, 0.5]


@pytest.mark.parametrize("out", ["a.png", "a.png/below"])
def test_a_file_is_no_output_folder(out):
    ran = segment("a.png", "-o", out)
    assert (ran.status, len(ran.problems)) == (1, 1)
    assert "fault" not in ran.err


@pytest.mark.parametrize("length", [0, 60])
def test_one_damaged_file_among_twenty(length):
    paths = [save_stripes(f"in/{index}.png") for index in range(20)]
    paths[7].write_bytes(paths[7].read_bytes()[:length])
    ran = segment("in", "-o", "out")
    assert (ran.status, len(records("out"))) == (1, 19)
    assert [problem.count("7.png") for problem in ran.problems] == [1]
    assert "20 images: 19 written, 1 failed" in ran.out


@pytest.mark.parametrize("name", ["[red]é.png", "two\nlines\x1b[2J.png", os.fsdecode(b"\xff.png")])
def test_odd_names_are_printed_as_text(name):
    ran = segment(save_stripes(name), "-o", "out", "--save", "labels,report")
    assert ran.status == 0
    assert [line.isprintable() for line in ran.out.splitlines()] == [True] * 4


def test_no_output_tells_where_a_photo_was_taken():
    exif = PIL.Image.Exif()
    exif.get_ifd(PIL.ExifTags.IFD.GPSInfo)[PIL.ExifTags.GPS.GPSAreaInformation] = b"Home Street"
    PIL.Image.fromarray(quad()).save("photo.jpg", exif=exif)
    assert b"Home Street" in Path("photo.jpg").read_bytes()
    segment(Path("photo.jpg").resolve(), "-o", "out", "--save", ",".join(OUTPUTS))
    outputs = contents("out")
    photo = re.search(rb"webp;base64,([^\"]+)", outputs["photo.html"])[1]
    for content in (*filter(None, outputs.values()), b64decode(photo)):
        assert b"Home Street" not in content
        assert Path.cwd().name.encode() not in content


def test_bands_and_their_axis():
    np.save("bands.npy", np.stack([stripes(2, 30), stripes(3, 20)]))
    for band, expected in ((0, 2), (1, 3)):
        segment("bands.npy", "-o", "out", "--channel-axis", 0, "--bands", band)
        assert n_regions("out/bands.labels.tif") == expected


def test_a_stack_needs_a_plane():
    stack = np.stack([stripes(2, 30), stripes(3, 20)]).astype(np.uint8)
    tifffile.imwrite("stack.tif", stack, imagej=True, metadata={"axes": "ZYX"})
    assert "cannot segment a volume" in segment("stack.tif", "-o", "out").problems[0]
    segment("stack.tif", "-o", "out", "--plane", 1)
    assert n_regions("out/stack-plane1.labels.tif") == 3


def test_another_count_from_a_saved_result():
    segment("a.png", "-o", "out", "--save", "result")
    segment("a.png", "-o", "direct", "--regions", 2)
    Path("a.png").unlink()
    for _ in range(2):
        gcut("pick", "out", "--regions", 2, "-o", "out", "--save", "labels,overlay,result")
    assert records("out") == ["a-2", "a"]
    for suffix in (".labels.tif", ".overlay.png"):
        assert contents("out")[f"a-2{suffix}"] == contents("direct")[f"a{suffix}"]


@pytest.mark.parametrize("method", METHODS.values())
def test_every_setting_is_listed_and_can_be_given(method):
    declared = [field for field in fields(method) if field.metadata]
    listing = gcut("methods", method.name).out
    assert all(field.name in listing for field in declared)
    given = [f"{field.name}={field.default}" for field in declared if field.default is not None]
    assert configured(method.name, given) == method()


def test_settings_take_their_declared_types():
    method = configured("gcut-paper", ["n-components=20", "alpha=2", "units=pixels"])
    assert (method.n_components, method.alpha, method.units) == (20, 2.0, "pixels")


def test_demo():
    ran = gcut("demo", "--method", "gcut-paper")
    assert (ran.status, len(list(Path("gcut-demo").glob("*.overlay.png")))) == (0, 6)
    named = [line.split("such as ")[-1].strip() for line in ran.out.splitlines()[1:]]
    assert [Path(name).is_file() for name in named] == [True] * 3


@pytest.mark.parametrize("option", ["--plane=-1", "--series=-1", "--max-pixels=0"])
def test_an_impossible_reading_option_is_refused_once_for_all_files(option):
    ran = segment("a.png", save_stripes("b.png"), "-o", "out", option)
    (problem,) = ran.problems
    assert (ran.status, f"{option.partition('=')[0]} must be" in problem) == (2, True)
