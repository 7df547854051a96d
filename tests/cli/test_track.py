import csv
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

from tests.commands import contents, gcut
from tests.series import numbers_at, passing, passing_discs, save_video

OBJECTS = ["--model", "objects", "--object-size", "16"]


@pytest.fixture(autouse=True)
def frames(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cells").mkdir()
    for number, frame in enumerate(passing(4), 8):
        tifffile.imwrite(f"cells/t{number}.tif", frame)


def track(*arguments):
    return gcut("track", *arguments, "-o", "out", *OBJECTS)


def assert_followed(name):
    labels = tifffile.imread(f"out/{name}.tracks.tif")
    assert [numbers_at(labels[time], passing_discs(time)) for time in range(4)] == [[1, 3, 2]] * 4


@pytest.mark.parametrize("inputs", [["cells"], [f"cells/t{n}.tif" for n in (10, 11, 8, 9)]])
def test_frames_give_labels_a_table_an_overlay_and_the_challenges_layout(inputs):
    assert track(*inputs).out.startswith("cells: 3 tracks and 0 divisions in 4 frames, by objects")
    suffixes = {path.suffix for path in Path("out").iterdir()}
    assert suffixes == {".tif", ".csv", ".gif", ".ctc", ".json"}
    assert_followed("cells")
    rows = list(csv.DictReader(Path("out/cells.tracks.csv").read_text().splitlines()))
    assert [(row["time"], row["label"]) for row in rows] == [(t, n) for t in "0123" for n in "123"]
    assert float(rows[3]["step_row"]) == pytest.approx(6, abs=0.5)


def test_a_video_is_tracked():
    save_video("clip.mp4", (passing(4) // 5).astype(np.uint8), "libx264")
    assert track("clip.mp4", "--save", "labels").status == 0
    assert_followed("clip")


def test_a_frames_bands_may_lie_in_separate_files():
    for path in list(Path("cells").iterdir()):
        tifffile.imwrite(f"cells/{path.stem}_w2.tif", np.zeros_like(tifffile.imread(path)))
        path.rename(f"cells/{path.stem}_w1.tif")
    assert track("cells", "--group", "_w1,_w2", "--bands", "w1", "--save", "labels").status == 0
    assert_followed("cells")


def test_earlier_outputs_are_replaced_only_on_request():
    track("cells")
    earlier = contents("out")
    Path("cells/t11.tif").unlink()
    assert "--overwrite" in track("cells").problems[0]
    assert contents("out") == earlier
    assert track("cells", "--overwrite").status == 0
    assert set(earlier) - set(contents("out")) == {"cells.tracks.ctc/mask003.tif"}


@pytest.mark.parametrize("cause", ["damaged", "the first has 112 x 80"])
def test_a_bad_frame_is_named_and_nothing_is_written(cause):
    tifffile.imwrite(path := Path("cells/t10.tif"), np.zeros((80, 80), np.uint16))
    if cause == "damaged":
        path.write_bytes(path.read_bytes()[:999])
    ran = track("cells")
    (problem,) = ran.problems
    assert (ran.status, cause in problem, "t10.tif" in problem) == (1, True, True)
    assert not Path("out").exists()


def test_ctrl_c_while_writing_leaves_nothing():
    program = """
import os, signal, time
from gcut.cli import main
from gcut.io.encoders import series
series.draw_tracks = lambda *_: (os.kill(os.getpid(), signal.SIGINT), time.sleep(60))
main()
"""
    ran = subprocess.run([sys.executable, "-c", program, "track", "cells", "-o", "out", *OBJECTS])
    assert ran.returncode == -signal.SIGINT
    assert contents("out") == {}
