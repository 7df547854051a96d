"""Nothing that the user has put in a layer is ever overwritten."""

import numpy as np
import pytest

from tests.scenes import quad, quadrants


def by_mouse(mode, *places, release=True):
    def edit(user, layer):
        layer.mode, layer.selected_label = mode, 9
        user.drag(*places, release=release)

    return edit


def undone(user, layer):
    layer.paint((8, 8), 9)
    layer.undo()


def assigned(user, layer):
    layer.data = layer.data * 2


def written_in_place(user, layer):
    layer.data[3, 3] = 9


def annotated(user, layer):
    user.wait_for_table()
    layer.features["note"] = "mine"


EDITS = {
    "brush": by_mouse("paint", (8, 8), (8, 20)),
    "fill": by_mouse("fill", (8, 8)),
    "erase": by_mouse("erase", (8, 8)),
    "polygon": lambda user, layer: layer.paint_polygon([(2, 2), (2, 20), (20, 2)], 9),
    "undone": undone,
    "assigned": assigned,
    "written in place": written_in_place,
    "annotated": annotated,
}
STEPS = {
    "segment": lambda user: user.segment(),
    "slide": lambda user: user.slide(-1),
    "merge": lambda user: user.merge((16, 16), (16, 48)),
    "split": lambda user: user.split((16, 16)),
    "scribble": lambda user: user.scribble(1, (16, 16)),
}


@pytest.mark.parametrize(
    ("edit", "step"), [*((edit, "slide") for edit in EDITS), *(("fill", step) for step in STEPS)]
)
def test_an_edited_layer_is_left_alone(segmented, edit, step):
    layer = segmented.regions
    EDITS[edit](segmented, layer)
    theirs = layer.data.copy()
    assert edit in ("undone", "annotated") or (theirs != quadrants()).any()
    np.testing.assert_array_equal(segmented.result.labels, quadrants())

    STEPS[step](segmented)
    assert segmented.regions is not layer
    assert layer in segmented.viewer.layers
    np.testing.assert_array_equal(layer.data, theirs)
    np.testing.assert_array_equal(segmented.regions.data, segmented.result.labels)


def test_a_stroke_that_is_under_way_goes_on(segmented):
    layer = segmented.regions
    by_mouse("paint", (8, 8), (8, 20), release=False)(segmented, layer)
    segmented.slide(-1)
    assert segmented.viewer.layers.selection.active is layer
    segmented.release((8, 20))
    assert layer.data[8, 8] == 9


def test_an_array_taken_from_the_layer_does_not_change(segmented):
    taken = segmented.regions.data
    segmented.slide(-1)
    np.testing.assert_array_equal(taken, quadrants())


def test_a_layer_of_the_same_name_is_left_alone(user):
    user.viewer.add_image(quad(), name="quad", rgb=True)
    theirs = user.viewer.add_labels(np.full((64, 64), 7), name="quad regions")
    assert user.segment() is not theirs
    assert (theirs.data == 7).all()


def test_a_renamed_layer_follows_steps_but_outlasts_a_new_run(segmented):
    layer = segmented.regions
    assert segmented.segment() is layer
    layer.name = "keep"
    segmented.slide(-1)
    assert segmented.regions is layer
    assert segmented.segment() is not layer
    assert layer.data.max() < 4


def test_a_deleted_layer_comes_back_with_the_next_step(segmented):
    segmented.viewer.layers.remove("quad regions")
    segmented.slide(-1)
    assert segmented.viewer.layers["quad regions"].data.max() < 4


def test_deleting_the_image_leaves_its_regions(segmented):
    segmented.viewer.layers.remove("quad")
    assert not segmented.widget.detail.isEnabled()
    np.testing.assert_array_equal(segmented.viewer.layers["quad regions"].data, quadrants())
