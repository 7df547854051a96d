"""A sample of touching pixels, from which to judge noise and grain."""

import math

import numpy as np

from gcut.graph.offsets import face_ends, strides
from gcut.types.arrays import Array, Bool, Float32

_MOST_PAIRS = 20_000


def touching_pairs(colours: Array, valid: Bool | None) -> Float32:
    """(2, n, bands) colours of valid pixels that touch: all of them, or a fixed sample."""
    shape, rng, pairs = colours.shape[:-1], np.random.default_rng(0), []
    for (near, far), stride in zip(face_ends(shape)[::-1], strides(shape)[::-1], strict=True):
        sides, most = colours[near].shape[:-1], _MOST_PAIRS // len(shape)
        usable = None if valid is None else np.flatnonzero(valid[near] & valid[far])
        count = math.prod(sides) if usable is None else len(usable)
        places = rng.choice(count, most, replace=False) if count > most else np.arange(count)
        chosen = np.unravel_index(
            places if usable is None else usable[places], np.maximum(sides, 1)
        )
        pairs.append(np.add.outer((0, stride), np.ravel_multi_index(chosen, shape)))
    return colours.reshape(-1, colours.shape[-1]).take(np.hstack(pairs), axis=0).astype(np.float32)


def usual_step(colours: Array, valid: Bool | None) -> float:
    """The median distance between touching pixels: the noise, in all but the busiest images."""
    first, second = touching_pairs(colours, valid)
    return float(np.median(np.linalg.norm(first - second, axis=-1))) if len(first) else 0.0
