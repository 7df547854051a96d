from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from skimage.data import chelsea

import gcut
from gcut.report.alpha_plot import alpha_section
from gcut.report.page import report_page
from gcut.types.graph import Dendrogram
from gcut.types.hierarchy import Hierarchy, StableRange
from tests.scenes import quad, quadrants


@pytest.fixture(scope="module")
def cat():
    return gcut.segment(chelsea()[::2, ::2], "gcut-paper")


def card_at(page, shape, row, column):
    """Point at an image's pixel, and read the card: its title and its rows."""
    box = page.locator("#regions").bounding_box()
    zoom = min(box["height"] / shape[0], box["width"] / shape[1])
    page.mouse.move(
        round(box["x"] + box["width"] / 2 + zoom * (column + 0.5 - shape[1] / 2)),
        round(box["y"] + box["height"] / 2 + zoom * (row + 0.5 - shape[0] / 2)),
    )
    if not page.is_visible("#card"):
        return None, {}
    names, values = (page.locator(f"#card {tag}").all_text_contents() for tag in ("dt", "dd"))
    return page.text_content("#card h3"), dict(zip(names, values, strict=True))


def assert_card_is_true(page, result, row, column):
    title, card = card_at(page, result.labels.shape, row, column)
    inside = result.labels == result.labels[row, column]
    rows, columns = np.nonzero(inside)
    assert title == f"Region {result.labels[row, column]}"
    assert card["Pixels"] == f"{inside.sum():,}"
    assert card["Box"] == f"{np.ptp(columns) + 1:,} × {np.ptp(rows) + 1:,}"
    centre = [float(part[2:].replace(",", "")) for part in card["Centre"].split(", ")]
    assert centre == pytest.approx([columns.mean(), rows.mean()], abs=0.501)
    for name, values in zip(result.image.band_names, result.image.pixels[inside].T, strict=True):
        shown = [float(part) for part in card[name].split(" ± ")]
        assert shown == pytest.approx([values.mean(), values.std()], rel=1e-3)


def test_the_figures_are_true_at_each_scale(open_report, cat):
    page = open_report(cat)
    assert page.input_value("#count") == str(cat.n_regions)
    for key, result in (("ArrowRight", cat.finer()), ("Home", cat.at(1))):
        page.press("#slider", key)
        assert page.input_value("#count") == str(result.n_regions)
        assert_card_is_true(page, result, 75, 110)
    page.fill("#count", "37")
    page.press("#count", "Enter")
    for row, column in ((20, 30), (75, 110), (140, 215)):
        assert_card_is_true(page, cat.at(37), row, column)
    page.click("#reset")
    assert_card_is_true(page, cat, 75, 110)


def test_the_plot_marks_the_chosen_range_and_answers_clicks(open_report, cat):
    page = open_report(cat)
    assert page.locator(".range").count() == len(cat.scales.ranges)
    assert page.locator(".stable").first.get_attribute("data-count") == str(cat.n_regions)
    other = page.locator(".range:not(.stable)").last
    other.click()
    assert page.input_value("#count") == other.get_attribute("data-count")


def test_outlines_are_drawn_where_regions_meet(open_report):
    page = open_report(gcut.segment(quad(), "gcut-paper"))
    runs = """() => new Promise((done) => requestAnimationFrame(() => {
        const canvas = document.getElementById("regions");
        const row = canvas.getContext("2d").getImageData(0, 100, canvas.width, 1).data;
        const places = [...row.keys()].filter((at) => at % 4 === 3 && row[at] === 255);
        done(places.map((at) => at / 4 / canvas.width));
    }))"""
    assert page.evaluate(runs) == pytest.approx([0.5], abs=0.005)
    page.click("text=Mean colour")
    assert len(page.evaluate(runs)) > 500


def test_masked_pixels_have_no_card_and_areas_have_units(open_report):
    image = gcut.Image(quad(), quadrants() != 1, is_rgb=True, spacing=(2, 3), unit="µm")
    page = open_report(gcut.segment(image, "gcut-paper"))
    assert card_at(page, (64, 64), 10, 10) == (None, {})
    card = card_at(page, (64, 64), 50, 50)[1]
    assert (card["Area"], card["Share"]) == ("6,144 µm²", "33.3%")


