"""Random numbers and random fields, from which scenes are made."""

import numpy as np
import PIL.Image
from scipy import ndimage

from gcut.types.arrays import Array

Shape = tuple[int, int]
Random = np.random.Generator


def log_uniform(low: float, high: float, rng: Random) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def waves(shape: Shape, length: float, rng: Random) -> Array:
    """Smooth noise of about unit deviation that changes over `length` pixels."""
    coarse = rng.standard_normal([int(side / length) + 2 for side in shape], np.float32)
    return np.asarray(PIL.Image.fromarray(coarse).resize(shape[::-1], PIL.Image.Resampling.BICUBIC))


def fractal(shape: Shape, length: float, rng: Random) -> Array:
    """Three octaves of `waves`, from `length` up."""
    weights = rng.dirichlet(np.ones(3)).astype(np.float32) ** 0.5
    return sum(w * waves(shape, length * 2.3**octave, rng) for octave, w in enumerate(weights))


def fibres(shape: Shape, width: float, rng: Random) -> Array:
    """Noise that is drawn out along a wavering direction."""
    angle, stretch = rng.uniform(0, np.pi), log_uniform(3, 15, rng)
    rows, columns = np.indices(shape, np.float32)
    across = rows * np.cos(angle) + columns * np.sin(angle) + 10 * waves(shape, 70, rng)
    along = (columns * np.cos(angle) - rows * np.sin(angle)) / stretch
    grain = rng.standard_normal((64, 64), np.float32)
    places = [across / width, along / width]
    return 1.4 * ndimage.map_coordinates(grain, places, order=1, mode="grid-wrap")


def dots(shape: Shape, spacing: float, radius: float, rng: Random) -> Array:
    """Soft dots of about unit height, about `spacing` pixels apart."""
    peaks = (rng.random(shape, np.float32) < spacing**-2) * rng.uniform(0.4, 1.6, shape)
    return blur(peaks, radius) * np.float32(2 * np.pi * radius**2)


def blur(field: Array, sigma: float) -> Array:
    return ndimage.gaussian_filter(field.astype(np.float32), sigma, axes=(0, 1), truncate=3)


def slope(field: Array, rng: Random) -> Array:
    """The derivative along a random direction."""
    angle, (down, across) = rng.uniform(0, 2 * np.pi), np.gradient(field)
    return np.float32(np.cos(angle)) * down + np.float32(np.sin(angle)) * across


def step(field: Array) -> Array:
    """A smooth step from 0 to 1 about zero."""
    return 0.5 + 0.5 * np.tanh(field)
