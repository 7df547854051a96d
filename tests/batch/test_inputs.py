import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.commands import contents, gcut, n_regions, records, save_stripes, segment
from tests.scenes import stripes


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        (["in"], ["a/one", "b/deep/TWO", "top"]),
        (["in/a/one.png"], ["one"]),
        (["in/a", "in/b"], ["a/one", "b/deep/TWO"]),
        (["in/a/one.png", "in/top.png"], ["a/one", "top"]),
        (["in/**/*.png"], ["a/one", "top"]),
        (["in/[ab]"], ["a/one", "b/deep/TWO"]),
        (["in/a", "in/a/one.png", "in/b/../a"], ["one"]),
    ],
)
def test_folders_are_kept(places, expected):
    for name in ("in/a/one.png", "in/b/deep/TWO.PNG", "in/top.png", "in/.hidden/x.png"):
        save_stripes(name)
    assert segment(*places, "-o", "out").status == 0
    assert records("out") == expected


def test_unrelated_places_bring_no_folders(shared):
    photo = shared.resolve() / "data/bsds500/images/val/101085.jpg"
    if photo.parts[1] == Path.cwd().parts[1]:
        pytest.skip("the outside files share a folder with the temporary one")
    save_stripes("in/deep/a.png")
    assert segment(photo, "in", "-o", "out").status == 0
    assert records("out") == ["101085", "deep/a"]


def test_a_name_with_brackets_is_no_pattern():
    assert segment(save_stripes("scan [1].png"), "-o", "out").status == 0
    assert records("out") == ["scan [1]"]


def test_other_files_are_left_out_and_mentioned():
    save_stripes("in/no_extension")
    for name in ("in/README", "in/notes.txt", "in/._no_extension.png"):
        Path(name).write_text("text")
    ran = segment("in", "-o", "out")
    assert (ran.status, records("out")) == (0, ["no_extension"])
    assert "Left out 2 other files" in ran.err


@pytest.mark.parametrize("command", [["segment"], ["compare", "--methods", "felzenszwalb"]])
def test_a_shells_list_may_hold_other_files(command):
    save_stripes("a.png")
    save_stripes("b.scan")
    for name in ("a.MOV", "notes.txt"):
        Path(name).write_text("text")
    ran = gcut(*command, *sorted(Path().iterdir()), "-o", "out")
    assert (ran.status, "Left out 2 other files" in ran.err) == (0, True)
    assert {path.name.split(".")[0] for path in Path("out").glob("*.png")} == {"a", "b"}
    assert gcut(*command, "a.MOV", "notes.txt").status == 1
    assert "not an image" in gcut(*command, "notes.txt").problems[0]


@pytest.mark.parametrize("place", ["in", "in/**/*.png"])
def test_a_loop_of_links_is_walked_once(place):
    save_stripes("in/a.png")
    Path("in/again").symlink_to(".")
    assert segment(place, "-o", "out").status == 0
    assert records("out") == ["a"]


@pytest.mark.parametrize("place", ["missing.png", "empty", "*.jpg"])
def test_a_place_without_images_fails_alone(place):
    Path("empty").mkdir()
    ran = segment(place, save_stripes("a.png"), "-o", "out")
    assert (ran.status, records("out")) == (1, ["a"])
    assert [place in problem for problem in ran.problems] == [True]


@pytest.mark.parametrize("out", ["in", "in/out"])
@pytest.mark.parametrize("shell_expands", [False, True])
def test_outputs_among_the_inputs_are_not_inputs(out, shell_expands):
    save_stripes("in/a.png")
    save_stripes("in/b.png")
    states = []
    for _ in range(2):
        places = sorted(Path("in").iterdir()) if shell_expands else ["in"]
        assert segment(*places, "-o", out, "--objects").status == 0
        states.append(contents("in"))
    assert states[0] == states[1]


def test_an_earlier_runs_outputs_are_not_inputs():
    save_stripes("in/a.png")
    segment("in", "-o", "in/first")
    segment("in", "-o", "second")
    assert records("second") == ["a"]


def test_one_stem_twice_in_a_batch():
    save_stripes("in/a.bmp", 2, "BMP")
    save_stripes("in/a.png", 3)
    save_stripes("in/A.png", 4)
    assert segment("in", "-o", "out").status == 0
    assert sorted(map(n_regions, Path("out").glob("*.labels.tif"))) == [2, 3, 4]
    assert len({name.casefold() for name in records("out")}) == 3
    assert n_regions("out/a.bmp.labels.tif") == 2
    assert "3 already done" in segment("in", "-o", "out").out


