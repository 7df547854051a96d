"""What a decoder hands back."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np

from gcut.io.decoders.part import Part
from gcut.types.arrays import Array, Bool
from gcut.types.image import Calibration, Geometry, Georeference

ColourModel = Literal["bands", "rgb", "palette", "inverted", "cmyk", "lab", "ycbcr"]

ORIENTATION_TAG = 274  # In TIFF and in EXIF
_SAMPLE_SIDE, _SAMPLES_A_SIDE = 512, 8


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
    calibration : tuple of (scale, offset)
        For each band, what turns its stored values into measurements.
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
    calibration: Calibration = ()
    georeference: Georeference | None = None
    geometry: Geometry | None = None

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


def is_measurement(samples: Part | Array, band: int) -> bool:
    """GDAL tags any fourth band as alpha. In a real one, much of what shows is opaque.

    A large image is judged by windows that are spread over it.
    """
    sides = (1, _SAMPLE_SIDE, _SAMPLE_SIDE)[4 - samples.ndim :]
    spans = []
    for size, side in zip(samples.shape, sides, strict=False):
        starts = range(0, size, side)
        spans.append([slice(at, at + side) for at in starts[:: -(-len(starts) // _SAMPLES_A_SIDE)]])
    alpha = np.concatenate([samples[window][..., band].flatten() for window in product(*spans)])
    return bool(np.count_nonzero(alpha == alpha.max()) < 0.25 * np.count_nonzero(alpha))
