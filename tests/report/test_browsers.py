"""The pages in Chromium and Firefox. Browsers are dear, so each test is a whole visit."""

import re
from pathlib import Path

import numpy as np
import pytest
from skimage.data import chelsea

import gcut
from tests.commands import save_stripes, segment
from tests.results import result_of
from tests.scenes import disc_field

ODD = "<img src=x onerror=alert(1)> $data #?%41&amp;"
BANDS = ("</script><script>alert(1)</script>", "<!--<script>", "=1+1 $data")


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """The path of each report, and its result."""
    rng = np.random.default_rng(0)
    valid = np.ones((150, 226), bool)
    valid[:20, :20] = False
    described = {"given_names": BANDS, "source": Path(ODD), "spacing": (2, 3), "unit": "<b>"}
    cells = np.indices((20, 1050)).sum(axis=0).repeat(2, axis=0).repeat(2, axis=1) % 2 + 1
    blocks = (np.indices((3, 4, 5)).sum(axis=0) % 2 + 1).repeat(2, 0).repeat(5, 1).repeat(6, 2)
    discs = np.pad(40 + 150 * disc_field(2, 32, 14), 6, constant_values=40)
    results = {
        "cat": gcut.segment(gcut.Image(chelsea()[::2, ::2], valid, **described), "gcut-paper"),
        "many": result_of(cells, gcut.Image(rng.integers(99, size=(*cells.shape, 1), dtype="u1"))),
        "volume": result_of(blocks, gcut.Image(rng.random((*blocks.shape, 1)), spacing=(3, 1, 1))),
        "series": gcut.track([np.roll(discs, 3 * n, 1) for n in range(3)], "threshold"),
        "masked": gcut.segment(np.full((9, 9), np.nan), "gcut-paper"),
    }
    folder = tmp_path_factory.mktemp("pages")
    for name, result in results.items():
        (type(result).write if name == "series" else gcut.write)(result, folder / f"{name}.html")
    return {name: (folder / f"{name}.html", result) for name, result in results.items()}


def place_of(browser, shape, row, column):
    """Where a pixel lies while the picture is fitted."""
    box = browser.box("#stage")
    zoom = min(box["height"] / shape[0], box["width"] / shape[1])
    return (
        box["x"] + box["width"] / 2 + zoom * (column + 0.5 - shape[1] / 2),
        box["y"] + box["height"] / 2 + zoom * (row + 0.5 - shape[0] / 2),
    )


def card(browser):
    """The label on the card and its rows, or 0 and nothing."""
    if not (title := browser.text("#card h3")):
        return 0, {}
    rows = browser.js("[...document.querySelectorAll('tr')].map((row) => row.innerText)")
    cells = (row.strip().split("\t") for row in rows)
    return int(re.search(r"\d+", title)[0]), {name: " ".join(rest) for name, *rest in cells}


def numbers(text):
    return [float(part.replace(",", "")) for part in re.findall(r"\d[\d,.]*", text)]


def assert_card_is_true(browser, labels, image, label):
    shown, rows = card(browser)
    places = np.argwhere(labels == label)[:, ::-1]
    assert shown == label
    assert numbers(rows["Voxels" if image.is_volume else "Pixels"]) == [len(places)]
    assert numbers(rows["Box"]) == list(np.ptp(places, axis=0) + 1)
    assert numbers(rows["Centre"]) == pytest.approx(places.mean(axis=0), abs=0.501)
    assert rows["Band"] == "Mean Std. deviation"
    for name, values in zip(image.band_names, image.pixels[labels == label].T, strict=True):
        assert numbers(rows[name]) == pytest.approx([values.mean(), values.std()], rel=1e-3)
    return rows


def drawn(browser, canvas="#regions"):
    """The share of the canvas that is opaque."""
    alphas = "c.getContext('2d').getImageData(0, 0, c.width, c.height).data"
    count = f"new Uint32Array({alphas}.buffer).filter((rgba) => rgba >>> 24 === 255).length"
    return browser.js(f"((c) => {count} / c.width / c.height)($({canvas!r}))")


