"""An image of any type and bands as a picture for the screen."""

import colorsys
from dataclasses import replace

import numpy as np

from gcut.types.arrays import Array, Float64, UInt8
from gcut.types.image import Image
from gcut.types.strips import row_strips

_SAMPLE_SIZE = 1 << 15
_PERCENTILES = (0.1, 99.9)
_DIM = 128  # 8-bit grey that stays below this is brightened.
_DARK, _DARK_GAMMA = 0.15, 0.6  # A picture with a lower median has its shadows lifted.
_CURVE_STEPS = 4096
_GREEN_AND_MAGENTA = ((0, 1, 0), (1, 0, 1))
_CHEQUER_GREYS = np.array([204, 230], np.uint8)


def display(image: Image) -> UInt8:
    """A new ([depth,] height, width, 3) picture, chequered where the image is masked.

    Photos are shown as they are, and other data stretched. Red, green and blue bands give
    true colour; otherwise each band has a hue of its own.
    """
    if image.is_volume:  # Its planes are laid end to end, and so share one stretch.
        valid = None if image.valid is None else np.concatenate(image.valid)
        rows = image.pixels.reshape(-1, *image.pixels.shape[2:])
        return display(replace(image, pixels=rows, valid=valid)).reshape(*image.shape, 3)
    pixels, is_colour = image.pixels, bool(image.colour_bands)
    if is_colour and not image.is_rgb:
        pixels = pixels[..., image.colour_bands]
    picture = np.empty((*image.shape, 3), np.uint8)
    if pixels.dtype == np.uint8 and (is_colour or _is_bright_grey(image)):
        picture[...] = pixels
    elif image.valid is None or image.valid.any():
        _stretch(pixels, _sample(pixels, image.valid), is_colour, picture)
    chequer(picture, image)
    return picture


def chequer(picture: UInt8, image: Image) -> None:
    """Draw the usual pattern for transparency where the image is masked."""
    if image.valid is not None:
        side = max(max(image.shape) // 80, 4)
        rows, columns = ((np.arange(size) // side % 2).astype(np.uint8) for size in image.shape)
        for strip in row_strips(*image.shape):
            greys = _CHEQUER_GREYS[rows[strip, None] ^ columns]
            np.copyto(picture[strip], greys[..., None], where=~image.valid[strip, :, None])


def _is_bright_grey(image: Image) -> bool:
    used = True if image.valid is None else image.valid[..., None]
    return image.pixels.shape[-1] == 1 and bool(image.pixels.max(initial=0, where=used) >= _DIM)


def _sample(pixels: Array, valid: Array | None) -> Array:
    """(n, bands) values of valid pixels, spread over the image."""
    height, width, n_bands = pixels.shape
    count = height * width if valid is None else np.count_nonzero(valid)
    step = count // _SAMPLE_SIZE | 1
    parts = []
    for rows in row_strips(height, width):
        chosen = np.s_[::step] if valid is None else np.flatnonzero(valid[rows])[::step]
        parts.append(pixels[rows].reshape(-1, n_bands)[chosen].copy())
    return np.concatenate(parts)


def _stretch(pixels: Array, sample: Array, is_colour: bool, picture: UInt8) -> None:
    exact = np.float32 if pixels.itemsize <= 2 else np.float64
    # One range for red, green and blue keeps hues. Other bands may differ in unit.
    values = (sample.reshape(1, -1) if is_colour else sample.T).astype(exact, order="C")
    least, low, high, most = _percentiles(values, (0, *_PERCENTILES, 100))[..., None]
    low, high = np.where(high > low, (low, high), (least, most))
    gains = 1 / np.where(high > low, high - low, 1)
    tints = _tints(pixels.shape[-1]).astype(np.float32)

    def mixed(colours: Array) -> Array:
        bands: Array = colours.reshape(-1, colours.shape[-1]).T.astype(exact, order="C")
        bands -= low
        bands *= gains
        shares = np.fmax(bands.clip(0, 1, out=bands), 0, out=bands)  # Drops NaN too.
        return np.asarray(shares.astype(np.float32, copy=False).T @ tints)

    median, white = _percentiles(mixed(sample).ravel(), (50, _PERCENTILES[1]))
    gamma = _DARK_GAMMA if median < _DARK * white else 1
    curve = np.rint(255 * np.linspace(0, 1, _CURVE_STEPS + 1) ** gamma).astype(np.uint8)
    with np.errstate(all="ignore"):  # Masked pixels may hold anything.
        for rows in row_strips(len(pixels), pixels[0].size, most=1 << 16):
            steps = mixed(pixels[rows]) * (_CURVE_STEPS / float(white or 1)) + 0.5
            picture[rows].reshape(-1, 3)[:] = curve.take(steps.astype(np.intp), mode="clip")


def _percentiles(values: Array, percents: tuple[float, ...]) -> Array:
    """Along the last axis. NumPy sorts with vector instructions, but selects ranks without."""
    ranks = np.rint(np.multiply(percents, (values.shape[-1] - 1) / 100)).astype(np.intp)
    return np.sort(values)[..., ranks].T


def _tints(n_bands: int) -> Float64:
    """A colour for each band, such that all together are white."""
    if n_bands <= 2:
        return np.array(_GREEN_AND_MAGENTA if n_bands == 2 else [(1, 1, 1)], np.float64)
    hues = np.array([colorsys.hsv_to_rgb(band / n_bands, 1, 1) for band in range(n_bands)])
    return np.asarray(hues / hues.sum(axis=0), np.float64)
