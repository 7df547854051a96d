"""Building a new merge tree that keeps the order of an old one."""

from dataclasses import replace

import numpy as np

from gcut.hierarchy.dendrogram import spanning_edges
from gcut.types.arrays import Doubles, Ints, Longs
from gcut.types.graph import MergeTree
from gcut.types.hierarchy import Scales

# Steps before all of the old tree's: a merge by the user, and one within an old atom.
JOINED, INSIDE = -2, -1


def reordered(
    old: Scales, edges: Ints, steps: Longs, atoms: tuple[Ints, int] | None = None
) -> Scales:
    """Scales that merge across each edge at its step of the old tree, if it still joins anything.

    A step past the old tree's last is a boundary of full strength. The counts that the method
    chose move with their partitions. `atoms` are the new ones, if any, and their count.
    """
    labels, n_atoms = atoms or (old.atoms, old.n_atoms)
    order = steps.argsort(kind="stable")
    kept = order[spanning_edges(n_atoms, edges[order])]
    steps = steps[kept]

    def moved(n_regions: int) -> int:
        return n_atoms - int(steps.searchsorted(old.n_atoms - n_regions))

    return replace(
        old,
        atoms=labels,
        n_atoms=n_atoms,
        tree=MergeTree(edges[kept], heights_at(steps, old)),
        n_chosen=moved(old.n_chosen),
        ranges=tuple(r._replace(n_regions=moved(r.n_regions)) for r in old.ranges),
        n_joined=int(steps.searchsorted(INSIDE)),
    )


def heights_at(steps: Longs, scales: Scales) -> Doubles:
    """The strength of the boundaries that go at these steps."""
    return np.concatenate([[0], scales.tree.heights, [1]]).take(steps + 1, mode="clip")


def own_steps(scales: Scales) -> Longs:
    """The step of each of the tree's merges."""
    return with_joined_first(np.arange(len(scales.tree.merges)), scales)


def with_joined_first(steps: Longs, scales: Scales) -> Longs:
    return np.where((steps >= 0) & (steps < scales.n_joined), JOINED, steps)


def postponed(scales: Scales, undone: Longs) -> Scales:
    """The same scales, with the merges at these steps made last."""
    steps = own_steps(scales)
    steps[undone] = len(steps)
    return reordered(scales, scales.tree.merges, steps)
