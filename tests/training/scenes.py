"""Small labelled scenes, and a small model that has been taught them."""

from pathlib import Path

import numpy as np
from skimage import draw

from tests.scenes import noisy

# `gcut.train` of 0.3.0 made it from a very narrow network and `blobs`. It must go on working.
SPOTS = Path(__file__).with_name("spots-format-1.gcut-model")


def blobs(seed, grey=170, per_side=4):
    """An image with discs of one grey on a background of 110, and their labels."""
    rng, labels = np.random.default_rng(seed), np.zeros((32 * per_side,) * 2, np.int32)
    for number, cell in enumerate(np.ndindex(per_side, per_side), 1):
        centre = 32 * np.array(cell) + rng.uniform(11, 21, 2)
        labels[draw.disk(centre, rng.uniform(6, 10))] = number
    return noisy(np.where(labels, grey, 110), 6, seed), labels
