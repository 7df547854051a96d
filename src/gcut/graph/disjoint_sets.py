"""Disjoint sets (union-find) in one array of parents. The root of a set is its least member."""

import numpy as np

from gcut.runtime.kernel import kernel, kernel_part
from gcut.types.arrays import Int32


@kernel
def singletons(size: int) -> Int32:
    parents = np.empty(size, np.int32)
    for member in range(size):
        parents[member] = member
    return parents


@kernel_part
def find(parents: Int32, member: int) -> int:
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@kernel_part
def union(parents: Int32, first: int, second: int) -> bool:
    """Join two members' sets, and tell whether they were apart."""
    first, second = find(parents, first), find(parents, second)
    parents[max(first, second)] = min(first, second)
    return first != second


@kernel_part
def number_sets(parents: Int32) -> int:
    """Replace each parent by the number of its set, counted by least member. Return the count."""
    n_sets = 0
    for member in range(len(parents)):
        if parents[member] == member:
            parents[member] = n_sets
            n_sets += 1
        else:
            parents[member] = parents[parents[member]]
    return n_sets


@kernel
def connected_groups(n_nodes: int, pairs: Int32) -> Int32:
    """The group of each node once the pairs are joined, numbered from 0 by least node."""
    parents = singletons(n_nodes)
    for pair in range(len(pairs)):
        union(parents, pairs[pair, 0], pairs[pair, 1])
    number_sets(parents)
    return parents
