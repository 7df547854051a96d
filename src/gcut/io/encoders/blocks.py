"""Working through lazy labels with only a few blocks in memory."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, TypeVar

from gcut.runtime import progress
from gcut.types.arrays import Array

Corner = tuple[int, ...]
Result = TypeVar("Result")


def map_blocks_by_row(
    function: Callable[[Array, Corner], Result], labels: Any, grain: tuple[int, ...]
) -> Iterator[list[Result]]:
    """Call `function` on each block and its corner, and yield the results a row at a time.

    Blocks start at multiples of `grain`. They are computed on this process's threads, which hold
    the result and can reach the output.
    """
    from dask.base import compute
    from dask.delayed import delayed

    pairs = zip(labels.chunks, grain, strict=True)
    sides = tuple(-(-lengths[0] // step) * step for lengths, step in pairs)
    for top in range(0, len(labels), sides[0]):
        progress.report("writing labels", top / len(labels))
        blocks = labels[top : top + sides[0]].rechunk(sides).to_delayed().flat
        starts = map(range, (0, 0), labels.shape[1:], sides[1:])
        corners = product([top], *starts)
        tasks = map(delayed(function, pure=False), blocks, corners)
        yield list(compute(*tasks, scheduler="threads"))
