"""Convolutions on maps of shape (rows, columns, channels) that carry a frame of zeros."""

import math
from typing import NamedTuple, Self

import numpy as np

from gcut.runtime.kernel import kernel
from gcut.runtime.simd import WIDTH, load, maximum, multiply_add, store
from gcut.types.arrays import Array, Float32

_RUN = 8  # The pixels that are summed at once: enough to keep the multipliers busy.


class Maps(NamedTuple):
    """`framed[1 + row, 1 + column]` is a pixel. Beyond the frame is room for a run to overshoot."""

    framed: Float32
    height: int
    width: int

    @classmethod
    def blank(cls, height: int, width: int, n_channels: int) -> Self:
        framed = aligned((height + 4, width + 2 * _RUN + 1, n_channels))
        _clear_frame(framed, height, width)
        return cls(framed, height, width)

    @property
    def pixels(self) -> Float32:
        return self.framed[1 : self.height + 1, 1 : self.width + 1]


class Layer(NamedTuple):
    """A convolution whose outputs are in blocks of `WIDTH`, and are kept above `clamp`."""

    weights: Float32  # (blocks, rows, columns * inputs, WIDTH)
    biases: Float32
    stride: int
    clamp: float

    @classmethod
    def of(cls, weights: Array, biases: Array, stride: int = 1, clamp: float = 0.0) -> Self:
        """Arrange weights of shape (rows, columns, inputs, outputs)."""
        spare = -len(biases) % WIDTH
        padded = np.pad(weights, [(0, 0), (0, 0), (0, 0), (0, spare)])
        blocks = np.moveaxis(
            padded.reshape(len(weights), -1, padded.shape[3] // WIDTH, WIDTH), 2, 0
        )
        return cls(
            aligned_copy(blocks), np.pad(biases, (0, spare)).astype(np.float32), stride, clamp
        )

    def blank_output(self, source: Maps) -> Maps:
        height, width = -(-source.height // self.stride), -(-source.width // self.stride)
        return Maps.blank(height, width, len(self.biases))

    def apply(self, source: Maps, target: Maps, start: int, stop: int) -> None:
        """Fill the rows of `target` from `start` to `stop`."""
        _convolve(source.framed, *self, target.framed, target.width, start, stop)


def aligned(shape: tuple[int, ...]) -> Float32:
    """An empty array that starts on a cache line. Loads that straddle two take twice as long."""
    size = math.prod(shape)
    room = np.empty(size + WIDTH, np.float32)
    start = -room.__array_interface__["data"][0] // room.itemsize % WIDTH
    return room[start : start + size].reshape(shape)


def aligned_copy(array: Array) -> Float32:
    copy = aligned(array.shape)
    copy[...] = array
    return copy


@kernel
def add_doubled(
    small: Float32, large: Float32, height: int, width: int, start: int, stop: int
) -> None:
    """Add rows of `small`, upsampled twofold, to the framed `large` of the given size."""
    n_channels = large.shape[2]
    for row in range(2 * start, min(2 * stop, height)):
        for column in range(width):
            source = ((1 + row // 2) * small.shape[1] + 1 + column // 2) * n_channels
            target = ((1 + row) * large.shape[1] + 1 + column) * n_channels
            for block in range(0, n_channels, WIDTH):
                total = multiply_add(1, load(small, source + block), load(large, target + block))
                store(large, target + block, total)


@kernel
def _clear_frame(framed: Float32, height: int, width: int) -> None:
    for row in range(len(framed)):
        line, is_inside = framed[row].reshape(-1), 0 < row <= height
        n_channels = framed.shape[2]
        for place in range(n_channels):
            line[place] = 0
        rest = line[(width + 1) * n_channels if is_inside else 0 :]
        for place in range(len(rest)):
            rest[place] = 0


@kernel
def _convolve(
    source: Float32,
    weights: Float32,
    biases: Float32,
    stride: int,
    clamp: float,
    target: Float32,
    width: int,
    start: int,
    stop: int,
) -> None:
    values, n_inputs, n_outputs = source.reshape(-1), source.shape[2], target.shape[2]
    n_blocks, size, n_taps = weights.shape[:3]
    margin, step = 1 - size // 2, np.uint64(stride * n_inputs)
    steps = (step, step * np.uint64(2), step * np.uint64(3), step * np.uint64(4))
    for row in range(start, stop):
        for block in range(n_blocks):
            for column in range(0, width, _RUN):
                s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = load(biases, block * WIDTH)
                for down in range(size):
                    corner = (stride * row + down + margin) * source.shape[1] + stride * column
                    for tap in range(n_taps):
                        weight = load(weights, ((block * size + down) * n_taps + tap) * WIDTH)
                        # Unsigned indices spare Numba's check for negative ones.
                        near = np.uint64((corner + margin) * n_inputs + tap)
                        far = near + steps[3]
                        s0 = multiply_add(values[near], weight, s0)
                        s1 = multiply_add(values[near + steps[0]], weight, s1)
                        s2 = multiply_add(values[near + steps[1]], weight, s2)
                        s3 = multiply_add(values[near + steps[2]], weight, s3)
                        s4 = multiply_add(values[far], weight, s4)
                        s5 = multiply_add(values[far + steps[0]], weight, s5)
                        s6 = multiply_add(values[far + steps[1]], weight, s6)
                        s7 = multiply_add(values[far + steps[2]], weight, s7)
                first = ((1 + row) * target.shape[1] + 1 + column) * n_outputs + block * WIDTH
                for pixel, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
                    if column + pixel < width:
                        store(target, first + pixel * n_outputs, maximum(total, clamp))
