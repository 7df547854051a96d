import numpy as np
import pytest
from qtpy.QtTest import QTest

from tests.napari_plugin.user import LEFT, wait_until
from tests.series import frame_of, passing, passing_discs


@pytest.fixture
def track(viewer):
    """Opens the widget on the viewer's layers, and presses its button."""
    docks = []

    def press():
        dock, widget = viewer.window.add_plugin_dock_widget("gcut", "Track")
        docks.append(dock)
        widget.model.input.setCurrentText("objects")
        QTest.mouseClick(widget.track_button, LEFT)
        wait_until(lambda: not widget.runner.is_busy)
        return widget.status.message.text()

    yield press
    viewer.layers.clear()
    viewer.window.remove_dock_widget(*docks)


@pytest.mark.parametrize("channels_at", [None, 0, 1])
def test_labels_and_tracks_lie_over_the_series(viewer, track, channels_at):
    frames, names = passing(), ["t", "y", "x"]
    if channels_at is not None:
        frames = np.stack([frames, frames], channels_at)
        names.insert(channels_at, "c")
    sides = np.arange(frames.ndim) + 2.0
    image = viewer.add_image(frames, axis_labels=names, scale=sides, translate=10 * sides)
    assert track() == "3 tracks in 5 frames"
    _, labels, tracks = viewer.layers
    assert np.array_equal(tracks.features[["label", "time"]], tracks.data[:, :2])
    for time in (0, 4):
        for number, (row, column, _) in zip((1, 3, 2), passing_discs(time), strict=True):
            index = {"t": time, "c": 0.5, "y": row, "x": column}
            place = image.data_to_world([index[name] for name in names])
            assert labels.data[*np.rint(labels.world_to_data(place)).astype(int)] == number
            (point,) = tracks.data[(tracks.data[:, :2] == (number, time)).all(axis=1), 1:]
            assert tracks.data_to_world(point) == pytest.approx(place[-tracks.ndim :], abs=2)


def test_the_tracks_layer_joins_daughters_to_their_mother(viewer, track):
    viewer.add_image(np.stack([frame_of([(32, 30, 9)]), frame_of([(20, 30, 6), (44, 30, 6)])]))
    viewer.layers[0].axis_labels = ("time", "y", "x")
    track()
    assert viewer.layers[-1].graph == {2: [1], 3: [1]}


def test_a_picture_is_refused(viewer, track):
    viewer.add_image(frame_of([]))
    assert "time axis" in track()
