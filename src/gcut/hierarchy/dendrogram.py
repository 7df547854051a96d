"""Cutting and reshaping dendrograms, each held as the edges of a minimum spanning forest."""

import numpy as np

from gcut.graph.disjoint_sets import connected_groups, find, singletons, union
from gcut.runtime.kernel import kernel
from gcut.types.arrays import Bool, Float64, Int32, Int64
from gcut.types.graph import Dendrogram


def cut_tree(tree: Dendrogram, n_leaves: int, n_regions: int) -> Int32:
    """The region of each leaf when `n_regions` are left, numbered from 0 by least leaf."""
    return connected_groups(n_leaves, tree.merges[: max(n_leaves - n_regions, 0)])


def join_heights(tree: Dendrogram, n_leaves: int, pairs: Int32) -> Float64:
    """The height at which each pair of leaves comes together: infinite if it never does."""
    heights: Float64 = np.append(tree.heights, np.inf)[join_steps(tree.merges, n_leaves, pairs)]
    return heights


def tree_through(regions: Int32, edges: Int32, heights: Float64) -> Dendrogram:
    """Merge across `edges` from the lowest up, but complete the given regions first.

    `regions` holds each leaf's region. One level of the tree is then that partition, provided
    that each region is connected.
    """
    is_between = regions[edges[:, 0]] != regions[edges[:, 1]]
    order = np.lexsort((heights, is_between))
    kept = order[spanning_edges(len(regions), edges[order])]
    within, between = heights[kept[~is_between[kept]]], heights[kept[is_between[kept]]]
    # What was merged is no stronger than the weakest boundary that was kept.
    capped = np.minimum(within, between.min(initial=np.inf))
    return Dendrogram(edges[kept], np.concatenate([capped, between]))


@kernel
def spanning_edges(n_nodes: int, edges: Int32) -> Bool:
    """Kruskal's algorithm: which edges, taken in order, join nodes that were still apart."""
    parents = singletons(n_nodes)
    joins = np.empty(len(edges), np.bool_)
    for edge in range(len(edges)):
        joins[edge] = union(parents, edges[edge, 0], edges[edge, 1])
    return joins


@kernel
def unopposed_merges(merges: Int32, values: Int32) -> Bool:
    """Which merges, taken in order, keep leaves of different values apart. 0 is no value."""
    parents, values = singletons(len(values)), values.copy()
    is_made = np.empty(len(merges), np.bool_)
    for step in range(len(merges)):
        first, second = find(parents, merges[step, 0]), find(parents, merges[step, 1])
        low, high = min(values[first], values[second]), max(values[first], values[second])
        is_made[step] = low == 0 or low == high
        if is_made[step]:
            values[first] = values[second] = high
            union(parents, first, second)
    return is_made


@kernel
def smaller_sides(merges: Int32, areas: Float64) -> Float64:
    """The area of the smaller of the two regions in each merge."""
    parents, areas = singletons(len(areas)), areas.copy()
    smaller = np.empty(len(merges))
    for step in range(len(merges)):
        first, second = find(parents, merges[step, 0]), find(parents, merges[step, 1])
        smaller[step] = min(areas[first], areas[second])
        areas[first] = areas[second] = areas[first] + areas[second]
        union(parents, first, second)
    return smaller


@kernel
def join_steps(merges: Int32, n_leaves: int, pairs: Int32) -> Int64:
    """The merge that brings each pair of distinct leaves together, or the number of merges."""
    # Sets joined by size, with no path shortened, remember when each link was made.
    never = len(merges)
    parents, sizes = singletons(n_leaves), np.empty(n_leaves, np.int64)
    linked_at = np.empty(n_leaves, np.int64)
    for leaf in range(n_leaves):
        sizes[leaf], linked_at[leaf] = 1, never
    for step in range(len(merges)):
        small, large = merges[step, 0], merges[step, 1]
        while parents[small] != small:
            small = parents[small]
        while parents[large] != large:
            large = parents[large]
        if sizes[small] > sizes[large]:
            small, large = large, small
        parents[small], linked_at[small] = large, step
        sizes[large] += sizes[small]
    steps = np.empty(len(pairs), np.int64)
    for pair in range(len(pairs)):
        first, second, step = pairs[pair, 0], pairs[pair, 1], 0
        while first != second and step != never:
            if linked_at[first] > linked_at[second]:
                first, second = second, first
            first, step = parents[first], linked_at[first]
        steps[pair] = step
    return steps
