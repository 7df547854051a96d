"""Reading label images and boundary strengths out of a hierarchy."""

from dataclasses import replace

import numpy as np

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import relabel
from gcut.graph.rag import find_borders
from gcut.hierarchy.dendrogram import cut_tree, join_heights, smaller_sides
from gcut.types.arrays import Array, Bool, Float32, Float64, Int32
from gcut.types.graph import Dendrogram
from gcut.types.hierarchy import Hierarchy


def paint(hierarchy: Hierarchy, n_regions: int) -> Int32:
    """Labels from 1 to `n_regions` in raster order, and 0 where masked."""
    regions = cut_tree(hierarchy.tree, hierarchy.n_leaves, n_regions)
    return relabel(hierarchy.leaves, regions + 1, masked=0)


def in_order(hierarchy: Hierarchy, order: Array) -> Hierarchy:
    """The same hierarchy, with the leaves numbered in the given order."""
    numbers = order.argsort().astype(np.int32)
    tree = hierarchy.tree._replace(merges=numbers[hierarchy.tree.merges])
    return replace(hierarchy, leaves=relabel(hierarchy.leaves, numbers), tree=tree)


def boundary_strengths(hierarchy: Hierarchy) -> Float32:
    """For each pixel, its strongest boundary: an ultrametric contour map (UCM)."""
    borders = find_borders(hierarchy.leaves, hierarchy.n_leaves)
    strengths = join_heights(hierarchy.tree, hierarchy.n_leaves, borders.edges).astype(np.float32)
    strengths = strengths.clip(max=1)  # Markers keep some neighbours apart at every scale.
    picture = np.zeros(hierarchy.leaves.shape, np.float32)
    for side in borders.cracks.T:
        np.maximum.at(picture.reshape(-1), side, strengths[borders.edge_of_crack])
    return picture


def without_regions(hierarchy: Hierarchy, n_regions: int, is_dropped: Bool) -> Hierarchy:
    """Mask some of the regions at one scale, which is then the chosen one.

    The others keep every merge that does not lead through a dropped region.
    """
    merges, heights = hierarchy.tree
    is_kept = ~is_dropped[cut_tree(hierarchy.tree, hierarchy.n_leaves, n_regions)]
    stays = smaller_sides(merges, np.where(is_kept, 0.0, -1.0)) == 0
    numbers = np.where(is_kept, is_kept.cumsum() - 1, -1).astype(np.int32)
    tree = Dendrogram(numbers[merges[stays]], heights[stays])
    n_leaves, n_left = int(is_kept.sum()), n_regions - int(is_dropped.sum())
    n_joined = int(stays[: hierarchy.n_joined].sum())
    return Hierarchy(relabel(hierarchy.leaves, numbers), n_leaves, tree, n_left, n_joined=n_joined)


def without_small_regions(hierarchy: Hierarchy, areas: Float64, min_size: int) -> Hierarchy:
    """Make at once every merge that takes in a region of fewer than `min_size` pixels."""
    merges, heights = hierarchy.tree
    stays = smaller_sides(merges, areas) >= min_size
    groups = connected_groups(hierarchy.n_leaves, merges[~stays])

    def count_left(n_regions: int) -> int:
        return n_regions - int((~stays[hierarchy.n_leaves - n_regions :]).sum())

    return replace(
        hierarchy,
        leaves=relabel(hierarchy.leaves, groups),
        n_leaves=count_left(hierarchy.n_leaves),
        tree=Dendrogram(groups[merges[stays]], heights[stays]),
        n_chosen=count_left(hierarchy.n_chosen),
        ranges=tuple(r._replace(n_regions=count_left(r.n_regions)) for r in hierarchy.ranges),
    )
