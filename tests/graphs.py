"""Small random region graphs."""

import numpy as np

from gcut.graph.labels import connected_pieces
from gcut.graph.rag import colour_graph


def random_pieces(seed, shape=(7, 9), n_classes=4, masked_share=0.0):
    """Connected pieces numbered from 0, and their count."""
    rng = np.random.default_rng(seed)
    valid = rng.random(shape) >= masked_share
    valid.flat[0] = True
    return connected_pieces(rng.integers(n_classes, size=shape), valid)


def random_graph(seed, n_bands=1, **options):
    pieces, count = random_pieces(seed, **options)
    values = np.random.default_rng(seed).uniform(0, 255, (*pieces.shape, n_bands))
    return colour_graph(pieces, count, values)


def as_sets(labels):
    """A partition, whatever its numbering."""
    return {frozenset(np.flatnonzero(labels == label)) for label in np.unique(labels)}
