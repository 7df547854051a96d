"""A prediction for a volume, from a 2-D model run on orthogonal slices."""

from collections.abc import Callable, Sequence

import numpy as np

from gcut.models.prediction import Prediction
from gcut.preprocess.pyramid_level import folded, turn_alternate
from gcut.types.arrays import UInt8

Predictor = Callable[[UInt8, int], Prediction]

_MOST_REPEATS = 3


def predict_volume(
    predict: Predictor, spacing: Sequence[float], normalised: UInt8, workers: int
) -> Prediction:
    """Predict on the slices across each axis.

    A boundary shows in at least two of the three directions, and noise seldom does, so the
    median of the three is taken. The embedding is that of the planes.
    """

    def across(axis: int) -> Prediction:
        sizes = np.delete(spacing, axis)
        down, along = np.rint(sizes / sizes.min()).clip(max=_MOST_REPEATS).astype(int)
        seen = _predict_slices(predict, np.moveaxis(normalised, axis, 0), down, along, workers)
        return seen._replace(edges=np.moveaxis(seen.edges, 0, axis))

    planes, second = across(0), across(1).edges
    lower = np.minimum(planes.edges, second, order="C")
    higher = np.maximum(planes.edges, second, out=planes.edges)
    return planes._replace(edges=np.clip(across(2).edges, lower, higher, out=lower))


def _predict_slices(
    predict: Predictor, slices: UInt8, down: int, along: int, workers: int
) -> Prediction:
    """Predict on all slices as one picture, with each pixel repeated until it is about square."""
    depth, height, width = slices.shape[:3]
    picture = folded(slices)
    for axis, count in enumerate((down, along)):
        picture = picture.repeat(count, axis) if count > 1 else picture
    edges, embedding, size, _ = predict(picture, workers)
    if down * along > 1:
        edges = np.mean([edges[y::down, x::along] for y, x in np.ndindex(down, along)], axis=0)
    # Each patch of a slice takes the vector at its middle.
    rows, columns = (np.minimum(np.arange(0, n, size) + size // 2, n - 1) for n in (height, width))
    rows = turn_alternate(np.arange(depth * height).reshape(depth, height))[:, rows, None]
    vectors = embedding[rows * down // size, columns * along // size]
    return Prediction(turn_alternate(edges.reshape(depth, height, width)), vectors, size)
