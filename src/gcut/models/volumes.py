"""A prediction for a volume, from a 2-D model run on orthogonal slices."""

from collections.abc import Sequence

import numpy as np

from gcut.models.prediction import Prediction, Predictor
from gcut.preprocess.pyramid_level import folded, turn_alternate
from gcut.types.arrays import Array

_MOST_REPEATS = 3


def predict_volume(
    predict: Predictor, spacing: Sequence[float], voxels: Array, workers: int
) -> Prediction:
    """Predict on the slices across each axis.

    A boundary shows in at least two of the three directions, and noise seldom does, so the
    median of the three is taken. The embedding is that of the planes.
    """

    def across(axis: int) -> Prediction:
        sizes = np.delete(spacing, axis)
        down, along = np.rint(sizes / sizes.min()).clip(max=_MOST_REPEATS).astype(int)
        seen = _predict_slices(predict, np.moveaxis(voxels, axis, 0), down, along, workers)
        return seen._replace(maps=np.moveaxis(seen.maps, 1, axis + 1))

    planes, second = across(0), across(1).maps
    lower = np.minimum(planes.maps, second, order="C")
    higher = np.maximum(planes.maps, second, out=planes.maps)
    del second
    return planes._replace(maps=np.clip(across(2).maps, lower, higher, out=lower))


def _predict_slices(
    predict: Predictor, slices: Array, down: int, along: int, workers: int
) -> Prediction:
    """Predict on all slices as one picture, with each pixel repeated until it is about square."""
    depth, height, width = slices.shape[:3]
    picture = folded(slices)
    for axis, count in enumerate((down, along)):
        picture = picture.repeat(count, axis) if count > 1 else picture
    prediction = predict(picture, workers)
    maps, size = prediction.maps, prediction.patch_size
    if down * along > 1:
        maps = np.mean([maps[:, y::down, x::along] for y, x in np.ndindex(down, along)], axis=0)
    maps = maps.reshape(-1, depth, height, width)
    for planes in maps:
        turn_alternate(planes)
    # Each patch of a slice takes the vector at its middle.
    rows, columns = (np.minimum(np.arange(0, n, size) + size // 2, n - 1) for n in (height, width))
    rows = turn_alternate(np.arange(depth * height).reshape(depth, height))[:, rows, None]
    vectors = prediction.embedding[rows * down // size, columns * along // size]
    return prediction._replace(maps=maps, embedding=vectors, subject=None)
