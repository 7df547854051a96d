"""Yang's genetic cut: blocks, agglomeration (his neighbour merging), search and stable range.

References
----------
S.-B. Yang, Journal of Electronic Imaging 23(5), 053024, 2014.
"""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np

from gcut.cuts.genetic.components import Components
from gcut.cuts.genetic.criterion import Criterion
from gcut.cuts.genetic.decoding import grow_regions, split_tree
from gcut.cuts.genetic.search import Evolution, Search
from gcut.cuts.genetic.stable_range import bisect, partition_of, spread, stable_ranges, widest
from gcut.graph.labels import relabel
from gcut.graph.rag import colour_graph, contract
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.dendrogram import cut_tree, join_heights, tree_through
from gcut.hierarchy.from_labels import ward_strengths
from gcut.hierarchy.ward import MeanRule
from gcut.runtime import progress
from gcut.superpixels.blocks import block_medians, square_blocks
from gcut.types.arrays import Float64, Int32, UInt8
from gcut.types.errors import InputError
from gcut.types.graph import Dendrogram, RegionGraph
from gcut.types.hierarchy import Hierarchy, StableRange
from gcut.types.method import Job, Outcome

_BLOCK_SIDE, _MOST_UNITS = 4, 2**24
_BISECTIONS = ((1 / 5, 1, 0.1), (1, 5, 0.5))  # Lowest alpha, highest alpha, lambda
_ALPHAS = np.geomspace(1 / 5, 5, 129)
_WIDTH_PER_ERROR = 8
# The region penalty is a share of the image: so many pixels, and some unexplained variance.
_PENALTY_PIXELS, _LEAST_PENALISED_AREA = 130, 4096
_PENALTY_PER_UNEXPLAINED, _MOST_UNEXPLAINED = 0.1, 0.15
_PATIENCE = 1000  # Generations without a gain, times components: small searches are cheap.
_ALIKE = 0.75  # An image whose components all have this affinity is one region.


def genetic_cut(
    job: Job,
    unit: str,
    n_components: int,
    by_ward: bool,
    is_printed: bool,
    evolution: Evolution,
    alpha: float | None,
) -> Outcome:
    greys = _greys(job)
    units, n_units = _units(job, unit, n_components)
    pixel_graph = colour_graph(units, n_units, greys)
    areas, medians = pixel_graph.region_sums[:, 0], block_medians(units, greys[..., 0])
    graph = pixel_graph._replace(region_sums=np.column_stack([areas, areas * medians]))
    tree = agglomerate(graph, MeanRule(by_size=by_ward))
    n_merges = len(tree.merges)
    components = Components.between(graph, tree, max(n_merges + 1 - n_components, 0), n_merges)
    of_unit = components.of_leaf
    means = (np.bincount(of_unit, areas * medians) / np.bincount(of_unit, areas))[of_unit]
    width = _affinity_width(greys[units >= 0, 0], means[units[units >= 0]])
    # The more of the picture the components leave unexplained, the more a region must explain.
    unexplained = np.mean((medians - means) ** 2) / max(medians.var(), 1)
    region_penalty = _PENALTY_PIXELS / max(areas.sum(), _LEAST_PENALISED_AREA)
    share = _PENALTY_PER_UNEXPLAINED * min(float(unexplained), _MOST_UNEXPLAINED)
    region_penalty += share ** (units.ndim / 2)  # A cube as wide as a square has a smaller share.
    regions, ranges, chosen = _choose_regions(
        components, width, region_penalty, is_printed, evolution, alpha, job.seed
    )

    hierarchy = _hierarchy(units, graph, tree, components, regions, job)
    derived = {"c": width} | ({"alpha": chosen.alpha, "spread": chosen.spread} if chosen else {})
    return Outcome(replace(hierarchy, ranges=tuple(ranges)), derived=derived)


def _greys(job: Job) -> UInt8:
    n_bands = job.normalised.shape[-1]
    weights = [0.299, 0.587, 0.114] if job.is_rgb else [1 / n_bands] * n_bands
    greys = sum(np.float32(weight) * job.normalised[..., b] for b, weight in enumerate(weights))
    return np.rint(greys).astype(np.uint8)[..., None]


