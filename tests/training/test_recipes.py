"""The script that rebuilds the shipped models, at a tiny effort."""

import numpy as np
import pytest

import gcut
from gcut.methods import Gcut
from gcut.models.scout import SIDE
from gcut.models.sessions import session
from gcut.types.model import shipped
from tests import scenes

pytest.importorskip("torch")
from training.__main__ import main


@pytest.mark.parametrize("name", ["photo", "objects", "overhead"])
def test_a_recipe_gives_a_model_like_the_shipped_one(shared, tmp_path, name):
    main(name, shared / "data", out=tmp_path, effort=0.0001)
    model = gcut.Model.load(tmp_path / f"{name}.gcut-model")
    for part in ("architecture", "thresholds", "fitted_on"):
        assert getattr(model, part) == getattr(shipped(name), part)
    assert gcut.segment(scenes.quad(), Gcut(model=model)).derived["model_digest"] == model.digest


def test_the_scouts_recipe_gives_a_logit_for_each_model(shared, tmp_path):
    main("scout", shared / "data", out=tmp_path, effort=0.0001)
    scout = session((tmp_path / "scout.onnx").read_bytes(), "cpu", 1)
    (logits,) = scout.run(None, {"pixels": np.zeros((3, 3, SIDE, SIDE), np.float32)})
    assert logits.shape == (1, 3)
    assert np.isfinite(logits).all()
