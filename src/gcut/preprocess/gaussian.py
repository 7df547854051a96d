"""Gaussian blur. Importing SciPy's would add a sixth to the command with `felzenszwalb`."""

import math
from collections.abc import Sequence

import numpy as np

from gcut.runtime.kernel import in_place_kernel
from gcut.types.arrays import Array, Float32


def blurred(values: Array, widths: Sequence[float], tails: float = 4) -> Float32:
    """As `scipy.ndimage.gaussian_filter`: mirrored at the frame, and cut off at `tails` widths."""
    result = np.require(values, np.float32, ("C", "W"))
    for axis, width in enumerate(widths):
        if reach := int(tails * width + 0.5):
            taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
            lines = result.reshape(math.prod(values.shape[:axis]), -1)
            stride = math.prod(values.shape[axis + 1 :])
            result = np.zeros(lines.shape, np.float32)
            _convolve(lines, stride, (taps / taps.sum()).astype(np.float32), result)
    return result.reshape(values.shape)


@in_place_kernel
def _convolve(lines: Float32, stride: int, taps: Float32, result: Float32) -> None:
    """Each line holds the places along one axis, with `stride` values at each."""
    size, reach = lines.shape[1] // stride, len(taps) // 2
    for line in range(len(lines)):
        place = 0
        while place < size:
            # Away from the frame, many places can be done as one run.
            count = max(min(size - reach - place, 4096 // stride) if place >= reach else 1, 1)
            target = result[line, place * stride : (place + count) * stride]
            for tap in range(len(taps)):
                other = (place + tap - reach) % (2 * size)
                source, share = lines[line, min(other, 2 * size - 1 - other) * stride :], taps[tap]
                for at in range(len(target)):
                    target[at] += share * source[at]
            place += count
