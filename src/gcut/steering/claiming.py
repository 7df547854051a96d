"""Which marker each atom goes to."""

import numpy as np

from gcut.graph.adjacency import Borders
from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.tree import unopposed_merges
from gcut.model.arrays import Bytes, Doubles, Ints


def claimed(
    seeds: Ints,
    atoms: Ints,
    borders: Borders,
    strengths: Doubles,
    levels: Bytes,
    spacing: tuple[float, ...] | None,
) -> Ints:
    """The value of each atom, from those of the seeds: 0 where none can reach."""
    edges = borders.edges[strengths.argsort(kind="stable")]
    groups = connected_groups(len(seeds), edges[unopposed_merges(edges, seeds)])
    values = np.zeros(len(seeds), np.int32)
    np.maximum.at(values, groups, seeds)
    return values[groups]
