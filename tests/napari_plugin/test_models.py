"""Choosing a model and a size, and teaching a model. Training itself is tested elsewhere."""

import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QFileDialog

import gcut
from gcut.runtime import progress
from gcut.training.report import Report, TaughtModel
from gcut.types.model import shipped
from tests.napari_plugin.user import wait_until
from tests.scenes import disc_field, noisy

DISCS = disc_field(3, 32, 16)  # Their middles are at 16, 48 and 80.


def segment_discs(user, name="a", **options):
    user.viewer.add_image(noisy(40 + 150 * DISCS, 3, seed=ord(name)), name=name, **options)
    user.widget.image.setCurrentText(name)
    return user.segment()


def learn(user):
    user.press(user.widget.learning.learn_button)
    wait_until(lambda: not user.widget.session.training.is_busy)
    return user.widget.learning.status.message.text()


def with_brush(user, mode, *places, value=None):
    layer = user.viewer.layers.selection.active = user.regions
    layer.mode, layer.brush_size, layer.selected_label = mode, 7, value or layer.selected_label
    user.drag(*places)


@pytest.fixture
def discs(user):
    user.widget.method.model.input.setCurrentText("objects")
    assert segment_discs(user).data.max() == 10
    return user


@pytest.fixture
def trainer(monkeypatch, tmp_path):
    """Stands in for `gcut.train`, and keeps what it was given. Models are saved in `tmp_path`."""
    trainer = SimpleNamespace(calls=[], after=0.9, go_on=threading.Event())

    def train(images, labels, start):
        assert threading.current_thread() is not threading.main_thread()
        trainer.calls.append(SimpleNamespace(images=images, labels=labels, start=start))
        while not trainer.go_on.is_set():
            progress.report("learning", 0.5)
            time.sleep(0.005)
        model = replace(shipped("objects"), name="taught", fitted_on=str(len(trainer.calls)))
        return TaughtModel.of(model, Report("objects", 0.5, trainer.after, 2, 9))

    trainer.go_on.set()
    monkeypatch.setattr(gcut, "train", train)
    monkeypatch.setattr("gcut.types.extras.has_extra", lambda extra: True)
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path)
    return trainer


def test_a_size_may_be_in_the_layers_unit(user):
    user.widget.method.model.input.setCurrentText("objects")
    QTest.keyClicks(user.widget.method.object_size.input, "8um")
    segment_discs(user, scale=(500, 500), units="nm")
    assert user.message == "10 regions in a (model objects, object size 16 px)"
    segment_discs(user, "b", units="um")
    assert user.message.endswith("object size 8 px)")


def test_a_model_is_opened_from_a_file(discs, monkeypatch, tmp_path):
    form, path = discs.widget.method, tmp_path / "mine.gcut-model"
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(path), ""))
    path.write_text("damaged")
    discs.press(form.model.open_button)
    assert ("is not a gcut model" in discs.message, form.model.value()) == (True, "objects")
    replace(shipped("objects"), name="mine").save(path)
    discs.press(form.model.open_button)
    discs.segment("felzenszwalb")
    assert (form.main.isVisible(), "model" in discs.message) == (False, False)
    discs.segment("gcut")
    assert "(model mine" in discs.message


def test_the_background_is_clear_and_a_new_label_is_not(discs):
    discs.split((80, 80))
    layer = discs.regions
    assert layer.selected_label == layer.data.max() + 1
    labels = layer.data[0, 0], layer.data[16, 16], layer.selected_label
    assert [layer.get_color(each)[3] for each in labels] == [0, 1, 1]


def test_an_object_that_only_scribbles_mark_shows_and_is_learned(discs, trainer):
    discs.scribble(1, (16, 16))
    discs.scribble(2, (32, 2), (2, 2), (2, 94), (94, 94), (94, 2), (32, 2))
    discs.scribble(3, (64, 64))
    assert discs.regions.get_color(discs.regions.data[64, 64])[3] == 1
    learn(discs)
    assert (trainer.calls[0].labels[0][[2, 16, 64], [2, 16, 64]] != 0).tolist() == [
        False,
        True,
        True,
    ]


