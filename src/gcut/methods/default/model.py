"""The default method's model: its network, its merge rule and its affinity."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import resources
from typing import NamedTuple

import numpy as np

from gcut.cuts.genetic.components import Components
from gcut.hierarchy.dendrogram import join_heights
from gcut.hierarchy.heap_agglomeration import MergeRule
from gcut.hierarchy.learned_rule import LearnedRule
from gcut.hierarchy.pair_features import ImageStatistics
from gcut.hierarchy.plain_rule import PlainRule
from gcut.hierarchy.statistics import BANDS
from gcut.models.prediction import Prediction, combined, predict_plain
from gcut.models.unet import Network
from gcut.models.volumes import predict_volume
from gcut.types.arrays import Array, Float32, UInt8

# Chosen on BSDS500 val.
MERGE_THRESHOLD = -0.5  # The height at which a merge is as likely to help as to harm
_STEEPNESS, _EMBEDDING_WEIGHT = 1.5, 1.5
_TRUSTED_AREA = 2000


class Model(NamedTuple):
    """The replaceable parts of the default method.

    Attributes
    ----------
    network : callable
        From a normalised grey or RGB image and a number of threads to a prediction.
    rule : callable
        Makes the rule for one picture. Its costs are logits that two regions are apart.
    affinities : callable
        w(u, v) for every two open components.
    quick_network : callable, optional
        Takes the place of a costly `network` in the second view, which shows the lesser bands.
    """

    network: Callable[[UInt8, int], Prediction]
    rule: Callable[[ImageStatistics], MergeRule]
    affinities: Callable[[Components, ImageStatistics], Float32]
    quick_network: Callable[[UInt8, int], Prediction] | None = None

    def predict(self, colours: UInt8, spacing: Sequence[float], workers: int) -> Prediction:
        """The prediction for a picture or a volume of one or two views."""
        ways = [self.network, self.quick_network or self.network]
        if colours.ndim == 4:
            ways = [partial(predict_volume, way, spacing) for way in ways]
        views = (colours[..., first : first + 3] for first in range(0, colours.shape[-1], 3))
        return combined([way(view, workers) for way, view in zip(ways, views, strict=False)])


def tree_affinities(components: Components, statistics: ImageStatistics) -> Float32:
    """w(u, v) falls with the height at which u and v join, and as their embeddings differ."""
    n = components.graph.n_regions
    pairs = np.indices((n, n), np.int32).reshape(2, -1).T.copy()
    logits = _STEEPNESS * (join_heights(components.tree, n, pairs).reshape(n, n) - MERGE_THRESHOLD)
    if statistics.n_embedding:
        first = BANDS + statistics.n_bands
        sums = components.graph.region_sums[:, first : first + statistics.n_embedding]
        means = sums / components.areas[:, None]
        gaps = np.square(means[:, None] - means).sum(axis=-1)
        # The embedding is coarse: that of a small object is mostly its surroundings'.
        areas = statistics.sections(components.areas)
        trust = np.minimum(np.minimum.outer(areas, areas) / _TRUSTED_AREA, 1)
        logits += _EMBEDDING_WEIGHT * trust * np.log(gaps + 0.05)
    affinities: Float32 = (1 / (1 + np.exp(logits.clip(max=30)))).astype(np.float32)
    np.fill_diagonal(affinities, 1)
    return affinities


@cache
def named_model(cues: str) -> Model:
    """The "learned" model, or the "plain" one."""
    if cues == "plain":
        return Model(predict_plain, PlainRule.of, tree_affinities)
    weights = read_weights("default")
    return Model(Network(weights).predict, partial(LearnedRule.of, weights), tree_affinities)


@cache
def deep_model(model: str, device: str) -> Model:
    from gcut.models.deep import predict_deep
    from gcut.models.foundation import load_model, patch_features

    weights, describe = read_weights("deep"), partial(patch_features, load_model(model, device))
    network = partial(predict_deep, Network(weights), describe)
    rule = partial(LearnedRule.of, weights)
    return Model(network, rule, tree_affinities, quick_network=named_model("learned").network)


def read_weights(name: str) -> dict[str, Array]:
    with (resources.files("gcut") / "weights" / f"{name}.npz").open("rb") as file:
        return dict(np.load(file))
