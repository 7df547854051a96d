"""Colours that stay with their regions, though each step numbers the labels anew."""

import math

import numpy as np
from skimage.color import hsv2rgb

from gcut.types.arrays import Array, Float32, Float64, is_lazy

_N_SAMPLES = 1 << 14
_LEAST_COLOURS, _MOST_COLOURS = 254, 65_534  # What napari's 8-bit and 16-bit textures hold
_SPARE = 1000  # For labels that the user paints. Colours repeat, and the first may be clear.
_STRIDES = np.array([0.618034, 0.754878, 0.569840])  # Irrational, so that no colour comes twice


class Colours:
    """Gives each region the colour of the one before it that it mostly is, or else a new one."""

    def __init__(self) -> None:
        self._sample: Array = np.empty(0, int)
        self._hsv: Float64 = np.empty((0, 3))

    def of(self, labels: Array, n_regions: int, clear: Array) -> Float32:
        """An RGBA row for each of the next labels, from 0. Those in `clear` do not show."""
        count = _LEAST_COLOURS if n_regions <= _LEAST_COLOURS * 3 // 4 else n_regions + _SPARE
        spread = np.arange(count + 1)[:, None] * _STRIDES % 1
        hsv = spread * (1, 0.4, 0.3) + (0, 0.6, 0.7)
        sample = _sample(labels)
        if sample.size and sample.shape == self._sample.shape:
            old, new = _overlaps(self._sample, sample)
            _, main = np.unique(new, return_index=True)
            # A part that was cut off is at least a quarter turn of hue from what it was part of.
            hsv[new[main], 0] = (self._hsv[old[main], 0] + 0.25 + spread[new[main], 0] / 2) % 1
            heirs = np.intersect1d(main, np.unique(old, return_index=True)[1])
            hsv[new[heirs]] = self._hsv[old[heirs]]
        self._sample, self._hsv = sample, hsv

        colours = np.column_stack([hsv2rgb(hsv), np.ones(len(hsv))]).astype(np.float32)
        colours[0] = colours[clear, 3] = 0
        if np.squeeze(sample).ndim == 3:  # In the 3-D view a background would hide all within it.
            colours[np.flatnonzero(np.bincount(sample.ravel()) > sample.size / 2), 3] = 0
        return colours[: _MOST_COLOURS + 1]


def _sample(labels: Array) -> Array:
    """The labels on a grid. Lazy ones are not read."""
    if is_lazy(labels):
        return np.empty(0, int)
    n_axes = max(sum(length > 1 for length in labels.shape), 1)
    stride = math.ceil((labels.size / _N_SAMPLES) ** (1 / n_axes))
    return labels[(slice(None, None, stride),) * labels.ndim].astype(int)


def _overlaps(old: Array, new: Array) -> tuple[Array, Array]:
    """The pairs of labels that share pixels, from the most to the fewest."""
    pairs, counts = np.unique(old << 32 | new, return_counts=True)
    pairs = pairs[np.argsort(-counts, kind="stable")]
    return pairs >> 32, pairs & 0xFFFFFFFF
