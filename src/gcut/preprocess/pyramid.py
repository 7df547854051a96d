"""An image pyramid: smoothed and downsampled, from full size to the model's working size."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import PIL.Image

from gcut.preprocess.pyramid_level import PyramidLevel
from gcut.preprocess.small_objects import width_of_small_objects
from gcut.runtime.threads import thread_map
from gcut.types.arrays import Array, UInt8

WORKING_AREA = 160_000  # Pixels in the photos that the model was fitted on
_LARGEST_AT_FULL_SIZE = 400_000
_LARGEST_VOLUME = 4_000_000
_CLEAR_WIDTH = {2: 12, 3: 8}  # Objects so many pixels across, edges included, are seen well.
_PLANES_LOOKED_AT = 24


def build_pyramid(
    full: PyramidLevel, spacing: Sequence[float] | None, workers: int
) -> list[PyramidLevel]:
    """From full size to working size, in steps of at most a half.

    People see much the same regions in a photo of any size, so a large one is worked on small.
    An image of small objects is downsampled only as far as they allow.
    """
    n_valid = None if full.valid is None else int(np.count_nonzero(full.valid))
    factor = usual_downsampling(full.shape, n_valid, spacing)
    if factor == 1:
        return [full]
    levels = [full]
    if len(full.shape) == 2:
        n_steps = math.ceil(math.log2(factor))
        factors = (factor ** (np.arange(n_steps + 1) / n_steps)).tolist()
        for downsampling in factors[1:]:
            height, width = (max(round(side / downsampling), 1) for side in full.shape)
            levels.append(_downsample(levels[-1], (width, height), workers))
    else:
        factors = [1]
        for sides in halvings(full.shape, spacing):
            if factors[-1] >= factor:
                break
            levels.append(levels[-1].block_means(sides))
            factors.append(2 * factors[-1])
    allowed = allowed_downsampling(list(zip(levels, factors, strict=True))[factor > 2 :], factor)
    return levels[: max(sum(downsampling <= allowed for downsampling in factors), 1)]


def usual_downsampling(
    shape: tuple[int, ...], n_valid: int | None, spacing: Sequence[float] | None
) -> float:
    """How many times smaller than its full size an image without small objects is worked on."""
    size = math.prod(shape)
    size = size if n_valid is None else max(n_valid, size // 8)
    if len(shape) == 2:
        return 1 if size <= _LARGEST_AT_FULL_SIZE else math.sqrt(size / WORKING_AREA)
    factor, steps = 1, halvings(shape, spacing)
    area = math.prod(sorted(shape)[1:]) * size / math.prod(shape)
    while size > _LARGEST_VOLUME or area > _LARGEST_AT_FULL_SIZE:
        factor, size, area = 2 * factor, size // math.prod(next(steps)), area / 4
    return factor


def halvings(shape: tuple[int, ...], spacing: Sequence[float] | None) -> Iterator[tuple[int, ...]]:
    """For each further step, 2 for the axes to halve: in a volume, those with the finest pixels."""
    counts = np.array(shape)
    sizes = np.array(spacing if spacing and len(shape) == 3 else np.ones(len(shape)), float)
    while True:
        is_long = counts >= min(32, counts.max()) if len(shape) == 3 else counts > 0
        sides = 1 + (is_long & (sizes < 1.5 * sizes[is_long].min()))
        yield tuple(sides.tolist())
        counts, sizes = -(-counts // sides), sizes * sides


def allowed_downsampling(views: Iterable[tuple[PyramidLevel, float]], wanted: float) -> float:
    """`wanted`, or less if it would lose small objects. Each view comes with its own downsampling.

    Small objects stand out best where they are a few pixels wide, so several sizes are tried.
    """
    for level, downsampling in views:
        clear = _CLEAR_WIDTH[len(level.shape)]
        picture = level.flat(-(-level.shape[0] // _PLANES_LOOKED_AT))
        if width := width_of_small_objects(*picture, narrower_than=clear * wanted / downsampling):
            return width * downsampling / clear
    return wanted


def resized(plane: Array, size: tuple[int, int], method: PIL.Image.Resampling) -> Array:
    """One band at a new (width, height)."""
    return np.asarray(PIL.Image.fromarray(plane).resize(size, method))


def _downsample(level: PyramidLevel, size: tuple[int, int], workers: int) -> PyramidLevel:
    method = PIL.Image.Resampling.HAMMING  # Sharp, but with no negative lobes to make halos
    bands = list(np.moveaxis(level.colours, -1, 0))
    if level.valid is None:
        return PyramidLevel(
            np.dstack(thread_map(lambda b: resized(b, size, method), bands, workers)), None
        )
    cover = resized(level.valid.astype(np.float32), size, method)

    def downsample_band(band: UInt8) -> UInt8:
        means = resized(band.astype(np.float32), size, method) / np.maximum(cover, 1e-12)
        return np.asarray(np.rint(means), np.uint8)

    return PyramidLevel(np.dstack(thread_map(downsample_band, bands, workers)), cover > 0)
