"""A heap whose items can be repriced or removed. Ties go to the lower item."""

from typing import NamedTuple

import numpy as np

from gcut.runtime.kernel import as_int, kernel_part
from gcut.types.arrays import Doubles, Ints

_BRANCHES = 4  # Siblings share a cache line, and the heap is half as deep as a binary one.


class Heap(NamedTuple):
    """`items` and `prices` go by place; `places` goes by item, and is -1 for an absent one."""

    items: Ints
    prices: Doubles
    places: Ints
    size: Ints  # One number, in an array so that kernels can change it.


def empty_heap(n_items: int) -> Heap:
    absent = np.full(n_items, -1, np.int32)
    return Heap(np.empty(n_items, np.int32), np.empty(n_items), absent, np.zeros(1, np.int32))


@kernel_part
def set_price(heap: Heap, item: int, price: float) -> None:
    """Add an item, or change its price."""
    place = heap.places[item]
    if place < 0:
        place = heap.size[0]
        heap.size[0] += 1
    _settle(heap, place, item, price)


@kernel_part
def remove(heap: Heap, item: int) -> None:
    place, last = heap.places[item], heap.size[0] - 1
    heap.places[item], heap.size[0] = -1, last
    if place != last:
        _settle(heap, place, heap.items[last], heap.prices[last])


@kernel_part
def _settle(heap: Heap, start: int, item: int, price: float) -> None:
    """Put an item where it belongs, above or below the free place `start`."""
    items, prices, places = heap.items, heap.prices, heap.places
    place, size = as_int(start), heap.size[0]
    while place > 0:
        parent = (place - 1) // _BRANCHES
        if not _precedes(price, item, prices[parent], items[parent]):
            break
        items[place], prices[place], places[items[parent]] = items[parent], prices[parent], place
        place = parent
    while place * _BRANCHES + 1 < size:
        least = first = place * _BRANCHES + 1
        for child in range(first + 1, min(first + _BRANCHES, size)):
            if _precedes(prices[child], items[child], prices[least], items[least]):
                least = child
        if not _precedes(prices[least], items[least], price, item):
            break
        items[place], prices[place], places[items[least]] = items[least], prices[least], place
        place = least
    items[place], prices[place], places[item] = item, price, place


@kernel_part
def _precedes(price: float, item: int, other_price: float, other_item: int) -> bool:
    return price < other_price or (price == other_price and item < other_item)
