"""What the user says of the thing to select, and the checks on it."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from gcut.types.arrays import Array, Bool, Int64
from gcut.types.errors import InputError
from gcut.types.image import Image
from gcut.types.markers import Marks


class Hints(NamedTuple):
    """The flat indices of valid pixels in and off the thing, and the (2, axes) ends of its box."""

    inside: Int64
    outside: Int64
    box: Int64 | None

    @classmethod
    def checked(
        cls,
        inside: ArrayLike | None,
        outside: ArrayLike | None,
        box: ArrayLike | None,
        image: Image,
    ) -> Self:
        """The box is cut to the image, and grown to hold all that is inside."""
        ins, outs = _places("inside", inside, image), _places("outside", outside, image)
        if len(both := np.intersect1d(ins, outs, assume_unique=True)):
            pixel = tuple(map(int, np.unravel_index(both[0], image.shape)))
            raise InputError(f"the pixel {pixel} is marked both inside and outside")
        if image.valid is not None:
            if len(ins) and not image.valid.take(ins).any():
                raise InputError("all that is marked inside lies on masked pixels")
            ins, outs = ins[image.valid.take(ins)], outs[image.valid.take(outs)]
        if box is None:
            return cls(ins, outs, None)
        start, stop = _ends(box, image.shape)
        pixels = np.column_stack(np.unravel_index(ins, image.shape))
        ends = np.vstack([start, pixels]).min(axis=0), np.vstack([stop, pixels + 1]).max(axis=0)
        return cls(ins, outs, np.stack(ends))

    @classmethod
    def of_markers(cls, marks: Marks, classes: Array, subject: Bool) -> Self:
        """The thing's marker lies mostly on the subject. Ties go to the class with least frame."""
        values, indices = np.unique(marks.values, return_inverse=True)
        is_off = np.bincount(indices, subject.take(marks.places) - 0.5) <= 0
        frame = np.concatenate(
            [np.asarray(classes[..., end]) for end in (0, -1)]
            + [np.asarray(classes[..., end, :]) for end in (0, -1)],
            axis=None,
        )
        counts = np.bincount(
            values.searchsorted(frame[np.isin(frame, values)]), minlength=len(values)
        )
        is_inside = marks.values == values[np.lexsort([counts, is_off])[0]]
        return cls(marks.places[is_inside], marks.places[~is_inside], None)

    @property
    def is_empty(self) -> bool:
        return not (len(self.inside) or len(self.outside)) and self.box is None

    @property
    def marks(self) -> Marks:
        """As markers: 1 inside, and 2 outside."""
        places = np.concatenate([self.inside, self.outside])
        order = places.argsort()
        return Marks(places[order], 1 + (order >= len(self.inside)).astype(np.int32))


def checked_mask(name: str, given: ArrayLike, image: Image) -> Bool:
    marked = np.ma.filled(_array(name, given), 0)
    if marked.shape != image.shape:
        raise InputError(
            f"{name} must be a boolean array of the image's shape, {image.shape}, "
            f"but its shape is {marked.shape}"
        )
    return np.asarray(marked if marked.dtype == bool else marked > 0)


def _places(name: str, given: ArrayLike | None, image: Image) -> Int64:
    return np.flatnonzero([] if given is None else checked_mask(name, given, image))


def _ends(box: ArrayLike, shape: tuple[int, ...]) -> Int64:
    ends = _array("box", box)
    if ends.shape == shape and ends.dtype == bool and ends.any():
        ends = np.concatenate([(pixels := np.argwhere(ends)).min(axis=0), pixels.max(axis=0) + 1])
    names = (
        "top, left, bottom, right" if len(shape) == 2 else "front, top, left, back, bottom, right"
    )
    if ends.shape != (2 * len(shape),) or not np.isfinite(ends).all():
        raise InputError(f"box must be ({names}) in pixels")
    within: Int64 = np.rint(ends.reshape(2, -1).astype(float)).clip(0, shape).astype(np.int64)
    if (within[0] >= within[1]).any():
        raise InputError(f"the box ({names}) = {tuple(ends.tolist())} holds no pixel of the image")
    return within


def _array(name: str, given: ArrayLike) -> Array:
    try:
        array = np.asanyarray(given)
    except ValueError:
        raise InputError(f"{name} must be an array, but its rows differ") from None
    if array.dtype.kind not in "buif":
        raise InputError(f"{name} must hold booleans or numbers, not {array.dtype}")
    return array
