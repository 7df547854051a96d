import os
import shutil
import subprocess
import sys
from pathlib import Path

import gcut
from gcut.runtime.kernel import compiled_sources

SCRIPT = """
import numpy as np
from gcut.graph.disjoint_sets import connected_groups
from gcut.runtime import progress

with progress.listening(lambda stage, done: print(stage)):
    print(connected_groups(3, np.array([[1, 2]], np.int32)))
"""


def start(setup="", **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    command = [sys.executable, "-W", "error", "-c", setup + SCRIPT]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def output(process):
    lines = process.communicate()[0].splitlines()
    assert process.returncode == 0
    return lines


def test_four_first_runs_at_once_leave_a_sound_cache(tmp_path):
    firsts = [output(process) for process in [start(NUMBA_CACHE_DIR=tmp_path) for _ in range(4)]]
    assert [lines[-1] for lines in firsts] == ["[0 1 1]"] * 4
    assert any("compiling" in lines[0] for lines in firsts)
    assert output(start(NUMBA_CACHE_DIR=tmp_path)) == ["[0 1 1]"]


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    """Files stand in the way of every cache folder, since permissions do not stop root."""
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(gcut.__file__).parent, tmp_path / "gcut", ignore=ignored)
    for source in package.rglob("__init__.py"):
        (source.parent / "__pycache__").touch()
    (blocked := tmp_path / "file").touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], blocked)
    assert output(start(PYTHONPATH=tmp_path, **places))[-1] == "[0 1 1]"
    assert not list(tmp_path.rglob("*.nbi"))


def test_only_sources_that_reach_compiled_code_name_the_cache(tmp_path):
    files = {
        "kernels": "from gcut.runtime.kernel import kernel\n"
        "from gcut.a.constants import (\n    WIDTH,\n)\n"
        "from gcut.a.tuples import Pair\n"
        "from gcut.a import columns as column\n"
        "from gcut.a.helpers import prepare",
        "constants": "WIDTH = 16",
        "tuples": "class Pair(NamedTuple): ...",
        "columns": "AREA = 0",
        "helpers": "def prepare(): ...",
        "caller": "from gcut.a.kernels import run",
    }
    (tmp_path / "a").mkdir()
    for name, text in files.items():
        (tmp_path / "a" / f"{name}.py").write_text(f"\n{text}\n")
    found = [path.stem for path in compiled_sources(tmp_path)]
    assert found == ["columns", "constants", "kernels", "tuples"]


def test_kernels_run_when_the_disk_under_the_cache_is_full(tmp_path):
    """A limit on the size of files lets folders be made, and then fails each write."""
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    assert output(start(no_room, NUMBA_CACHE_DIR=tmp_path))[-1] == "[0 1 1]"
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
