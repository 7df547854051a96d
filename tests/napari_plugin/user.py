"""Works the widget as a person does: with Qt's mouse events, on its buttons and on the canvas."""

import time

import numpy as np
from qtpy.QtCore import QEventLoop, QPoint, Qt, QTimer
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

LEFT = Qt.MouseButton.LeftButton


def wait_until(is_done, seconds=120):
    """Run the event loop, without a pause once an event has made `is_done()` true."""
    deadline, alarm = time.monotonic() + seconds, QTimer()
    alarm.start(50)
    while not is_done():
        assert time.monotonic() < deadline, "timed out"
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


class User:
    """Opens the plugin from napari's own list of plugins. Places are in the viewer's world."""

    def __init__(self, viewer):
        self.viewer = viewer
        self.dock, self.widget = viewer.window.add_plugin_dock_widget("gcut", "Segment")
        self.canvas = viewer.window._qt_viewer.canvas.native

    @property
    def regions(self):
        """The newest layer of regions."""
        return self.widget.session.regions.layer

    @property
    def result(self):
        return self.widget.session.state.result

    @property
    def message(self):
        return self.widget.status.message.text()

    def wait(self):
        QApplication.processEvents()
        wait_until(lambda: not self.widget.session.steps.is_busy)

    def wait_for_table(self):
        wait_until(lambda: not self.regions.features.empty)
        return self.regions.features

    def press(self, button, wait=True):
        QTest.mouseClick(button, LEFT)
        if wait:
            self.wait()

    def segment(self, method=None):
        if method:
            self.widget.method.choice.setCurrentText(method)
        self.press(self.widget.segment_button)
        return self.regions

    def slide(self, steps):
        for _ in range(abs(steps)):
            QTest.keyClick(self.widget.detail, Qt.Key.Key_Right if steps > 0 else Qt.Key.Key_Left)
        self.wait()

    def take(self, tool):
        if not self.widget.tools[tool].isChecked():
            self.press(self.widget.tools[tool])

    def merge(self, first, second):
        self.take("Merge")
        self.drag(first)
        self.drag(second)

    def split(self, place):
        self.take("Split")
        self.drag(place)

    def scribble(self, label, *places):
        self.press(self.widget.scribble_button)
        self.widget.markers.layer.selected_label = label
        self.drag(*places)

    def drag(self, *places, release=True):
        """Press at the first place and move through the others. One place makes a click."""
        points = [self.on_canvas(place) for place in places]
        QTest.mousePress(self.canvas, LEFT, pos=points[0])
        for point in points[1:]:
            QTest.qWait(20)  # napari drops moves that come faster.
            QTest.mouseMove(self.canvas, point)
        if release:
            self.release(places[-1])

    def release(self, place):
        QTest.mouseRelease(self.canvas, LEFT, pos=self.on_canvas(place))
        self.wait()

    def on_canvas(self, place):
        camera, size = self.viewer.scene.camera, self.canvas.size()
        down, right = (np.array(place) - camera.center[-2:]) * camera.zoom
        return QPoint(round(size.width() / 2 + right), round(size.height() / 2 + down))
