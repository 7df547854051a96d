"""Each page's examples run in order, in a folder of sample files."""

import doctest
import importlib
import re
import shlex
import shutil
import subprocess

import pytest

import gcut
from gcut.cli.app import app
from tests import commands
from tests.docs.pages import PAGES, ROOT, examples
from tests.docs.samples import make_samples

# These install, open windows, train for a minute, or need BSDS500, a cluster or a download. Only
# their syntax, names and options are checked.
_NOT_RUN = re.compile(
    r"^(pip|make|napari|xvfb-run|python -m) |--scheduler|://|gcut-deep|mine\.gcut-model"
)

_WITH_DOCTESTS = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    for path in sorted(ROOT.glob("src/**/*.py"))
    if ">>> " in path.read_text("utf-8")
]


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    make_samples(tmp_path)
    monkeypatch.chdir(tmp_path)
    names = {"gcut": gcut}
    for language, text in examples(page):
        assert language in ("python", "sh", "text")
        if language == "python":
            code = compile(text, page.name, "exec")
            if not _NOT_RUN.search(text):
                exec(code, names)
        elif language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                (check if _NOT_RUN.search(line) else run)(shlex.split(line, comments=True))


def run(words):
    if words[0] == "gcut":
        ran = commands.gcut(*words[1:])
        assert (ran.status, ran.problems) == (0, []), words
    elif shutil.which(words[0]):
        subprocess.run(words, check=True)
    else:
        assert words[0] == "unzip"  # Not every system has it.


def check(words):
    if words[0] == "gcut":
        app.parse_args(words[1:])
    elif words[0] == "make":
        assert f"\n{words[1]}:" in (ROOT / "Makefile").read_text()
    elif "-m" in words:
        module = ROOT.joinpath(*words[words.index("-m") + 1].split("."))
        assert module.with_suffix(".py").exists() or (module / "__main__.py").exists()


@pytest.mark.parametrize("name", _WITH_DOCTESTS)
def test_a_modules_docstring_examples_run(name):
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted > failed == 0
