"""Fit the merge rule to the pairs of regions that are met while merging with it."""

import logging
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from gcut.graph.rag import contract, counts_and_sums
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.dendrogram import cut_tree
from gcut.hierarchy.learned_rule import N_HIDDEN, LearnedRule
from gcut.hierarchy.pair_features import N_FEATURES, PROBABILITY, ImageStatistics, describe_pairs
from gcut.methods.default.superpixel_graph import find_superpixels
from gcut.models.prediction import Prediction
from gcut.types.arrays import Array, Float32, UInt8
from gcut.types.graph import RegionGraph
from training.samples import Sample

_SIZE_WEIGHT = 0.1
_N_ROUNDS = 3
_SEED = 6  # Chosen on val, where seeds differ by up to 0.015 in covering
_COUNTS = (10**6, 500, 250, 120, 70, 40, 25, 16, 10, 6, 3)  # Where merging stops to take pairs
_PAIRS_PER_COUNT = 40


class Case(NamedTuple):
    """A picture's superpixels, and their overlaps with each person's regions."""

    graph: RegionGraph
    statistics: ImageStatistics
    overlaps: list[Float32]


def make_case(sample: Sample, cues: Callable[[UInt8, int], Prediction]) -> Case:
    superpixels = find_superpixels(sample.normalised, None, cues(sample.normalised, 1), workers=1)
    overlaps = []
    for truth in sample.truths:
        shape = superpixels.graph.n_regions, int(truth.max()) + 1
        counts = np.bincount(
            (superpixels.labels * shape[1] + truth).ravel(), minlength=np.prod(shape)
        )
        overlaps.append(counts.reshape(shape).astype(np.float32))
    return Case(superpixels.graph, superpixels.statistics, overlaps)


def fit_rule(cases: list[Case]) -> dict[str, Array]:
    rng = np.random.default_rng(_SEED)
    torch.manual_seed(0)
    weights, pairs = _first_rule(), []
    for round_number in range(_N_ROUNDS):
        is_last = round_number == _N_ROUNDS - 1
        for case in cases[round_number % 2 :: 1 if is_last else 2]:
            pairs.extend(_meet_pairs(case, weights, rng))
        weights = _fit(*map(np.concatenate, zip(*pairs, strict=True)), 4000 if is_last else 1000)
    return weights


def _first_rule() -> dict[str, Array]:
    """A rule that passes one feature through: the mean probability of an edge along the border."""
    first, second = np.zeros((N_FEATURES + 1, N_HIDDEN)), np.eye(N_HIDDEN + 1, N_HIDDEN)
    first[PROBABILITY, 0], first[-1, 0] = 1, 10
    return _named(first, second, np.eye(N_HIDDEN + 1)[0])


def _named(first: Array, second: Array, last: Array) -> dict[str, Array]:
    layers = {"first": first, "second": second, "last": last, "size_weight": _SIZE_WEIGHT}
    return {f"rule.{name}": np.asarray(layer, np.float32) for name, layer in layers.items()}


def _meet_pairs(
    case: Case, weights: dict[str, Array], rng: np.random.Generator
) -> Iterable[tuple[Array, Array, Array]]:
    """Features of touching regions, the share of people who part them, and how much they count."""
    tree = agglomerate(case.graph, LearnedRule.of(weights, case.statistics), exact_degree=8)
    n_superpixels = case.graph.n_regions
    for count in sorted(
        {min(int(count * rng.uniform(0.7, 1.3)), n_superpixels) for count in _COUNTS}
    ):
        regions = cut_tree(tree, n_superpixels, count)
        graph = contract(case.graph, regions)
        edges = rng.permutation(len(graph.edges))[:_PAIRS_PER_COUNT].astype(np.int32)
        ends = graph.edges[edges]
        parted = []
        for overlap in case.overlaps:
            owners = counts_and_sums(regions, graph.n_regions, overlap)[:, 1:].argmax(axis=1)
            parted.append(owners[ends[:, 0]] != owners[ends[:, 1]])
        shares = graph.region_sums[ends, 0].min(axis=1) / case.statistics.area
        importance = (shares + 2e-4) ** 0.4
        yield describe_pairs(graph, edges, case.statistics), np.mean(parted, axis=0), importance


def _fit(features: Array, parted: Array, importance: Array, n_steps: int) -> dict[str, Array]:
    mean, deviation = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float) + 1e-3
    inputs = torch.tensor((features - mean) / deviation, dtype=torch.float32)
    targets = torch.tensor(parted, dtype=torch.float32)
    layers = nn.Linear(N_FEATURES, N_HIDDEN), nn.Linear(N_HIDDEN, N_HIDDEN), nn.Linear(N_HIDDEN, 1)
    network = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, n_steps, pct_start=0.1)
    batches = torch.multinomial(torch.tensor(importance), n_steps * 512, replacement=True)
    for rows in batches.reshape(n_steps, -1):
        jittered = inputs[rows] + 0.05 * torch.randn(len(rows), N_FEATURES)
        loss = functional.binary_cross_entropy_with_logits(network(jittered)[:, 0], targets[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    logging.info("fitted the merge rule to %d pairs", len(targets))
    first, second, last = (
        torch.cat([layer.weight.T, layer.bias[None]]).detach().double().numpy() for layer in layers
    )
    first[:-1] /= deviation[:, None]
    first[-1] -= mean @ first[:-1]
    return _named(first, second, last[:, 0])
