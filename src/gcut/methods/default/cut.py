"""Cutting the default method's dendrogram: by threshold, and by genetic search where in doubt."""

from functools import partial
from typing import NamedTuple

import numpy as np

from gcut.cuts.genetic.components import Components
from gcut.cuts.genetic.criterion import Criterion
from gcut.cuts.genetic.decoding import split_tree
from gcut.cuts.genetic.search import Evolution, Search
from gcut.cuts.genetic.stable_range import partition_of, stable_ranges, widest
from gcut.graph.disjoint_sets import connected_groups
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.dendrogram import smaller_sides
from gcut.hierarchy.heap_agglomeration import MergeRule
from gcut.hierarchy.statistics import AREA, mean_colours
from gcut.methods.default.model import MERGE_THRESHOLD, Model
from gcut.methods.default.superpixel_graph import Superpixels
from gcut.types.arrays import Int32
from gcut.types.graph import Dendrogram, RegionGraph
from gcut.types.hierarchy import StableRange

# Heights are logits. Merges below the first are made, and those above the second are not.
_SURELY_ONE, SURELY_TWO = -2.0, 1.5
_LEAST_TOP = 1.0
NEVER_TWO = MERGE_THRESHOLD - (_LEAST_TOP - _SURELY_ONE)  # Not even once the logits are recentred
_EXACT_DEGREE = 8
_MOST_IN_DOUBT = 16  # On each side of the threshold
_MANY_OBJECTS = 32  # More regions than this at the threshold are objects on a background.
_BARE = 0.98  # So are those on a background with this share of the image.
_ODD_SIZE = 10  # Times smaller or larger than the usual object
_ALPHAS = np.geomspace(1 / 2, 2, 33)
_REGION_PENALTY = 0.001
_EVOLUTION = Evolution(population=32, generations=4)
_EVOLVED_FROM = (
    20_000  # In fewer pixels, evolving would take a large share of the time for no gain.
)


class Choice(NamedTuple):
    """The dendrogram, each superpixel's region, what each alpha gives, and values to record."""

    tree: Dendrogram
    regions: Int32
    ranges: tuple[StableRange, ...]
    derived: dict[str, float]


def merge_superpixels(graph: RegionGraph, rule: MergeRule) -> Dendrogram:
    return agglomerate(graph, rule, _EXACT_DEGREE, NEVER_TWO)


def recentred(tree: Dendrogram, is_noise: bool) -> Dendrogram:
    """Shift the logits so that noise has no boundary, and a faint scene keeps its best ones."""
    top = tree.heights.max(initial=-np.inf)
    if top < _SURELY_ONE:
        return tree
    wanted_top = _SURELY_ONE - 1 if is_noise else max(top, _LEAST_TOP)
    return tree._replace(heights=tree.heights + (wanted_top - top))


def choose_regions(
    superpixels: Superpixels,
    tree: Dendrogram,
    model: Model,
    evolves: bool,
    alpha: float | None,
    seed: int,
) -> Choice:
    start, even, stop = tree.heights.searchsorted([_SURELY_ONE, MERGE_THRESHOLD, SURELY_TWO])
    start, stop = max(start, even - _MOST_IN_DOUBT), min(stop, even + _MOST_IN_DOUBT)
    if start == stop:
        return Choice(
            tree, connected_groups(superpixels.graph.n_regions, tree.merges[:even]), (), {}
        )
    if alpha is None and _has_many_objects(superpixels.graph, tree, even):
        return Choice(tree, _separate_objects(superpixels, tree, even), (), {})

    components = Components.between(superpixels.graph, tree, start, stop)
    search = Search(
        Criterion(
            model.affinities(components, superpixels.statistics),
            superpixels.statistics.sections(components.areas),
            components.graph.edges,
            _REGION_PENALTY,
        ),
        partial(split_tree, components.tree.merges),
        _ALPHAS if alpha is None else np.array([float(alpha)]),
        np.random.default_rng(seed),
    )
    tree_cuts = components.tree_chromosomes()
    middle = len(search.alphas) // 2
    ranking = search.offer(tree_cuts)[:, middle].argsort(kind="stable")
    if evolves and superpixels.labels.size >= _EVOLVED_FROM:
        search.evolve(middle, _EVOLUTION, starts=tree_cuts[ranking])
        search.polish(middle, most_steps=8)
    means = mean_colours(components.graph.region_sums, superpixels.statistics.n_bands)
    ranges = stable_ranges(search, components, means)
    chosen = widest(ranges)
    regions = components.regions_of_leaves(partition_of(chosen, search))
    return Choice(tree, regions, tuple(ranges), {"alpha": chosen.alpha, "spread": chosen.spread})


def _has_many_objects(graph: RegionGraph, tree: Dendrogram, even: int) -> bool:
    """Whether there are many objects, or else a nearly bare background with some that are sure."""
    areas = np.bincount(
        connected_groups(graph.n_regions, tree.merges[:even]), graph.region_sums[:, AREA]
    )
    is_bare = areas.max() > _BARE * areas.sum() and tree.heights[-1] > SURELY_TWO
    return bool(is_bare) or len(areas) > _MANY_OBJECTS


def _separate_objects(superpixels: Superpixels, tree: Dendrogram, even: int) -> Int32:
    """Merge below the threshold, and up to `SURELY_TWO` if a region is tiny or like the background.

    Beside one large background, the criterion would absorb every small object that is in doubt.
    """
    graph, boundaries = superpixels.graph, tree.merges[even:]
    # Between the superpixels that touch, since light may vary over the background.
    first, second = mean_colours(graph.region_sums, superpixels.statistics.n_bands)[boundaries.T]
    gaps = np.linalg.norm(first - second, axis=1)
    sizes = smaller_sides(tree.merges, graph.region_sums[:, AREA].copy())[even:]
    is_speck = sizes < np.median(sizes) / _ODD_SIZE
    is_large = sizes > np.median(sizes) * _ODD_SIZE
    is_background = gaps < np.median(gaps) / np.where(is_large, 2, 5)
    is_made = (is_speck | is_background) & (tree.heights[even:] < SURELY_TWO)
    return connected_groups(graph.n_regions, np.vstack([tree.merges[:even], boundaries[is_made]]))
