"""An indexed 4-ary min-heap, whose items can be updated or removed. Ties go to the lower item."""

from typing import NamedTuple

import numpy as np

from gcut.runtime.kernel import as_int, kernel_part
from gcut.types.arrays import Float64, Int32

_BRANCHES = 4  # Siblings share a cache line, and the heap is half as deep as a binary one.


class Heap(NamedTuple):
    """`items` and `costs` go by place; `places` goes by item, and is -1 for an absent one."""

    items: Int32
    costs: Float64
    places: Int32
    size: Int32  # One number, in an array so that kernels can change it.


def empty_heap(n_items: int) -> Heap:
    absent = np.full(n_items, -1, np.int32)
    return Heap(np.empty(n_items, np.int32), np.empty(n_items), absent, np.zeros(1, np.int32))


@kernel_part
def set_cost(heap: Heap, item: int, cost: float) -> None:
    """Add an item, or change its cost."""
    place = as_int(heap.places[item])
    if place < 0:
        place = as_int(heap.size[0])
        heap.size[0] += 1
    _settle(heap, place, item, cost)


@kernel_part
def remove(heap: Heap, item: int) -> None:
    place, last = heap.places[item], heap.size[0] - 1
    heap.places[item], heap.size[0] = -1, last
    if place != last:
        _settle(heap, as_int(place), as_int(heap.items[last]), heap.costs[last])


@kernel_part
def _settle(heap: Heap, place: int, item: int, cost: float) -> None:
    """Put an item where it belongs, above or below the free `place`."""
    items, costs, places, size = heap.items, heap.costs, heap.places, heap.size[0]
    while place > 0:
        parent = (place - 1) // _BRANCHES
        if not _precedes(cost, item, costs[parent], items[parent]):
            break
        items[place], costs[place], places[items[parent]] = items[parent], costs[parent], place
        place = parent
    while place * _BRANCHES + 1 < size:
        least = first = place * _BRANCHES + 1
        for child in range(first + 1, min(first + _BRANCHES, size)):
            if _precedes(costs[child], items[child], costs[least], items[least]):
                least = child
        if not _precedes(costs[least], items[least], cost, item):
            break
        items[place], costs[place], places[items[least]] = items[least], costs[least], place
        place = least
    items[place], costs[place], places[item] = item, cost, place


@kernel_part
def _precedes(cost: float, item: int, other_cost: float, other_item: int) -> bool:
    return cost < other_cost or (cost == other_cost and item < other_item)
