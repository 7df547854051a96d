"""Cutting the default method's dendrogram: by threshold, and by genetic search where in doubt."""

from functools import partial
from typing import NamedTuple

import numpy as np

from gcut.cuts.genetic.components import Components
from gcut.cuts.genetic.criterion import Criterion
from gcut.cuts.genetic.decoding import split_tree
from gcut.cuts.genetic.neighbourhoods import Neighbourhoods
from gcut.cuts.genetic.search import Evolution, Search
from gcut.cuts.genetic.stable_range import partition_of, pooled, stable_ranges, widest
from gcut.graph.disjoint_sets import connected_groups
from gcut.hierarchy.dendrogram import join_heights
from gcut.hierarchy.pair_features import ImageStatistics
from gcut.hierarchy.statistics import AREA, BANDS, DISTANCE, FOREGROUND, mean_colours
from gcut.methods.default.backend import Backend
from gcut.methods.default.oversegmentation import Superpixels
from gcut.runtime import progress
from gcut.types.arrays import Bool, Float32, Int32
from gcut.types.graph import Dendrogram, RegionGraph
from gcut.types.hierarchy import StableRange

# Chosen on the val photos of BSDS500 and COCO
_STEEPNESS, _EMBEDDING_WEIGHT = 3.0, 1.5
_TRUSTED_AREA = 2000
_ALPHAS = np.geomspace(1 / 2, 2, 33)
_REGION_PENALTY = 0.001
_EVOLUTION = Evolution(population=32, generations=4)
_EVOLVED_FROM = 6  # Among fewer components, the tree's own cuts leave little to find.
_LEAST_DISTANCE, _RIM = 0.19, 0.35  # Chosen on the object sets' val images


class Cut(NamedTuple):
    """How to cut: whether to evolve partitions or try only the tree's, and at which alpha."""

    evolves: bool = True
    alpha: float | None = None


class Choice(NamedTuple):
    """The dendrogram, each leaf's region, what each alpha gives, and values to record."""

    tree: Dendrogram
    regions: Int32
    is_object: Bool | None  # For each leaf, if the model knows a background
    ranges: tuple[StableRange, ...]
    derived: dict[str, float]


def choose_regions(
    superpixels: Superpixels, tree: Dendrogram, backend: Backend, cut: Cut, seed: int
) -> Choice:
    """Give each neighbourhood the partition that is stable over its widest range of alpha."""
    statistics, thresholds = superpixels.statistics, backend.thresholds
    # Beside one large background, the criterion would absorb every small object that is in doubt.
    is_fixed = ~superpixels.is_foreground & (backend.kind == "objects")
    neighbourhoods = Neighbourhoods.of(superpixels.graph, tree, thresholds, is_fixed)
    alphas = _ALPHAS if cut.alpha is None else np.array([float(cut.alpha)])
    partitions, ranges, chosen = [], [], []
    for done, components in enumerate(neighbourhoods.parts):
        progress.report("choosing regions", done / len(neighbourhoods.parts))
        criterion = Criterion(
            _affinities(components, statistics, thresholds.merge),
            statistics.sections(components.areas),
            components.graph.edges,
            _REGION_PENALTY,
        )
        decode = partial(split_tree, components.tree.merges)
        search = Search(criterion, decode, alphas, np.random.default_rng(seed))
        tree_cuts, middle = components.tree_chromosomes(), len(alphas) // 2
        ranking = search.offer(tree_cuts)[:, middle].argsort(kind="stable")
        if cut.evolves and components.graph.n_regions >= _EVOLVED_FROM:
            search.evolve(middle, _EVOLUTION, starts=tree_cuts[ranking])
            search.polish(middle, most_steps=8)
        means = mean_colours(components.graph.region_sums, statistics.n_bands)
        ranges.append(stable_ranges(search, components, means))
        chosen.append(widest(ranges[-1]))
        partitions.append(partition_of(chosen[-1], search))
    regions, is_object = neighbourhoods.regions_of_leaves(partitions), None
    n_cut = len(np.unique(regions))
    if backend.kind == "objects":
        regions, is_object = objects_among(superpixels.graph, regions)
    if not chosen:
        return Choice(tree, regions, is_object, (), {})
    alpha, spread = np.median([(stable.alpha, stable.spread) for stable in chosen], axis=0).tolist()
    n_lost = n_cut - len(np.unique(regions))
    whole = tuple(
        stable._replace(n_regions=max(stable.n_regions - n_lost, 1))
        for stable in pooled(ranges, alphas, neighbourhoods.n_regions)
    )
    return Choice(tree, regions, is_object, whole, {"alpha": alpha, "spread": spread})


def objects_among(graph: RegionGraph, regions: Int32) -> tuple[Int32, Bool]:
    """The regions with all that touch and are no objects made one, and which leaves are objects.

    Over any convex object the distance map averages a third, and more over one of few pixels.
    A network that is unsure of an object, or saw only a gap between others, predicts less.
    """
    area, foreground, distance = (
        np.bincount(regions, graph.region_sums[:, column])[regions]
        for column in (AREA, FOREGROUND, DISTANCE)
    )
    is_object = (2 * foreground > area) & (distance > _LEAST_DISTANCE * area + _RIM * area**0.5)
    return connected_groups(
        len(regions), graph.edges[np.equal(*np.where(is_object, regions, -1)[graph.edges].T)]
    ), is_object


def _affinities(components: Components, statistics: ImageStatistics, threshold: float) -> Float32:
    """w(u, v) falls with the height at which u and v join, and as their embeddings differ."""
    n = components.graph.n_regions
    pairs = np.indices((n, n), np.int32).reshape(2, -1).T.copy()
    logits = _STEEPNESS * (join_heights(components.tree, n, pairs).reshape(n, n) - threshold)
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
