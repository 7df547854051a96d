"""Drawn scenes at the edges of what a micrograph may be: empty, perfectly clean, or mere spots."""

import numpy as np
from skimage.measure import label

from gcut.types.arrays import Array
from training.drawing import optics
from training.drawing.diagrams import as_jpeg
from training.drawing.fields import Random, Shape, blur, log_uniform, waves
from training.drawing.layouts import blobs, lattice, scatter, tubes

_SHAPE = (240, 240)


def draw_extreme(rng: Random) -> tuple[Array, Array]:
    """(height, width, 1 or 3) pixels, and their objects."""
    draw = rng.choice([_empty, _clean, _spots, _thin], p=[0.36, 0.28, 0.2, 0.16])
    pixels, labels = draw(rng)
    return np.atleast_3d(pixels), label(labels, connectivity=2)


def _light(shape: Shape, rng: Random) -> Array:
    """A vignette, a ramp or a wave, of unit range."""
    places = np.indices(shape) / np.reshape(shape, (2, 1, 1)) - rng.uniform(0.4, 0.6, (2, 1, 1))
    light = (
        -(np.hypot(*places) ** rng.uniform(2, 4)),
        np.tensordot(rng.normal(size=2) * [rng.integers(2), 1], places, 1),
        waves(shape, max(shape) * rng.uniform(0.5, 1), rng),
    )[rng.choice(3, p=[0.5, 0.3, 0.2])]
    return (light - light.mean()) / np.ptp(light)


def _empty(rng: Random) -> tuple[Array, Array]:
    """Of any size, since the coarse levels of a pyramid see all of it in a few pixels."""
    shape = tuple((log_uniform(30, 260, rng) * rng.uniform(0.7, 1.3, 2)).astype(int).tolist())
    if is_jpeg := rng.random() < 0.45:
        shape = _SHAPE
    noise = rng.normal(0, rng.uniform(0.7, 3), (*shape, rng.choice([1, 3])))
    light = rng.choice([0, log_uniform(3, 200, rng)], p=[0.7, 0.3] if is_jpeg else [0.25, 0.75])
    pixels = rng.uniform(110, 150, noise.shape[-1]) + light * _light(shape, rng)[..., None] + noise
    pixels = np.rint(pixels).clip(0, 255).astype(np.uint8)
    return as_jpeg(pixels, rng, 45) if is_jpeg else _thick(pixels, rng), np.zeros(shape, np.int32)


def _clean(rng: Random) -> tuple[Array, Array]:
    """Sharp discs and rings, with no noise or with much."""
    labels = lattice(_SHAPE, log_uniform(3, 16, rng), rng)
    if rng.random() < 0.3:
        radii = np.hypot(*(np.indices(_SHAPE) - rng.uniform(90, 150, (2, 1, 1))))
        labels = np.abs(radii - rng.uniform(25, 80)) < rng.uniform(4, 14)
    if rng.random() < 0.25:
        pixels = optics.reflection(optics.Specimen.of(labels.astype(np.int32)), rng)
    else:
        pixels = (labels > 0) * rng.choice([-1.0, 1, 1])
    if rng.random() < 0.5:
        return pixels, labels
    pixels = np.atleast_3d(pixels) + rng.normal(0, log_uniform(0.02, 0.3, rng), (*_SHAPE, 1))
    repeats = rng.choice([1, 1, 3])
    return pixels[::repeats].repeat(repeats, 0), labels[::repeats].repeat(repeats, 0)


def _spots(rng: Random) -> tuple[Array, Array]:
    """Foci, beads and young colonies, a few pixels wide, perhaps with larger ones among them."""
    crowd = {"cover": log_uniform(0.01, 0.12, rng), "clumping": 0.15, "overlap": 0.05}
    outline, variety = blobs(rng, 1.2, 0.05), rng.choice([0.1, 0.3, 0.5])
    labels = scatter(_SHAPE, outline, rng.uniform(1.7, 3), rng, variety=variety, **crowd)
    specimen = optics.Specimen.of(labels)
    light = blur(specimen.inside * specimen.each(rng.uniform(0.1, 0.5), rng), rng.uniform(0.6, 1.1))
    light += rng.uniform(0, 0.8) * _light(_SHAPE, rng)
    tint = rng.uniform(0.6, 1, 3) if rng.random() < 0.4 else np.ones(1)
    noise = rng.normal(0, log_uniform(0.005, 0.08, rng), (*_SHAPE, len(tint)))
    return (light[..., None] * tint + noise) * rng.choice([1, 1, -1]), labels


def _thin(rng: Random) -> tuple[Array, Array]:
    """Long worms with coarse marks, which are still one object each."""
    outline = tubes(rng, rng.uniform(9, 16), rng.uniform(0.2, 1.4), rng.uniform(0.15, 0.4))
    crowd = {"cover": log_uniform(0.03, 0.12, rng), "clumping": 0.1, "overlap": 0.03}
    labels = scatter(_SHAPE, outline, rng.uniform(3, 6), rng, **crowd)
    marks = np.exp(rng.uniform(0.15, 0.5) * waves(_SHAPE, rng.uniform(3, 12), rng))
    body = blur(optics.Specimen.of(labels).dome ** rng.uniform(0.3, 1) * marks, 0.8)
    light = np.exp(rng.uniform(0, 1.5) * _light(_SHAPE, rng) + rng.choice([-1, -1, 1]) * body)
    return light + rng.normal(0, log_uniform(0.004, 0.05, rng), _SHAPE), labels


def _thick(pixels: Array, rng: Random) -> Array:
    """Perhaps as a side view of a volume of thick slices."""
    repeats = rng.choice([1, 1, 2, 3])
    return pixels[::repeats].repeat(repeats, 0)[: len(pixels)]
