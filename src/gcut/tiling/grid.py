"""How an image is cut into tiles, and how work on them reaches Dask."""

import math
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from itertools import accumulate
from typing import Any, NamedTuple, Self

import dask.array as da
import numpy as np
from dask import base, config, optimization, threaded
from dask.array.core import slices_from_chunks
from dask.delayed import Delayed, delayed
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import DTypeLike

from gcut.runtime import progress
from gcut.runtime.threads import available_cores
from gcut.tiling.tile import Index, Tile


class Grid(NamedTuple):
    """The tiles' lengths along each axis, and the depth of their halo."""

    chunks: tuple[Index, ...]
    halo: Index

    @classmethod
    def of(cls, shape: Index, side: int, halo: Sequence[int] | int = 0) -> Self:
        """Tiles of `side` pixels. A rest that is thinner than the halo joins the last of them."""
        halos = np.broadcast_to(np.minimum(halo, side), len(shape)).tolist()
        counts = [max((size - max(h, 1)) // side, 0) for size, h in zip(shape, halos, strict=True)]
        chunks = ((side,) * n + (size - side * n,) for size, n in zip(shape, counts, strict=True))
        return cls(tuple(chunks), tuple(h if n else 0 for h, n in zip(halos, counts, strict=True)))

    @property
    def shape(self) -> Index:
        return tuple(map(sum, self.chunks))

    @property
    def counts(self) -> Index:
        return tuple(map(len, self.chunks))

    def downsampled(self, sides: Index) -> Self:
        """The same tiles, in an image with one pixel for each block of `sides`."""
        chunks = (tuple(-(-n // s) for n in ns) for ns, s in zip(self.chunks, sides, strict=True))
        return type(self)(tuple(chunks), tuple(np.floor_divide(self.halo, sides).tolist()))

    def tiles(self) -> Iterator[Tile]:
        """In raster order."""
        starts = [[0, *accumulate(lengths)] for lengths in self.chunks]
        for index in np.ndindex(self.counts):
            along = zip(index, starts, self.chunks, self.halo, strict=True)
            spans = ((at[i], n[i], h if i else 0, at[-1]) for i, at, n, h in along)
            yield Tile(*zip(*spans, strict=True))

    def seams(self) -> Iterator[tuple[int, int, int]]:
        """The numbers of each two tiles that touch, and the axis along which they follow."""
        for number, index in enumerate(np.ndindex(self.counts)):
            for axis, count in enumerate(self.counts):
                if index[axis] + 1 < count:
                    yield number, number + math.prod(self.counts[axis + 1 :]), axis

    def cut(self, array: Any) -> Any:
        """A Dask array whose chunks are the tiles, with all their bands."""
        chunks = self.chunks + tuple((size,) for size in array.shape[len(self.chunks) :])
        if isinstance(array, da.Array):
            return array.rechunk(chunks, method="tasks")
        # `da.from_array` would copy all of it, even of a mapped file.
        return assembled((array[box] for box in slices_from_chunks(chunks)), chunks, array.dtype)

    def windows(self, array: Any, beyond: int | str = "none") -> list[Delayed]:
        """Each tile of an array with its halo. By default the halo ends where the image does."""
        depths = dict(enumerate(self.halo))
        rims = dict.fromkeys(range(array.ndim), "none") | dict.fromkeys(depths, beyond)
        wider = da.overlap.overlap(self.cut(array), depths, rims, allow_rechunk=False)
        # Fused tasks could not be shared, and a mask would read its pixels again.
        return list(wider.to_delayed(optimize_graph=False).flat)


def assembled(blocks: Iterable[Any], chunks: tuple[Index, ...], dtype: DTypeLike) -> Any:
    """A Dask array of blocks, or of tasks that give them, in raster order."""
    name = f"tiles-{uuid.uuid4().hex}"
    keys = ((name, *index) for index in np.ndindex(*map(len, chunks)))
    meta = np.empty((0,) * len(chunks), dtype)
    return da.Array(dict(zip(keys, blocks, strict=True)), name, chunks, meta=meta)


def later(function: Callable[..., Any], *arguments: Any) -> Delayed:
    """A task. Arguments that are not tasks reach it as they are, unsearched and unhashed."""
    given = (a if isinstance(a, Delayed) else constant(a) for a in arguments)
    task: Delayed = delayed(function, pure=False)(*given)
    return task


def constant(value: Any) -> Delayed:
    """A value that many tasks can share."""
    task: Delayed = delayed(_Box(value), pure=False)()
    return task


def compute(tasks: Sequence[Any], stage: str, workers: int | None) -> list[Any]:
    """Run tasks on the active scheduler, and tell progress. A local one has `workers` threads."""

    def tell(key: Any, result: Any, graph: Any, state: Any, worker: Any) -> None:
        n_done = len(state["finished"])
        progress.report(stage, n_done / (n_done + len(state["waiting"]) + len(state["ready"]) + 1))

    # `dask.compute` would go through the keys of all tasks once for each, in quadratic time.
    tasks = list(map(delayed, tasks))
    keys = [task.key for task in tasks]
    graph = optimization.cull(dict(HighLevelGraph.merge(*(task.dask for task in tasks))), keys)[0]
    get = base.get_scheduler() or threaded.get
    with progress.only(stage):
        if hasattr(client := getattr(get, "__self__", None), "gather"):
            return _on_cluster(client, graph, keys, stage)
        # Left to itself, Dask starts four threads more than there are cores, off the main thread.
        workers = workers or config.get("num_workers", None) or available_cores()
        is_executor = isinstance(config.get("scheduler", None), Executor)  # Its size is its own.
        size = {} if is_executor else {"num_workers": workers}
        return list(get(graph, keys, callbacks=[(None, None, None, tell, None)], **size))


def _on_cluster(client: Any, graph: Any, keys: list[Any], stage: str) -> list[Any]:
    """A cluster calls no callbacks, so its progress is counted in results."""
    from distributed import as_completed

    if _is_on_a_worker():  # Only `get` itself lends the worker's thread to the tasks it waits for.
        return list(client.get(graph, keys))
    futures = client.get(graph, keys, sync=False)
    try:
        for n_done, future in enumerate(as_completed(futures, loop=client.loop), 1):
            if future.status in ("error", "cancelled"):
                future.result()  # This raises the cause, before the others are waited for.
            progress.report(stage, n_done / len(futures))
        return list(client.gather(futures))
    finally:
        for future in futures:
            future.release()


def _is_on_a_worker() -> bool:
    from distributed import get_worker

    try:
        get_worker()
    except ValueError:
        return False
    return True


class _Box:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value
