import json
import weakref

import numpy as np
import PIL.Image
import pytest
import tifffile
import zarr
from skimage import data

import gcut
from gcut.methods import Gcut
from tests.series import OBJECTS, SHAPE, frame_of, numbers_at, passing, passing_discs


@pytest.fixture(scope="module")
def family():
    """One object divides at time 2, and another is missing then."""
    daughters = [(20, 30, 6), (44, 30, 6)]
    discs = [[(32, 30, 9), (50, 80, 8)]] * 2 + [daughters, [*daughters, (50, 84, 8)]]
    frames = [frame_of(each, seed=time) for time, each in enumerate(discs)]
    return gcut.track(frames, OBJECTS, spacing=0.5)


def test_objects_keep_their_numbers_as_they_move_and_fade():
    frames = (frame_of(passing_discs(time), 900 / 2**time, time) for time in range(5))
    series = gcut.track(frames, Gcut(model="objects"))
    assert series.labels.shape == (5, *SHAPE)
    assert series.n_tracks == 3
    assert [numbers_at(series.labels[t], passing_discs(t)) for t in range(5)] == [[1, 3, 2]] * 5
    assert not series.labels[:, 0].any()


def test_shapes_on_a_plain_ground_are_objects_under_any_model():
    series = gcut.track(np.where(passing() > 600, 30, 220).astype(np.uint8), Gcut(model="photo"))
    assert (series.holds_objects, series.n_tracks) == (True, 3)


def test_the_table_has_lineage_and_movement(family):
    table = family.table()
    rows = np.stack([table["time"], table["label"], table["parent"]], axis=1).tolist()
    assert rows[2:] == [[1, 1, 0], [1, 2, 0], [2, 3, 1], [2, 4, 1], [3, 2, 0], [3, 3, 1], [3, 4, 1]]
    assert (table["step_column"][6], table["speed"][6]) == pytest.approx((2, 1), abs=0.2)
    assert np.isnan(table["speed"][[0, 1, 4, 5]]).all()
    areas = [np.sum(family.labels[time] == label) for time, label, _ in rows]
    assert table["pixels"].tolist() == areas


def test_the_model_and_scale_are_chosen_once(monkeypatch):
    methods, run = [], Gcut.run
    monkeypatch.setattr(Gcut, "run", lambda self, job: methods.append(self) or run(self, job))
    series = gcut.track([np.zeros(SHAPE), *passing()])
    (chosen,) = set(methods[-5:])
    assert chosen.model == series.settings["model"] != "auto"
    assert chosen.object_size == series.settings["object_size"]


@pytest.mark.parametrize("empty", [np.zeros(SHAPE), frame_of([]), np.full(SHAPE, np.nan)])
def test_an_empty_frame_has_no_objects_and_loses_none(empty):
    frame = frame_of(passing_discs(0))
    series = gcut.track([empty, frame, empty, frame], Gcut(model="objects"))
    assert series.labels.max(axis=(1, 2)).tolist() == [0, 3, 0, 3]
    assert np.array_equal(series.labels[1], series.labels[3])
    assert not len(gcut.track([empty, empty]).table()["time"])


def test_volumes_are_followed():
    balls = [[(12, 14 + 3 * time, 14, 8), (12, 34, 36 - 3 * time, 8)] for time in range(2)]
    frames = [frame_of(each, shape=(24, 48, 52)) for each in balls]
    series = gcut.track(frames, OBJECTS, channel_axis=None)
    assert [numbers_at(*pair) for pair in zip(series.labels, balls, strict=True)] == [[1, 2]] * 2
    assert series.table()["step_row"][2:] == pytest.approx([3, 0], abs=0.5)


def test_a_videos_regions_follow_a_pan_outlast_a_black_frame_and_end_at_a_cut():
    photo, other = data.coffee()[::3, ::3], data.astronaut()[:402:3, :480:3]
    pan = [photo[:, left : left + 160] for left in (0, 6, 12)]
    series = gcut.track([*pan, 0 * other, pan[-1], other], Gcut(model="photo"))
    first, _, third, black, again, cut = series.labels
    assert first.all()
    assert np.mean(first[:, 12:] == third[:, :-12]) > 0.9
    assert not black.any()
    assert np.mean(again == third) > 0.9
    assert gcut.metrics.covering(cut, gcut.segment(other, Gcut(model="photo")).labels) == 1
    assert not series.table()["parent"].any()


