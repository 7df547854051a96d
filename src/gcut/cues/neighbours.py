"""A sample of touching pixels, from which to judge noise and grain."""

import numpy as np

from gcut.graph.offsets import face_ends
from gcut.model.arrays import Array, Bools, Singles

_MOST_PAIRS = 20_000


def touching_pairs(colours: Array, valid: Bools | None) -> Singles:
    """(2, n, bands) colours of valid pixels that touch: all of them, or a fixed sample."""
    used = np.ones(colours.shape[:-1], bool) if valid is None else valid
    rng, pairs = np.random.default_rng(0), []
    for near, far in reversed(face_ends(used.shape)):
        both = used[near] & used[far]
        places = np.flatnonzero(both)
        if len(places) > _MOST_PAIRS // used.ndim:
            places = rng.choice(places, _MOST_PAIRS // used.ndim, replace=False)
        chosen = np.unravel_index(places, np.maximum(both.shape, 1))
        pairs.append(np.stack([colours[near][chosen], colours[far][chosen]]))
    return np.concatenate(pairs, axis=1, dtype=np.float32)


def usual_step(colours: Array, valid: Bools | None) -> float:
    """The median distance between touching pixels: the noise, in all but the busiest images."""
    first, second = touching_pairs(colours, valid)
    return float(np.median(np.linalg.norm(first - second, axis=-1))) if len(first) else 0.0
