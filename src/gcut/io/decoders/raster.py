"""What a decoder hands back."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gcut.types.arrays import Array, Bool
from gcut.types.image import Georeference, MapTags

ColourModel = Literal["bands", "rgb", "palette", "inverted", "cmyk", "lab", "ycbcr"]

ORIENTATION_TAG = 274  # In TIFF and in EXIF


@dataclass(frozen=True, eq=False)
class Raster:
    """A plane or a volume as it is stored, and what the file says about it.

    Attributes
    ----------
    samples : ([depth,] height, width, n) array
        Without transparency, which is in `valid`. Both may be Dask arrays.
    bits : int or None
        How many bits of a sample are in use, if not all.
    palette : (n_colours, 3) array or None
    profile : bytes or None
        An ICC profile.
    orientation : int
        EXIF's code, from 1 to 8.
    map_tags : tuple
        The file's own GeoTIFF tags. With its side files, they make the `georeference`.
    """

    samples: Array
    model: ColourModel
    valid: Bool | None = None
    nodata: float | None = None
    bits: int | None = None
    palette: Array | None = None
    profile: bytes | None = None
    orientation: int = 1
    names: tuple[str, ...] = ()
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    offset: tuple[float, ...] | None = None
    map_tags: MapTags = ()
    georeference: Georeference | None = None

    @property
    def has_colours(self) -> bool:
        """Whether the samples of some pixel differ."""
        return not np.array_equiv(self.samples[..., 1:], self.samples[..., :1])

    def masked(self, used: Bool) -> "Raster":
        return replace(self, valid=used if self.valid is None else used & self.valid)


def split_alpha(samples: Array) -> tuple[Array, Bool | None]:
    """Grey or RGB without the alpha that may follow it, and where it is not transparent."""
    if samples.ndim == 2:
        samples = np.atleast_3d(samples)
    if samples.shape[-1] in (2, 4):
        return samples[..., :-1], samples[..., -1] > 0
    return samples, None
