import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import gcut
from gcut.report.index import Entry, oddities
from gcut.report.preview import preview
from gcut.types.model_choice import ModelChoice
from tests.commands import contents, save_stripes, segment
from tests.commands import gcut as command
from tests.scenes import disc_field, noisy


@pytest.fixture(autouse=True)
def _with_images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for count, name in enumerate("abc", 3):
        save_stripes(f"in/{name}.png", count)


def cards(path="out/index.html"):
    """Each image's name, with its count or its problem."""
    found = re.findall(r"<h2>(.*?)</h2>(?:</a>)?<p>(?:<b>)?(.*?)<", Path(path).read_text())
    return {name: unescape(text) for name, text in found}


def test_it_follows_failed_mended_and_resumed_runs(tmp_path):
    Path("out").mkdir()
    Path("out/c.labels.tif").write_text("mine")
    Path("in/b.png").write_text("damaged")
    segment(tmp_path / "in", "-o", tmp_path / "out")
    assert list(cards()) == ["b.png", "c.png", "a.png"]
    assert cards()["c.png"].startswith("c.labels.tif is not a file that gcut has recorded")
    assert tmp_path.name not in Path("out/index.html").read_text()

    Path("out/c.labels.tif").unlink()
    save_stripes("in/b.png", 4)
    assert "2 written, 1 already done" in segment("in", "-o", "out").out
    segment("in", "-o", "fresh")
    assert cards() == {"a.png": "3", "b.png": "4", "c.png": "5"}
    assert contents("out") == contents("fresh")


def test_an_image_that_was_done_alone_is_shown_but_not_redone():
    segment("in/a.png", "-o", "out")
    assert not {"index.html", ".gcut-previews"} & contents("out").keys()
    assert "1 already done" in segment("in", "-o", "out").out
    assert Path("out/index.html").read_text().count("<img") == 3


def test_a_thumbnail_does_not_outlive_its_scribbles():
    def scribble_and_run(source, *columns):
        marks = np.zeros_like(gcut.read("in/a.png").pixels[..., 0])
        marks[5, columns] = np.arange(len(columns)) + 1
        np.save("marks/a.npy", marks)
        assert command("segment", source, "-o", "out", "--markers", "marks").status == 0
        return set(re.findall(r'data-src="(.*?)"', Path("out/index.html").read_text()))

    Path("marks").mkdir()
    before = scribble_and_run("in", 0, -1)
    scribble_and_run("in/a.png", 0, 20, -1)
    assert len(before - scribble_and_run("in", 0, 20, -1)) == 1


@pytest.mark.parametrize("rival", ["out/index.html", "in/index.png"])
def test_it_takes_no_other_pages_place(rival):
    before = save_stripes(rival).read_bytes()
    assert segment("in", "-o", "out", "--save", "report", "--overwrite").status == 0
    assert (Path(rival).read_bytes(), b"<ul>" in Path("out/index.html").read_bytes()) == (before, 0)
    assert 'href="../a.html"' in Path("out/batch/index.html").read_text()


def test_bad_wells_stand_out_even_if_they_are_many():
    rng, field = np.random.default_rng(0), 40.0 + 150 * disc_field(4, 24, 10)

    def well(pixels=field, count=300, model="objects", seed=0):
        image = gcut.Image.from_array(noisy(pixels * rng.uniform(0.95, 1.05), 3, seed))
        count = round(count * rng.uniform(0.9, 1.1))
        return Entry("", count, ModelChoice(model, 10), preview(image, None), {})

    bad = [well(count=0)] * 4 + [well(count=900), well(field / 3), well(gaussian_filter(field, 3))]
    scores, notes = oddities([*bad, well(model="photo"), *(well(seed=n) for n in range(12))])
    words = ["low count"] * 4 + ["high count", "dark", "blurred", "another model"]
    assert [own[0] for own in notes if own] == words
    assert min(scores[:8]) > max(scores[8:])