def test_with_a_mouse_and_a_keyboard(browser, pages):
    path, cat = pages["cat"]
    browser.open(path)
    assert browser.text("h1") == ODD
    for keys, field, count, problem in (
        (["a"], "a", cat.n_regions, "whole number"),
        (["5000", "Enter"], "100", 100, "cannot show 5,000"),
        (["37"], "37", 37, ""),
    ):
        browser.press(*keys, at="#count")
        assert (browser.text("#count"), browser.js("$('#slider').ariaValueText")) == (
            field,
            f"{count} regions",
        )
        assert problem in browser.text("#problem")
        assert browser.js("$('#count').scrollWidth <= $('#count').clientWidth")
    assert browser.text("#command") == 'gcut.write(result.at(37), "labels.tif")'
    browser.click("#copy")
    assert browser.text("#copy") == "Copied"

    labels = cat.at(37).labels
    browser.point([place_of(browser, labels.shape, 10, 10)])
    assert card(browser)[0] == 0
    browser.point([at := place_of(browser, labels.shape, 12, 200)])
    for amount in (200, 600):  # Near a corner, where the picture does not yet fill the stage
        browser.scroll(at, -amount)
        rows = assert_card_is_true(browser, labels, cat.image, labels[12, 200])
    assert rows["Area"] == f"{6 * np.sum(labels == labels[12, 200]):,} <b>²"
    browser.resize(880, 560)
    assert drawn(browser, "#backdrop") > 0.99
    browser.point([(870, 5)])

    browser.press("0", "nnnp", at="#stage")
    assert_card_is_true(browser, labels, cat.image, 2)
    browser.press("Escape", "0", "Right", "++")
    assert card(browser)[0] == labels[75, 115]
    assert drawn(browser, "#backdrop") > 0.99
    browser.press("Enter", at=".range:not(.stable)")
    assert browser.text("#count") == browser.js("document.activeElement.dataset.count")
    browser.press("Home", at="#slider")
    browser.click("#reset")
    assert (browser.text("#count"), browser.text("#command")) == (str(cat.n_regions), None)

    assert 0 < drawn(browser) < 0.1
    browser.click("#looks label:nth-child(2)")
    assert drawn(browser) > 0.5
    browser.open(pages["masked"][0])
    assert browser.text("#count") == "0"
    browser.back()
    assert (drawn(browser) > 0.5) == browser.js("$('[value=means]').checked")


def test_twenty_thousand_regions_by_touch_on_a_phone(browser, pages):
    path, many = pages["many"]
    browser.open(path, 390, 700)
    browser.press("20517", "Enter", at="#find")
    assert_card_is_true(browser, many.labels, many.image, 20517)
    stage = browser.box("#stage")
    assert stage["top"] >= 0
    assert stage["bottom"] < browser.box("#looks")["bottom"] < browser.box("#card")["top"] < 600
    assert browser.js("document.documentElement.scrollWidth") == 390

    # A region is 16 pixels wide. The pinch doubles that, and the drag brings in the next.
    x, y = stage["x"] + stage["width"] / 2, stage["y"] + stage["height"] / 2
    fingers = ([(x + way * 30, y), (x + way * 45, y), (x + way * 60, y)] for way in (-1, 1))
    browser.point(*fingers, kind="touch", press=True)
    browser.point([(x, y), (x - 20, y), (x - 32, y)], kind="touch", press=True)
    browser.point([(x + 64, y - 32)], kind="touch", press=True)
    assert_card_is_true(browser, many.labels, many.image, 20517 + 3 - 1050)
    browser.click("#card button", kind="touch")
    assert card(browser)[0] == 0


def test_a_volume_and_a_series(browser, pages):
    path, volume = pages["volume"]
    browser.open(path)
    browser.point([place_of(browser, (20, 30), 7, 26)])
    browser.press("PageDown", "PageDown", at="#stage")
    rows = assert_card_is_true(browser, volume.labels, volume.image, volume.labels[4, 7, 26])
    assert numbers(rows["Volume"]) == [180]
    browser.press("R", at="#axis")
    browser.point([place_of(browser, (18, 30), 1, 14)])
    assert card(browser)[0] == volume.labels[0, 9, 14]

    path, series = pages["series"]
    browser.open(path)
    browser.point([place_of(browser, (76, 76), 22, 54)], press=True)
    browser.point([(890, 5)])
    browser.press("Right", "Right", at="#time")
    image = list(series.frames)[2]
    rows = assert_card_is_true(browser, series.labels[2], image, series.labels[0, 22, 54])
    assert rows["Speed"] == "3 px a frame"


def test_the_index_sorts_and_links(browser, tmp_path):
    counts = {"a2.png": 4, "a10.png": 3, f"{ODD}.png": 12, "x:y/é.png": 3, "z.png": 4}
    for name, count in counts.items():
        save_stripes(tmp_path / "in" / name, count)
    (tmp_path / "in/bad.png").write_text("damaged")
    segment(tmp_path / "in", "-o", tmp_path / "out", "--save", "report")
    names = "[...document.querySelectorAll('li:not([hidden]) h2')].map((name) => name.textContent)"
    browser.open(tmp_path / "out/index.html", 390, 700)
    assert browser.js(names)[:2] == ["bad.png", f"{ODD}.png"]
    assert browser.js(
        "new Promise((done) => $('img').naturalWidth ? done(1) : $('img').onload = done)"
    )
    browser.click("[value=name]", kind="touch")
    assert browser.js(names)[1:3] == ["a2.png", "a10.png"]
    browser.press("Enter", at="[value=count]")
    browser.press("Enter")
    in_order = browser.js(names)
    assert [counts.get(name) for name in in_order] == [12, 4, 4, 3, 3, None]
    for link, name in ((1, f"{ODD}.png"), (5, in_order[4])):
        browser.go(browser.js(f"$('li:nth-child({link}) a').href"))
        assert browser.text("h1") == Path(name).name
        browser.back()
    assert browser.js(names) == in_order
    browser.press("A1", at="input")
    assert browser.js(names) == ["a10.png"]
