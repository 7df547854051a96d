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
