"""A test for pictures that hold nothing but noise."""

import math

import numpy as np

from gcut.preprocess.pyramid_level import PyramidLevel
from gcut.preprocess.value_range import over_patches
from gcut.runtime.kernel import as_int, kernel
from gcut.types.arrays import Bool, UInt8

_DEVIATIONS = 4.5
_CLEAR_CORRELATION = 0.35  # Enough to show a scene, however few its pixels
_LEAST_BLOCKS = 1000
_GLIMPSE = 500_000  # So many pixels tell most large images from noise.
_FALSE_SPOTS = 1e-5  # The number that noise may be expected to show


def holds_only_noise(level: PyramidLevel) -> bool:
    """Whether an image is white noise, with no spot that stands out in the means of its blocks.

    One small thing is too little of a large image to show in the correlation of its pixels.
    """
    colours, valid = level.flat()
    top = slice(-(-_GLIMPSE // colours.shape[1]) + 1)
    if valid is None and len(colours) > top.stop and not _is_white(colours[top], None):
        return False
    if not _is_white(colours, valid):
        return False
    while math.prod(level.shape) > _LEAST_BLOCKS:
        whole = tuple(slice(max(size // 2, 1)) for size in level.shape)  # A part block is noisier.
        colours, valid = level.block_means((2,) * len(whole))
        level = PyramidLevel(colours[whole], None if valid is None else valid[whole])
        if _has_spot(*level.flat()):
            return False
    return True


def _has_spot(colours: UInt8, valid: Bool | None) -> bool:
    """Whether a 2 x 2 patch is all so bright or dark that chance cannot explain it.

    If a share p of n independent values are that extreme, n p⁴ such patches are expected.
    """
    used = np.ones(colours.shape[:2], bool) if valid is None else valid
    for band in np.moveaxis(np.concatenate([colours, 255 - colours], axis=-1), -1, 0):
        floor, values = over_patches(np.minimum, band * used).max(initial=0), band[used]
        if values.size and values.size * np.mean(values >= floor) ** 4 < _FALSE_SPOTS:
            return True
    return False


def _is_white(colours: UInt8, valid: Bool | None) -> bool:
    """Whether neighbouring pixels are, in every band, no more alike than chance allows."""
    used = np.ones(colours.shape[:2], bool) if valid is None else valid
    chance = min(_DEVIATIONS / np.sqrt(2 * np.count_nonzero(used)), _CLEAR_CORRELATION)
    colours = np.ascontiguousarray(colours)
    return all(_correlation(colours, used, band) < chance for band in range(colours.shape[2]))


@kernel
def _correlation(colours: UInt8, used: Bool, band: int) -> float:
    """Between each pixel and the next one across or down."""
    count = total = squares = products = 0
    for down, across in ((0, 1), (1, 0)):
        for row in range(used.shape[0] - down):
            here, there = colours[row], colours[row + down, across:]
            here_used, there_used = used[row], used[row + down, across:]
            for column in range(len(there)):
                if here_used[column] and there_used[column]:
                    first, second = as_int(here[column, band]), as_int(there[column, band])
                    count += 2
                    total += first + second
                    squares += first * first + second * second
                    products += 2 * first * second
    level = total * (total / max(count, 1))
    return float((products - level) / max(squares - level, 1))
