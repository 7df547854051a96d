"""Dividing leaves, where a correction needs a boundary that no scale has."""

from typing import NamedTuple

import numpy as np

from gcut.editing.reordering import INSIDE, with_joined_first
from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import bounding_box, put_in_raster_order
from gcut.graph.offsets import touching
from gcut.graph.rag import colour_graph
from gcut.hierarchy.dendrogram import cut_tree, join_steps
from gcut.hierarchy.subdivision import inner_merges
from gcut.superpixels.blocks import diced
from gcut.superpixels.region_growing import NOISE_TOLERANCE, grow
from gcut.types.arrays import Bool, Int32, Int64, UInt8
from gcut.types.hierarchy import Hierarchy
from gcut.types.markers import Marks


class Divided(NamedTuple):
    """New leaves in raster order, and the old leaf that each lies in."""

    leaves: Int32
    origins: Int32

    def steps(self, edges: Int32, old: Hierarchy) -> Int64:
        """The step of the old tree at which each pair of new leaves comes together."""
        pairs = self.origins.take(edges)
        steps = with_joined_first(join_steps(old.tree.merges, old.n_leaves, pairs), old)
        steps[pairs[:, 0] == pairs[:, 1]] = INSIDE
        return steps


def divided_by_marks(hierarchy: Hierarchy, marks: Marks, normalised: UInt8) -> Divided:
    """Share out each leaf that holds different values among its scribbles."""
    homes, n_leaves = hierarchy.leaves.take(marks.places), hierarchy.n_leaves
    values = np.zeros(n_leaves, np.int32)
    values[homes] = marks.values
    is_contested = np.zeros(n_leaves, bool)
    is_contested[homes[values[homes] != marks.values]] = True
    if not is_contested.any():
        return Divided(hierarchy.leaves, np.arange(n_leaves, dtype=np.int32))
    is_seed = is_contested[homes]
    places, homes = marks.places[is_seed], homes[is_seed]
    strokes = _strokes(
        places, homes * np.int64(2**31) + marks.values[is_seed], hierarchy.leaves.shape
    )
    leaves = hierarchy.leaves.copy()
    grow(leaves, n_leaves, places, strokes, normalised, NOISE_TOLERANCE)
    return _renumbered(leaves, n_leaves, strokes, homes)


def divided_by_colour(
    hierarchy: Hierarchy, inside: Bool, n_parts: int, normalised: UInt8
) -> Divided:
    """Divide the leaves that cover `inside` into `n_parts`, by Ward's merges of pixels."""
    box = bounding_box(inside)
    inside = inside[box]
    units, homes = diced(hierarchy.leaves[box], inside, n_parts)
    graph = colour_graph(units, len(homes), normalised[box])
    parts = cut_tree(inner_merges(graph, np.equal(*homes[graph.edges].T)), len(homes), n_parts)
    leaves = hierarchy.leaves.copy()
    leaves[box][inside] = hierarchy.n_leaves + parts[units[inside]]
    return _renumbered(leaves, hierarchy.n_leaves, parts, homes)


def _renumbered(leaves: Int32, n_old: int, parts: Int32, homes: Int32) -> Divided:
    """Put leaves in order. Those from `n_old` on are `parts` of the old leaves `homes`."""
    origins = np.arange(n_old + int(parts.max()) + 1, dtype=np.int32)
    origins[n_old + parts] = homes
    return Divided(leaves, origins[put_in_raster_order(leaves.reshape(-1), len(origins))])


def _strokes(places: Int64, kinds: Int64, shape: tuple[int, ...]) -> Int32:
    """Number the connected groups of pixels of one kind, given by their rising flat indices."""
    pairs = np.concatenate(touching(places, shape), dtype=np.int32)
    return connected_groups(len(places), pairs[np.equal(*kinds[pairs].T)])
