import numpy as np
import pytest
from scipy.linalg import eigh
from skimage import data

import gcut
from benchmarks.walker import same_weights
from gcut.cuts import biased_ncut
from gcut.methods import BiasedNcut, RandomWalker
from tests import scenes

PHOTO = data.astronaut()[::5, ::4]


def scattered(shape, n_values, seed=0):
    markers = np.zeros(shape, int)
    places = np.random.default_rng(seed).choice(markers.size, 2 * n_values, replace=False)
    markers.put(places, np.arange(1, n_values + 1))
    return markers


@pytest.mark.parametrize("sigma", [None, 20])
@pytest.mark.parametrize("n_values", [2, 20])
def test_the_walker_agrees_with_scikit_image(sigma, n_values):
    markers = scattered(PHOTO.shape[:2], n_values)
    result = gcut.segment(PHOTO, RandomWalker(sigma=sigma), markers=markers)
    assert np.mean(result.classes == same_weights(result)(markers, mode="bf")) > 0.995


def test_the_walker_agrees_with_scikit_image_on_a_volume():
    volume = scenes.noisy(100 + 30 * scenes.balls((1, 2, 2), 12, 4), 8)
    markers = scattered(volume.shape, 7)
    result = gcut.segment(volume, "random-walker", markers=markers, channel_axis=None)
    assert np.mean(result.classes == same_weights(result)(markers, mode="bf")) > 0.99


def test_in_a_blank_volume_the_walk_does_not_depend_on_the_spacing():
    shares = []
    for step in (1, 3):
        markers = np.zeros((120 // step, 1, 120), int)
        markers[0, :, 3:], markers[3 // step :, :, 0] = 1, 2
        result = gcut.segment(markers * 0, "random-walker", markers=markers, spacing=(step, 1, 1))
        shares.append(np.mean(result.classes == 1))
    assert shares[0] == pytest.approx(shares[1], abs=0.03)


def test_the_biased_cut_follows_its_formula():
    photo, markers = PHOTO[20:44, 30:60], scattered((24, 30), 3)
    method = BiasedNcut(affinity="colour", sigma=20, n_vectors=10)
    weights = gcut.spectrum(photo, 1, method.radius, sigma=20).affinity().toarray()
    degrees = weights.sum(axis=1)
    values, vectors = eigh(np.diag(degrees) - weights, np.diag(degrees), subset_by_index=(0, 10))
    seeds = np.equal.outer(markers.ravel(), [1, 2, 3]) * degrees[:, None]
    mixes = vectors / (values + 0.1 * values[1:].mean()) @ (vectors.T @ seeds)
    mixes /= np.average(mixes, axis=0, weights=seeds)
    found = gcut.segment(photo, method, markers=markers).classes.ravel()
    assert np.mean(found == mixes.argmax(axis=1) + 1) > 0.99


def test_new_markers_reuse_the_eigenvectors(monkeypatch):
    searches, search = [], biased_ncut.eigenpairs_of_piece
    monkeypatch.setattr(
        biased_ncut, "eigenpairs_of_piece", lambda *a: searches.append(1) or search(*a)
    )
    photo = PHOTO[:50, :60]
    old, new = (scattered((50, 60), 3, seed) for seed in (0, 1))
    expected = gcut.segment(photo, "biased-ncut", markers=new).classes
    first = gcut.segment(photo, "biased-ncut", markers=old)
    np.testing.assert_array_equal(first.with_markers(new).classes, expected)
    assert len(searches) == 2
