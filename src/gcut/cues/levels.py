"""Stretch pixels of any type and range to levels of 0 to 255."""

from typing import NamedTuple

import numpy as np

from gcut.model.arrays import Array, Bools, Bytes
from gcut.model.image import Image
from gcut.model.strips import row_strips

# Off one half, so that a value which falls between two levels rounds alike in every float type.
_ROUNDING = 0.5004
_SPOT_ROWS = 2  # The rows of patches that a spot of 3 x 3 pixels fills
_CLEAN_NOISE = 4.0  # In levels. Bands with less noise than this count as equally clean.


class Stretched(NamedTuple):
    """Levels, and the range of values that they span."""

    levels: Bytes
    low: float
    high: float

    @property
    def contrast(self) -> float:
        return (self.high - self.low) / (max(self.high, 0) - min(self.low, 0) or 1)


def stretch(image: Image) -> Stretched:
    """Give levels that depend on neither type, range nor what masked pixels hold.

    Red, green and blue share one range, which keeps hues. Other bands may differ in unit, so
    each has its own, and noisy ones are then turned down until all are equally noisy.
    """
    width = image.shape[-1]  # A volume's planes are laid end to end.
    valid = None if image.valid is None else image.valid.reshape(-1, width)
    rows = _stretch_rows(image.pixels.reshape(-1, *image.pixels.shape[-2:]), valid, image.is_rgb)
    return rows._replace(levels=rows.levels.reshape(*image.shape, -1))


def _stretch_rows(pixels: Array, valid: Bools | None, is_rgb: bool) -> Stretched:
    if is_rgb and _is_grey(pixels, valid):
        pixels = pixels[..., :1]
    if is_rgb or pixels.shape[-1] == 1:
        return _stretch_together(pixels, valid)
    bands = [_stretch_together(band, valid) for band in np.split(pixels, pixels.shape[-1], axis=-1)]
    noises = np.array([max(_noise(band.levels, valid), _CLEAN_NOISE) for band in bands])
    varies = np.array([band.high > band.low for band in bands])
    gains = noises[varies].min(initial=255) / noises
    turned_down = [
        np.rint(np.arange(256) * gain).astype(np.uint8)[band.levels]
        for band, gain in zip(bands, gains, strict=True)
    ]
    widest = max(bands, key=lambda band: band.contrast)
    return Stretched(np.concatenate(turned_down, axis=-1), widest.low, widest.high)


def _stretch_together(pixels: Array, valid: Bools | None) -> Stretched:
    low, high = _value_range(pixels, valid)
    if pixels.dtype == np.uint8 and (low, high) == (0, 255) and valid is None:
        return Stretched(np.array(pixels, order="C"), low, high)
    levels = np.zeros(pixels.shape, np.uint8)
    if high > low:
        with np.errstate(all="ignore"):  # Masked pixels may hold anything.
            for rows in _chunks(pixels):
                scaled = np.subtract(pixels[rows], low, dtype=np.float64)
                scaled *= 255 / (high - low)
                scaled += _ROUNDING
                levels[rows] = scaled.clip(0, 255, out=scaled)
        if valid is not None:
            levels *= valid[..., None]
    return Stretched(levels, low, high)


def _value_range(pixels: Array, valid: Bools | None) -> tuple[float, float]:
    """The least and greatest value, unless they lie far beyond those that fill a few patches.

    Percentiles would also ignore hot pixels, but would flatten a few small bright objects.
    """
    low, high, row_lows, row_highs = np.inf, -np.inf, [], []
    for rows in _chunks(pixels):
        rows = slice(rows.start, rows.stop + 1)
        chunk, used = pixels[rows], None if valid is None else valid[rows]
        if not (values := _select(chunk, used)).size:
            continue
        least, most = values.min(), values.max()
        low, high = min(low, float(least)), max(high, float(most))
        floors, peaks = over_patches(np.minimum, chunk), over_patches(np.maximum, chunk)
        if used is not None:
            is_broken = ~over_patches(np.minimum, used)
            floors[is_broken], peaks[is_broken] = least, most
        is_usable = slice(None) if used is None else ~is_broken.all(axis=1)
        row_lows += peaks.min(axis=(1, 2), initial=most)[is_usable].tolist()
        row_highs += floors.max(axis=(1, 2), initial=least)[is_usable].tolist()
    rank = min(_SPOT_ROWS, len(row_lows) // 8)
    if row_lows and pixels.shape[1] > 1:
        patch_low, patch_high = float(sorted(row_lows)[rank]), float(sorted(row_highs)[-1 - rank])
        if (margin := patch_high - patch_low) > 0:
            return max(low, patch_low - margin), min(high, patch_high + margin)
    return (low, high) if high >= low else (0.0, 0.0)


def over_patches(combine: np.ufunc, values: Array) -> Array:
    """Combine the four pixels of every 2 x 2 patch."""
    pairs = combine(values[:-1], values[1:])
    patches: Array = combine(pairs[:, :-1], pairs[:, 1:])
    return patches


def _noise(band: Bytes, valid: Bools | None) -> float:
    """The mean step between neighbouring pixels."""
    total, count = 0, 0
    for first, second in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        steps = np.maximum(band[first], band[second]) - np.minimum(band[first], band[second])
        steps = _select(steps, None if valid is None else valid[first] & valid[second])
        total, count = total + int(steps.sum(dtype=np.int64)), count + steps.size
    return total / max(count, 1)


def _is_grey(pixels: Array, valid: Bools | None) -> bool:
    chunks = (
        _select(pixels[rows], None if valid is None else valid[rows]) for rows in _chunks(pixels)
    )
    return all(np.array_equal(rgb[..., 0], rgb[..., band]) for rgb in chunks for band in (1, 2))


def _select(values: Array, used: Bools | None) -> Array:
    return values if used is None or used.all() else values[used]


def _chunks(pixels: Array) -> list[slice]:
    """Strips small enough for their temporaries to stay in the processor's cache."""
    return row_strips(len(pixels), pixels[0].size, most=1 << 17)
