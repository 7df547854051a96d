"""The manual agrees with itself and with the code."""

import re

import pytest

from gcut.io.outputs import OUTPUTS
from gcut.methods import METHODS
from tests import commands
from tests.docs.pages import PAGES, ROOT, prose
from tests.docs.reference import PATH, reference


def targets(page):
    return re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", prose(page))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in targets(page):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert set(others) <= {ROOT / name for name, _ in targets(readme)}


def test_the_api_reference_is_current():
    assert PATH.read_text("utf-8") == reference(), "run: python -m tests.docs.reference"


def test_every_option_and_output_is_described():
    options = set(re.findall(r"--[a-z-]+", commands.gcut("segment", "--help").out))
    assert options <= set(re.findall(r"`(--[a-z-]+)", prose(ROOT / "docs/command.md")))
    assert all(f"\n| `{kind}` |" in prose(ROOT / "docs/files.md") for kind in OUTPUTS)


def test_the_table_of_methods_says_what_each_takes():
    row = r"^\| \[`(.+?)`\].* \| (\w+) \| (\w+) \|$"
    rows = re.findall(row, prose(ROOT / "docs/methods.md"), re.MULTILINE)
    assert rows
    for name, volumes, markers in rows:
        assert METHODS[name].takes_volumes == (volumes == "Yes")
        assert METHODS[name].markers == markers.lower().replace("no", "refused")
