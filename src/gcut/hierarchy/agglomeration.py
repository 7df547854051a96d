"""Agglomerative clustering of a RAG (Yang's neighbour merging), which gives a dendrogram."""

import numpy as np

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.rag import contract_with_edges
from gcut.hierarchy.heap_agglomeration import MergeRule, merge_by_heap
from gcut.runtime import progress
from gcut.types.arrays import Float64, Int32
from gcut.types.graph import Dendrogram, RegionGraph

_STRIP_SIZE = 1 << 15


def agglomerate(
    graph: RegionGraph, rule: MergeRule, exact_degree: int = 64, sure_below: float = np.inf
) -> Dendrogram:
    """Merge until no two regions touch.

    A region with more than `exact_degree` neighbours has all its edges updated only once it
    has grown by an eighth; until then an edge is updated when its turn comes. Otherwise a
    background that takes in thousands of specks would need quadratic time.

    A graph too large for the processor's cache makes its cheapest merges strip by strip. They
    come before all others, so where heights have a meaning, only those below `sure_below` do.
    """
    taken, heights = _merging_edges(graph, rule, exact_degree, sure_below)
    return Dendrogram(graph.edges[taken], np.maximum.accumulate(heights))


def _merging_edges(
    graph: RegionGraph, rule: MergeRule, exact_degree: int, sure_below: float
) -> tuple[Int32, Float64]:
    if graph.n_regions <= 2 * _STRIP_SIZE:
        return merge_by_heap(graph, rule, exact_degree)
    early, early_heights = _merge_in_strips(graph, rule, exact_degree)
    is_sure = early_heights < sure_below
    early, early_heights = early[is_sure], early_heights[is_sure]
    rest, new_edges = contract_with_edges(
        graph, connected_groups(graph.n_regions, graph.edges[early])
    )
    old_edges = np.empty(len(rest.edges), np.int32)
    old_edges[new_edges[new_edges >= 0]] = np.flatnonzero(new_edges >= 0)
    if 2 * rest.n_regions < graph.n_regions:
        late, late_heights = _merging_edges(rest, rule, exact_degree, sure_below)
    else:
        late, late_heights = merge_by_heap(rest, rule, exact_degree)
    return np.concatenate([early, old_edges[late]]), np.concatenate([early_heights, late_heights])


def _merge_in_strips(
    graph: RegionGraph, rule: MergeRule, exact_degree: int
) -> tuple[Int32, Float64]:
    """The cheapest four fifths of the merges within runs of regions that are numbered in a row."""
    first, second = (graph.edges // _STRIP_SIZE).T
    inner = np.flatnonzero(first == second).astype(np.int32)
    inner = inner[first[inner].argsort(kind="stable")]
    starts = range(0, graph.n_regions, _STRIP_SIZE)
    limits = first[inner].searchsorted(range(1, len(starts)))
    merges = []
    for start, edges in zip(starts, np.split(inner, limits), strict=True):
        progress.report("merging neighbours", start / graph.n_regions)
        sums = graph.region_sums[start : start + _STRIP_SIZE]
        strip = RegionGraph(graph.edges[edges] - start, sums, graph.border_sums[edges])
        taken, heights = merge_by_heap(strip, rule, exact_degree)
        merges.append((edges[taken], heights))
    taken, heights = map(np.concatenate, zip(*merges, strict=True))
    cheapest = heights.argsort(kind="stable")[: len(heights) * 4 // 5]
    return taken[cheapest], heights[cheapest]
