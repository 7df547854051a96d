"""A thread pool for kernels. Numba's own is unsafe inside forked or threaded programs."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from itertools import pairwise
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def available_cores() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_map(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> list[Result]:
    """Apply `function` to each item on at most `workers` threads, this one among them."""
    if workers == 1:
        return [function(item) for item in items]
    results: dict[int, Result] = {}
    waiting = iter(range(len(items)))

    def work() -> None:
        for index in waiting:
            results[index] = function(items[index])

    helpers = []
    with suppress(RuntimeError):  # Pools take no work once the main thread has ended.
        for _ in range(1, min(workers, len(items))):
            helpers.append(_pool().submit(copy_context().run, work))
    try:
        work()
    finally:
        list(waiting)  # After an error or Ctrl-C, the helpers find nothing more to start.
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[index] for index in range(len(items))]


def over_rows(
    function: Callable[[int, int], object], n_rows: int, workers: int, most: int = 256
) -> None:
    """Call `function(start, stop)` on bands of at most `most` rows that cover `n_rows`."""
    if workers == 1 and 0 < n_rows <= most:
        function(0, n_rows)
        return
    n_bands = min(n_rows, max(workers, -(-n_rows // most)))
    limits = [n_rows * band // max(n_bands, 1) for band in range(n_bands + 1)]
    thread_map(lambda band: function(*band), list(pairwise(limits)), workers)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(available_cores(), thread_name_prefix="gcut")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A child inherits no threads.
