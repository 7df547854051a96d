"""Stored samples as grey or sRGB."""

from collections.abc import Callable
from functools import lru_cache

import imagecodecs
import numpy as np

from gcut.io.decoders.raster import Raster
from gcut.types.arrays import Array, UInt8
from gcut.types.strips import row_strips

_FROM_YCBCR = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]])


def to_colours(raster: Raster) -> Array:
    """Grey or sRGB for a picture. Measured bands, and grey, keep their stored values."""
    samples = raster.samples
    match raster.model:
        case "bands":
            return samples
        case "inverted":
            return ~samples if samples.dtype.kind in "bi" else _white(raster) - samples
        case "palette":
            assert raster.palette is not None
            colours = raster.palette
            if (colours == colours[:, :1]).all():
                colours = colours[:, :1]
            elif (managed := _managed(colours[None], raster.profile, "rgb")) is not None:
                colours = managed[0]
            picture = np.empty((*samples.shape[:2], colours.shape[-1]), colours.dtype)
            for rows in row_strips(*samples.shape[:2]):  # NumPy widens the indices to 8 bytes.
                colours.take(samples[rows, :, 0], 0, picture[rows], "clip")
            return picture
        case "rgb" | "cmyk":
            if raster.profile:
                managed = _managed(_full_range(raster), raster.profile, raster.model)
                if managed is not None:
                    return managed
            return samples if raster.model == "rgb" else _by_strips(raster, _from_inks)
        case "ycbcr":
            return _by_strips(raster, _from_ycbcr)
        case "lab":
            # TIFF's a and b are signed, whereas a profile's start from the middle.
            unsigned = samples.view(f"u{samples.itemsize}")
            middle = 1 << 8 * samples.itemsize - 1
            centred = unsigned ^ np.array([0, middle, middle], unsigned.dtype)
            return _to_srgb(centred, imagecodecs.cms_profile("lab4"), "lab")


def _white(raster: Raster) -> int:
    dtype = raster.samples.dtype
    return 1 if dtype.kind == "f" else (1 << (raster.bits or 8 * dtype.itemsize)) - 1


def _full_range(raster: Raster) -> Array:
    """Samples of 10 or 12 bits spread over their type, as a profile expects."""
    samples = raster.samples
    if samples.dtype.kind != "u" or _white(raster) == np.iinfo(samples.dtype).max:
        return samples
    return samples * (np.iinfo(samples.dtype).max // _white(raster))


def _managed(samples: Array, profile: bytes | None, space: str) -> Array | None:
    """The samples in sRGB, or None if the profile is of no use."""
    if not profile or samples.dtype not in (np.uint8, np.uint16) or not _matters(profile, space):
        return None
    return _to_srgb(samples, profile, space)


@lru_cache(maxsize=16)
def _matters(profile: bytes, space: str) -> bool:
    """False for sRGB under any name, and for a broken profile, which viewers ignore too."""
    steps = np.indices((6,) * (4 if space == "cmyk" else 3), np.uint8) * 51
    probe: UInt8 = steps.reshape(len(steps), 1, -1).T
    try:
        shown = _to_srgb(probe, profile, space)
    except imagecodecs.CmsError:
        return False
    return space == "cmyk" or bool(np.abs(shown.astype(int) - probe).max() > 1)


def _to_srgb(samples: Array, profile: bytes, space: str) -> Array:
    srgb = imagecodecs.cms_profile("srgb")
    colours = np.empty((*samples.shape[:2], 3), samples.dtype)
    for rows in row_strips(*samples.shape[:2], most=1 << 22):
        strip = np.ascontiguousarray(samples[rows])
        colours[rows] = imagecodecs.cms_transform(
            strip, profile, srgb, colorspace=space, planar=False, outcolorspace="rgb"
        )
    return colours


def _by_strips(raster: Raster, convert: Callable[[Array], Array]) -> Array:
    """Apply a conversion between values of 0 to 1, keeping the samples' type."""
    samples, white = raster.samples, _white(raster)
    colours = np.empty((*samples.shape[:2], 3), samples.dtype)
    for rows in row_strips(*samples.shape[:2]):
        converted = convert(samples[rows] / np.float32(white)).clip(0, 1) * white
        colours[rows] = converted if white == 1 else np.rint(converted)
    return colours


def _from_inks(inks: Array) -> Array:
    colours: Array = (1 - inks[..., :3]) * (1 - inks[..., 3:])
    return colours


def _from_ycbcr(values: Array) -> Array:
    colours: Array = (values - (0, 128 / 255, 128 / 255)) @ _FROM_YCBCR
    return colours
