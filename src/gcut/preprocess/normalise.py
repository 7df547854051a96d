"""Normalising pixels of any type and range to 0-255."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from gcut.graph.offsets import face_ends
from gcut.preprocess.value_range import Extremes, cache_strips, extremes, select, value_range
from gcut.types.arrays import Array, Bool, Float64, UInt8
from gcut.types.image import Image

# Off one half, so that a value which falls between two levels rounds alike in every float type.
_ROUNDING = 0.5004
_CLEAN_NOISE = 4.0  # In levels. Bands with less noise than this count as equally clean.
_FENCE = 20  # Outliers lie so many times the spread of the other values beyond those.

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


class Normalisation(NamedTuple):
    """A linear map to 0-255 that depends on neither type, range nor what masked pixels hold.

    Red, green and blue share one range, which keeps hues. Other bands may differ in unit, so
    each has its own, and noisy ones are then turned down until all are equally noisy.
    """

    ranges: Sequence[Range]
    is_grey: bool
    gains: Sequence[float] = ()

    @classmethod
    def of(cls, surveys: Sequence[Survey], sample: Callable[[], Image]) -> Self:
        """From surveys that cover the image, and a sample of it that shows its noise."""
        ranges = [value_range(band) for band in zip(*(s.extremes for s in surveys), strict=True)]
        plain = cls(ranges, all(survey.is_grey for survey in surveys))
        if len(ranges) == 1:
            return plain
        pixels, valid = _as_rows(sample())
        noises = np.maximum(_noises(_normalised(pixels, valid, ranges), valid), _CLEAN_NOISE)
        least = noises[[high > low for low, high in ranges]].min(initial=255)
        return plain._replace(gains=(least / noises).tolist())

    def normalised(self, image: Image) -> UInt8:
        pixels, valid = _as_rows(image)
        normalised = _normalised(pixels[..., :1] if self.is_grey else pixels, valid, self.ranges)
        if min(self.gains, default=1) < 1:
            gains = np.resize(np.array(self.gains, np.float32), normalised.shape[1:])
            for rows in cache_strips(normalised):
                normalised[rows] = np.rint(normalised[rows] * gains)
        return normalised.reshape(*image.shape, -1)

    def apply(self, image: Image) -> Image:
        return Image(self.normalised(image), image.valid)

    @property
    def widest(self) -> Range:
        return max(self.ranges, key=_contrast)

    @property
    def contrast(self) -> float:
        return _contrast(self.widest)


class Normalised(NamedTuple):
    """A normalised image, the widest range of values that it spans, and its `Job.contrast`."""

    normalised: UInt8
    low: float
    high: float
    contrast: float


def normalise(image: Image) -> Normalised:
    """Normalise an image in memory."""
    fitted = Normalisation.of([Survey.of(image)], lambda: image)
    return Normalised(fitted.normalised(image), *fitted.widest, fitted.contrast)


def without_outliers(ranges: Sequence[Range], sample: Float64) -> Sequence[Range]:
    """One range for all bands, cut back if a sun or a scale bar lies far beyond all the rest."""
    if len(ranges) > 1 or not sample.size:
        return ranges
    values = np.sort(sample[::8], axis=None)
    low, high = values[len(values) // 100], values[-1 - len(values) // 100]
    fences = low - _FENCE * (high - low), high + _FENCE * (high - low)
    ((least, most),) = ranges
    if low == high or (fences[0] <= least and most <= fences[1]):
        return ranges
    inside = sample[(fences[0] <= sample) & (sample <= fences[1])]
    margin = np.ptp(inside) / 8  # What is cut off still stands out.
    return [(max(least, inside.min() - margin), min(most, inside.max() + margin))]


def _as_rows(image: Image) -> tuple[Array, Bool | None]:
    """The pixels and their mask, with a volume's planes laid end to end."""
    valid = None if image.valid is None else image.valid.reshape(-1, image.shape[-1])
    return image.pixels.reshape(-1, *image.pixels.shape[-2:]), valid


def _bands(pixels: Array) -> Iterator[Array]:
    """Each band in turn, compact so that NumPy goes through it quickly."""
    return (np.ascontiguousarray(pixels[..., band, None]) for band in range(pixels.shape[-1]))


def _contrast(span: Range) -> float:
    low, high = span
    return (high - low) / (max(high, 0) - min(low, 0) or 1)


def _normalised(pixels: Array, valid: Bool | None, ranges: Sequence[Range]) -> UInt8:
    """There is one range for all bands, or one for each."""
    if pixels.dtype == np.uint8 and set(ranges) == {(0, 255)} and valid is None:
        return np.array(pixels, order="C")
    if pixels.dtype == np.uint8 and len(ranges) == 1 and valid is None and pixels.size > 256:
        table = _normalised(np.arange(256, dtype=np.uint8)[None, :, None], None, ranges)
        mapped = bytearray(np.ascontiguousarray(pixels).data).translate(table.tobytes())
        return np.frombuffer(mapped, np.uint8).reshape(pixels.shape)
    # Spread over a whole row, since NumPy is slow along a short axis.
    maps = np.transpose([(low, 255 / (high - low) if high > low else 0) for low, high in ranges])
    lows, slopes = np.broadcast_to(maps[:, None], (2, *pixels.shape[1:])).copy()
    normalised = np.empty(pixels.shape, np.uint8)
    with np.errstate(all="ignore"):  # Masked pixels may hold anything.
        for rows in cache_strips(pixels):
            scaled = pixels[rows].astype(np.float64, order="C")
            scaled -= lows
            scaled *= slopes
            scaled += _ROUNDING
            normalised[rows] = scaled.clip(0, 255, out=scaled)
    if valid is not None:
        normalised *= valid[..., None]
    return normalised


def _noises(normalised: UInt8, valid: Bool | None) -> Float64:
    """The mean step between neighbouring pixels, in each band."""
    totals, count = np.zeros(normalised.shape[-1]), 0
    for first, second in face_ends(normalised.shape[:2]):
        steps = np.maximum(normalised[first], normalised[second])
        steps -= np.minimum(normalised[first], normalised[second])
        used = np.ones(steps.shape[:2], bool) if valid is None else valid[first] & valid[second]
        if valid is not None:
            steps *= used[..., None]
        totals += steps.sum(axis=0, dtype=np.int64).sum(axis=0)
        count += int(np.count_nonzero(used))
    return totals / max(count, 1)


def _is_grey(pixels: Array, valid: Bool | None) -> bool:
    strips = cache_strips(pixels)
    chunks = (select(pixels[rows], None if valid is None else valid[rows]) for rows in strips)
    return all(np.array_equal(rgb[..., 0], rgb[..., band]) for rgb in chunks for band in (1, 2))
