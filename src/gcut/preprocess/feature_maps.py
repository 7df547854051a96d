"""A user's own feature map, such as a network's patch tokens, made fit to cut on."""

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from gcut.preprocess.pca import principal_axes
from gcut.types.arrays import Array, Bool, Float32
from gcut.types.errors import InputError


def checked_features(
    features: ArrayLike, valid: Bool | None = None, most_bands: int = 16, n_axes: int = 2
) -> tuple[Float32, Bool]:
    """The principal components of a ([planes,] rows, columns, n) map that covers the whole image.

    They have mean 0 and a mean squared length of 1, unless the map is constant. Also return which
    places cover a valid pixel. The others have no effect, and come back as 0.
    """
    try:
        given = np.asarray(features)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"the features cannot be read as an array: {error}") from error
    if given.dtype.kind not in "buif":
        raise InputError(f"the features must be real numbers, not {given.dtype}")
    if given.ndim not in (n_axes, n_axes + 1) or given.size == 0:
        axes = ", ".join(("planes", "rows", "columns")[-n_axes:])
        raise InputError(f"the features' shape must be ({axes}, n), not {given.shape}")
    grid = given.shape[:n_axes]
    is_used = np.ones(grid, bool) if valid is None else _resized(valid, grid) > 0
    rows = given.reshape(*grid, -1)[is_used].astype(np.float64)
    if not np.isfinite(rows).all():
        raise InputError("the features hold NaN or infinity where the image is not masked")
    result = np.zeros((*grid, min(rows.shape[1], most_bands)), np.float32)
    if len(rows) and (rows != rows[0]).any():
        rows /= np.abs(rows).max()
        rows -= rows.mean(axis=0)
        if rows.shape[1] > most_bands:
            rows = rows @ principal_axes(rows.T @ rows)[:, :most_bands]
        result[is_used] = rows / np.sqrt(np.vdot(rows, rows) / len(rows))
    return result, is_used


def resampled(features: Float32, is_used: Bool, shape: tuple[int, ...]) -> Float32:
    """The map on another grid: each new place takes the mean of the used ones that it covers."""
    bands = [_resized(band, shape) for band in np.moveaxis(features, -1, 0)]
    result: Float32 = np.stack(bands, axis=-1)
    result /= np.maximum(_resized(is_used, shape), 1e-6)[..., None]
    return result


def _resized(band: Array, shape: tuple[int, ...]) -> Float32:
    """Resize the last axis and turn it to the front, until all have had their turn."""
    for size in reversed(shape):
        lines = np.ascontiguousarray(band, np.float32).reshape(-1, band.shape[-1])
        resized = PIL.Image.fromarray(lines).resize((size, len(lines)), PIL.Image.Resampling.BOX)
        band = np.moveaxis(np.asarray(resized).reshape(*band.shape[:-1], size), -1, 0)
    return np.ascontiguousarray(band)
