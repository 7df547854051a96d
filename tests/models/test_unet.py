import numpy as np
import pytest
from gcut.methods.default.model import read_weights
from gcut.models.unet import Network
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit
from skimage import data

from gcut.models import unet

WEIGHTS = read_weights("default")


def convolve(maps, name, stride=1):
    weights = WEIGHTS[f"{name}.weights"].astype(float)
    size = len(weights)
    framed = np.pad(maps, [(size // 2, size // 2)] * 2 + [(0, 0)])
    windows = sliding_window_view(framed, (size, size), axis=(0, 1))[::stride, ::stride]
    sums = np.einsum("yxirc,rcio->yxo", windows, weights, optimize=True) + WEIGHTS[f"{name}.biases"]
    return sums if size == 1 else np.maximum(sums, 0)


def run_slowly(normalised):
    maps, encoded = np.broadcast_to((normalised - 128.0) / 64, (*normalised.shape[:2], 3)), []
    for level in range(5):
        maps = convolve(convolve(maps, f"halve{level}", 2), f"encode{level}")
        encoded.append(maps)
    for level in (4, 3, 2, 1):
        maps = convolve(maps, f"decode{level}")
        if level == 2:
            embedding = convolve(maps, "embedding")
        height, width, _ = encoded[level - 1].shape
        maps = encoded[level - 1] + maps.repeat(2, 0).repeat(2, 1)[:height, :width]
    squares = convolve(convolve(maps, "decode0"), "edges").reshape(height, width, 2, 2)
    logits = squares.swapaxes(1, 2).reshape(2 * height, 2 * width)
    return expit(logits[: normalised.shape[0], : normalised.shape[1]]), embedding


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 70, 1), (97, 130, 3), (64, 33, 1)])
def test_the_kernels_match_plain_convolutions(shape):
    normalised = data.astronaut()[100 : 100 + shape[0], 150 : 150 + shape[1], : shape[2]]
    prediction = Network(WEIGHTS).predict(normalised, workers=2)
    edges, embedding = run_slowly(normalised)
    np.testing.assert_allclose(prediction.edges, edges, atol=1e-4)
    np.testing.assert_allclose(prediction.embedding, embedding, atol=1e-4)


def test_tiles_leave_no_seams(monkeypatch):
    normalised = data.coffee()[:397]
    whole = Network(WEIGHTS).predict(normalised, workers=1)
    monkeypatch.setattr(unet, "_TILE", 192)
    tiled = Network(WEIGHTS).predict(normalised, workers=2)
    assert tiled.embedding.shape == whole.embedding.shape
    assert 0 < np.abs(tiled.edges - whole.edges).mean() < 0.005
