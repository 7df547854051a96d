"""The checks on what is scored."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gcut.types.arrays import Array, Bool
from gcut.types.errors import InputError
from gcut.types.image import Image

Truth = ArrayLike | Sequence[ArrayLike]


def checked_labels(labels: ArrayLike, mask: ArrayLike | None) -> tuple[Array, Bool | None]:
    """The labels as an array, and the pixels to score: None for all."""
    image = getattr(labels, "image", None)
    array = _whole_numbers(labels, "labels")
    if not isinstance(image, Image):
        image = Image(array[..., None])
    used = (image if mask is None else image.masked(mask)).valid
    if used is not None and not used.any():
        raise InputError("there is nothing to score: every pixel is masked")
    return array, used


def checked_truths(truth: Truth, shape: tuple[int, ...]) -> list[Array]:
    """Each person's labels."""
    if isinstance(truth, Sequence) and all(np.ndim(each) == len(shape) for each in truth):
        truths = [_whole_numbers(each, "the truth") for each in truth]
    else:
        array = _whole_numbers(truth, "the truth")
        truths = list(array) if array.shape[1:] == shape else [array]
    if not truths:
        raise InputError("the truth is an empty list")
    for each in truths:
        if each.shape != shape:
            raise InputError(f"the labels' shape is {shape}, but the truth's is {each.shape}")
    return truths


def checked_pixels(
    labels: ArrayLike, truth: Truth, mask: ArrayLike | None
) -> tuple[Array, list[Array]]:
    """The labels of the pixels to score and each person's, as flat arrays."""
    found, used = checked_labels(labels, mask)
    truths = checked_truths(truth, found.shape)
    found, *truths = (each.ravel() if used is None else each[used] for each in (found, *truths))
    return found, truths


def _whole_numbers(values: Truth, name: str) -> Array:
    array = np.asarray(values)
    is_whole = array.dtype.kind in "bui" or (
        array.dtype.kind == "f" and np.array_equal(array, np.rint(array))
    )
    if not is_whole or array.size == 0 or array.ndim == 0:
        raise InputError(f"{name} must be an array of whole numbers, one for each pixel")
    return array
