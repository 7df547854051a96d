"""What the spectral cuts ask of a graph, and the kind that lists its links."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from gcut.graph.disjoint_sets import connected_groups, number_sets, singletons, union
from gcut.runtime.kernel import kernel
from gcut.runtime.threads import thread_map
from gcut.types.arrays import Array, Bool, Float64, Int32, Int64

_N_LONERS = 32


class WeightedGraph(Protocol):
    """An undirected graph. A block of vectors on it is (n_vectors, n_places).

    A place is a node or, in a pixel graph, a masked pixel. What vectors hold there is ignored.
    """

    @property
    def nodes(self) -> Int64:
        """The places that are nodes, rising."""

    @property
    def degrees(self) -> Array:
        """The diagonal of D, in the type that vectors take."""

    @property
    def outflows(self) -> Array:
        """The diagonal of D - W: the degrees without self-loops."""

    @property
    def n_links(self) -> int: ...

    @property
    def workers(self) -> int: ...

    def laplacian(self, vectors: Array, out: Array) -> None:
        """Write (D - W) times each vector to `out`."""

    def cut_changes(self, ranks: Int32) -> Array:
        """How the cut grows as each place crosses it, if places cross in the order of `ranks`."""

    def coarsened(self) -> tuple[Int32, "SparseGraph"]:
        """Each place's group of strongly linked nodes (-1 for none), and the groups' graph."""

    def pieces(self, side: Bool | None = None) -> Int32:
        """For each node, its connected piece of its side of a cut. `side` goes by node."""

    def subgraph(self, places: Int64) -> Self:
        """The graph of the given nodes, in rising order, and the links among them."""

    def as_sparse(self) -> "SparseGraph":
        """The same graph with one place for each node."""


@dataclass(frozen=True, eq=False)
class SparseGraph:
    """A `WeightedGraph` in double precision. Make one with `from_links`.

    Attributes
    ----------
    edges : (n_links, 2) array
        Each linked pair once, the lower node first, sorted by that node.
    weights : (n_links,) array
    loops : (n_nodes,) array
    """

    edges: Int32
    weights: Float64
    loops: Float64
    workers: int = 1

    @classmethod
    def from_links(cls, pairs: Int32, weights: Array, loops: Float64) -> Self:
        """Add up the links that join the same two nodes. One from a node to itself counts twice."""
        edges, sums, loops = np.empty_like(pairs, order="C"), np.empty(len(pairs)), loops.copy()
        count = _add_up(pairs, np.asarray(weights, np.float64), edges, sums, loops)
        return cls(edges[:count].copy(), sums[:count].copy(), loops)

    @property
    def nodes(self) -> Int64:
        return np.arange(len(self.loops))

    @property
    def n_links(self) -> int:
        return len(self.edges)

    @cached_property
    def outflows(self) -> Float64:
        return self._at_ends(self.weights, self.weights)

    @cached_property
    def degrees(self) -> Float64:
        return self.outflows + self.loops

    def laplacian(self, vectors: Array, out: Array) -> None:
        def flow(row: int) -> None:
            _flow(self.edges, self.weights, vectors[row], out[row])

        thread_map(flow, range(len(out)), self.workers)

    def cut_changes(self, ranks: Int32) -> Float64:
        is_rising = ranks[self.edges[:, 0]] < ranks[self.edges[:, 1]]
        signed = np.where(is_rising, self.weights, -self.weights)
        return self._at_ends(signed, -signed)

    def coarsened(self) -> tuple[Int32, "SparseGraph"]:
        pairs = self._pairs()
        halved = self.contracted(pairs)
        fours = halved._pairs()
        return fours[pairs], halved.contracted(fours)

    def pairs_without(self, is_loner: Bool) -> Int32:
        """Groups of about two strongly linked nodes. Loners seek no partner."""
        return _match(self.edges, self.weights, is_loner)

    def contracted(self, groups: Int32) -> Self:
        """The graph of groups of nodes. Links within a group become its self-loop."""
        loops = np.bincount(groups, self.loops).astype(np.float64)
        return self.from_links(groups.take(self.edges), self.weights, loops)

    def pieces(self, side: Bool | None = None) -> Int32:
        if side is None:
            return connected_groups(len(self.loops), self.edges)
        is_uncut = side[self.edges[:, 0]] == side[self.edges[:, 1]]
        return connected_groups(len(self.loops), self.edges.compress(is_uncut, axis=0))

    def subgraph(self, places: Int64) -> Self:
        found = _links_among(self.edges, self._starts, places)
        return type(self)(
            found[:, 1:].astype(np.int32), self.weights[found[:, 0]], self.loops[places]
        )

    def as_sparse(self) -> "SparseGraph":
        return self

    def dense_laplacian(self) -> Float64:
        matrix = np.diag(self.outflows)
        first, second = self.edges.T
        matrix[first, second] = matrix[second, first] = -self.weights
        return matrix

    @cached_property
    def _starts(self) -> Int64:
        return np.searchsorted(self.edges[:, 0], np.arange(len(self.loops) + 1))

    def _at_ends(self, for_first: Float64, for_second: Float64) -> Float64:
        first, second = self.edges.T
        count = len(self.loops)
        sums = np.bincount(first, for_first, count) + np.bincount(second, for_second, count)
        return sums.astype(np.float64, copy=False)

    def _pairs(self) -> Int32:
        # A nearly isolated node may carry a low eigenvector by itself, so it joins nothing.
        shares = self.outflows / self.degrees
        last = min(_N_LONERS, len(shares)) - 1
        is_loner = np.zeros(len(shares), bool)
        is_loner[np.flatnonzero(shares <= np.partition(shares, last)[last])[:_N_LONERS]] = True
        return self.pairs_without(is_loner & (self.outflows < self.loops))


def by_piece(nodes: Int64, pieces: Int32) -> list[Int64]:
    """The nodes of each piece, rising. Pieces are numbered from 0 without gaps."""
    return np.split(nodes[np.argsort(pieces, kind="stable")], np.bincount(pieces).cumsum()[:-1])


@kernel
def _add_up(pairs: Int32, weights: Float64, edges: Int32, sums: Float64, loops: Float64) -> int:
    """Sort the links by their lower node, then merge each node's. Return how many are left."""
    stops = np.zeros(len(loops) + 1, np.int64)
    for link in range(len(pairs)):
        stops[min(pairs[link, 0], pairs[link, 1]) + 1] += 1
    for node in range(len(loops)):
        stops[node + 1] += stops[node]
    for link in range(len(pairs)):
        low, high = min(pairs[link, 0], pairs[link, 1]), max(pairs[link, 0], pairs[link, 1])
        edges[stops[low], 1], sums[stops[low]] = high, weights[link]
        stops[low] += 1
    kept_until, count = np.zeros(len(loops), np.int64), 0
    for low in range(len(loops)):
        first_kept = count
        for link in range(stops[low - 1] if low else 0, stops[low]):
            high, weight = edges[link, 1], sums[link]
            if high == low:
                loops[low] += 2 * weight
            elif kept_until[high] > first_kept:
                sums[kept_until[high] - 1] += weight
            elif weight > 0:
                edges[count, 0], edges[count, 1], sums[count] = low, high, weight
                kept_until[high] = count = count + 1
    return count


