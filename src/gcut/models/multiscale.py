"""Predicting each place at the pyramid level where its objects have the size that suits a network.

The network sees objects best when they are about 16 pixels wide. It also says, at any level, how
wide the nearest object is. Each patch of each level so votes for the level that suits its place,
and the levels' logits are blended by the votes nearby. Sizes may therefore be mixed in one image.
"""

import math

import numpy as np

from gcut.models.network import Network, Outputs
from gcut.models.prediction import Prediction
from gcut.preprocess.gaussian import blurred
from gcut.types.arrays import Array, Float32

BEST_LOG_WIDTH = 4.0
_COARSEST = 4
_CELL = 16  # The side of the squares in which votes are counted
_NEAR, _FAR = 1.5, 6.0  # In cells: votes are pooled over both of these Gaussians.
_LEAST_VOTE = 2e-3  # Where no level gets more, the full size is taken.
_LEAST_SIDE = 12  # A level with fewer pixels across shows too little to vote.
_NEGLIGIBLE = 0.15  # A level with less weight than this, beside the best, gets none.
_BARE = -4.0  # Where the logit of foreground is below this at half size, full size finds nothing.


def level_for(object_size: float) -> int:
    """The level at which objects of this width are seen best. Level -1 is twice the full size."""
    return max(round(math.log2(object_size) - BEST_LOG_WIDTH), -1)