def test_one_name_in_three_runs():
    for count in (2, 3, 4):
        assert segment(save_stripes(f"{count}/a.png", count), "-o", "out").status == 0
    counts = [n_regions(f"out/{name}.labels.tif") for name in ("a", "a.png", "a.png-2")]
    assert counts == [2, 3, 4]
    assert "already done" in segment("3/a.png", "-o", "out").out


def test_a_newcomer_leaves_a_finished_input_its_name():
    segment(save_stripes("in/a.png"), "-o", "out")
    save_stripes("in/a.bmp", 2, "BMP")
    assert "1 written, 1 already done" in segment("in", "-o", "out").out
    assert records("out") == ["a.bmp", "a"]


def test_moved_inputs_are_still_finished():
    segment(save_stripes("in/a.png"), "-o", "out")
    shutil.move("in", "elsewhere")
    assert "already done" in segment("elsewhere", "-o", "out").out


def test_an_input_is_never_overwritten():
    save_stripes("in/a.png")
    before = save_stripes("in/a.overlay.png", 2).read_bytes()
    for _ in range(2):
        assert segment("in", "-o", "in", "--overwrite").status == 0
        assert Path("in/a.overlay.png").read_bytes() == before
        assert records("in") == ["a.overlay", "a.png"]


def test_a_namesake_in_a_folder_further_up_is_another_input():
    segment(save_stripes("work/a.png", 2), "-o", "work/out")
    segment(save_stripes("a.png", 3), "-o", "work/out")
    assert [n_regions(f"work/out/{name}.labels.tif") for name in ("a", "a.png")] == [2, 3]


def test_each_plane_of_a_stack_keeps_its_results():
    np.save("stack.npy", [stripes(4), np.zeros_like(stripes(4))])
    for plane in (0, 1):
        segment("stack.npy", "-o", "out", "--plane", plane)
    assert [n_regions(f"out/stack-plane{plane}.labels.tif") for plane in (0, 1)] == [4, 1]


def test_each_picked_count_keeps_its_results_when_a_name_is_taken():
    segment(save_stripes("a.png", 5), save_stripes("a-2.png"), "-o", "out", "--save", "result")
    for count in (2, 3):
        gcut("pick", "out/a.gcut.npz", "--regions", count, "-o", "out")
    assert sorted(map(n_regions, Path("out").glob("*.labels.tif"))) == [2, 3]


def test_a_damaged_image_without_an_extension_and_a_broken_link_are_named():
    Path("in/scan").write_bytes(save_stripes("in/a.png").read_bytes()[:60])
    Path("in/gone.png").symlink_to("nowhere")
    Path("in/latest").symlink_to("nowhere")
    ran = segment("in", "-o", "out")
    link, scan = sorted(ran.problems)
    assert (ran.status, link) == (1, "gcut: in/gone.png: a broken link")
    assert "in/scan: the file is damaged" in scan


@pytest.mark.parametrize("place", ["in", "in/*", "in/**/*.png"])
def test_a_search_passes_over_the_output_folder(place):
    save_stripes("in/a.png")
    save_stripes("in/out/a.overlay copy.png")
    assert segment(place, "-o", "in/out").status == 0
    assert records("in/out") == ["a"]


def test_rarer_names_for_tiff_are_found():
    for name in ("in/cells.ome.tf8", "in/map.GeoTIFF"):
        save_stripes(name, format="TIFF")
    segment("in", "-o", "out")
    assert records("out") == ["cells.ome", "map"]


@pytest.mark.parametrize("place", ["in", "in/*.png"])
def test_a_link_to_itself_fails_alone(place):
    save_stripes("in/a.png")
    Path("in/b.png").symlink_to("b.png")
    ran = segment(place, "-o", "out")
    assert (ran.problems, records("out")) == (["gcut: in/b.png: a broken link"], ["a"])


def test_links_to_folders_are_followed_but_rename_nothing():
    save_stripes("in/trips/rome/a.png")
    save_stripes("elsewhere/b.png")
    Path("in/latest").symlink_to("trips/rome")
    Path("in/more").symlink_to("../elsewhere")
    segment("in", "-o", "out")
    assert records("out") == ["more/b", "trips/rome/a"]
