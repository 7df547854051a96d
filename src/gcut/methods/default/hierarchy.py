"""The default method's hierarchy: through its chosen regions, and carried to finer leaves."""

import numpy as np

from gcut.cuts.genetic.decoding import split_tree
from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.rag import counts_and_sums
from gcut.hierarchy.dendrogram import cut_tree, join_heights, tree_through
from gcut.hierarchy.pair_features import ImageStatistics
from gcut.hierarchy.statistics import AREA, mean_colours
from gcut.methods.default.cut import Choice
from gcut.methods.default.oversegmentation import Superpixels
from gcut.types.arrays import Float64, Int32
from gcut.types.graph import Dendrogram, RegionGraph
from gcut.types.hierarchy import Hierarchy

_STRAY_AREA = 16  # In working pixels
_SURE_LOGIT, _SURE_STRENGTH = 1.5, 0.8


def hierarchy_through(superpixels: Superpixels, choice: Choice, contrast: float) -> Hierarchy:
    """A hierarchy that passes through the chosen regions, with the superpixels as its leaves."""
    labels, graph, statistics = superpixels[:3]
    strengths = _strengths(graph, statistics, choice.tree, choice.regions, contrast)
    nested = tree_through(choice.regions, graph.edges, strengths)
    return Hierarchy(labels, graph.n_regions, nested, len(np.unique(choice.regions)), choice.ranges)


def upsampled_hierarchy(
    working: Hierarchy, leaves: Int32, origins: Int32, graph: RegionGraph
) -> Hierarchy:
    """Carry a hierarchy over to larger leaves, each of which is a piece of the one in `origins`."""
    edges, areas = graph.edges, graph.region_sums[:, AREA]
    strengths = np.minimum(join_heights(working.tree, working.n_leaves, origins[edges]), 1)
    regions = cut_tree(working.tree, working.n_leaves, working.n_chosen)[origins]
    regions = _reconnected(regions, edges, strengths, areas * (working.leaves.size / leaves.size))
    n_chosen = len(np.unique(regions))  # A mask that shows only at full size may part regions.
    gain = n_chosen - working.n_chosen
    ranges = tuple(stable._replace(n_regions=stable.n_regions + gain) for stable in working.ranges)
    return Hierarchy(
        leaves, len(origins), tree_through(regions, edges, strengths), n_chosen, ranges
    )


def _strengths(
    graph: RegionGraph,
    statistics: ImageStatistics,
    tree: Dendrogram,
    regions: Int32,
    contrast: float,
) -> Float64:
    """The strength of the boundary at each edge, from 0 to 1.

    It follows the logits up to the sure ones. Those no longer rank boundaries, so contrast does.
    """
    heights = join_heights(tree, len(regions), graph.edges)
    strengths: Float64 = _SURE_STRENGTH * (1 + np.exp(-_SURE_LOGIT)) / (1 + np.exp(-heights))
    is_sure = heights > _SURE_LOGIT
    sums = counts_and_sums(regions, int(regions.max()) + 1, graph.region_sums)[:, 1:]
    means = mean_colours(np.maximum(sums, 1e-9), statistics.n_bands)  # Some numbers go unused.
    first, second = means[regions[graph.edges[is_sure].T]]
    gaps = np.sqrt(np.mean((first - second) ** 2, axis=1)) / 255
    strengths[is_sure] = _SURE_STRENGTH + (1 - _SURE_STRENGTH) * contrast * gaps
    return strengths


def _reconnected(regions: Int32, edges: Int32, strengths: Float64, areas: Float64) -> Int32:
    """Make each piece of a region its own, but hand crumbs that lost touch to a neighbour."""
    pieces = connected_groups(len(regions), edges[regions[edges[:, 0]] == regions[edges[:, 1]]])
    piece_areas = np.bincount(pieces, areas)[pieces]
    stays = piece_areas >= np.minimum(np.bincount(regions, areas)[regions] / 2, _STRAY_AREA)
    seeds = np.zeros((1, pieces.max() + 1), bool)
    seeds[0, pieces[stays]] = True
    joined: Int32 = split_tree(pieces[edges[strengths.argsort(kind="stable")]], seeds)[0]
    return joined[pieces]
