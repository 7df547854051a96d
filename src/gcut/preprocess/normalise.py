"""Stretch pixels of any type and range to levels of 0 to 255."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from gcut.graph.offsets import face_ends
from gcut.preprocess.value_range import Extremes, cache_strips, extremes, select, value_range
from gcut.types.arrays import Array, Bools, Bytes, Doubles
from gcut.types.image import Image

# Off one half, so that a value which falls between two levels rounds alike in every float type.
_ROUNDING = 0.5004
_CLEAN_NOISE = 4.0  # In levels. Bands with less noise than this count as equally clean.

Range = tuple[float, float]


class Survey(NamedTuple):
    """What an image, or one tile of it, tells about the range of its values."""

    extremes: list[Extremes]  # For each band, but one for red, green and blue
    is_grey: bool  # Whether red, green and blue are equal

    @classmethod
    def of(cls, image: Image) -> Self:
        pixels, valid = _as_rows(image)
        if not image.is_rgb:
            return cls([extremes(band, valid) for band in _bands(pixels)], False)
        is_grey = _is_grey(pixels, valid)
        return cls([extremes(pixels[..., :1] if is_grey else pixels, valid)], is_grey)


class Stretch(NamedTuple):
    """Gives levels that depend on neither type, range nor what masked pixels hold.

    Red, green and blue share one range, which keeps hues. Other bands may differ in unit, so
    each has its own, and noisy ones are then turned down until all are equally noisy.
    """

    ranges: list[Range]
    is_grey: bool
    gains: Sequence[float] = ()

    @classmethod
    def of(cls, surveys: Sequence[Survey], sample: Image) -> Self:
        """From surveys that cover the image, and a sample of it that shows its noise."""
        ranges = [value_range(band) for band in zip(*(s.extremes for s in surveys), strict=True)]
        plain = cls(ranges, all(survey.is_grey for survey in surveys))
        if len(ranges) == 1:
            return plain
        pixels, valid = _as_rows(sample)
        noises = np.maximum(_noises(_levels(pixels, valid, ranges), valid), _CLEAN_NOISE)
        least = noises[[high > low for low, high in ranges]].min(initial=255)
        return plain._replace(gains=(least / noises).tolist())

    def levels(self, image: Image) -> Bytes:
        pixels, valid = _as_rows(image)
        levels = _levels(pixels[..., :1] if self.is_grey else pixels, valid, self.ranges)
        if min(self.gains, default=1) < 1:
            gains = np.resize(np.array(self.gains, np.float32), levels.shape[1:])
            for rows in cache_strips(levels):
                levels[rows] = np.rint(levels[rows] * gains)
        return levels.reshape(*image.shape, -1)

    @property
    def widest(self) -> Range:
        return max(self.ranges, key=_contrast)

    @property
    def contrast(self) -> float:
        return _contrast(self.widest)


class Stretched(NamedTuple):
    """Levels, the widest range of values that they span, and its `Job.contrast`."""

    levels: Bytes
    low: float
    high: float
    contrast: float


def stretch(image: Image) -> Stretched:
    """The levels of an image in memory."""
    fitted = Stretch.of([Survey.of(image)], image)
    return Stretched(fitted.levels(image), *fitted.widest, fitted.contrast)


def _as_rows(image: Image) -> tuple[Array, Bools | None]:
    """The pixels and their mask, with a volume's planes laid end to end."""
    valid = None if image.valid is None else image.valid.reshape(-1, image.shape[-1])
    return image.pixels.reshape(-1, *image.pixels.shape[-2:]), valid


def _bands(pixels: Array) -> Iterator[Array]:
    """Each band in turn, compact so that NumPy goes through it quickly."""
    return (np.ascontiguousarray(pixels[..., band, None]) for band in range(pixels.shape[-1]))


def _contrast(span: Range) -> float:
    low, high = span
    return (high - low) / (max(high, 0) - min(low, 0) or 1)


def _levels(pixels: Array, valid: Bools | None, ranges: Sequence[Range]) -> Bytes:
    """There is one range for all bands, or one for each."""
    if pixels.dtype == np.uint8 and set(ranges) == {(0, 255)} and valid is None:
        return np.array(pixels, order="C")
    # Spread over a whole row, since NumPy is slow along a short axis.
    maps = np.transpose([(low, 255 / (high - low) if high > low else 0) for low, high in ranges])
    lows, slopes = np.broadcast_to(maps[:, None], (2, *pixels.shape[1:])).copy()
    levels = np.empty(pixels.shape, np.uint8)
    with np.errstate(all="ignore"):  # Masked pixels may hold anything.
        for rows in cache_strips(pixels):
            scaled = pixels[rows].astype(np.float64, order="C")
            scaled -= lows
            scaled *= slopes
            scaled += _ROUNDING
            levels[rows] = scaled.clip(0, 255, out=scaled)
    if valid is not None:
        levels *= valid[..., None]
    return levels


def _noises(levels: Bytes, valid: Bools | None) -> Doubles:
    """The mean step between neighbouring pixels, in each band."""
    totals, count = np.zeros(levels.shape[-1]), 0
    for first, second in face_ends(levels.shape[:2]):
        steps = np.maximum(levels[first], levels[second])
        steps -= np.minimum(levels[first], levels[second])
        used = np.ones(steps.shape[:2], bool) if valid is None else valid[first] & valid[second]
        if valid is not None:
            steps *= used[..., None]
        totals += steps.sum(axis=0, dtype=np.int64).sum(axis=0)
        count += int(np.count_nonzero(used))
    return totals / max(count, 1)


def _is_grey(pixels: Array, valid: Bools | None) -> bool:
    strips = cache_strips(pixels)
    chunks = (select(pixels[rows], None if valid is None else valid[rows]) for rows in strips)
    return all(np.array_equal(rgb[..., 0], rgb[..., band]) for rgb in chunks for band in (1, 2))
