"""The edge network, given DINOv2's features as a further input."""

from collections.abc import Callable

import numpy as np

from gcut.models.foundation import N_FEATURES, leading_directions, sampled
from gcut.models.prediction import Prediction
from gcut.models.unet import PATCH_SIZE, Network
from gcut.types.arrays import Float32, UInt8

_N_KEPT = 32  # The features of one picture span few directions.


def predict_deep(
    network: Network, describe: Callable[[UInt8], Float32], normalised: UInt8, workers: int
) -> Prediction:
    """The mean of the network's edges for the picture and for its mirror image."""
    features, shape = describe(normalised), normalised.shape[:2]
    direct = network.predict(normalised, workers, sampled(features, shape, PATCH_SIZE))
    mirrored = network.predict(
        normalised[:, ::-1], workers, sampled(features[..., ::-1], shape, PATCH_SIZE)
    )
    kept = leading_directions(features[:N_FEATURES] / N_FEATURES**0.5, _N_KEPT)
    edges = (direct.edges + mirrored.edges[:, ::-1]) / np.float32(2)
    return direct._replace(edges=edges, features=sampled(kept, shape, PATCH_SIZE))
