"""The network of gcut-deep: a small U-Net that is also given DINOv2's features."""

from collections.abc import Callable

import numpy as np

from gcut.models.foundation import N_FEATURES, leading_directions, sampled
from gcut.models.network import PATCH_SIZE, Network
from gcut.models.prediction import Prediction, centred
from gcut.types.arrays import Float32, UInt8

_N_KEPT = 32  # The features of one picture span few directions.


def predict_deep(
    network: Network, describe: Callable[[UInt8], Float32], normalised: UInt8, workers: int
) -> Prediction:
    """The mean of the network's boundaries for the picture and for its mirror image."""
    features, shape = describe(normalised), normalised.shape[:2]
    direct, mirrored = (
        Prediction.of(
            network.run(
                centred(normalised[:, ::way]),
                workers,
                sampled(features[..., ::way], shape, PATCH_SIZE),
            )
        )
        for way in (1, -1)
    )
    kept = leading_directions(features[:N_FEATURES] / N_FEATURES**0.5, _N_KEPT)
    maps = (direct.maps + mirrored.maps[..., ::-1]) / np.float32(2)
    return direct._replace(maps=maps, features=sampled(kept, shape, PATCH_SIZE))
