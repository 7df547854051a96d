"""ICC profiles for the colour spaces that PNG, AVIF and HEIC name by the codes of ITU-T H.273."""

import re
from functools import cache

import imagecodecs
import numpy as np

from gcut.types.arrays import Array

_D65 = (0.3127, 0.3290)
_SRGB = (0.640, 0.330, 0.300, 0.600, 0.150, 0.060)  # The x and y of red, green and blue
_WIDE_PRIMARIES = {
    9: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020 and BT.2100
    12: (0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # Display P3
}
_LINEAR, _PQ, _HLG = 8, 16, 18
_WHITE_NITS = 203  # Of paper in a picture of high dynamic range, by BT.2408
_KNEE = 0.8  # Brighter light is compressed, since clipping would merge the highlights' regions.


def png_profile(content: bytes) -> bytes | None:
    """From the cICP chunk, which comes before the pixels."""
    found = re.search(rb"(?s)\0\0\0\x04cICP(.)(.)", content[: content.find(b"IDAT")])
    return coded_profile(*map(ord, found.groups())) if found else None


def avif_profile(content: bytes) -> bytes | None:
    """From the first nclx box, which no decoder hands on."""
    found = re.search(rb"(?s)\0\0\0\x13colrnclx\0(.)\0(.)", content)
    return coded_profile(*map(ord, found.groups())) if found else None


@cache
def coded_profile(primaries: int, transfer: int) -> bytes | None:
    """None for the codes that are sRGB or near it, and for those that say nothing."""
    if primaries not in _WIDE_PRIMARIES and transfer not in (_LINEAR, _PQ, _HLG):
        return None
    return imagecodecs.cms_profile(
        "rgb",
        whitepoint=_D65,
        primaries=_WIDE_PRIMARIES.get(primaries, _SRGB),
        transferfunction=_light(np.linspace(0, 1, 4096), transfer).astype(np.float32),
    )


def _light(signal: Array, transfer: int) -> Array:
    """The light that a signal stands for, from 0 to 1."""
    if transfer == _LINEAR:
        return signal
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        ratio = (root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)
        return _compressed(10_000 * ratio ** (1 / 0.1593017578125))
    if transfer == _HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return _compressed(1000 * np.where(signal > 0.5, upper, signal**2 / 3) ** 1.2)
    return np.where(signal > 0.04045, ((signal + 0.055) / 1.055) ** 2.4, signal / 12.92)


def _compressed(nits: Array) -> Array:
    light = nits / _WHITE_NITS
    excess = (light - _KNEE).clip(0)
    return np.where(excess > 0, _KNEE + (1 - _KNEE) * excess / (excess + 1 - _KNEE), light)
