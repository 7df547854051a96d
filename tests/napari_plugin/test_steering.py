"""The slider, merging, splitting, scribbles, undo, colours and the table."""

import weakref

import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from skimage import data

import gcut
from tests.napari_plugin.user import LEFT, wait_until
from tests.scenes import quad, quadrants

ONE, TWO, THREE, FOUR = (16, 16), (16, 48), (48, 16), (48, 48)


def corners(user):
    return [user.regions.data[place] for place in (ONE, TWO, THREE, FOUR)]


def test_the_slider_steps_as_finer_and_coarser_do(user):
    user.viewer.add_image(data.coins())
    layer, result = user.segment(), gcut.segment(data.coins())
    user.slide(2)
    np.testing.assert_array_equal(layer.data, result.finer().finer().labels)
    assert user.widget.count.value() == layer.data.max()
    user.slide(-3)
    np.testing.assert_array_equal(layer.data, result.coarser().labels)
    user.widget.count.setValue(7)
    user.wait()
    np.testing.assert_array_equal(layer.data, result.at(7).labels)


def test_two_clicks_merge_and_one_splits(segmented):
    segmented.merge(ONE, TWO)
    assert corners(segmented) == [1, 1, 2, 3]
    segmented.split(TWO)
    np.testing.assert_array_equal(segmented.regions.data, quadrants())
    assert len(segmented.viewer.layers) == 2


def test_clicks_find_their_pixels_through_the_transforms(user):
    image = user.viewer.add_image(quad(), rgb=True, scale=(3, 0.5), translate=(70, -9), rotate=30)
    user.segment()
    user.merge(image.data_to_world(THREE), image.data_to_world(FOUR))
    assert corners(user) == [1, 2, 3, 3]


def test_a_drag_pans_and_a_tool_put_down_does_nothing(segmented):
    segmented.take("Split")
    segmented.drag(ONE, (20, 20), (26, 26))
    segmented.press(segmented.widget.tools["Split"])
    segmented.drag(ONE)
    assert segmented.result.n_regions == 4


@pytest.mark.parametrize(
    ("second", "message"),
    [(FOUR, "touch"), ((17, 27), "two different regions"), ((32, -1.5), "outside")],
)
def test_an_impossible_merge_is_explained(segmented, second, message):
    segmented.merge(ONE, second)
    assert message in segmented.message
    assert corners(segmented) == [1, 2, 3, 4]


def test_undo_goes_back_a_step_at_a_time(segmented):
    undo = segmented.widget.undo_button
    assert not undo.isEnabled()
    segmented.merge(ONE, TWO)
    segmented.slide(1)
    segmented.slide(1)
    segmented.press(undo)
    assert corners(segmented) == [1, 1, 2, 3]
    segmented.segment()
    segmented.press(undo)
    assert corners(segmented) == [1, 1, 2, 3]
    segmented.press(undo)
    assert corners(segmented) == [1, 2, 3, 4]
    assert not undo.isEnabled()


def test_undo_keeps_no_labels_and_counts_each_hasty_press(segmented):
    first = weakref.ref(segmented.result.labels)
    for _ in range(3):
        segmented.split(ONE)
    segmented.wait_for_table()
    assert first() is None
    for _ in range(4):
        segmented.widget.session.undo()
    segmented.wait()
    np.testing.assert_array_equal(segmented.regions.data, quadrants())


def test_scribbles_steer_the_result_while_they_are_drawn(segmented):
    segmented.scribble(1, ONE, TWO)
    scribbles = segmented.widget.markers.layer
    scribbles.selected_label = 2
    segmented.drag(THREE, (48, 30), FOUR, release=False)
    wait_until(lambda: corners(segmented) == [1, 1, 2, 2])
    segmented.release(FOUR)
    assert segmented.viewer.layers.selection.active == scribbles
    expected = gcut.segment(quad(), markers=scribbles.data)
    np.testing.assert_array_equal(segmented.regions.data, expected.labels)

    scribbles.undo()
    scribbles.undo()
    segmented.wait()
    assert corners(segmented) == [1, 2, 3, 4]


def test_deleting_the_scribbles_keeps_their_result(segmented):
    segmented.scribble(1, ONE, TWO)
    segmented.scribble(2, THREE, FOUR)
    segmented.viewer.layers.remove("quad scribbles")
    segmented.wait()
    assert corners(segmented) == [1, 1, 2, 2]


