"""Predicting each place at the pyramid level where its objects have the size that suits a network.

The network sees objects best when they are about 16 pixels wide. It also says, at any level, how
wide the nearest object is. Each patch of each level so votes for the level that suits its place,
and the levels' logits are blended by the votes nearby. Sizes may therefore be mixed in one image.
"""

import math

import numpy as np

from gcut.models.network import ABSENT, Network, Outputs
from gcut.models.prediction import Prediction
from gcut.preprocess.gaussian import blurred
from gcut.preprocess.resampling import blend, doubled, halved, pooled
from gcut.types.arrays import Float32

BEST_LOG_WIDTH = 4.0
_COARSEST = 4
_CELL = 16  # The side of the squares in which votes are counted
_NEAR, _FAR = 1.5, 6.0  # In cells: votes are pooled over both of these Gaussians.
_LEAST_VOTE = 2e-3  # Where no level gets more, the full size is taken.
_LEAST_SIDE = 12  # A level with fewer pixels across shows too little to vote.
_NEGLIGIBLE = 0.15  # A level with less weight than this, beside the best, gets none.
_BARE = -4.0  # Where the logit of foreground is below this at half size, full size finds nothing.
_FAINTEST_STEP = 0.15  # In standardised units: a fraction of the faintest object's contrast


def level_for(object_size: float) -> int:
    """The level at which objects of this width are seen best. Level -1 is twice the full size."""
    return max(round(math.log2(object_size) - BEST_LOG_WIDTH), -1)


def predict_at_level(network: Network, level: int, pixels: Float32, workers: int) -> Prediction:
    """Predict at one level of the pyramid, and bring the maps to full size."""
    shapes = []
    for _ in range(level):
        shapes.append(pixels.shape[:2])
        pixels = halved(pixels)
    if level < 0:
        shape = 2 * len(pixels), 2 * pixels.shape[1]
        planes = doubled(np.moveaxis(pixels, -1, 0), shape, workers)
        logits, patches = network.run(np.moveaxis(planes, 0, -1), workers)
        logits = np.ascontiguousarray(np.moveaxis(halved(np.moveaxis(logits, 0, -1)), -1, 0))
        return Prediction.of(Outputs(logits, {k: halved(v) for k, v in patches.items()}))
    logits, patches = network.run(pixels, workers)
    for shape in reversed(shapes):
        logits = doubled(logits, shape, workers)
    grid = [np.arange(-(-side // 8)) >> level for side in logits.shape[1:]]
    return Prediction.of(Outputs(logits, {k: v[np.ix_(*grid)] for k, v in patches.items()}))


def predict_multiscale(network: Network, pixels: Float32, workers: int) -> Prediction:
    pyramid = [pixels, halved(pixels)]
    while len(pyramid) <= _COARSEST and min(pyramid[-1].shape[:2]) >= 2 * _LEAST_SIDE:
        pyramid.append(halved(pyramid[-1]))
    if all(map(_is_flat, pyramid[2:] or pyramid)):  # Bare glass, or an empty tile
        logits = np.full((3, *pixels.shape[:2]), ABSENT, np.float32)
        return Prediction.of(Outputs(logits, {}))._replace(log_width=BEST_LOG_WIDTH)
    outputs = [network.run(level, workers) for level in pyramid[1:]]
    highest = pooled(outputs[0].logits[1], 4, np.maximum)
    is_needed = highest > _BARE / 2  # At the frame, a network is never so sure.
    is_needed[2:-2, 2:-2] = highest[2:-2, 2:-2] > _BARE
    outputs.insert(0, network.run(pixels, workers, needed=is_needed))
    weights, log_width = _level_weights(outputs)

    # From coarse to fine, each level takes its share of the blend of those before it.
    logits, total = outputs[-1].logits, weights[-1]
    for level in reversed(range(len(outputs) - 1)):
        own, has_coarser, total = outputs[level].logits, total.any(), total + weights[level]
        if has_coarser:
            share = np.divide(weights[level], total, out=np.ones_like(total), where=total > 0)
            blend(logits, own, share * weights[level].any(), _CELL / 2**level, workers)
        logits = own
    return Prediction.of(Outputs(logits, {}))._replace(log_width=log_width)


def _is_flat(pixels: Float32) -> bool:
    steps = (np.abs(np.diff(pixels, axis=axis)).max(initial=0) for axis in (0, 1))
    return all(step < _FAINTEST_STEP for step in steps)


def _level_weights(outputs: list[Outputs]) -> tuple[Float32, float]:
    """Each level's weight in each cell, and log2 of the usual width of the objects."""
    n_levels, grid = len(outputs), outputs[1].patches["width"].shape[:2]
    casts, finer = [], None
    for level, (logits, patches) in enumerate(outputs):
        boundary, foreground = _sigmoid(logits[:2, ::2, ::2])
        # A patch counts by how surely it lies in an object, unless a finer level saw none there.
        sure = pooled(np.square(np.square(foreground * (1 - boundary))), 4, np.add) / 4**level
        support = np.float32(1) if finer is None else halved(finer[..., None])[..., 0]
        sure, finer = sure * support, np.minimum(support, pooled(foreground, 4, np.maximum))

        log_widths = np.arange(patches["width"].shape[-1], dtype=np.float32) + level
        suited = (log_widths - BEST_LOG_WIDTH).clip(0, n_levels - 1)
        shares = np.exp(patches["width"].clip(-30, 30))
        shares *= (sure / (shares @ np.ones_like(log_widths)))[..., None]
        ballots = np.column_stack([suited[:, None] == np.arange(n_levels), log_widths])
        cast = shares @ ballots
        rows, columns = (np.arange(side) >> max(level - 1, 0) for side in grid)
        casts.append(np.moveaxis(cast[rows][:, columns] if level else halved(cast), -1, 0))
    votes = np.sum(casts, axis=0)[:-1]
    votes = blurred(votes, (0, _NEAR, _NEAR)) + blurred(votes, (0, _FAR, _FAR))
    votes[0] += _LEAST_VOTE
    weights = ((votes / votes.max(axis=0)) ** 3 - _NEGLIGIBLE).clip(0)
    weights /= weights.sum(axis=0)
    # The width is a mean over the objects' area. A level that does not suit a place misjudges it.
    sums = np.einsum("lyx,lbyx,l->b", weights, np.array(casts), 4.0 ** np.arange(n_levels))
    return weights, float(sums[-1] / (sums[:-1].sum() + 1e-9))


def _sigmoid(logits: Float32) -> Float32:
    return np.asarray(np.tanh(logits / 2) / 2 + 0.5)
