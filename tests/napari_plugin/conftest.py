import sys

import napari
import pytest
from napari.settings import get_settings
from qtpy.QtTest import QTest

from tests.napari_plugin.user import User
from tests.scenes import quad


@pytest.fixture(scope="session")
def viewer(tmp_path_factory):
    """One real window for all the tests, since it takes a second to open."""
    get_settings(tmp_path_factory.mktemp("napari") / "settings.yaml")
    viewer = napari.Viewer()
    viewer.window.resize(1200, 700)
    # napari frees a deleted layer's buffers in whichever OpenGL context is current: Mesa crashes.
    canvas = viewer.window._qt_viewer.canvas.native
    viewer.layers.events.removing.connect(lambda event: canvas.makeCurrent())
    yield viewer
    viewer.close()


@pytest.fixture
def user(viewer, monkeypatch):
    """A fresh widget in an empty viewer. An exception in any of Qt's slots fails the test."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))
    user = User(viewer)
    yield user
    viewer.dims.ndisplay = 2
    viewer.layers.clear()
    user.wait()
    if user.widget.parent():
        viewer.window.remove_dock_widget(user.dock)
    QTest.qWait(1)
    if errors:
        raise errors[0]


@pytest.fixture
def segmented(user):
    """The same, with four quadrants of 32 x 32 segmented."""
    user.viewer.add_image(quad(), name="quad", rgb=True)
    user.segment()
    return user