def _units(job: Job, unit: str, n_components: int) -> tuple[Int32, int]:
    """Blocks, unless pixels are asked for or there are fewer blocks than components."""
    n_pixels = job.normalised[..., 0].size
    sides = [max(round(_BLOCK_SIDE / side), 1) for side in job.image.aspect]
    if unit == "pixels" or n_pixels < math.prod(sides) * n_components:
        sides = [1] * len(sides)
    if (count := n_pixels // math.prod(sides)) > _MOST_UNITS:
        raise InputError(
            f"gcut-paper merges at most {_MOST_UNITS:,} {unit}, and this image has "
            f"{count:,}: use the method gcut"
        )
    return square_blocks(job.image.shape, sides, job.image.valid)


def _affinity_width(greys: UInt8, component_means: Float64) -> float:
    """Eq. 2's c, which the paper does not give, from each pixel's distance to its component's mean.

    The worst twentieth is left out: those are the pixels that a block puts on the wrong side.
    """
    errors = np.sort((greys - component_means) ** 2)
    return _WIDTH_PER_ERROR * max(float(errors[: len(errors) - len(errors) // 20].mean()), 16)


def _choose_regions(
    components: Components,
    width: float,
    region_penalty: float,
    is_printed: bool,
    evolution: Evolution,
    alpha: float | None,
    seed: int,
) -> tuple[Int32, list[StableRange], StableRange | None]:
    areas, edges = components.areas, components.graph.edges
    means: Float64 = components.graph.region_sums[:, 1:] / areas[:, None]
    affinities = np.exp(-np.minimum((means - means.T) ** 2 / width, 50)).astype(np.float32)  # Eq. 2
    if affinities.min(initial=1) > _ALIKE:
        return cut_tree(components.tree, len(areas), 0), [], None

    sizes = np.ones(len(areas)) if is_printed else areas
    search = Search(
        Criterion(affinities, sizes, edges, 0 if is_printed else region_penalty, is_printed),
        partial(grow_regions, edges, means.ravel(), sizes),
        _ALPHAS if alpha is None else np.array([float(alpha)]),
        np.random.default_rng(seed),
    )
    patience = evolution.generations if is_printed else max(_PATIENCE // len(areas), 10)
    evolution = evolution._replace(patience=patience)
    starts = components.tree_chromosomes()[::-1][: 0 if is_printed else 256].copy()
    if not is_printed:
        search.offer(starts, split_tree(components.tree.merges, starts))

    @cache
    def spread_at(alpha: float) -> float:
        progress.report(f"searching at alpha {alpha:.2f}")
        index = search.index_of(alpha)
        search.evolve(index, evolution, starts)
        if not is_printed:
            search.polish(index, most_steps=evolution.generations)
        return spread(search.partitions[index], means, areas)

    if alpha is None:
        for low, high, resolution in _BISECTIONS:
            bisect(spread_at, low, high, resolution)
    else:
        spread_at(alpha)
    ranges = stable_ranges(search, components, means)
    chosen = widest(ranges)
    return partition_of(chosen, search), ranges, chosen


def _hierarchy(
    units: Int32,
    graph: RegionGraph,
    tree: Dendrogram,
    components: Components,
    regions: Int32,
    job: Job,
) -> Hierarchy:
    """A hierarchy that passes through the chosen regions, and otherwise follows Ward's costs."""
    n_leaves = components.graph.n_regions + components.n_settled
    leaf_of_unit = cut_tree(tree, graph.n_regions, n_leaves)  # The components, in raster order
    leaf_graph = contract(graph, leaf_of_unit)
    costs = join_heights(agglomerate(leaf_graph, MeanRule()), n_leaves, leaf_graph.edges)
    strengths = ward_strengths(costs, graph.region_sums[:, 0].sum(), job.contrast)
    region_of_leaf = np.empty(n_leaves, np.int32)
    region_of_leaf[leaf_of_unit] = components.regions_of_leaves(regions)
    nested = tree_through(region_of_leaf, leaf_graph.edges, strengths)
    return Hierarchy(relabel(units, leaf_of_unit), n_leaves, nested, len(np.unique(region_of_leaf)))
