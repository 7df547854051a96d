"""Reading and reshaping merge trees."""

import numpy as np

from gcut.graph.disjoint_sets import connected_groups, find, singletons, union
from gcut.runtime.kernel import kernel
from gcut.types.arrays import Bools, Doubles, Ints, Longs
from gcut.types.graph import MergeTree


def cut_tree(tree: MergeTree, n_leaves: int, n_regions: int) -> Ints:
    """The region of each leaf when `n_regions` are left, numbered from 0 by least leaf."""
    return connected_groups(n_leaves, tree.merges[: max(n_leaves - n_regions, 0)])


def join_heights(tree: MergeTree, n_leaves: int, pairs: Ints) -> Doubles:
    """The height at which each pair of leaves comes together: infinite if it never does."""
    heights: Doubles = np.append(tree.heights, np.inf)[join_steps(tree.merges, n_leaves, pairs)]
    return heights


def tree_through(regions: Ints, edges: Ints, heights: Doubles) -> MergeTree:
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
    return MergeTree(edges[kept], np.concatenate([capped, between]))


@kernel
def spanning_edges(n_nodes: int, edges: Ints) -> Bools:
    """Kruskal's choice: which edges, taken in order, join nodes that were still apart."""
    parents = singletons(n_nodes)
    joins = np.empty(len(edges), np.bool_)
    for edge in range(len(edges)):
        joins[edge] = union(parents, edges[edge, 0], edges[edge, 1])
    return joins


@kernel
def unopposed_merges(merges: Ints, values: Ints) -> Bools:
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
def smaller_sides(merges: Ints, areas: Doubles) -> Doubles:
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
def join_steps(merges: Ints, n_leaves: int, pairs: Ints) -> Longs:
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
