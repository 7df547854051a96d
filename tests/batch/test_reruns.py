import errno
import itertools
import json
import os
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from gcut.batch.records import input_digest, read_record
from gcut.batch.staging import Staging
from gcut.types.errors import OutputError
from tests.commands import contents, n_regions, records, save_stripes, segment
from tests.scenes import QUAD_COLOURS, quadrants


@pytest.fixture(autouse=True)
def _with_one_image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_stripes("a.png", 5)


def run(*options):
    return segment("a.png", "-o", "out", *options)


def stamps():
    return {path.name: path.stat().st_ino for path in Path("out").iterdir()}


def test_a_rerun_writes_only_what_is_missing():
    run()
    whole, before = contents("out"), stamps()
    assert "5 regions, already done" in run("--workers", 1).out
    assert stamps() == before
    Path("out/a.overlay.png").unlink()
    run()
    assert contents("out") == whole
    assert stamps()["a.labels.tif"] == before["a.labels.tif"]


@pytest.mark.parametrize(
    "options", [["--regions", 2], ["--seed", 1], ["--min-size", 5], ["--set", "scale=400"]]
)
def test_other_options_leave_nothing_out_of_date(options):
    run("--save", "labels,overlay,table")
    assert "already" not in run(*options).out
    segment("a.png", "-o", "fresh", "--save", "labels,overlay,table", *options)
    assert contents("out") == contents("fresh")


def test_a_changed_input_is_redone_whatever_its_date():
    run()
    dates = Path("a.png").stat()
    os.utime(save_stripes("a.png", 2), ns=(dates.st_atime_ns, dates.st_mtime_ns))
    run()
    assert (n_regions("out/a.labels.tif"), records("out")) == (2, ["a"])


def test_a_changed_mask_is_redone():
    for width, expected in ((40, 2), (60, 3)):
        mask = PIL.Image.new("L", (100, 64))
        mask.paste(255, (0, 0, width, 64))
        mask.save("mask.png")
        run("--mask", "mask.png")
        assert n_regions("out/a.labels.tif") == expected


def add_note(path):
    if path.suffix == ".json":
        path.write_text(json.dumps(json.loads(path.read_text()) | {"note": "mine"}))
    else:
        path.write_bytes(path.read_bytes() + b"mine")


@pytest.mark.parametrize("name", ["a.labels.tif", "a.overlay.png", "a.json"])
def test_an_edited_output_needs_overwrite(name):
    run()
    add_note(Path("out", name))
    edited = contents("out")
    assert run().status == 0
    refused = run("--regions", 2)
    assert (refused.status, contents("out")) == (1, edited)
    assert f"{name} has been edited" in refused.problems[0]
    assert "--overwrite" in refused.problems[0]
    assert run("--overwrite").status == 0
    assert b"mine" not in Path("out", name).read_bytes()


def test_an_edit_stays_protected_when_outputs_are_added():
    run()
    add_note(Path("out/a.labels.tif"))
    assert "Kept" in run("--save", "labels,table").err
    assert run("--regions", 2).status == 1
    assert Path("out/a.labels.tif").read_bytes().endswith(b"mine")


@pytest.mark.parametrize("name", ["a.labels.tif", "a.json"])
@pytest.mark.parametrize("text", ["mine", "[1]", '{"batch": {}}'])
def test_another_programs_file_is_not_replaced(name, text):
    Path("out").mkdir()
    Path("out", name).write_text(text)
    assert run().status == 1
    assert contents("out") == {name: text.encode()}


@pytest.mark.parametrize("has_earlier_run", [False, True])
@pytest.mark.parametrize("count_after", [2, 3])
def test_a_run_cut_off_at_any_move_is_made_good(monkeypatch, has_earlier_run, count_after):
    segment("a.png", "-o", "whole", "--regions", count_after)
    for n_moves in range(3):
        out, moves, replace = f"out{n_moves}", itertools.count(), Path.replace
        if has_earlier_run:
            segment("a.png", "-o", out)

        def replace_or_die(draft, target, moves=moves, n_moves=n_moves, replace=replace):
            if next(moves) == n_moves:
                raise SystemExit
            return replace(draft, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", replace_or_die)
            with pytest.raises(SystemExit):
                segment("a.png", "-o", out, "--regions", 2)
        assert segment("a.png", "-o", out, "--regions", count_after).status == 0
        assert contents(out) == contents("whole")


def test_a_live_runs_drafts_are_left_and_a_dead_ones_removed():
    live = Staging(Path("out"))
    dead = save_stripes("out/.gcut-unfinished-dead/draft").parent
    with live.drafting() as drafts:
        run()
        assert (drafts.exists(), dead.exists()) == (True, False)
    live.close()


def test_a_write_that_is_cut_short_by_ctrl_c_blames_no_file():
    staging = Staging(Path("out"))

    def write():
        with staging.drafting() as drafts:
            staging.close()
            (drafts / "labels").touch()

    with pytest.raises(OutputError, match="was stopped"):
        write()


def test_a_full_disk_stops_the_batch_and_keeps_earlier_results(monkeypatch):
    images = [save_stripes(f"in/{name}.png") for name in "abc"]
    segment(*images, "-o", "out")
    before, drafts, draft = contents("out"), itertools.count(), Path.write_bytes

    def draft_until_full(path, content):
        if next(drafts):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return draft(path, content)

    monkeypatch.setattr(Path, "write_bytes", draft_until_full)
    ran = segment(*images, "-o", "out", "--regions", 2, "--workers", 1)
    assert (ran.status, contents("out")) == (1, before)
    assert [os.strerror(errno.ENOSPC) in problem for problem in ran.problems] == [True]
    assert "1 failed, 2 not tried" in ran.out


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_the_record_of_an_earlier_version_is_known_as_ones_own(version):
    """Each is of `gcut segment a.npy -o OUT --method kmeans --save table` on clean quadrants."""
    np.save("a.npy", QUAD_COLOURS[quadrants(16) - 1].astype(np.uint8))
    Path("out").mkdir()
    shutil.copy(Path(__file__).parent / "records" / f"{version}.json", "out/a.json")
    record = read_record(Path("out/a"))
    assert (record.is_intact, record.n_regions, list(record.outputs)) == (True, 4, ["table"])
    assert record.source.sha256 == input_digest(Path("a.npy"))
    assert (segment("a.npy", "-o", "out").status, records("out")) == (0, ["a"])
