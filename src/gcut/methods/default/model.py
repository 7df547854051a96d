"""The replaceable parts of the default method: its cues, its merge rule and its affinity."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import resources
from typing import NamedTuple

import numpy as np

from gcut.cuts.genetic.components import Components
from gcut.hierarchy.dendrogram import join_heights
from gcut.hierarchy.heap_agglomeration import MergeRule
from gcut.hierarchy.learned_rule import LearnedRule
from gcut.hierarchy.pair_features import Picture
from gcut.hierarchy.plain_rule import PlainRule
from gcut.hierarchy.statistics import BANDS
from gcut.models.prediction import Evidence, combined, plain_evidence
from gcut.models.unet import Network
from gcut.models.volumes import volume_evidence
from gcut.types.arrays import Array, Bytes, Singles

# Chosen on BSDS500 val.
EVEN_ODDS = -0.5  # The height at which a merge is as likely to help as to harm
_STEEPNESS, _EMBEDDING_WEIGHT = 1.5, 1.5
_TRUSTED_AREA = 2000


class Senses(NamedTuple):
    """How the default pipeline sees a picture.

    Attributes
    ----------
    evidence : callable
        From grey or RGB levels and a number of threads to edges and an embedding.
    rule : callable
        Makes the rule for one picture. Its costs are log odds that two regions are apart.
    affinities : callable
        w(u, v) for every two open components.
    quick_evidence : callable, optional
        Takes the place of a costly `evidence` in the second view, which shows the lesser bands.
    """

    evidence: Callable[[Bytes, int], Evidence]
    rule: Callable[[Picture], MergeRule]
    affinities: Callable[[Components, Picture], Singles]
    quick_evidence: Callable[[Bytes, int], Evidence] | None = None

    def see(self, colours: Bytes, spacing: Sequence[float], workers: int) -> Evidence:
        """The evidence in a picture or a volume of one or two views."""
        ways = [self.evidence, self.quick_evidence or self.evidence]
        if colours.ndim == 4:
            ways = [partial(volume_evidence, way, spacing) for way in ways]
        views = (colours[..., first : first + 3] for first in range(0, colours.shape[-1], 3))
        return combined([way(view, workers) for way, view in zip(ways, views, strict=False)])


def tree_affinities(components: Components, picture: Picture) -> Singles:
    """w(u, v) falls with the height at which u and v join, and as their embeddings differ."""
    n = components.graph.n_regions
    pairs = np.indices((n, n), np.int32).reshape(2, -1).T.copy()
    log_odds = _STEEPNESS * (join_heights(components.tree, n, pairs).reshape(n, n) - EVEN_ODDS)
    if picture.n_embedding:
        first = BANDS + picture.n_bands
        sums = components.graph.region_sums[:, first : first + picture.n_embedding]
        means = sums / components.areas[:, None]
        gaps = np.square(means[:, None] - means).sum(axis=-1)
        # The embedding is coarse: that of a small thing is mostly its surroundings'.
        areas = picture.sections(components.areas)
        trust = np.minimum(np.minimum.outer(areas, areas) / _TRUSTED_AREA, 1)
        log_odds += _EMBEDDING_WEIGHT * trust * np.log(gaps + 0.05)
    affinities: Singles = (1 / (1 + np.exp(log_odds.clip(max=30)))).astype(np.float32)
    np.fill_diagonal(affinities, 1)
    return affinities


@cache
def named(cues: str) -> Senses:
    """The "learned" senses, or the "plain" ones."""
    if cues == "plain":
        return Senses(plain_evidence, PlainRule.of, tree_affinities)
    weights = read_weights("default")
    return Senses(Network(weights).evidence, partial(LearnedRule.of, weights), tree_affinities)


@cache
def deep(model: str, device: str) -> Senses:
    from gcut.models.deep import deep_evidence
    from gcut.models.foundation import load_model, patch_features

    weights, describe = read_weights("deep"), partial(patch_features, load_model(model, device))
    evidence = partial(deep_evidence, Network(weights), describe)
    rule = partial(LearnedRule.of, weights)
    return Senses(evidence, rule, tree_affinities, quick_evidence=named("learned").evidence)


def read_weights(name: str) -> dict[str, Array]:
    with (resources.files("gcut") / "weights" / f"{name}.npz").open("rb") as file:
        return dict(np.load(file))
