import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from gcut.methods import Felzenszwalb, Gcut, GcutDeep
from tests.commands import contents, gcut, records, save_stripes, segment


@pytest.fixture(autouse=True)
def _with_images_and_truths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("truth").mkdir()
    for name, count in (("[b]two", 2), ("four", 4)):
        save_stripes(f"in/{name}.png", count)
        np.save(f"truth/{name}.npy", np.tile(np.arange(20 * count) // 20 + 1, (64, 1)))


def test_evaluate_a_file_and_a_folder():
    segment("in", "-o", "out", "--regions", 2)
    one = gcut("evaluate", "out/[b]two.labels.tif", "truth/[b]two.npy")
    assert one.out.splitlines()[1].split() == [
        "[b]two",
        "2",
        "1.000",
        "1.000",
        "0.000",
        *["1.000"] * 2,
    ]
    found = json.loads(gcut("evaluate", "out", "truth", "--image", "in", "--json").out)
    two, four = found["images"]
    assert four["covering"] < found["all"]["covering"] < two["covering"] == 1
    assert found["all"]["instance_f1"] == (1 + four["instance_f1"]) / 2 < 1
    assert four["sm"] > two["sm"] == 0


def test_evaluate_names_a_mismatch():
    segment("in", "-o", "out")
    ran = gcut("evaluate", "out/four.labels.tif", "truth/[b]two.npy")
    assert (ran.status, ["shape" in problem for problem in ran.problems]) == (1, [True])


def test_compare_scores_each_method_and_replaces_no_sheet():
    arguments = ("compare", "in/four.png", "-o", "in", "--methods", "gcut-paper,felzenszwalb")
    ran = gcut(*arguments, "--truth", "truth")
    assert (ran.status, ran.out.splitlines()[2].split()[:3]) == (0, ["gcut-paper", "4", "1.000"])
    first = Path("in/four.compare.png").read_bytes()
    assert "felzenszwalb: cannot give 9000 regions" in gcut(*arguments, "--regions", 9000).out
    assert Path("in/four.compare.png").read_bytes() == first
    with PIL.Image.open("in/four-2.compare.png") as sheet:
        assert sheet.width > 480
    segment("in", "-o", "out")
    assert records("out") == ["[b]two", "four"]


def test_compare_goes_on_after_a_damaged_image():
    Path("in/bad.png").write_text("text")
    ran = gcut("compare", "in", "--methods", "felzenszwalb")
    assert (ran.status, ["bad.png" in problem for problem in ran.problems]) == (1, [True])
    assert list(contents("gcut-compare")) == ["[b]two.compare.png", "four.compare.png"]


def test_compare_leaves_out_methods_that_need_an_extra(monkeypatch):
    monkeypatch.setattr("gcut.methods.METHODS", {m.name: m for m in (Gcut, Felzenszwalb, GcutDeep)})
    ran = gcut("compare", "in/four.png")
    assert (ran.status, "felzenszwalb" in ran.out, "deep" in ran.out) == (0, True, False)
