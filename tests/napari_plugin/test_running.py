"""Choosing a method, running it, cancelling it, and being told what went wrong."""

import subprocess
import sys
import threading
import time
from dataclasses import dataclass, fields
from typing import Literal

import numpy as np
import pytest
from napari.utils.notifications import notification_manager
from qtpy.QtTest import QTest
from skimage import data

import gcut
from gcut.methods import METHODS, Gcut
from gcut.runtime import progress
from gcut.types.method import Method, setting
from tests.napari_plugin.user import wait_until
from tests.scenes import quad, quadrants


@pytest.fixture
def trial(monkeypatch):
    """A method that the widget has never heard of. It can be made to last, or to fail."""

    @dataclass(frozen=True, kw_only=True)
    class Trial(Method):
        """A method for trying the widget."""

        name = "trial"
        runs = []  # noqa: RUF012
        ended = threading.Event()

        course: Literal["quick", "endless", "faulty"] = setting("quick", "How it goes.")
        count: int | None = setting(None, "A count.", low=1, high=9)
        share: float = setting(0.5, "A share.")
        is_on: bool = setting(False, "A switch.")
        word: str = setting("none", "A word.")

        def run(self, job):
            self.runs.append((self, threading.current_thread()))
            try:
                while self.course == "endless":
                    progress.report("waiting", 0.25)
                    time.sleep(0.005)
                if self.course == "faulty":
                    raise ZeroDivisionError("a fault")
                return Gcut().run(job)
            finally:
                self.ended.set()

    monkeypatch.setitem(METHODS, "trial", Trial)
    return Trial


@pytest.fixture
def trying(trial, user):
    user.viewer.add_image(quad(), name="quad", rgb=True)
    user.widget.method.choice.setCurrentText("trial")
    return user


def start_endless(user):
    user.widget.method.settings["course"].input.setCurrentText("endless")
    user.press(user.widget.segment_button, wait=False)
    status = user.widget.status
    wait_until(lambda: status.cancel_button.isVisible() and "waiting" in status.stage.text())


def test_segment_gives_what_the_library_gives(user):
    user.viewer.add_image(data.coins(), name="coins")
    layer = user.segment()
    assert layer.name == "coins regions"
    result = gcut.segment(data.coins())
    np.testing.assert_array_equal(layer.data, result.labels)
    assert user.message.startswith(
        f"{result.n_regions} regions in coins (model {result.derived['model']}"
    )


def test_every_method_shows_its_settings_and_keeps_its_defaults(user):
    form = user.widget.method
    for name, method in METHODS.items():
        form.choice.setCurrentText(name)
        assert list(form.settings) == [field.name for field in fields(method) if field.metadata]
        assert form.method() == method()


def test_a_new_method_gets_its_settings_and_runs_on_another_thread(trial, trying):
    inputs = {name: field.input for name, field in trying.widget.method.settings.items()}
    for name, text in {"count": "3", "share": "1e-3", "word": "hello"}.items():
        QTest.keyClicks(inputs[name], text)
    inputs["is_on"].setCurrentText("True")
    QTest.keyClicks(trying.widget.method.options["n_regions"].input, "2")
    assert trying.segment().data.max() == 2
    ((method, thread),) = trial.runs
    assert method == trial(count=3, share=0.001, is_on=True, word="hello")
    assert thread is not threading.main_thread()


@pytest.mark.parametrize("text", ["12", "2.5", "many"])
def test_a_wrong_setting_is_explained(trial, trying, text):
    QTest.keyClicks(trying.widget.method.settings["count"].input, text)
    assert trying.segment() is None
    assert "count must be a whole number from 1 to 9" in trying.message


def test_a_fault_reaches_the_user_and_the_widget_goes_on(trial, trying):
    trying.widget.method.settings["course"].input.setCurrentText("faulty")
    trying.segment()
    assert trying.message == "ZeroDivisionError: a fault"
    assert isinstance(notification_manager.records[-1].exception, ZeroDivisionError)
    np.testing.assert_array_equal(trying.segment("gcut").data, quadrants())


def test_cancel_stops_the_work_and_keeps_the_last_result(trial, trying):
    layer = trying.segment()
    trial.ended.clear()
    start_endless(trying)
    assert trying.widget.status.bar.value() == 25
    trying.press(trying.widget.status.cancel_button)
    assert trial.ended.is_set()
    assert trying.message == "Cancelled."
    assert not trying.widget.status.bar.isVisible()
    np.testing.assert_array_equal(layer.data, quadrants())


def test_a_second_run_takes_the_place_of_the_first(trial, trying):
    start_endless(trying)
    assert trying.segment("gcut").data.max() == 4


@pytest.mark.parametrize("what", ["image", "dock"])
def test_removing_the_image_or_the_dock_stops_the_work(trial, trying, what):
    start_endless(trying)
    if what == "image":
        trying.viewer.layers.remove("quad")
    else:
        trying.viewer.window.remove_dock_widget(trying.dock)
    trying.wait()
    assert trial.ended.is_set()
    assert "quad regions" not in trying.viewer.layers


CLOSING = """
import threading, time
import napari, numpy
from qtpy.QtCore import QTimer
import gcut
from gcut.runtime import progress

stopped = threading.Event()

def endless(*arguments, **options):
    try:
        while True:
            progress.report("waiting")
            time.sleep(0.005)
    finally:
        stopped.set()
        time.sleep(0.3)
        print("and Python waited")

gcut.segment = endless
viewer = napari.Viewer()
viewer.add_image(numpy.eye(9))
_, widget = viewer.window.add_plugin_dock_widget("gcut", "Segment")
widget.segment_button.click()
QTimer.singleShot(300, viewer.window.close)
napari.run()
print(stopped.wait(10))
"""


def test_closing_the_window_stops_the_work_and_ends_cleanly(tmp_path, monkeypatch):
    monkeypatch.setenv("NAPARI_CONFIG", str(tmp_path / "settings.yaml"))
    run = subprocess.run([sys.executable, "-c", CLOSING], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "True\nand Python waited\n"), run.stderr
    assert "Traceback" not in run.stderr


def test_the_list_of_images_follows_the_viewer(user):
    assert not user.widget.segment_button.isEnabled()
    first, second = (user.viewer.add_image(quad(), name=name, rgb=True) for name in "ab")
    user.widget.image.setCurrentText("b")
    second.name = "<b>bold</b>"
    user.viewer.layers.remove(first)
    assert user.widget.image.currentText() == "<b>bold</b>"
    assert user.segment().name == "<b>bold</b> regions"
    assert np.array_equal(user.regions.data, quadrants())
