"""Dijkstra's search from many seeds at once."""

import numpy as np

from gcut.graph.heap import Heap, empty_heap, remove, set_price
from gcut.model.arrays import Doubles, Ints
from gcut.runtime.kernel import as_int, kernel


def nearest_values(seeds: Ints, edges: Ints, lengths: Doubles) -> Ints:
    """The value of each node's nearest seed, or 0 if none can reach it. 0 is no seed."""
    values = seeds.copy()
    _spread(values, edges, lengths, np.where(seeds > 0, 0, np.inf), empty_heap(len(seeds)))
    return values


@kernel
def _spread(values: Ints, edges: Ints, lengths: Doubles, distances: Doubles, heap: Heap) -> None:
    # Each node's neighbours, as a chain of edge ends.
    first_end, next_end = np.empty(len(values), np.int32), np.empty(edges.size, np.int32)
    for node in range(len(values)):
        first_end[node] = -1
        if values[node]:
            set_price(heap, node, 0.0)
    for end in range(edges.size):
        node = edges[end >> 1, end & 1]
        next_end[end], first_end[node] = first_end[node], end
    while heap.size[0]:
        node = as_int(heap.items[0])
        remove(heap, node)
        end = first_end[node]
        while end >= 0:
            other = as_int(edges[end >> 1, 1 - (end & 1)])
            distance = distances[node] + lengths[end >> 1]
            if distance < distances[other]:
                distances[other], values[other] = distance, values[node]
                set_price(heap, other, distance)
            end = next_end[end]
