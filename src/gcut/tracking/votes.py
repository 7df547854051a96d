"""Votes of one labelling's pixels on the regions of another."""

import numpy as np

from gcut.graph.disjoint_sets import connected_groups
from gcut.hierarchy.dendrogram import unopposed_merges
from gcut.types.arrays import Array, Int32


def majority(keys: Array, values: Array, weights: Array, n_keys: int) -> Int32:
    """For each key, the value that has more than half of its weight, or else 0."""
    base = int(values.max(initial=0)) + 1
    pairs, pair_of_vote = np.unique(keys.astype(np.int64) * base + values, return_inverse=True)
    key, value = np.divmod(pairs, base)
    wins = 2 * np.bincount(pair_of_vote, weights) > np.bincount(keys, weights)[key]
    winners = np.zeros(n_keys, np.int32)
    winners[key[wins]] = value[wins]
    return winners


def spread(seeds: Int32, merges: Int32) -> Int32:
    """Give each leaf the value of the seed that the dendrogram joins it to first, or else 0."""
    groups = connected_groups(len(seeds), merges[unopposed_merges(merges, seeds)])
    values = np.zeros_like(seeds)
    np.maximum.at(values, groups, seeds)
    return values[groups]
