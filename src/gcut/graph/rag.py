"""The region adjacency graph (RAG) of labels that count from 0 and hold -1 where masked."""

from typing import NamedTuple

import numpy as np

from gcut.graph.offsets import strides
from gcut.runtime.kernel import in_place_kernel, kernel
from gcut.types.arrays import Array, Float64, Int32, Int64
from gcut.types.graph import RegionGraph
from gcut.types.image import Aspect


class Borders(NamedTuple):
    """Where regions touch. A crack is the face between two pixels of different regions.

    Attributes
    ----------
    edges : (n_edges, 2) array
        Each pair of touching regions, once, the lower number first.
    cracks : (n_cracks, 2) array
        The flat indices of the pixels on the two sides.
    edge_of_crack : (n_cracks,) array
    """

    edges: Int32
    cracks: Int64
    edge_of_crack: Int32


def find_borders(labels: Int32, n_regions: int) -> Borders:
    """Find the borders of a label image with any number of axes."""
    flat, parts = labels.reshape(-1), []
    for axis, stride in enumerate(strides(labels.shape).tolist()):
        differs = np.empty(labels.shape, bool)
        np.not_equal(flat[:-stride], flat[stride:], out=differs.reshape(-1)[:-stride])
        differs.swapaxes(0, axis)[-1:] = False
        firsts = np.flatnonzero(differs)
        firsts = firsts[flat.take(firsts) | flat.take(firsts + stride) >= 0]
        parts.append(np.column_stack([firsts, firsts + stride]))
    cracks = np.concatenate(parts)
    edges, edge_of_crack = distinct_pairs(flat.take(cracks), n_regions)
    return Borders(edges, cracks, edge_of_crack)


def crack_axes(cracks: Int64, shape: tuple[int, ...]) -> Int64:
    """The axis that each crack lies across."""
    return np.searchsorted(-strides(shape), cracks[:, 0] - cracks[:, 1])


def colour_graph(
    labels: Int32, n_regions: int, values: Array, aspect: Aspect | None = None
) -> RegionGraph:
    """The graph whose region sums are the area and then each band of `values`.

    A crack's length is 1, or with an `aspect` its share of the largest face of a voxel.
    """
    borders, sizes = find_borders(labels, n_regions), None
    if aspect and max(aspect) > 1:
        sizes = 1 / np.take(aspect, crack_axes(borders.cracks, labels.shape))
    lengths = np.bincount(borders.edge_of_crack, sizes, minlength=len(borders.edges))
    sums = counts_and_sums(labels, n_regions, values)
    return RegionGraph(borders.edges, sums, lengths.astype(np.float64)[:, None])


def area_graph(labels: Int32, n_regions: int) -> RegionGraph:
    """The graph whose only region sum is the area."""
    return colour_graph(labels, n_regions, np.empty((*labels.shape, 0)))


def counts_and_sums(groups: Int32, n_groups: int, values: Array) -> Float64:
    """For each group, its size and then the sum of each column of `values`. -1 is no group."""
    sums = np.zeros((n_groups, 1 + values.shape[-1]))
    columns = np.ascontiguousarray(values).reshape(groups.size, values.shape[-1])
    _add_rows(groups.reshape(-1), columns, sums)
    return sums


def squared_gaps(sums: Float64, edges: Int32) -> Float64:
    """The squared difference in mean across each edge, from `counts_and_sums`."""
    means = sums[:, 1:] / sums[:, :1]
    gaps: Float64 = np.square(means[edges[:, 0]] - means[edges[:, 1]]).sum(axis=1)
    return gaps


def contract(graph: RegionGraph, group_of_region: Int32) -> RegionGraph:
    """The graph of groups of regions, which are numbered from 0 without gaps."""
    return contract_with_edges(graph, group_of_region)[0]


def contract_with_edges(graph: RegionGraph, group_of_region: Int32) -> tuple[RegionGraph, Int32]:
    """The graph of groups, and the edge in it that each old edge became: -1 within a group."""
    n_groups = int(group_of_region.max()) + 1
    edges, new_edges = distinct_pairs(group_of_region.take(graph.edges), n_groups)
    region_sums = counts_and_sums(group_of_region, n_groups, graph.region_sums)
    border_sums = counts_and_sums(new_edges, len(edges), graph.border_sums)
    return RegionGraph(edges, region_sums[:, 1:].copy(), border_sums[:, 1:].copy()), new_edges


def distinct_pairs(pairs: Int32, n_nodes: int) -> tuple[Int32, Int32]:
    """The distinct unordered pairs, and each pair's place among them: -1 for a loop."""
    places = np.full(len(pairs), -1, np.int32)
    distinct, older = np.empty_like(pairs), np.empty_like(places)
    count = _number_pairs(pairs, np.full(n_nodes, -1, np.int32), older, places, distinct)
    return distinct[:count].copy(), places


@kernel
def chained_ends(edges: Int32, n_nodes: int) -> tuple[Int32, Int32]:
    """For kernels: each node's first edge end, and each end's next at that node, or -1.

    The ends of edge e are 2e and 2e + 1.
    """
    first_end, next_end = np.empty(n_nodes, np.int32), np.empty(edges.size, np.int32)
    for node in range(n_nodes):
        first_end[node] = -1
    for end in range(edges.size):
        node = edges[end >> 1, end & 1]
        next_end[end], first_end[node] = first_end[node], end
    return first_end, next_end


@in_place_kernel
def _number_pairs(pairs: Int32, newest: Int32, older: Int32, places: Int32, distinct: Int32) -> int:
    """Chain the distinct pairs of each higher node, whose lists stay short in raster order."""
    count = 0
    for pair in range(len(pairs)):
        low, high = min(pairs[pair, 0], pairs[pair, 1]), max(pairs[pair, 0], pairs[pair, 1])
        if low == high:
            continue
        place = newest[high]
        while place >= 0 and distinct[place, 0] != low:
            place = older[place]
        if place < 0:
            place = count
            count += 1
            distinct[place, 0], distinct[place, 1] = low, high
            older[place], newest[high] = newest[high], place
        places[pair] = place
    return count


@in_place_kernel
def _add_rows(groups: Int32, values: Array, sums: Float64) -> None:
    """Run by run, which keeps each sum in a register."""
    start = stop = np.uint64(0)
    while start < len(groups):
        group = groups[start]
        while stop < len(groups) and groups[stop] == group:
            stop += np.uint64(1)
        if group >= 0:
            sums[group, 0] += stop - start
            for column in range(values.shape[1]):
                total = sums[group, 1 + column]
                for row in range(start, stop):
                    total += values[row, column]
                sums[group, 1 + column] = total
        start = stop