def test_names_stay_text_and_folders_stay_out(open_report, tmp_path):
    names = ("</script><script>alert(1)</script>", "<!--<script>", "=1+1 $data")
    source = tmp_path / "<img src=x onerror=alert(1)> $script.png"
    image = gcut.Image(quad(), given_names=names, source=source, spacing=(1, 1), unit="<b>")
    result = gcut.segment(image, "felzenszwalb")
    page = open_report(result)
    assert page.text_content("h1") == source.name
    card = card_at(page, (64, 64), 10, 10)[1]
    assert (tuple(card)[-3:], card["Area"][-4:]) == (names, "<b>²")
    assert page.locator("svg").count() == 0
    assert tmp_path.name.encode() not in report_page(result)


@pytest.mark.parametrize(
    ("pixels", "count"), [([[7]], 1), (np.zeros((1, 5000)), 1), (np.full((9, 9), np.nan), 0)]
)
def test_bare_images(open_report, pixels, count):
    assert open_report(gcut.segment(pixels, "gcut-paper")).input_value("#count") == str(count)


def test_a_large_image_is_shown_smaller_but_measured_whole(open_report):
    cells = np.arange(40 * 100, dtype=np.int32).reshape(40, 100)
    leaves = cells.repeat(30, axis=0).repeat(50, axis=1)
    snake = np.where(np.arange(40)[:, None] % 2, cells[:, ::-1], cells).ravel()
    tree = Dendrogram(np.column_stack([snake[:-1], snake[1:]]), np.linspace(0, 1, cells.size - 1))
    image = gcut.Image((leaves * 37 % 256).astype(np.uint8)[..., None])
    result = gcut.Segmentation(image, Hierarchy(leaves, cells.size, tree, 1500), 1500, {}, {})
    assert len(report_page(result)) < 500_000
    page = open_report(result)
    assert_card_is_true(page, result, 1095, 2525)
    assert_card_is_true(page, result, 105, 2525)


@pytest.mark.parametrize(
    "ranges",
    [
        [(0.2, 5, 1, 0.0)],
        [(0.001, 1, 9, 3.0), (1, 1000, 2, 140.0)],
        [(0.2, 0.3, 2, 1.0), (0.3, 0.4, 3, 0.5), (0.4, 5, 2, 1.0)],
    ],
)
def test_any_ranges_stay_inside_the_plot(cat, ranges):
    scales = replace(cat.scales, ranges=tuple(StableRange(*found) for found in ranges), n_chosen=2)
    lines = list(ElementTree.fromstring(alpha_section(scales)).iter("line"))
    assert len(lines) == len(ranges)
    for line in lines:
        assert 0 < float(line.get("x1")) < float(line.get("x2")) < 324
        assert 0 < float(line.get("y1")) < 206


@pytest.mark.parametrize("ranges", [[], [(0.5, 1, 1200, 3.0), (1, 2, 1100, 4.0)]])
def test_the_model_is_named_and_pooled_ranges_claim_no_choice(open_report, cat, ranges):
    scales = replace(cat.scales, ranges=tuple(StableRange(*found) for found in ranges))
    derived = {"model": "<b>mine", "object_size": 80 / 3}
    page = open_report(replace(cat, scales=scales, derived=derived))
    assert page.text_content("#choice") == "model <b>mine, object size 26.67 px"
    assert page.locator(".range").count() == len(ranges)
    assert ("Each neighbourhood" in page.text_content("aside")) == bool(ranges)


def test_a_setting_that_is_a_path_shows_no_folders(cat, tmp_path):
    settings = gcut.methods.GcutDeep(model=tmp_path / "dino").recorded_settings()
    page = report_page(replace(cat, settings=settings)).decode()
    assert ("<dd>dino</dd>" in page, tmp_path.name in page) == (True, False)
