"""Fitting a merge rule to the pairs of regions that are met while merging with it.

References
----------
Nunez-Iglesias et al., "Machine Learning of Hierarchical Clustering to Segment 2D and 3D Images",
PLoS ONE 8(8), 2013.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.rag import contract
from gcut.hierarchy import pair_features as feature
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.dendrogram import cut_tree
from gcut.hierarchy.learned_rule import LearnedRule
from gcut.methods.default.oversegmentation import Superpixels
from gcut.metrics.contingency import contingency
from gcut.training.examples import UNLABELLED
from gcut.types.arrays import Array, Int32
from gcut.types.graph import RegionGraph
from gcut.types.model import N_FEATURES, N_HIDDEN, Kind, RuleWeights

# Where merging stops to take pairs: in a photo at so many regions, and else at so many a true one
_PHOTO_COUNTS = np.array([10**6, 500, 250, 120, 70, 40, 25, 16, 10, 6, 3])
_COUNTS_PER_REGION = np.array([10**6, 6, 3, 1.7, 1.2, 0.9])
# Small regions matter less to people, unless they are objects.
_SIZE_WEIGHTS = {"photo": 0.05, "overhead": 0.1, "objects": 0}
_LEAST_SHARE = 0.3


class Case(NamedTuple):
    """An image's superpixels, and for each annotator rows of (superpixel, label, pixels)."""

    graph: RegionGraph
    statistics: feature.ImageStatistics
    overlaps: list[Array]

    @classmethod
    def of(cls, superpixels: Superpixels, truths: Sequence[Array]) -> Self:
        is_valid, overlaps = superpixels.labels >= 0, []
        for truth in truths:
            table = contingency(superpixels.labels[is_valid], truth[is_valid])
            cells = table.found_labels[table.rows], table.true_labels[table.columns], table.shared
            overlaps.append(np.column_stack(cells).astype(int))
        return cls(superpixels.graph, superpixels.statistics, overlaps)


def first_rule(kind: Kind) -> RuleWeights:
    """A rule that passes on the logit of the mean probability of a boundary along the border."""
    first = np.zeros((N_FEATURES[kind] + 1, N_HIDDEN), np.float32)
    first[[feature.PROBABILITY, feature.IMPROBABILITY, -1], 0] = 1, -1, 10
    second, last = np.eye(N_HIDDEN + 1, N_HIDDEN, dtype="f"), np.zeros(N_HIDDEN + 1, np.float32)
    last[[0, -1]] = 1, -10
    return RuleWeights(first, second, last, np.zeros((), np.float32))


def fit_rule(
    cases: Sequence[Case],
    kind: Kind,
    rng: np.random.Generator,
    start: RuleWeights | None = None,
    steps: Sequence[int] = (1000, 1000, 4000),
    pairs_per_count: int = 40,
) -> RuleWeights:
    """Fit in rounds, each of so many `steps`, on all the pairs that the rules so far have met.

    A rule to `start` from is changed only gently.
    """
    if kind == "objects":
        cases = [_without_crumbs(case) for case in cases]
    weights, pairs = start or first_rule(kind), list[tuple[Array, Array, Array]]()
    for number, n_steps in enumerate(steps):
        for case in cases if number == len(steps) - 1 else cases[number % 2 :: 2]:
            pairs.extend(_meet_pairs(case, kind, weights, pairs_per_count, rng))
        if sum(len(features) for features, *_ in pairs):
            weights = _fit(kind, start, n_steps, *map(np.concatenate, zip(*pairs, strict=True)))
    return weights


def _without_crumbs(case: Case) -> Case:
    """Give the background each lone piece of an object that is mostly lost: it is a false find."""
    (overlaps,), edges = case.overlaps, case.graph.edges
    owners = _owners(np.arange(case.graph.n_regions, dtype=np.int32), overlaps)
    pieces = connected_groups(len(owners), edges[np.equal(*owners[edges].T)])
    leaves, labels, counts = overlaps.T
    held = np.bincount(pieces[leaves], counts * (labels == owners[leaves]))[pieces]
    is_crumb = (owners > 0) & (held < _LEAST_SHARE * np.bincount(labels + 1, counts)[owners + 1])
    rows = [np.arange(len(owners)), np.where(is_crumb, 0, owners), case.graph.region_sums[:, 0]]
    return case._replace(overlaps=[np.column_stack(rows).astype(int)])


