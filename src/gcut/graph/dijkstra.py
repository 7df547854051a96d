"""Dijkstra's shortest paths from many seeds at once."""

import numpy as np

from gcut.graph.heap import Heap, empty_heap, remove, set_cost
from gcut.graph.rag import chained_ends
from gcut.runtime.kernel import as_int, kernel
from gcut.types.arrays import Float64, Int32


def nearest_values(seeds: Int32, edges: Int32, lengths: Float64) -> Int32:
    """The value of each node's nearest seed, or 0 if none can reach it. 0 is no seed."""
    values = seeds.copy()
    _spread(values, edges, lengths, np.where(seeds > 0, 0, np.inf), empty_heap(len(seeds)))
    return values


@kernel
def _spread(values: Int32, edges: Int32, lengths: Float64, distances: Float64, heap: Heap) -> None:
    first_end, next_end = chained_ends(edges, len(values))
    for node in range(len(values)):
        if values[node]:
            set_cost(heap, node, 0.0)
    while heap.size[0]:
        node = as_int(heap.items[0])
        remove(heap, node)
        end = first_end[node]
        while end >= 0:
            other = as_int(edges[end >> 1, 1 - (end & 1)])
            distance = distances[node] + lengths[end >> 1]
            if distance < distances[other]:
                distances[other], values[other] = distance, values[node]
                set_cost(heap, other, distance)
            end = next_end[end]
