"""CIE L*a*b* by lookup tables. `skimage.color.rgb2lab` would add a fifth to a k-means job."""

import numpy as np

from gcut.runtime.kernel import kernel, kernel_part
from gcut.runtime.threads import over_rows
from gcut.types.arrays import Float32, UInt8

_SRGB_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_TO_SHARES_OF_WHITE = (_SRGB_TO_XYZ / _SRGB_TO_XYZ.sum(axis=1, keepdims=True)).astype(np.float32)
_CURVE_STEPS = 2048


def _tables() -> tuple[Float32, Float32]:
    """sRGB's light for each 8-bit value, and Lab's cube root with its straight foot."""
    coded, share = np.arange(256) / 255, np.arange(_CURVE_STEPS + 2) / _CURVE_STEPS
    light = np.where(coded > 0.04045, ((coded + 0.055) / 1.055) ** 2.4, coded / 12.92)
    curve = np.where(share > (6 / 29) ** 3, np.cbrt(share), share * (29 / 6) ** 2 / 3 + 4 / 29)
    return light.astype(np.float32), curve.astype(np.float32)


_LIGHT, _CURVE = _tables()


def lab(normalised: UInt8, is_rgb: bool, workers: int = 1) -> Float32:
    """CIE L*a*b* of 8-bit sRGB, with the bands last.

    Grey, and bands that are not RGB, are each scaled to the range of L*: 0 to 100.
    """
    if not is_rgb:
        return np.multiply(normalised, np.float32(100 / 255), order="C")
    normalised, colours = np.ascontiguousarray(normalised), np.empty(normalised.shape, np.float32)

    def convert(start: int, stop: int) -> None:
        _convert(normalised[start:stop].reshape(-1, 3), colours[start:stop].reshape(-1, 3))

    over_rows(convert, len(normalised), workers)
    return colours


def brightness(colours: Float32, is_rgb: bool) -> Float32:
    """One band from `lab`'s colours: L*, or else the mean of the bands."""
    if is_rgb:
        return colours[..., :1]
    total: Float32 = np.einsum("...b->...", colours)  # `sum` is slow along a short axis.
    return total[..., None] / np.float32(colours.shape[-1])


@kernel
def _convert(rgb: UInt8, colours: Float32) -> None:
    for pixel in range(len(rgb)):
        light = _LIGHT[rgb[pixel, 0]], _LIGHT[rgb[pixel, 1]], _LIGHT[rgb[pixel, 2]]
        x, y, z = _response(light, 0), _response(light, 1), _response(light, 2)
        colours[pixel, 0] = 116 * y - 16
        colours[pixel, 1] = 500 * (x - y)
        colours[pixel, 2] = 200 * (y - z)


@kernel_part
def _response(light: tuple[float, float, float], axis: int) -> float:
    mix = _TO_SHARES_OF_WHITE[axis]
    place = (mix[0] * light[0] + mix[1] * light[1] + mix[2] * light[2]) * np.float32(_CURVE_STEPS)
    step = np.uint32(place)
    below, above = _CURVE[step], _CURVE[step + np.uint32(1)]
    return float(below + (above - below) * (place - np.float32(step)))
