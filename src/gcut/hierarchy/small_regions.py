"""Merging small and thin regions into the neighbour that is most like them."""

import numpy as np

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import connected_pieces, relabel
from gcut.graph.rag import colour_graph, contract
from gcut.hierarchy.ward import squared_gap
from gcut.runtime.kernel import kernel
from gcut.types.arrays import Array, Bool, Float64, Int32, Int64
from gcut.types.graph import RegionGraph
from gcut.types.image import Aspect

_LARGEST_SHARE = 1 / 100  # In a small image, a piece with this share of it is no speck.
_SLIVER_WIDTH = 2.5  # Blurring a step leaves bands up to this wide along it.


def merge_small_regions(
    classes: Array,
    colours: Array,
    valid: Bool | None,
    least_area: int,
    keep_lines: bool = False,
    aspect: Aspect | None = None,
) -> Int32:
    """Give each small or thin piece the class of the neighbour nearest in mean colour.

    Classes are whole numbers from 0. The result holds -1 where masked. A `least_area` of 0
    changes nothing.
    """
    # The more axes, the more the pixels' faces overstate a boundary, and so understate a width.
    least_width = 0 if keep_lines or not least_area else _SLIVER_WIDTH * 2 / classes.ndim
    pieces, n_pieces = connected_pieces(classes, valid)
    graph = colour_graph(pieces, n_pieces, colours, aspect)
    if least_width:  # A sliver may straddle a boundary, so its pixels choose one by one.
        is_loose = np.append(
            _is_thin(graph, least_width) & (graph.region_sums[:, 0] < least_area), False
        )[pieces]
        pieces[is_loose] = n_pieces + np.arange(np.count_nonzero(is_loose))
        pieces, n_pieces = connected_pieces(pieces, valid)
        graph = colour_graph(pieces, n_pieces, colours, aspect)
    least = min(least_area, _LARGEST_SHARE * graph.region_sums[:, 0].sum())
    class_of_group = np.empty(n_pieces + 1, np.int32)
    class_of_group[pieces] = classes
    group_of_piece = np.arange(n_pieces, dtype=np.int32)
    while len(moves := _moves(graph, least, least_width)):
        groups = connected_groups(graph.n_regions, moves)
        # A piece that stays gives its class to those that join it, or else the largest one does.
        ranks = graph.region_sums[:, 0].copy()
        ranks[moves[:, 0]] -= ranks.max()
        class_of_group = class_of_group[least_in_groups(groups, -ranks)]
        graph, group_of_piece = contract(graph, groups), groups[group_of_piece]
    return relabel(pieces, class_of_group[group_of_piece])


def least_in_groups(groups: Int32, keys: Float64) -> Int64:
    """For each group that has members, by rising number, the index of its first least key."""
    firsts = np.full(int(groups.max(initial=-1)) + 1, -1)
    _find_least(np.ascontiguousarray(groups), keys, firsts)
    return firsts[firsts >= 0]


@kernel
def _find_least(groups: Int32, keys: Float64, firsts: Int64) -> None:
    for index in range(len(groups)):
        if firsts[groups[index]] < 0 or keys[index] < keys[firsts[groups[index]]]:
            firsts[groups[index]] = index


def _moves(graph: RegionGraph, least_area: float, least_width: float) -> Int32:
    """Each speck, and its nearest neighbour."""
    is_speck = (graph.region_sums[:, 0] < least_area) | _is_thin(graph, least_width)
    nearest = np.full(graph.n_regions, -1, np.int32)
    _find_nearest(graph, is_speck, np.full(graph.n_regions, np.inf), nearest)
    specks = np.flatnonzero(nearest >= 0).astype(np.int32)
    return np.column_stack([specks, nearest[specks]])


@kernel
def _find_nearest(graph: RegionGraph, is_speck: Bool, gaps: Float64, nearest: Int32) -> None:
    for side in range(2):
        for edge in range(len(graph.edges)):
            own, other = graph.edges[edge, side], graph.edges[edge, 1 - side]
            gap = squared_gap(graph, own, other, 1) if is_speck[own] else np.inf
            if gap < gaps[own]:
                gaps[own], nearest[own] = gap, other


def _is_thin(graph: RegionGraph, least_width: float) -> Bool:
    lengths = np.bincount(graph.edges.ravel(), graph.border_sums[:, 0].repeat(2), graph.n_regions)
    return 2 * graph.region_sums[:, 0] < least_width * lengths