def _meet_pairs(
    case: Case, kind: Kind, weights: RuleWeights, most: int, rng: np.random.Generator
) -> Iterator[tuple[Array, Array, Array]]:
    """Features of touching regions, the share of annotators who part them, and their weight."""
    tree = agglomerate(case.graph, LearnedRule.of(weights, case.statistics), exact_degree=8)
    n_leaves, n_true = case.graph.n_regions, len(np.unique(case.overlaps[0][:, 1]))
    counts = _PHOTO_COUNTS if kind == "photo" else _COUNTS_PER_REGION * n_true
    for count in np.unique(
        (counts * rng.uniform(0.7, 1.3, len(counts))).clip(1, n_leaves).astype(int)
    ):
        regions = cut_tree(tree, n_leaves, count)
        graph = contract(case.graph, regions)
        owners = np.array([_owners(regions, overlap)[graph.edges] for overlap in case.overlaps])
        # An outlined object is known to end where the unlabelled begins.
        is_known = ((owners != UNLABELLED).all(axis=-1) | (owners > 0).any(axis=-1)).all(axis=0)
        edges = rng.permutation(np.flatnonzero(is_known))[:most].astype(np.int32)
        parted = np.mean(owners[:, edges, 0] != owners[:, edges, 1], axis=0)
        areas = case.statistics.sections(graph.region_sums[graph.edges[edges], 0].min(axis=1))
        importance = (
            (areas / case.statistics.area + 2e-4) ** 0.6
            if kind == "photo"
            else (areas.clip(max=20_000) ** (0.1 if kind == "objects" else 0.4))
        )
        features = feature.describe_pairs(graph, edges, case.statistics, N_FEATURES[kind])
        yield features, parted, importance


def _owners(regions: Int32, overlaps: Array) -> Array:
    """The label that holds most of each region."""
    base = overlaps[:, 1].max() + 2
    keys, places = np.unique(
        regions[overlaps[:, 0]] * base + overlaps[:, 1] + 1, return_inverse=True
    )
    keys = keys[np.bincount(places, overlaps[:, 2]).argsort(kind="stable")]
    owners = np.empty(regions.max() + 1, int)
    owners[keys // base] = keys % base - 1  # The largest share is written last.
    return owners


def _fit(
    kind: Kind,
    start: RuleWeights | None,
    n_steps: int,
    features: Array,
    parted: Array,
    importance: Array,
) -> RuleWeights:
    mean, deviation = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float) + 1e-3
    is_read = deviation > 2e-3
    if kind != "photo":  # Only a photo is judged as a whole.
        is_read[list(feature.OF_THE_IMAGE)] = False
    inputs = torch.tensor((features - mean) / deviation, dtype=torch.float32)
    targets, mask = torch.tensor(parted, dtype=torch.float32), torch.tensor(is_read)
    layers = nn.Linear(len(mean), N_HIDDEN), nn.Linear(N_HIDDEN, N_HIDDEN), nn.Linear(N_HIDDEN, 1)
    if start:
        scaled = np.vstack(
            [start.first[:-1] * deviation[:, None], np.append(mean, 1) @ start.first]
        )
        for layer, old in zip(layers, (scaled, start.second, start.last[:, None]), strict=True):
            layer.load_state_dict(
                {"weight": torch.tensor(old[:-1].T), "bias": torch.tensor(old[-1])}
            )
    network = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    rate = 5e-4 if start else 4e-3
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, n_steps, pct_start=0.1)
    batches = torch.multinomial(torch.tensor(importance), n_steps * 512, replacement=True)
    for rows in batches.reshape(n_steps, -1):
        jittered = (inputs[rows] + 0.05 * torch.randn(len(rows), len(mean))) * mask
        loss = functional.binary_cross_entropy_with_logits(network(jittered)[:, 0], targets[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    first, second, last = (
        torch.cat([layer.weight.T, layer.bias[None]]).detach().double().numpy() for layer in layers
    )
    first[:-1] *= (is_read / deviation)[:, None]
    first[-1] -= mean @ first[:-1]
    parts = first, second, last[:, 0], _SIZE_WEIGHTS[kind]
    return RuleWeights(*(np.array(part, "f") for part in parts))