@kernel
def _flow(edges: Int32, weights: Float64, vector: Float64, out: Float64) -> None:
    for node in range(len(out)):
        out[node] = 0
    for link in range(len(edges)):
        first, second = np.uint32(edges[link, 0]), np.uint32(edges[link, 1])
        flow = weights[link] * (vector[first] - vector[second])
        out[first] += flow
        out[second] -= flow


@kernel
def _match(edges: Int32, weights: Float64, is_loner: Bool) -> Int32:
    """Pair nodes over links that are heavy for both, then for one; attach those left over."""
    heaviest, is_taken = np.zeros(len(is_loner)), is_loner.copy()
    for link in range(len(edges)):
        for side in range(2):
            heaviest[edges[link, side]] = max(heaviest[edges[link, side]], weights[link])
    parents = singletons(len(is_loner))
    for stage in range(3):
        for link in range(len(edges)):
            first, second, weight = edges[link, 0], edges[link, 1], weights[link]
            first_wants = not is_taken[first] and weight >= 0.6 * heaviest[first]
            second_wants = not is_taken[second] and weight >= 0.6 * heaviest[second]
            if stage == 0:
                joins = first_wants and second_wants
            else:
                are_free = stage == 2 or not (is_taken[first] or is_taken[second])
                joins = (first_wants or second_wants) and are_free
            if joins:
                union(parents, first, second)
                is_taken[first] = is_taken[second] = True
    number_sets(parents)
    return parents


@kernel
def _links_among(edges: Int32, starts: Int64, nodes: Int64) -> Int64:
    """For each link between two of the sorted `nodes`: its number, and their places."""
    most = 0
    for node in nodes:
        most += starts[node + 1] - starts[node]
    found, count = np.empty((most, 3), np.int64), 0
    for place in range(len(nodes)):
        for link in range(starts[nodes[place]], starts[nodes[place] + 1]):
            low, high = place, len(nodes) - 1
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if nodes[middle] < edges[link, 1] else (low, middle)
            if nodes[low] == edges[link, 1]:
                found[count, 0], found[count, 1], found[count, 2] = link, place, low
                count += 1
    return found[:count]
