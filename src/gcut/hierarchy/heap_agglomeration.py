"""Greedy agglomeration with a heap: the cheapest pair of touching regions merges next."""

from typing import NamedTuple, Protocol

import numpy as np

from gcut.graph.heap import Heap, empty_heap, remove, set_cost
from gcut.runtime.kernel import as_int, in_place_kernel, kernel_part
from gcut.types.arrays import Float64, Int32
from gcut.types.graph import RegionGraph

_STEPS_PER_CALL = 20_000
_UPDATE_GROWTH = 1.125


class MergeRule(Protocol):
    """A named tuple that gives each merge a cost. Its method is a `kernel_method`."""

    def merge_cost(self, graph: RegionGraph, edge: int) -> float:
        """What it costs to merge the two regions at the ends of `edge`."""


class _Links(NamedTuple):
    """Each region's chain of edge ends. End `2 * edge + side` is at `edges[edge, side]`."""

    first: Int32
    following: Int32
    degrees: Int32
    updated_areas: Float64  # Each region's area when all its edges were last updated.


def merge_by_heap(graph: RegionGraph, rule: MergeRule, exact_degree: int) -> tuple[Int32, Float64]:
    """The edges across which regions merge, in order, and the heights at which they do."""
    n_regions, n_edges = graph.n_regions, len(graph.edges)
    merged = RegionGraph(graph.edges.copy(), graph.region_sums.copy(), graph.border_sums.copy())
    links = _Links(
        np.full(n_regions, -1, np.int32),
        np.empty(2 * n_edges, np.int32),
        np.zeros(n_regions, np.int32),
        graph.region_sums[:, 0].copy(),
    )
    heap = empty_heap(n_edges)
    for start in range(0, n_edges, _STEPS_PER_CALL):
        _enter(merged, rule, links, heap, start, min(start + _STEPS_PER_CALL, n_edges))
    taken, costs = np.empty(n_regions, np.int32), np.empty(n_regions)
    done = 0
    while heap.size[0]:
        batch = slice(done, done + _STEPS_PER_CALL)
        done += _merge_some(merged, rule, links, heap, exact_degree, taken[batch], costs[batch])
    return taken[:done], np.maximum.accumulate(costs[:done])


@in_place_kernel
def _enter(
    graph: RegionGraph, rule: MergeRule, links: _Links, heap: Heap, start: int, stop: int
) -> None:
    for edge in range(start, stop):
        for side in range(2):
            _attach(links, as_int(graph.edges[edge, side]), 2 * edge + side)
        set_cost(heap, edge, rule.merge_cost(graph, edge))


@in_place_kernel
def _merge_some(
    graph: RegionGraph,
    rule: MergeRule,
    links: _Links,
    heap: Heap,
    exact_degree: int,
    taken: Int32,
    costs: Float64,
) -> int:
    """Fill `taken` and `costs` with the next merges, and return how many there were."""
    areas, count = graph.region_sums[:, 0], 0
    while heap.size[0] and count < len(taken):
        edge, cost = as_int(heap.items[0]), heap.costs[0]
        kept, gone = as_int(graph.edges[edge, 0]), as_int(graph.edges[edge, 1])
        if areas[kept] != links.updated_areas[kept] or areas[gone] != links.updated_areas[gone]:
            cost = rule.merge_cost(graph, edge)
            set_cost(heap, edge, cost)
            if heap.items[0] != edge:
                continue
        taken[count], costs[count] = edge, cost
        count += 1
        if links.degrees[kept] < links.degrees[gone]:
            kept, gone = gone, kept
        _drop(graph, links, heap, edge)
        _add_row(graph.region_sums, kept, gone)
        has_grown = areas[kept] >= _UPDATE_GROWTH * links.updated_areas[kept]
        update_all = has_grown or links.degrees[kept] <= exact_degree
        end = as_int(links.first[gone])
        while end >= 0:
            following = as_int(links.following[end])
            if heap.places[end >> 1] >= 0:
                changed = _hand_over(graph, links, heap, end, kept)
                if not update_all:
                    set_cost(heap, changed, rule.merge_cost(graph, changed))
            end = following
        if update_all:
            links.updated_areas[kept] = areas[kept]
            end = _next_live(links.first, kept, links, heap)
            while end >= 0:
                set_cost(heap, end >> 1, rule.merge_cost(graph, end >> 1))
                end = _next_live(links.following, end, links, heap)
    return count


@kernel_part
def _hand_over(graph: RegionGraph, links: _Links, heap: Heap, end: int, heir: int) -> int:
    """Move an edge's end to `heir`, or add it to the heir's like edge. Return the edge left."""
    edge, side = end >> 1, end & 1
    near, far = heir, as_int(graph.edges[edge, 1 - side])
    if links.degrees[far] < links.degrees[near]:
        near, far = far, near
    twin = _next_live(links.first, near, links, heap)
    while twin >= 0 and graph.edges[twin >> 1, 1 - (twin & 1)] != far:
        twin = _next_live(links.following, twin, links, heap)
    if twin < 0:
        graph.edges[edge, side] = heir
        _attach(links, heir, end)
        return edge
    _add_row(graph.border_sums, twin >> 1, edge)
    _drop(graph, links, heap, edge)
    return int(twin >> 1)


@kernel_part
def _next_live(pointers: Int32, index: int, links: _Links, heap: Heap) -> int:
    """Follow `pointers[index]`, unlinking the ends of dropped edges on the way."""
    end = pointers[index]
    while end >= 0 and heap.places[end >> 1] < 0:
        end = pointers[index] = links.following[end]
    return as_int(end)


@kernel_part
def _attach(links: _Links, region: int, end: int) -> None:
    links.following[end], links.first[region] = links.first[region], end
    links.degrees[region] += 1


@kernel_part
def _drop(graph: RegionGraph, links: _Links, heap: Heap, edge: int) -> None:
    remove(heap, edge)
    links.degrees[graph.edges[edge, 0]] -= 1
    links.degrees[graph.edges[edge, 1]] -= 1


@kernel_part
def _add_row(sums: Float64, target: int, source: int) -> None:
    for column in range(sums.shape[1]):
        sums[target, column] += sums[source, column]
