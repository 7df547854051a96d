"""What a report says, and that its command gives what it shows."""

import json
import re
import shlex
import subprocess
from dataclasses import replace
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest
import tifffile
from skimage.data import chelsea

import gcut
from gcut.report.alpha_plot import alpha_plot
from gcut.report.command import Command
from gcut.report.page import result_report
from gcut.report.why import why_regions
from gcut.types.hierarchy import StableRange
from gcut.types.model import shipped
from tests import commands
from tests.scenes import disc_field, noisy


@pytest.fixture(scope="module")
def cat():
    return gcut.segment(chelsea()[::3, ::3])


@pytest.fixture(scope="module")
def discs():
    return gcut.segment(noisy(40 + 150 * disc_field(3, 32, 16), 3))


def words(result):
    return " ".join(unescape(re.sub("<.*?>", " ", why_regions(result))).split())


def test_the_reason_names_the_count_model_scale_and_rule(cat, discs):
    found = words(discs)
    for part in ("Why 10?", "chose the model objects", f"{discs.derived['object_size']} px"):
        assert part in found
    assert "joined the neighbours" in found
    assert "Objects: 9. Background: 1." in found
    assert re.match(r"Why 9\?.*includes no background", words(discs.objects()))
    assert re.match(rf"Why 70\? You asked.*choice was {cat.n_regions},.*photo", words(cat.at(70)))
    assert "You corrected" in words(cat.split(1))
    other = words(gcut.segment(cat.image, "felzenszwalb", min_size=90))
    assert re.search("Huttenlocher.*no model.*under 90 pixels", other)
    assert "<b>" not in why_regions(replace(cat, derived={"model": "<b>mine"}))


@pytest.mark.parametrize(
    ("ranges", "shaded"),
    [
        ([(0.2, 5, 1, 0.0)], []),
        ([(0.001, 1, 9, 3.0), (1, 1000, 2, 140.0)], ["1 to 1e+03"]),
        ([(0.2, 0.3, 2, 1.0), (0.3, 0.4, 3, 0.5), (0.4, 5, 2, 1.0)], ["0.4 to 5"]),
        ([(0.2, 0.3, 3, 1.0), (0.3, 0.4, 2, 0.5), (0.4, 5, 2, 1.0)], ["0.3 to 5"]),
    ],
)
def test_the_caption_tells_what_is_shaded_and_all_stays_inside(cat, ranges, shaded):
    scales = replace(cat.scales, ranges=tuple(StableRange(*found) for found in ranges), n_chosen=2)
    plot = ElementTree.fromstring(alpha_plot(scales))
    titles = [title.text for title in plot.iterfind(".//g[@class='range stable']/title")]
    assert re.findall(r"from (.*?),", "".join(titles)) == shaded
    assert re.findall(r"from α = (.*?)\. ", plot.findtext("figcaption")) == shaded
    for line in plot.iter("line"):
        assert 0 < float(line.get("x1")) < float(line.get("x2")) < 324
        assert 0 < float(line.get("y1")) < 206


def test_a_setting_that_is_a_path_shows_no_folders(cat, tmp_path):
    settings = gcut.methods.GcutDeep(model=tmp_path / "dino").recorded_settings()
    page = "".join(result_report(replace(cat, settings=cat.settings | settings), Command()))
    assert ("<dd>dino</dd>" in page, tmp_path.name in page) == (True, False)


def run_as_a_shell_would(line):
    """Bash splits and expands each command, and this process runs it."""
    for part in line.split(" && "):
        script = f"gcut() {{ printf '%s\\0' \"$@\"; }}; {part}"
        said = subprocess.run(["bash", "-c", script], capture_output=True, check=True).stdout
        ran = commands.gcut(*said.decode(errors="surrogateescape").split("\0")[:-1])
        assert ran.status == 0, ran.err


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("-it's $HOME `x` [1]*.png", "--regions 30 --min-size 9 --seed 3 --mask in/mask.png"),
        ("two\nlines\udcff.png", "--model in/mine --object-size 9 --bands 2,0 --clear-border"),
        ("a.png", "--method felzenszwalb --set scale=50 --channel-axis=-1"),
    ],
)
def test_the_command_saves_what_the_page_shows(tmp_path, monkeypatch, name, options):
    monkeypatch.chdir(tmp_path)
    replace(shipped("photo"), name="other").save(Path("in/mine"))
    PIL.Image.fromarray(chelsea()[::4, ::4]).save(f"in/{name}")
    PIL.Image.fromarray(np.indices((75, 113))[1] > 9).save("in/mask.png")
    for out, kinds in (("both", "report,result"), ("alone", "report")):
        commands.gcut("segment", f"in/{name}", *shlex.split(options), "-o", out, "--save", kinds)
    shown = gcut.load(*Path("both").glob("*.npz"))
    count = min(shown.n_regions + 3, shown.scales.n_leaves)
    for out, folder in (("both", "both"), ("alone", "in")):
        page = next((tmp_path / out).glob("*.html")).read_text("utf-8")
        command = json.loads(re.search('application/json">(.*?)</script>', page)[1])["command"]
        monkeypatch.chdir(tmp_path / folder)
        run_as_a_shell_would(f"{command['start']}{count}{command['end']}")
        (saved,) = Path().rglob("*.labels.tif")
        with saved.open("rb") as file:
            np.testing.assert_array_equal(tifffile.imread(file), shown.at(count).labels)
