"""The script that rebuilds the shipped models, at a tiny effort."""

import numpy as np
import pytest
from skimage import data

import gcut
from gcut.methods import Gcut
from gcut.models.prediction import centred
from gcut.models.scout import SIDE
from gcut.models.sessions import session
from gcut.types.model import shipped
from tests import scenes

pytest.importorskip("torch")
import torch

from gcut.training.export import to_onnx
from training.__main__ import main
from training.compacting import compacted
from training.photo.network import PhotoNetwork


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


@pytest.fixture(scope="module")
def photo_graph():
    torch.manual_seed(0)
    network = PhotoNetwork().eval()
    graph = to_onnx(network, [{"pixels": torch.zeros(1, 3, 64, 64)}], in_8_bits=False)
    return network, [session(each, "cpu", 1) for each in (graph, compacted(graph))]


@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (97, 130), (64, 33)])
def test_the_photo_graph_gives_what_pytorch_gives_at_any_size(photo_graph, shape):
    network, (exact, compact) = photo_graph
    pixels = np.moveaxis(centred(data.astronaut()[: shape[0], : shape[1]]), -1, 0)[None]
    with torch.no_grad():
        expected = network(torch.from_numpy(pixels))
    outputs = (graph.run(None, {"pixels": pixels}) for graph in (exact, compact))
    for found, rounded, true in zip(*outputs, expected, strict=True):
        np.testing.assert_allclose(found, true, atol=1e-3, strict=True)
        assert np.abs(rounded - found).mean() < 0.1 * np.abs(found).mean()
