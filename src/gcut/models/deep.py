"""The photo network, given DINOv2's features as a further input."""

from collections.abc import Callable

from gcut.models.foundation import N_FEATURES, leading_directions, sampled
from gcut.models.network import PATCH_SIZE, Network
from gcut.models.prediction import Prediction, centred
from gcut.types.arrays import Float32, UInt8

_N_KEPT = 32  # The features of one picture span few directions.


def predict_deep(
    network: Network, describe: Callable[[UInt8], Float32], normalised: UInt8, workers: int
) -> Prediction:
    features, shape = describe(normalised), normalised.shape[:2]
    outputs = network.run(centred(normalised), workers, sampled(features, shape, PATCH_SIZE))
    kept = leading_directions(features[:N_FEATURES] / N_FEATURES**0.5, _N_KEPT)
    return Prediction.of(outputs)._replace(features=sampled(kept, shape, PATCH_SIZE))