@pytest.mark.parametrize(("n_blank", "is_kept"), [(2, True), (3, False)])
def test_a_videos_regions_outlast_two_blank_frames(n_blank, is_kept):
    photo = data.coffee()[::3, ::3]
    first, *_, last = gcut.track([photo, *[0 * photo] * n_blank, photo], Gcut(model="photo")).labels
    assert np.mean(first == last) == pytest.approx(float(is_kept), abs=0.05)


def test_the_stack_keeps_its_axes_and_can_be_read_by_time(family, tmp_path):
    for name in ("a.tif", "a.ome.zarr"):
        family.write(tmp_path / name)
        assert np.array_equal(gcut.read(tmp_path / name, time=3).pixels[..., 0], family.labels[3])
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        assert tiff.series[0].axes == "TYX"
        assert np.array_equal(tiff.asarray(), family.labels)


def test_the_zarr_is_valid(family, tmp_path):
    models = pytest.importorskip("ome_zarr_models.v05")
    family.write(tmp_path / "a.ome.zarr")
    labels = models.ImageLabel.from_zarr(zarr.open_group(tmp_path / "a.ome.zarr", mode="r"))
    assert [axis.name for axis in labels.attributes.ome.multiscales[0].axes] == list("tyx")


def test_the_challenges_layout_has_no_gaps(family, tmp_path):
    family.write(tmp_path / "a.ctc")
    tracks = np.loadtxt(tmp_path / "a.ctc/res_track.txt", int).tolist()
    assert tracks == [[1, 0, 1, 0], [2, 0, 1, 0], [3, 2, 3, 1], [4, 2, 3, 1], [5, 3, 3, 2]]
    for time in range(4):
        mask = tifffile.imread(tmp_path / f"a.ctc/mask00{time}.tif")
        assert set(mask.flat) == {0} | {n for n, first, last, _ in tracks if first <= time <= last}


def test_the_overlay_gives_an_object_one_colour(family, tmp_path):
    family.write(tmp_path / "a.gif")
    with PIL.Image.open(tmp_path / "a.gif") as animation:
        zoom, tints = animation.width / SHAPE[1], []
        assert animation.n_frames == 4
        for time, row, column in ((0, 55, 80), (3, 55, 84), (0, 37, 30)):
            animation.seek(time)
            tints.append(animation.convert("RGB").getpixel((column * zoom, row * zoom)))
    assert np.abs(np.subtract(tints[0], tints[1])).max() < 20
    assert np.abs(np.subtract(tints[0], tints[2])).max() > 20


def test_writing_harms_no_frame_or_folder(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", passing(2))
    (tmp_path / "mine.ctc").mkdir()
    series = gcut.track(path, OBJECTS)
    for name in ("a.tif", "mine.ctc"):
        with pytest.raises(gcut.OutputError, match="choose another name"):
            series.write(tmp_path / name)
    series.write(tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text())["files"] == ["a.tif"]
    with pytest.raises(gcut.OutputError, match="not an iterator"):
        gcut.track(iter(passing(2)), OBJECTS).write(tmp_path / "a.gif")


def test_frames_are_let_go_as_the_series_goes_on(monkeypatch):
    seen, n_alive, run = [], [], Gcut.run

    def watched(self, job):
        n_alive.append(sum(pixels() is not None for pixels in seen))
        seen.append(weakref.ref(job.image.pixels))
        return run(self, job)

    monkeypatch.setattr(Gcut, "run", watched)
    gcut.track((frame_of(passing_discs(0), seed=time) for time in range(16)), OBJECTS)
    assert 0 < max(n_alive) <= 6


def test_hela_cells_are_followed_through_their_divisions(shared):
    from benchmarks.tracking import lineage_scores, true_lineage

    folder = shared / "data/labelled/series/hela/val"
    series = gcut.track(folder / "images")
    parents = dict(zip(*map(series.table().get, ("label", "parent")), strict=True))
    scores = lineage_scores(series.labels, parents, *true_lineage(folder))
    assert scores.kept_links >= max(0.99 * scores.segmented_links, 0.96 * scores.links)
    assert scores.found_divisions >= 0.8 * scores.divisions
