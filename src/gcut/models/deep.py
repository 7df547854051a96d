"""The deep cues: the edge network, told by a vision model what the picture shows."""

from collections.abc import Callable

import numpy as np

from gcut.models.foundation import N_FEATURES, leading_directions, sampled
from gcut.models.prediction import Evidence
from gcut.models.unet import PATCH_SIZE, Network
from gcut.types.arrays import Bytes, Singles

_N_KEPT = 32  # The features of one picture span few directions.


def deep_evidence(
    network: Network, describe: Callable[[Bytes], Singles], levels: Bytes, workers: int
) -> Evidence:
    """The mean of the network's edges for the picture and for its mirror image."""
    features, shape = describe(levels), levels.shape[:2]
    direct = network.evidence(levels, workers, sampled(features, shape, PATCH_SIZE))
    mirrored = network.evidence(
        levels[:, ::-1], workers, sampled(features[..., ::-1], shape, PATCH_SIZE)
    )
    kept = leading_directions(features[:N_FEATURES] / N_FEATURES**0.5, _N_KEPT)
    edges = (direct.edges + mirrored.edges[:, ::-1]) / np.float32(2)
    return direct._replace(edges=edges, features=sampled(kept, shape, PATCH_SIZE))
