"""Synthetic scenes whose right answer is known."""

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter, maximum_filter
from skimage.measure import label

QUAD_COLOURS = np.array([(200, 40, 40), (40, 200, 40), (40, 40, 200), (220, 220, 60)])


def noisy(clean, deviation, seed=0):
    noise = np.random.default_rng(seed).normal(0, deviation, np.shape(clean))
    return np.rint(clean + noise).clip(0, 255).astype(np.uint8)


def quadrants(size=64):
    """Labels 1 to 4."""
    return np.kron([[1, 2], [3, 4]], np.ones((size // 2, size // 2), int))


def quad(seed=0):
    return noisy(QUAD_COLOURS[quadrants() - 1], 3, seed)


def stripes(count, width=20, height=64):
    return np.tile(np.repeat(np.where(np.arange(count) % 2, 180, 60), width), (height, 1))


def disc(size=96, radius=24):
    rows, columns = np.indices((size, size)) - (size - 1) / 2
    return np.hypot(rows, columns) <= radius


def disc_field(per_side, pitch, diameter):
    return np.tile(disc(pitch, diameter / 2), (per_side, per_side))


def balls(grid=(1, 1, 1), pitch=48, radius=14, spacing=(1, 1, 1)):
    """A grid of balls as labels: 1 for the background, then 2 and on. Lengths are in space."""
    shape = [pitch // step for step in spacing]
    places = (np.indices(shape).T - (np.array(shape) - 1) / 2) * spacing
    return label(np.tile(radius >= np.linalg.norm(places, axis=-1).T, grid), connectivity=1) + 1


def voronoi(n_regions, seed, shape=(128, 128)):
    """Labels from 1 for connected Voronoi cells, none of them tiny."""
    rng = np.random.default_rng(seed)
    places = np.stack(np.indices(shape), axis=-1)
    while True:
        centres = rng.uniform((0, 0), shape, (n_regions, 2))
        cells = np.linalg.norm(places[..., None, :] - centres, axis=-1).argmin(axis=-1) + 1
        shares = np.bincount(cells.ravel(), minlength=n_regions + 1)[1:] / cells.size
        if shares.min() > 0.3 / n_regions and label(cells, connectivity=1).max() == n_regions:
            return cells


def random_scene(n_regions, seed, shape=(128, 128), deviation=5):
    """A noisy grey picture of evenly spaced greys, and its labels."""
    truth = voronoi(n_regions, seed, shape)
    greys = np.random.default_rng(seed).permutation(np.linspace(30, 225, n_regions))
    return noisy(greys[truth - 1], deviation, seed), truth


def dots(truth):
    """Markers from 1: a dot 3 pixels wide, deep inside each true region."""
    markers = np.zeros(truth.shape, int)
    for value, region in enumerate(np.unique(truth), start=1):
        inside = truth == region
        depths = distance_transform_edt(np.pad(inside, 1))[(slice(1, -1),) * truth.ndim]
        depths += 1e-3 * gaussian_filter(depths, 8, mode="constant")  # The middle among equals
        dot = np.arange(truth.size).reshape(truth.shape) == depths.argmax()
        markers[maximum_filter(dot, 3) & inside] = value
    return markers


def agreement(labels, truth):
    """The share of pixels that lie in their region's commonest true region."""
    table = np.zeros((labels.max() + 1, int(truth.max()) + 1))
    np.add.at(table, (labels.ravel(), truth.ravel().astype(int)), 1)
    return table.max(axis=1).sum() / labels.size