def test_every_kind_of_correction_is_learned_in_any_order(discs, trainer):
    first = discs.regions
    with_brush(discs, "paint", (32, 32))  # A missed object
    with_brush(discs, "fill", (16, 48), value=first.data[0, 0])  # A false one
    first.data[37:59, 37:59] = 0  # Another, erased but for a sliver
    first.data[42, 47] = discs.result.labels[48, 48]
    discs.split((80, 80))
    parts = np.unique(discs.result.labels[70:, 70:], return_counts=True)[1][1:]
    discs.merge((80, 16), (64, 32))  # With the background
    assert discs.regions is not first
    assert "Learned from a. On 2 of the 9 objects" in learn(discs)

    ((image,), (labels,)) = trainer.calls[0].images, trainer.calls[0].labels
    np.testing.assert_array_equal(image.pixels[..., 0], discs.viewer.layers["a"].data)
    assert [labels[at] for at in ((0, 0), (16, 48), (48, 48), (80, 16))] == [0] * 4
    assert (labels[32, 32] > 0, labels[42, 47]) == (True, -1)
    assert sorted(np.unique(labels[70:, 70:], return_counts=True)[1])[:2] == sorted(parts)
    for at in ((16, 16), (16, 80), (48, 16), (48, 80), (80, 48)):  # Accepted as they were
        region = discs.result.labels == discs.result.labels[at]
        np.testing.assert_array_equal(labels == labels[at], region)


def test_the_next_image_gets_the_taught_model_which_is_saved(discs, trainer, tmp_path, monkeypatch):
    QTest.keyClicks(discs.widget.method.object_size.input, "40")
    discs.split((16, 16))
    corrected, message = discs.regions, learn(discs)
    (path,) = tmp_path.iterdir()
    assert message.endswith(str(path))
    assert discs.segment() is not corrected
    segment_discs(discs, "b")
    assert discs.result.derived["model_digest"] == gcut.Model.load(path).digest
    assert discs.result.settings["object_size"] is None
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "copy"), ""))
    discs.press(discs.widget.learning.save_button)
    assert (tmp_path / "copy").read_bytes() == path.read_bytes()


def test_corrected_images_add_up_even_once_closed_until_they_are_forgotten(discs, trainer):
    discs.split((16, 16))
    learn(discs)
    discs.viewer.layers.clear()
    segment_discs(discs, "b")  # Only looked at
    segment_discs(discs, "c")
    with_brush(discs, "erase", (16, 16))
    assert "Learned from a, c." in learn(discs)
    with_brush(discs, "erase", (80, 80))
    assert "Learned from a, c." in learn(discs)
    assert [call.labels[-1][80, 80] > 0 for call in trainer.calls] == [True, True, False]
    assert discs.widget.method.model.input.count() == 5
    discs.press(discs.widget.learning.forget_button)
    assert "Learned from c." in learn(discs)
    assert {call.start for call in trainer.calls} == {"auto"}


def test_an_opened_model_is_taught_further(discs, trainer, tmp_path):
    discs.widget.method.model.use(tmp_path / "mine", mine := replace(shipped("objects"), name="x"))
    discs.split((16, 16))
    learn(discs), learn(discs)
    assert [call.start for call in trainer.calls] == [mine, mine]


def test_learning_goes_on_beside_other_work_until_it_is_cancelled(discs, trainer, tmp_path):
    learning = discs.widget.learning
    trainer.go_on.clear()
    discs.split((16, 16))
    discs.press(learning.learn_button)
    wait_until(lambda: learning.status.bar.isVisible() and learning.status.bar.value() == 50)
    assert segment_discs(discs, "b").name == "b regions"
    assert not learning.learn_button.isEnabled()
    discs.press(learning.status.cancel_button)
    wait_until(learning.learn_button.isEnabled)
    assert learning.status.message.text() == "Cancelled."
    assert (discs.widget.method.model.value(), list(tmp_path.iterdir())) == ("objects", [])


def test_a_worse_model_is_not_taken(discs, trainer, tmp_path):
    trainer.after = 0.1
    discs.split((16, 16))
    assert "That is worse" in learn(discs)
    assert (discs.widget.method.model.value(), list(tmp_path.iterdir())) == ("objects", [])


def test_learn_says_what_it_lacks(discs, trainer, monkeypatch):
    assert "correct some regions first" in learn(discs)
    monkeypatch.setattr("gcut.types.extras.has_extra", lambda extra: False)
    assert "needs the train extra" in learn(discs)
    assert not trainer.calls
