"""The user's scribbles, and the checks that make them from a label image."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from gcut.types.arrays import Int32, Int64
from gcut.types.errors import InputError
from gcut.types.image import Image

_GREATEST = 2**31 - 2  # The next value is the class of what no marker claims.


class Marks(NamedTuple):
    """The marked pixels: their flat indices, rising, and their values, from 1."""

    places: Int64
    values: Int32

    @classmethod
    def of(cls, markers: Int32) -> Self:
        places = np.flatnonzero(markers != 0)
        return cls(places, markers.take(places))

    @classmethod
    def checked(cls, markers: ArrayLike, image: Image) -> Self:
        """The marks that lie on the image's valid pixels. There is at least one."""
        try:
            markers = np.ma.filled(markers, 0) if np.ma.isMA(markers) else np.asarray(markers)
        except ValueError:
            raise InputError("markers must be a label image, but their rows differ") from None
        if markers.dtype.kind not in "buif":
            raise InputError(f"markers must be a label image of whole numbers, not {markers.dtype}")
        if markers.shape != image.shape:
            raise InputError(
                f"the markers' shape is {markers.shape}, but the image's is {image.shape}"
            )
        places, values = cls.of(markers)
        if not len(places):
            raise InputError("the markers are empty: every pixel is 0")
        if image.valid is not None:
            is_used = image.valid.take(places)
            places, values = places[is_used], values[is_used]
        if not len(places):
            raise InputError("the markers are wholly masked: none lies on a pixel that is used")
        if values.dtype.kind == "f" and (values != np.rint(values)).any():
            raise InputError("markers must be whole numbers, but some are fractions or NaN")
        if values.min() < 0:
            raise InputError("markers cannot be negative: use 0 for none, and values from 1")
        if values.max().item() > _GREATEST:
            raise InputError(f"markers must be at most {_GREATEST}, not {values.max()}")
        return cls(places, values.astype(np.int32))

    @property
    def unclaimed(self) -> int:
        """The class of the pixels that no marker claims."""
        return int(self.values.max()) + 1

    @property
    def has_one_value(self) -> bool:
        return bool(self.values.min() == self.values.max())

    def painted(self, shape: tuple[int, ...]) -> Int32:
        markers = np.zeros(shape, np.int32)
        markers.put(self.places, self.values)
        return markers
