import dask.array
import numpy as np
import PIL.Image
import pytest
import tifffile
import zarr
from skimage import data

import gcut
from gcut.io.frames import frames_of
from tests.series import save_video

STACK = np.random.default_rng(0).integers(0, 256, (5, 2, 16, 32), np.uint8)
IMAGE = gcut.Image.from_array(STACK[0, 0])


def pixels(source, **options):
    return np.stack([frame.pixels for frame in frames_of(source, **options)])


@pytest.mark.parametrize("axes", ["TYX", "ZYX", None])
def test_a_lone_stack_is_time_whatever_it_is_called(tmp_path, axes):
    options = {"imagej": True, "metadata": {"axes": axes}} if axes else {}
    tifffile.imwrite(path := tmp_path / "a.tif", STACK[:, 0], **options)
    assert np.array_equal(pixels(path)[..., 0], STACK[:, 0])


@pytest.mark.parametrize(
    ("axes", "order", "expected"),
    [
        ("TZYX", (0, 1, 2, 3), STACK[..., None]),
        ("ZTYX", (1, 0, 2, 3), STACK[..., None]),
        ("TCYX", (0, 1, 2, 3), STACK.transpose(0, 2, 3, 1)),
    ],
)
def test_named_axes_are_kept(tmp_path, axes, order, expected):
    tifffile.imwrite(
        path := tmp_path / "a.ome.tif", STACK.transpose(order), metadata={"axes": axes}
    )
    assert np.array_equal(pixels(path), expected)
    with pytest.raises(gcut.InputError, match=r"--time N.*gcut track"):
        gcut.read(path)


def test_unnamed_axes_after_time_must_be_told(tmp_path):
    np.save(path := tmp_path / "a.npy", STACK)
    with pytest.raises(gcut.InputError, match="--volume"):
        pixels(path)
    assert np.array_equal(pixels(path, channel_axis=None)[..., 0], STACK)
    assert np.array_equal(pixels(path, channel_axis=1, bands=[1])[..., 0], STACK[:, 1])


@pytest.mark.parametrize("wrap", [np.asarray, dask.array.from_array, zarr.array])
def test_an_arrays_axes_count_as_a_files_do(wrap):
    assert np.array_equal(pixels(wrap(STACK), channel_axis=1), STACK.transpose(0, 2, 3, 1))
    with pytest.raises(gcut.OptionError, match="time axis"):
        pixels(wrap(STACK), channel_axis=0)


@pytest.mark.parametrize("name", ["a.gif", "a.png"])
def test_an_animation_is_a_series(tmp_path, name):
    first, *others = map(PIL.Image.fromarray, STACK[:, 0])
    first.save(tmp_path / name, save_all=True, append_images=others)
    assert np.array_equal(pixels(tmp_path / name)[..., 0], STACK[:, 0])


def test_files_sort_as_people_number_them(tmp_path):
    for number, name in enumerate(["t1.png", "T2.png", "t010.png", "t11.png"]):
        PIL.Image.new("L", (4, 4), number).save(tmp_path / name)
    for other in ("notes.txt", "._t3.png", "t.tracks.tif"):
        (tmp_path / other).touch()
    assert pixels(tmp_path)[:, 0, 0, 0].tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "no frames"),
        (STACK[0, 0], "time first"),
        ([STACK[0, 0], STACK[0, 0, :8]], "frame 1 has 32 x 8 pixels.*first has 32 x 16"),
        ([IMAGE.with_spacing(1), IMAGE.with_spacing(2)], "frame 1 has pixels of"),
    ],
)
def test_what_is_no_series_is_refused(source, message):
    with pytest.raises(gcut.InputError, match=message):
        pixels(source)


def test_a_frame_that_states_no_pixel_size_has_the_first_ones():
    assert [frame.spacing for frame in frames_of([IMAGE.with_spacing(2), IMAGE])] == [(2, 2)] * 2


def test_a_video_keeps_its_depth(tmp_path):
    pytest.importorskip("av")
    frames = STACK[:, 0] * np.uint16(200)
    path = save_video(tmp_path / "a.mkv", frames, "ffv1", "gray16le")
    assert np.array_equal(pixels(path)[..., 0], frames)
    with pytest.raises(gcut.InputError, match="video: use gcut track"):
        gcut.read(path)


@pytest.mark.parametrize(
    ("a", "b", "c", "d", "upright"),
    [
        (0, 1, -1, 0, np.rot90(STACK[:, 0], -1, axes=(1, 2))),
        (-1, 0, 0, 1, STACK[:, 0, :, ::-1]),
        (0, 1, 1, 0, STACK[:, 0].swapaxes(1, 2)),
    ],
)
def test_a_phones_video_is_turned_upright(tmp_path, a, b, c, d, upright):
    pytest.importorskip("av")
    path = save_video(tmp_path / "a.mov", STACK[:, 0], "png", "gray")
    content = bytearray(path.read_bytes())
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 20] = (np.array([a, b, 0, c, d]) << 16).astype(">i4").tobytes()
    path.write_bytes(content)
    assert np.array_equal(pixels(path)[..., 0], upright)


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.mkv"])
def test_a_video_that_is_cut_short_is_refused(tmp_path, name):
    pytest.importorskip("av")
    frames = np.random.default_rng(0).integers(0, 256, (20, 64, 64), np.uint8)
    path = save_video(tmp_path / name, frames, **({"movflags": "faststart"} if "4" in name else {}))
    assert len(pixels(path)) == 20
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(gcut.InputError, match=r"frame \d+: .*damaged"):
        pixels(path)


def test_damage_within_a_video_is_not_painted_over(tmp_path):
    pytest.importorskip("av")
    path = save_video(tmp_path / "a.mp4", [data.camera()[n:][:256] for n in range(4)], "libx264")
    content = bytearray(path.read_bytes())
    content[3000:3600] = np.random.default_rng(0).bytes(600)
    path.write_bytes(content)
    with pytest.raises(gcut.InputError, match="damaged"):
        pixels(path)


def test_a_playlist_under_a_videos_name_opens_no_other_file(tmp_path, monkeypatch):
    pytest.importorskip("av")
    monkeypatch.chdir(tmp_path)
    save_video("other.avi", STACK[:, 0])
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.avi\n")
    with pytest.raises(gcut.InputError, match="damaged or unsupported"):
        pixels("a.mp4")
