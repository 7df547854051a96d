"""What only a whole process shows: signals, limits and imports."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.commands import PROCESS, QUICK, contents, records, save_stripes, segment

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture(autouse=True)
def _with_images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for index in range(30):
        save_stripes(f"in/{index % 3}/{index}.png", 2 + index % 7)


def start(*arguments, **options):
    command = [*PROCESS, "segment", *arguments, *QUICK]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def wait_for_a_record(process):
    while process.poll() is None and not any(Path("out").glob("*/*.json")):
        time.sleep(0.002)


def test_ctrl_c_while_compiling(tmp_path):
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    with start("in", "-o", "out", env=cold) as process:
        assert "compiling" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("", -signal.SIGINT)
    assert not contents("out")


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_batch_ends_as_one_that_was_not(stop):
    segment("in", "-o", "whole")
    whole = contents("whole")
    with start("in", "-o", "out") as process:
        wait_for_a_record(process)
        process.send_signal(getattr(signal, stop))
        assert "Traceback" not in process.stderr.read()
    if stop != "SIGKILL":
        assert contents("out").items() <= whole.items()
        assert len(list(Path("out").glob("[!.]*/*"))) == 3 * len(records("out"))
    assert segment("in", "-o", "out").status == 0
    assert contents("out") == whole


def test_two_runs_may_share_a_folder():
    segment("in", "-o", "whole")
    with start("in", "-o", "out") as first, start("in", "-o", "out") as second:
        assert [(run.stderr.read(), run.wait()) for run in (first, second)] == [("", 0)] * 2
    assert contents("out") == contents("whole")


def test_a_write_that_the_system_cuts_short_leaves_nothing(monkeypatch):
    import resource

    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would keep it, cut short.
    segment("in/0/0.png", "-o", "warm")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    with start("in/0/0.png", "-o", "out", preexec_fn=limit_files) as process:
        (line,) = process.stderr.readlines()
    assert (process.returncode, contents("out")) == (1, {})
    assert "cannot write out/0.labels.tif: File too large" in line


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *PROCESS[1:], *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def test_light_commands_stay_light():
    assert {"cyclopts", "numpy"} & imported_by("--help") == {"cyclopts"}
    assert not {"numba", "scipy", "skimage"} & imported_by("methods")
    assert not {"dask", "distributed", "zarr"} & imported_by("segment", "in", "-o", "out", *QUICK)
    assert "numba" not in imported_by("segment", "in", "-o", "out", *QUICK)
