import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile

import gcut
from gcut.methods import Gcut
from gcut.metrics import instance_f1
from gcut.runtime import progress
from gcut.types.model import Thresholds
from tests import commands
from tests.training.scenes import SPOTS, blobs


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _with_a_quick_rule(monkeypatch):
    monkeypatch.setattr("gcut.training.teaching._RULE_STEPS", (50, 100))


def f1_of(model, image, labels):
    return instance_f1(gcut.segment(image, Gcut(model=model)), labels)


def test_a_model_of_the_first_format_still_finds_its_objects():
    assert f1_of(gcut.Model.load(SPOTS), *blobs(100)) == 1


def test_a_model_refuses_other_bands():
    image = np.dstack([blobs(seed)[0] for seed in range(3)])
    with pytest.raises(gcut.InputError, match=r"of 1 band\(s\), and this one has 3"):
        gcut.segment(image, Gcut(model=str(SPOTS)))


def test_the_command_teaches_a_new_kind_and_keeps_nothing_of_the_user(tmp_path, monkeypatch):
    monkeypatch.setattr("gcut.training.teaching._RATE", 0.03)  # So narrow a network needs more.
    Path("private").mkdir()
    for seed in range(2):
        image, labels = blobs(seed, grey=50)
        tifffile.imwrite(f"private/patient{seed}.tif", image)
        tifffile.imwrite(f"private/patient{seed}_masks.tif", labels)
    options = "--start", SPOTS, "--steps", 60
    ran = commands.gcut("train", "private", "private", "-o", "out/dark.gcut-model", *options)
    assert (ran.status, ran.problems) == (0, [])
    assert "On 6 of the 32 objects" in ran.out
    assert list(commands.contents("out")) == ["dark.gcut-model"]

    model, unseen = gcut.Model.load("out/dark.gcut-model"), blobs(100, grey=50)
    assert f1_of(gcut.Model.load(SPOTS), *unseen) < 0.2 < 0.9 < f1_of(model, *unseen)
    assert (model.name, model.n_bands) == ("dark", 1)
    assert 12 < model.object_size < 20
    with zipfile.ZipFile("out/dark.gcut-model") as archive:
        assert archive.namelist() == ["model.json", "network.onnx", "checkpoint.npz"]
        content = b"".join(map(archive.read, archive.namelist()))
    for private in ("private", "patient", tmp_path, Path(gcut.__file__).parent):
        assert str(private).encode() not in content
    sizes = [len(each.network + each.checkpoint) for each in (model, gcut.Model.load(SPOTS))]
    assert sizes[0] < sizes[1] + 1000  # There is no room for pixels.


def test_a_seed_gives_one_model_even_of_a_volume_with_one_labelled_plane():
    image, labels = blobs(0, per_side=2)
    sparse = np.full((6, *labels.shape), -1)
    sparse[2] = labels
    first, second = (gcut.train(np.stack([image] * 6), sparse, start=SPOTS, steps=3) for _ in "12")
    assert first.name == "taught"
    assert first.digest == second.digest


def test_a_model_that_got_worse_is_not_given(monkeypatch):
    merges_all = Thresholds(1e6, 1e6, 1e6)
    monkeypatch.setattr("gcut.training.teaching.choose_stop", lambda *_: merges_all)
    model = gcut.train(*blobs(0), start=SPOTS, steps=3)
    assert model.report.after < model.report.before
    assert "That is worse" in str(model.report)
    assert model.digest == gcut.Model.load(SPOTS).digest


def test_a_listener_can_cancel():
    def cancel(stage, done):
        if stage == "learning":
            raise KeyboardInterrupt

    with progress.listening(cancel), pytest.raises(KeyboardInterrupt):
        gcut.train(*blobs(0), start=SPOTS)


def test_only_a_model_of_regions_with_its_weights_can_be_taught():
    with pytest.raises(gcut.OptionError, match="a photo model cannot be taught"):
        gcut.train(*blobs(0), start="photo")
    with pytest.raises(gcut.InputError, match="no weights to start from"):
        gcut.train(*blobs(0), start=replace(gcut.Model.load(SPOTS), checkpoint=b""))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"b.tif": np.eye(8)}, "has no labels for b.tif"),
        ({"b_masks.tif": np.eye(8)}, "has no image for b_masks.tif"),
        ({"a.labels.tif": np.eye(8)}, "have the same name"),
        ({"a_masks.tif": np.eye(9)}, "a_masks.tif: the shape is (9, 9), but the image's is (8, 8)"),
        ({"a_masks.tif": np.zeros((8, 8))}, "the labels hold no objects"),
        ({"a_masks.tif": np.eye(8) / 2}, "must be whole numbers"),
        ({"a_masks.tif": np.eye(8) - 2}, "no label but -1 may be negative"),
        ({"b.tif": np.arange(192).reshape(8, 8, 3), "b_masks.tif": np.eye(8)}, "b.tif has 3 band"),
        ({"taught.gcut-model": np.eye(8)}, "exists"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(files, cause):
    for name, pixels in ({"a.tif": np.eye(8), "a_masks.tif": np.eye(8)} | files).items():
        tifffile.imwrite(name, pixels, photometric="rgb" if pixels.ndim == 3 else None)
    before, ran = commands.contents("."), commands.gcut("train", ".", ".")
    assert ran.status == 1
    assert len(ran.problems) == 1
    assert cause in ran.problems[0]
    assert commands.contents(".") == before
