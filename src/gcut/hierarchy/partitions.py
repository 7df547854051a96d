"""Reading partitions out of scales."""

from dataclasses import replace

import numpy as np

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import relabel
from gcut.graph.rag import find_borders
from gcut.hierarchy.dendrogram import cut_tree, join_heights, smaller_sides
from gcut.types.arrays import Array, Doubles, Ints, Singles
from gcut.types.graph import MergeTree
from gcut.types.hierarchy import Scales


def paint(scales: Scales, n_regions: int) -> Ints:
    """Labels from 1 to `n_regions` in raster order, and 0 where masked."""
    return relabel(scales.atoms, cut_tree(scales.tree, scales.n_atoms, n_regions) + 1, masked=0)


def in_order(scales: Scales, order: Array) -> Scales:
    """The same scales, with the atoms numbered in the given order."""
    numbers = order.argsort().astype(np.int32)
    tree = scales.tree._replace(merges=numbers[scales.tree.merges])
    return replace(scales, atoms=relabel(scales.atoms, numbers), tree=tree)


def boundary_strengths(scales: Scales) -> Singles:
    """For each pixel, the strength of the strongest boundary that it touches."""
    borders = find_borders(scales.atoms, scales.n_atoms)
    strengths = join_heights(scales.tree, scales.n_atoms, borders.edges).astype(np.float32)
    strengths = strengths.clip(max=1)  # Markers keep some neighbours apart at every scale.
    picture = np.zeros(scales.atoms.shape, np.float32)
    for side in borders.cracks.T:
        np.maximum.at(picture.reshape(-1), side, strengths[borders.edge_of_crack])
    return picture


def without_small_regions(scales: Scales, areas: Doubles, min_size: int) -> Scales:
    """Make at once every merge that takes in a region of fewer than `min_size` pixels."""
    merges, heights = scales.tree
    stays = smaller_sides(merges, areas) >= min_size
    groups = connected_groups(scales.n_atoms, merges[~stays])

    def count_left(n_regions: int) -> int:
        return n_regions - int((~stays[scales.n_atoms - n_regions :]).sum())

    return replace(
        scales,
        atoms=relabel(scales.atoms, groups),
        n_atoms=count_left(scales.n_atoms),
        tree=MergeTree(groups[merges[stays]], heights[stays]),
        n_chosen=count_left(scales.n_chosen),
        ranges=tuple(r._replace(n_regions=count_left(r.n_regions)) for r in scales.ranges),
    )
