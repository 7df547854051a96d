"""Building a new dendrogram that keeps the order of an old one."""

from dataclasses import replace

import numpy as np

from gcut.hierarchy.dendrogram import spanning_edges
from gcut.types.arrays import Float64, Int32, Int64
from gcut.types.graph import Dendrogram
from gcut.types.hierarchy import Hierarchy

# Steps before all of the old tree's: a merge by the user, and one within an old leaf.
JOINED, INSIDE = -2, -1


def reordered(
    old: Hierarchy, edges: Int32, steps: Int64, leaves: tuple[Int32, int] | None = None
) -> Hierarchy:
    """Merge across each edge at its step of the old tree, if that joins anything.

    A step past the old tree's last is a boundary of full strength. The counts that the method
    chose move with their partitions. `leaves` are the new ones, if any, and their count.
    """
    labels, n_leaves = leaves or (old.leaves, old.n_leaves)
    order = steps.argsort(kind="stable")
    kept = order[spanning_edges(n_leaves, edges[order])]
    steps = steps[kept]

    def moved(n_regions: int) -> int:
        return n_leaves - int(steps.searchsorted(old.n_leaves - n_regions))

    return replace(
        old,
        leaves=labels,
        n_leaves=n_leaves,
        tree=Dendrogram(edges[kept], heights_at(steps, old)),
        n_chosen=moved(old.n_chosen),
        ranges=tuple(r._replace(n_regions=moved(r.n_regions)) for r in old.ranges),
        n_joined=int(steps.searchsorted(INSIDE)),
    )


def heights_at(steps: Int64, hierarchy: Hierarchy) -> Float64:
    """The strength of the boundaries that go at these steps."""
    return np.concatenate([[0], hierarchy.tree.heights, [1]]).take(steps + 1, mode="clip")


def own_steps(hierarchy: Hierarchy) -> Int64:
    """The step of each of the tree's merges."""
    return with_joined_first(np.arange(len(hierarchy.tree.merges)), hierarchy)


def with_joined_first(steps: Int64, hierarchy: Hierarchy) -> Int64:
    return np.where((steps >= 0) & (steps < hierarchy.n_joined), JOINED, steps)


def postponed(hierarchy: Hierarchy, undone: Int64) -> Hierarchy:
    """The same hierarchy, with the merges at these steps made last."""
    steps = own_steps(hierarchy)
    steps[undone] = len(steps)
    return reordered(hierarchy, hierarchy.tree.merges, steps)
