import numpy as np
import PIL.Image
import pytest
from PIL import ImageDraw
from skimage import data

import gcut
from gcut.io.reading import read_markers


@pytest.mark.parametrize("sheet", [(0, 0, 0, 0), "white", "black"])
def test_each_colour_of_a_smoothed_brush_or_a_pencil_is_one_value(tmp_path, sheet):
    large = PIL.Image.new("RGBA", (400, 400), sheet)
    ImageDraw.Draw(large).line([(40, 40), (360, 80)], "red", 28)
    ImageDraw.Draw(large).line([(40, 202), (360, 202)], "blue", 28)
    painting = large.reduce(4)
    ImageDraw.Draw(painting).line([(10, 90), (90, 90)], "green")
    painting.save(tmp_path / "a.png")
    markers = read_markers(tmp_path / "a.png")
    thirds = [set(np.unique(rows)) for rows in np.array_split(markers, 3)]
    assert thirds == [{0, 1}, {0, 2}, {0, 3}]


def test_black_on_a_transparent_layer_is_a_marker(tmp_path):
    layer = np.zeros((20, 20, 4), np.uint8)
    layer[5:9, 5:9, 3] = 255
    PIL.Image.fromarray(layer).save(tmp_path / "a.png")
    assert np.array_equal(read_markers(tmp_path / "a.png"), layer[..., 3] > 0)


@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
def test_black_on_white_is_a_marker(tmp_path, mode):
    sheet = np.ones((20, 20), bool)
    sheet[5:9, 5:9] = False
    PIL.Image.fromarray(sheet).convert(mode).save(tmp_path / "a.png")
    assert np.array_equal(read_markers(tmp_path / "a.png"), ~sheet)


def test_labels_keep_their_values(tmp_path):
    labels = np.diag([7, 0, 3]).astype(np.uint8)
    PIL.Image.fromarray(labels).convert("RGBA").save(tmp_path / "a.png")
    assert np.array_equal(read_markers(tmp_path / "a.png"), labels)


def test_strokes_on_the_photo_itself_are_refused(tmp_path):
    photo = PIL.Image.fromarray(data.coffee())
    ImageDraw.Draw(photo).line([(40, 40), (360, 80)], "red", 8)
    photo.save(tmp_path / "a.png")
    with pytest.raises(gcut.InputError, match="save the strokes alone"):
        read_markers(tmp_path / "a.png")


@pytest.mark.parametrize("saving", ["grey layer", "palette layer", "palette on white"])
def test_strokes_give_the_same_markers_however_they_are_saved(tmp_path, saving):
    strokes = np.zeros((30, 30), np.uint8)
    strokes[5:9, 5:20], strokes[20:24, 5:20] = 1, 2
    if saving == "grey layer":
        picture = PIL.Image.fromarray(np.uint8([(0, 0), (0, 255), (200, 255)])[strokes])
    else:
        picture = PIL.Image.fromarray(2 - strokes)
        picture.putpalette([255, 0, 0, 0, 0, 255, 255, 255, 255])
    picture.save(tmp_path / "a.png", transparency=2 if saving == "palette layer" else None)
    assert np.array_equal(read_markers(tmp_path / "a.png"), strokes)


@pytest.mark.parametrize("transparency", [None, 0])
def test_a_palettes_indices_are_labels_if_the_sheet_is_0(tmp_path, transparency):
    labels = np.diag([7, 0, 3, 0]).astype(np.uint8)
    picture = PIL.Image.fromarray(labels)
    picture.putpalette([255] * 3 + list(range(21)))
    picture.save(tmp_path / "a.png", transparency=transparency)
    assert np.array_equal(read_markers(tmp_path / "a.png"), labels)


def test_255_is_a_label_like_any_other_in_an_array(tmp_path):
    labels = np.pad(np.uint8([[0, 1, 0]]), 9, constant_values=255)
    np.save(tmp_path / "a.npy", labels)
    assert np.array_equal(read_markers(tmp_path / "a.npy"), labels)
