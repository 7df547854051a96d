"""Principal component analysis (PCA) of the bands, for models that take only grey or RGB."""

from typing import NamedTuple, Self

import numpy as np

from gcut.preprocess.pyramid_level import PyramidLevel
from gcut.types.arrays import Array, Bool, Float32, UInt8
from gcut.types.strips import row_strips

# Orthonormal. The leading component becomes lightness, and the next two become hue.
TO_RGB = np.array([[1, 1, 1], [1, 0, -1], [-1, 2, -1]]) / np.sqrt([[3], [2], [6]])
_SAMPLED_VALUES, _LEAST_PATCHES = 1 << 23, 16
_FAINT = 0.25  # A second picture is not worth its time if its range is below this share.


def principal_axes(covariance: Array) -> Array:
    """The eigenvectors as columns, by falling variance, with signs that every LAPACK agrees on."""
    axes: Array = np.linalg.eigh(covariance)[1][:, ::-1]
    return np.where(axes.sum(axis=0) < 0, -axes, axes)


class PCA(NamedTuple):
    """Projects onto the 3 or 6 leading principal components. Grey and RGB stay as they are."""

    weights: Float32 | None = None  # None leaves the bands as they are.
    shift: Float32 | float = 0.0

    @classmethod
    def of(cls, sample: PyramidLevel) -> Self:
        if sample.colours.shape[-1] in (1, 3):
            return cls()
        falling, rising = _diagonals(*sample.flat())
        patches = (falling + rising) * np.float32(1 / 4)
        # Noise is not shared between the diagonals, so this is the covariance of the scene alone.
        # The products are whole numbers, so their sum is the same on any number of threads.
        totals = np.outer(falling.sum(axis=1, dtype=float), rising.sum(axis=1, dtype=float))
        covariance = falling.astype(float) @ rising.T.astype(float) - totals / patches.shape[1]
        axes = principal_axes(covariance + covariance.T).astype(np.float32)
        # Ordering by range and not by variance keeps a band that shows only a few small objects.
        ranges = np.ptp(axes.T @ patches, axis=1)
        order = np.argsort(-ranges, kind="stable")[:6]
        n_views = 2 if len(order) > 3 and ranges[order[3]] > _FAINT * ranges[order[0]] else 1
        leading = np.zeros((len(axes), 6), np.float32)
        leading[:, : len(order)] = axes[:, order]
        mix = np.hstack(
            [leading[:, 3 * view : 3 * view + 3] @ TO_RGB for view in range(n_views)],
            dtype=np.float32,
        )
        mixed = mix.T @ patches
        lows, highs = mixed.min(axis=1), mixed.max(axis=1)
        gain = 220 / max(float((highs - lows).max()), 1)
        return cls(gain * mix, 128 - gain * (lows + highs) / 2)

    def views(self, level: PyramidLevel) -> PyramidLevel:
        if self.weights is None:
            return level
        normalised = level.colours.reshape(-1, len(self.weights))
        mixed = np.empty((len(normalised), self.weights.shape[1]), np.uint8)
        for run in row_strips(*normalised.shape, most=1 << 17):
            mixed[run] = (normalised[run] @ self.weights + self.shift).clip(0, 255)
        views = mixed.reshape(*level.shape, -1)
        if level.valid is not None:
            views *= level.valid[..., None]
        return PyramidLevel(views, level.valid)


def _diagonals(normalised: UInt8, valid: Bool | None) -> Array:
    """(2, bands, n) sums along the two diagonals of a sample of 2 x 2 patches."""
    n_used = normalised[..., 0].size if valid is None else np.count_nonzero(valid)
    step = 2 + int(np.sqrt(n_used * normalised.shape[2] / _SAMPLED_VALUES))
    height, width = normalised.shape[:2]
    corners = [
        np.s_[y : height - 1 + y : step, x : width - 1 + x : step] for y, x in np.ndindex(2, 2)
    ]
    is_whole = (
        slice(None) if valid is None else np.all([valid[at] for at in corners], axis=0).ravel()
    )
    first, second, third, last = (
        normalised[at].reshape(-1, normalised.shape[2])[is_whole] for at in corners
    )
    if len(first) < _LEAST_PATCHES:  # A line, or scattered pixels
        first = second = third = last = (
            normalised.reshape(-1, normalised.shape[2]) if valid is None else normalised[valid]
        )
    sums = np.empty((2, *first.T.shape), np.uint16)
    np.add(first.T, last.T, out=sums[0], dtype=np.uint16)
    np.add(second.T, third.T, out=sums[1], dtype=np.uint16)
    return sums