def test_hidden_scribbles_come_back_with_the_brush(segmented):
    segmented.scribble(1, ONE, TWO)
    segmented.widget.markers.layer.visible = False
    segmented.scribble(2, THREE, FOUR)
    assert corners(segmented) == [1, 1, 2, 2]


def test_scribbles_do_not_carry_over_to_another_image(segmented):
    segmented.scribble(1, ONE, TWO)
    segmented.widget.image.choose(segmented.viewer.add_image(quad(seed=1), rgb=True))
    assert segmented.segment().data.max() == 4


def test_markers_of_the_wrong_shape_are_explained(segmented):
    segmented.widget.markers.choose(segmented.viewer.add_labels(np.ones((9, 9), int)))
    segmented.wait()
    assert "shape" in segmented.message
    assert corners(segmented) == [1, 2, 3, 4]


def test_markers_on_masked_pixels_alone_are_explained(user):
    user.viewer.add_image(np.where(quadrants() == 1, np.nan, quadrants()))
    user.segment()
    user.scribble(1, ONE)
    assert "masked" in user.message


def test_a_seeded_method_asks_for_scribbles_and_runs_again_on_each(user):
    user.viewer.add_image(quad(), rgb=True)
    assert user.segment("region-growing") is None
    assert "needs markers" in user.message
    user.scribble(1, ONE)
    user.scribble(2, FOUR)
    user.segment()
    user.scribble(3, TWO)
    expected = gcut.segment(quad(), "region-growing", markers=user.widget.markers.layer.data)
    np.testing.assert_array_equal(user.regions.data, expected.labels)


def test_regions_keep_their_colours_on_screen_when_their_labels_change(segmented):
    def colours():
        QTest.qWait(20)
        picture = segmented.canvas.grabFramebuffer()
        return [picture.pixel(segmented.on_canvas(at)) for at in ((8, 40), THREE, FOUR)]

    before = colours()
    segmented.merge(ONE, TWO)
    after = colours()
    assert after[1:] == before[1:]
    assert after[0] != before[0]


def test_show_selected_holds_as_the_colours_grow_in_number(user):
    user.viewer.add_image(data.coins())
    user.widget.method.model.input.setCurrentText("photo")
    layer = user.segment()
    layer.selected_label, layer.show_selected_label = 3, True
    user.widget.count.setValue(300)
    user.wait()
    assert layer.data.max() == 300
    assert np.flatnonzero(layer.colormap.map(np.arange(301))[:, 3]).tolist() == [3]


def test_each_label_has_its_own_row_of_the_table(segmented):
    layer = segmented.regions
    assert segmented.wait_for_table()["label"].tolist() == [0, 1, 2, 3, 4]
    segmented.merge(ONE, TWO)
    assert len(layer.features) != 5
    assert segmented.wait_for_table()["pixels"].tolist() == [0, 2048, 1024, 1024]
    assert "label: 1, pixels: 2048" in layer.get_status(TWO)["value"]
    assert "label: 3, pixels: 1024" in layer.get_status(FOUR)["value"]


def test_other_listeners_hear_of_the_new_data(segmented):
    segmented.wait_for_table()
    heard = []
    segmented.regions.events.data.connect(lambda event: heard.append(event.value.max()))
    segmented.merge(ONE, TWO)
    segmented.wait_for_table()
    assert heard == [3]


def test_clicks_select_a_thing_and_undo_takes_them_back(segmented):
    layers = segmented.viewer.layers
    segmented.take("Select")
    segmented.drag(ONE)
    first = layers["quad selected"].data.copy()
    segmented.drag(FOUR)
    QTest.mouseClick(
        segmented.canvas, LEFT, Qt.KeyboardModifier.ShiftModifier, segmented.on_canvas(TWO)
    )
    segmented.wait()
    assert [layers["quad selected"].data[place] for place in (ONE, TWO, FOUR)] == [1, 0, 1]
    assert [is_inside for _, is_inside in segmented.widget.clicks.selecting.clicks] == [1, 1, 0]
    segmented.press(segmented.widget.undo_button)
    segmented.press(segmented.widget.undo_button)
    np.testing.assert_array_equal(layers["quad selected"].data, first)

    layers["quad selected"].data[0, 0] = 7
    segmented.drag(TWO)
    assert (layers["quad selected"].data[0, 0], layers[-1].data[TWO], len(layers)) == (7, 1, 4)
