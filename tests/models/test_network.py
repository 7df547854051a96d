"""The exported networks against their one definition, in PyTorch."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from skimage import data

from gcut.models.network import ABSENT, Network
from gcut.models.prediction import centred
from gcut.types.errors import InputError
from gcut.types.model import shipped

torch = pytest.importorskip("torch")
export, packing = (pytest.importorskip(f"gcut.training.{name}") for name in ("export", "packing"))

COINS = (data.coins()[..., None] - np.float32(60)) / 100
PHOTO = centred(data.astronaut()[::2, ::2])


def as_batch(pixels):
    return torch.tensor(pixels).permute(2, 0, 1).expand(1, 3, -1, -1)


@torch.no_grad()
def by_pytorch(model, pixels):
    """The logits and the patches' vectors, laid out as `Network` gives them."""
    outputs = packing.unpacked(model).outputs(as_batch(pixels))
    logits = np.stack([outputs.pop(name)[0] for name in model.architecture["maps"]])
    return logits, {name: field[0].permute(1, 2, 0).numpy() for name, field in outputs.items()}


@pytest.fixture(scope="module")
def in_floats():
    model = shipped("objects")
    examples = [{"pixels": as_batch(COINS[:64, :64])}]
    return replace(
        model, network=export.to_onnx(packing.unpacked(model), examples, in_8_bits=False)
    )


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 70, 1), (97, 130, 3), (64, 33, 1)])
def test_a_graph_in_floats_gives_what_pytorch_gives(in_floats, shape):
    pixels = PHOTO[50:, 75:][tuple(map(slice, shape))]
    logits, patches = Network(in_floats, "cpu").run(pixels, workers=2)
    true_logits, true_patches = by_pytorch(in_floats, pixels)
    np.testing.assert_allclose(logits, true_logits, atol=1e-3, strict=True)
    assert patches.keys() == true_patches.keys()
    for name, vectors in patches.items():
        np.testing.assert_allclose(vectors, true_patches[name], atol=1e-3, strict=True)


def test_streamlining_a_graph_changes_no_number():
    model, pixels = shipped("objects"), COINS[:37, :70]
    plain = export.to_onnx(packing.unpacked(model), [{"pixels": as_batch(pixels)}])
    graphs = plain, packing.streamlined(plain)
    assert [b"\x06Resize" in graph for graph in graphs] == [True, False]  # An operator's name
    logits = (Network(replace(model, network=g), "cpu").run(pixels, 1).logits for g in graphs)
    np.testing.assert_array_equal(*logits)


@pytest.mark.parametrize("name", ["objects", "overhead"])
def test_a_shipped_graph_in_8_bits_is_near_its_checkpoint(name):
    model, pixels = shipped(name), (COINS if name == "objects" else PHOTO)[:201, :235]
    found, true = Network(model, "cpu").run(pixels, 1).logits, by_pytorch(model, pixels)[0]
    for one, other in zip(expit(found), expit(true), strict=True):
        assert np.abs(one - other).mean() < 0.02
        assert np.corrcoef(one.ravel(), other.ravel())[0, 1] > 0.98


@pytest.mark.parametrize("name", ["objects", "overhead"])
def test_windows_give_what_one_run_gives(monkeypatch, name):
    pixels = np.tile(COINS[::3, ::3], (5, 5, 1)) if name == "objects" else centred(data.rocket())
    network, pixels = Network(shipped(name), "cpu"), pixels[:421, :635]
    whole = network.run(pixels, 1)
    monkeypatch.setattr("gcut.models.network._WINDOW", 128)
    windowed = network.run(pixels, 2)
    assert pixels[..., 0].size > (128 + 2 * 192) ** 2, "too few pixels for windows"
    np.testing.assert_allclose(windowed.logits, whole.logits, atol=1e-3)
    for key, vectors in whole.patches.items():
        np.testing.assert_allclose(windowed.patches[key], vectors, atol=1e-3)


def test_only_the_needed_windows_are_run(monkeypatch):
    network, pixels = Network(shipped("objects"), "cpu"), np.tile(COINS, (2, 2, 1))
    needed, expected = np.zeros((76, 96), bool), np.full((3, *pixels.shape[:2]), ABSENT)
    needed[20, 20] = True
    expected[:, 128:256, 128:256] = network.run(pixels, 1).logits[:, 128:256, 128:256]
    monkeypatch.setattr("gcut.models.network._WINDOW", 128)
    np.testing.assert_array_equal(network.run(pixels, 1, needed=needed).logits, expected)


@pytest.mark.parametrize("graph", [b"not a graph", shipped("photo").network], ids=["junk", "other"])
def test_a_graph_that_does_not_fit_its_model_is_named(graph):
    with pytest.raises(InputError, match=r"^the model 'objects' cannot be run: [^\n]+$"):
        Network(replace(shipped("objects"), network=graph), "cpu").run(COINS[:32, :32], 1)