def predict_at_level(network: Network, level: int, pixels: Float32, workers: int) -> Prediction:
    """Predict at one level of the pyramid, and bring the maps to full size."""
    shapes = []
    for _ in range(level):
        shapes.append(pixels.shape[:2])
        pixels = _halved(pixels)
    if level < 0:
        planes = _doubled(np.moveaxis(pixels, -1, 0), (2 * len(pixels), 2 * pixels.shape[1]))
        logits, patches = network.run(np.moveaxis(planes, 0, -1), workers)
        logits = np.ascontiguousarray(np.moveaxis(_halved(np.moveaxis(logits, 0, -1)), -1, 0))
        return Prediction.of(Outputs(logits, {k: _halved(v) for k, v in patches.items()}))
    logits, patches = network.run(pixels, workers)
    for shape in reversed(shapes):
        logits = _doubled(logits, shape)
    grid = [np.arange(-(-side // 8)) >> level for side in logits.shape[1:]]
    return Prediction.of(Outputs(logits, {k: v[np.ix_(*grid)] for k, v in patches.items()}))


def predict_multiscale(network: Network, pixels: Float32, workers: int) -> Prediction:
    pyramid = [pixels, _halved(pixels)]
    while len(pyramid) <= _COARSEST and min(pyramid[-1].shape[:2]) >= 2 * _LEAST_SIDE:
        pyramid.append(_halved(pyramid[-1]))
    outputs = [network.run(level, workers) for level in pyramid[1:]]
    is_needed = _pooled(outputs[0].logits[1], 4, np.maximum) > _BARE
    outputs.insert(0, network.run(pixels, workers, needed=is_needed))
    weights, log_width = _level_weights(outputs)

    # From coarse to fine, each level takes its share of the blend of those before it.
    logits, total = outputs[-1].logits, weights[-1]
    for level in reversed(range(len(outputs) - 1)):
        own, has_coarser, total = outputs[level].logits, total.any(), total + weights[level]
        logits = _doubled(logits, own.shape[1:]) if has_coarser else own
        if has_coarser and weights[level].any():
            share = np.divide(weights[level], total, out=np.ones_like(total), where=total > 0)
            logits += _resampled(share, _CELL / 2**level, own.shape[1:]) * (own - logits)
    return Prediction.of(Outputs(logits, {}))._replace(log_width=log_width)


def _level_weights(outputs: list[Outputs]) -> tuple[Float32, float]:
    """Each level's weight in each cell, and log2 of the usual width of the objects."""
    n_levels, grid = len(outputs), outputs[1].patches["width"].shape[:2]
    votes, finer = np.zeros((n_levels, *grid), np.float32), None
    total, total_width = 1e-9, 0.0
    for level, (logits, patches) in enumerate(outputs):
        boundary, foreground = _sigmoid(logits[:2, ::2, ::2])
        # A patch counts by how surely it lies in an object, unless a finer level saw none there.
        sure = _pooled(np.square(np.square(foreground * (1 - boundary))), 4, np.add) / 4**level
        support = np.float32(1) if finer is None else _halved(finer[..., None])[..., 0]
        sure, finer = sure * support, np.minimum(support, _pooled(foreground, 4, np.maximum))

        log_widths = np.arange(patches["width"].shape[-1], dtype=np.float32) + level
        suited = (log_widths - BEST_LOG_WIDTH).clip(0, n_levels - 1)
        shares = np.exp(patches["width"].clip(-30, 30))
        shares *= (sure / (shares @ np.ones_like(log_widths)))[..., None]
        total, total_width = total + sure.sum(), total_width + (shares @ log_widths).sum()
        cast = shares @ (suited[:, None] == np.arange(n_levels)).astype(np.float32)
        rows, columns = (np.arange(side) >> max(level - 1, 0) for side in grid)
        votes += np.moveaxis(cast[rows][:, columns] if level else _halved(cast), -1, 0)
    votes = blurred(votes, (0, _NEAR, _NEAR)) + blurred(votes, (0, _FAR, _FAR))
    votes[0] += _LEAST_VOTE
    weights = ((votes / votes.max(axis=0)) ** 3 - _NEGLIGIBLE).clip(0)
    return weights / weights.sum(axis=0), float(total_width / total)


def _sigmoid(logits: Float32) -> Float32:
    return np.asarray(np.tanh(logits / 2) / 2 + 0.5)


def _pooled(plane: Float32, side: int, combine: np.ufunc) -> Float32:
    """The sum or the greatest over squares."""
    for axis in (0, 1):
        plane = combine.reduceat(plane, np.arange(0, plane.shape[axis], side), axis)
    return plane


def _halved(pixels: Array) -> Float32:
    """Means over squares of 2 x 2. An odd last row or column counts twice."""
    planes = np.moveaxis(pixels, -1, 0)
    if (odd := np.remainder(planes.shape, 2) * (0, 1, 1)).any():
        planes = np.pad(planes, [(0, extra) for extra in odd], "edge")
    rows = planes[:, ::2] + planes[:, 1::2]
    means: Float32 = (rows[..., ::2] + rows[..., 1::2]) / np.float32(4)
    return np.moveaxis(means, 0, -1)


def _doubled(planes: Float32, shape: tuple[int, ...]) -> Float32:
    """Bilinear upsampling of (n, height, width) by two, cropped to `shape`."""
    for axis, size in ((2, shape[1]), (1, shape[0])):
        source = planes.swapaxes(0, axis)
        planes = np.empty((*planes.shape[:axis], size, *planes.shape[axis + 1 :]), np.float32)
        target, steps = planes.swapaxes(0, axis), (source[1:] - source[:-1]) * np.float32(1 / 4)
        target[0], target[-1] = source[0], source[-1]
        np.subtract(source[1:], steps, out=target[2::2])
        np.add(source[:-1], steps, out=target[1 : 2 * len(steps) : 2])
    return planes


def _resampled(cells: Float32, side: float, shape: tuple[int, ...]) -> Float32:
    """Bilinear interpolation of values that each stand for a square of `side` pixels."""
    for axis in (1, 0):
        places = ((np.arange(shape[axis]) + 0.5) / side - 0.5).clip(0, cells.shape[axis] - 1)
        before, after = (cells.take(p.astype(int), axis) for p in (places, np.ceil(places)))
        cells = before + (after - before) * np.expand_dims(places % 1, 1 - axis).astype(np.float32)
    return cells
