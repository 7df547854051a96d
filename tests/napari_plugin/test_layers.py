"""Every kind of image layer: volumes, extra axes, transforms, pyramids and lazy pixels."""

from enum import Enum

import dask.array as da
import numpy as np
import pytest
import zarr
from napari.layers import Image

from gcut.napari_plugin import regions, tools
from gcut.napari_plugin.selection import Role, guess_roles
from tests.scenes import noisy, quad, quadrants, stripes

DEPTH, CHANNELS, STEP = Role


def ball():
    return np.linalg.norm(np.indices((32, 32, 32)) - 15.5, axis=0) < 10


def series():
    """Steps with 2, 3 and 4 stripes."""
    return np.stack([stripes(count, 60 // count) for count in (2, 3, 4)]).astype(np.uint8)


def value_at(layer, place):
    return layer.get_value(place, world=True)


def test_the_labels_take_on_the_transforms_and_the_table_the_scale(user):
    image = user.viewer.add_image(
        quad(),
        rgb=True,
        scale=(2, -0.5),
        translate=(5, 7),
        rotate=20,
        affine=[[3, 0, 1], [0, 3, 2], [0, 0, 1]],
        units="um",
        axis_labels=("y", "x"),
    )
    layer = user.segment()
    assert (layer.units, layer.axis_labels) == (image.units, image.axis_labels)
    np.testing.assert_allclose(user.wait_for_table()["area"][1:], 32 * 32 * 9)
    image.shear, image.translate = [0.3], (40, 40)
    moved = user.segment()
    for place in [(0, 0), (63, 0), (10, 50)]:
        np.testing.assert_allclose(moved.data_to_world(place), image.data_to_world(place))
    assert len(user.viewer.layers) == 2


def test_a_volume_keeps_its_scale_and_shows_its_objects(user):
    pixels = noisy(60 + 120 * ball(), 5)
    image = user.viewer.add_image(pixels, scale=(0.002, 1, 1), units=("mm", "um", "um"))
    layer = user.segment()
    assert np.mean(layer.data == ball() + 1) > 0.99
    np.testing.assert_array_equal(layer.scale, image.scale)
    table = user.wait_for_table()
    np.testing.assert_allclose(table["volume"][1:], 2 * table["pixels"][1:])
    assert [layer.get_color(label)[3] for label in (1, 2)] == [0, 1]


def test_a_volume_is_steered_in_its_slices(user):
    user.viewer.add_image(noisy(60 + 120 * ball(), 5))
    layer = user.segment()
    user.merge((16, 16), (2, 2))
    assert layer.data.max() == 1
    user.press(user.widget.undo_button)
    user.scribble(1, (2, 2))
    user.scribble(2, (16, 14), (16, 18))
    assert np.mean(layer.data == ball() + 1) > 0.99
    user.viewer.dims.ndisplay = 3
    user.split((16, 16))
    assert "2-D view" in user.message


def test_a_method_that_takes_no_volumes_says_so(user):
    user.viewer.add_image(ball().astype(np.uint8))
    assert user.segment("gencut") is None
    assert "cannot segment a volume" in user.message


@pytest.mark.parametrize(
    ("shape", "options", "roles"),
    [
        ((9,), {}, [DEPTH]),
        ((2,), {}, [CHANNELS]),
        ((2,), {"axis_labels": "zyx"}, [DEPTH]),
        ((9,), {"axis_labels": ("Time", "y", "x")}, [STEP]),
        ((9,), {"units": ("s", "um", "um")}, [STEP]),
        ((3, 9), {}, [STEP, DEPTH]),
        ((9, 9, 1), {}, [STEP, DEPTH, STEP]),
        ((9, 6, 9), {"axis_labels": "tczyx"}, [STEP, CHANNELS, DEPTH]),
    ],
)
def test_axes_are_guessed_from_names_units_and_lengths(shape, options, roles):
    options = {name: tuple(value) for name, value in options.items()}
    assert guess_roles(Image(np.zeros((*shape, 8, 8)), **options)) == roles


def test_each_step_of_a_series_gets_a_layer_at_that_step(user):
    viewer = user.viewer
    viewer.add_image(series(), name="film", scale=(5, 1, 1), translate=(100, 0, 0))
    user.widget.axes.choices[0].setCurrentText(STEP)
    user.widget.method.model.input.setCurrentText("photo")
    for step in (2, 1):
        viewer.dims.set_current_step(0, step)
        assert user.segment().data.max() == step + 2
    last, middle = viewer.layers["film [2] regions"], viewer.layers["film [1] regions"]
    assert [value_at(layer, (105, 5, 55)) for layer in (last, middle)] == [None, 3]
    assert viewer.dims.nsteps[0] == 3

    viewer.dims.set_current_step(0, 0)
    user.split((5, 5))
    assert "outside" in user.message


def test_a_step_is_found_in_a_viewer_of_other_units(user):
    user.viewer.add_image(series(), scale=(60, 1, 1), units=("s", "um", "um"))
    film = user.viewer.add_image(series(), name="film", units=("min", "um", "um"))
    user.widget.image.choose(film)
    user.viewer.dims.set_current_step(0, 1)
    assert user.segment().name == "film [1] regions"


def test_clicks_and_scribbles_land_on_a_volume_of_mixed_units(user):
    user.viewer.add_image(
        noisy(60 + 120 * ball(), 5), scale=(0.002, 1, 1), units=("mm", "um", "um")
    )
    layer = user.segment()
    user.merge((16, 16), (2, 2))
    assert layer.data.max() == 1
    user.scribble(1, (16, 16))
    assert user.widget.markers.layer.data[user.viewer.dims.current_step[0], 16, 16] == 1


def test_channels_are_segmented_together_and_all_show_the_labels(user):
    halves = np.stack([quadrants() > 2, quadrants() % 2 == 0])
    image = user.viewer.add_image(noisy(60 + 120 * halves, 3))
    layer = user.segment()
    np.testing.assert_array_equal(layer.data, [quadrants()])
    for channel in range(2):
        user.viewer.dims.set_current_step(0, channel)
        assert value_at(image, (channel, 48, 48)) > 150
        assert value_at(layer, (channel, 48, 48)) == 4


def test_markers_may_cover_the_whole_series(user):
    user.viewer.add_image(series(), axis_labels=("t", "y", "x"))
    markers = np.zeros(series().shape, int)
    markers[1, 9, 5:35], markers[1, 9, 50], markers[0] = 1, 2, 3
    user.widget.markers.choose(user.viewer.add_labels(markers))
    assert user.segment().data[0, 30, [5, 30, 55]].tolist() == [1, 1, 2]


def test_the_axes_follow_a_layer_that_changes(user):
    image = user.viewer.add_image(series()[0])
    image.data = series()
    image.axis_labels = ("t", "y", "x")
    assert user.widget.axes.roles() == [STEP]
    assert user.segment().data.shape == (1, 64, 60)


def test_two_depths_are_refused(user):
    user.viewer.add_image(np.zeros((5, 5, 8, 8)))
    user.widget.axes.choices[0].setCurrentText(DEPTH)
    user.segment()
    assert "only one axis can be depth" in user.message


def test_transparent_pixels_are_in_no_region(user):
    user.viewer.add_image(np.dstack([quad() / 255, quadrants() < 4]), rgb=True)
    np.testing.assert_array_equal(user.segment().data, quadrants() % 4)
    user.split((48, 48))
    assert "no region there" in user.message


def test_a_pyramid_is_segmented_at_full_size(user):
    user.viewer.add_image([quad(), quad()[::2, ::2]], rgb=True)
    np.testing.assert_array_equal(user.segment().data, quadrants())


@pytest.mark.parametrize("lazily", [da.from_array, zarr.array])
def test_a_lazy_layer_gets_lazy_labels_that_can_be_steered(user, lazily):
    user.viewer.add_image(lazily(quad(), chunks=(40, 40, 3)), rgb=True)
    layer = user.segment()
    assert isinstance(layer.data, da.Array)
    np.testing.assert_array_equal(layer.data, quadrants())
    user.merge((16, 16), (16, 48))
    assert user.wait_for_table()["pixels"].tolist() == [0, 2048, 1024, 1024]
    user.split((16, 16))
    np.testing.assert_array_equal(layer.data, quadrants())

    layer.data[3, 3] = 9
    user.scribble(1, (16, 16))
    assert layer.data[3, 3] == 9
    assert np.max(user.regions.data) == 2


class Backed(da.Array):
    """Readers of microscope files return such subclasses."""


class Foreign:
    """No more than napari asks of an array. Its type is not NumPy's, as in TensorStore."""

    def __init__(self, pixels):
        self.shape, self.ndim, self.size = pixels.shape, pixels.ndim, pixels.size
        self.dtype, self._pixels = Enum("Type", "uint8").uint8, pixels

    def __getitem__(self, key):
        return self._pixels[key]


@pytest.mark.parametrize("wrap", [lambda a: Backed(a.dask, a.name, a.chunks, meta=a), Foreign])
def test_any_array_that_napari_shows_is_segmented(user, wrap):
    user.viewer.add_image(wrap(da.from_array(quad().astype(np.uint8))), rgb=True)
    np.testing.assert_array_equal(user.segment().data, quadrants())


def test_large_lazy_labels_are_a_pyramid_whose_top_is_in_memory(user, monkeypatch):
    monkeypatch.setattr(regions, "_OVERVIEW_SIDE", 16)
    user.viewer.add_image([da.from_array(quad()[::step, ::step]) for step in (1, 2)], rgb=True)
    layer = user.segment()
    assert [type(level) for level in layer.data] == [da.Array, da.Array, np.ndarray]
    np.testing.assert_array_equal(layer.data[2], quadrants(16))
    user.wait_for_table()
    assert "label: 4" in layer.get_status((48, 48))["value"]
    user.scribble(1, (16, 16))
    assert user.regions is layer
    assert [np.max(level) for level in layer.data] == [2, 2, 2]


def test_an_image_past_memory_takes_no_scribbles(user, monkeypatch):
    monkeypatch.setattr(tools, "MAX_PIXELS", 4000)
    user.viewer.add_image(da.from_array(quad()), rgb=True)
    user.press(user.widget.scribble_button)
    assert "4,000 pixels at most" in user.message
