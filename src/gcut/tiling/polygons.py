"""The polygons of lazy labels, a few tiles at a time."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import dask.config
import numpy as np
import shapely

from gcut.measure.polygons import Polygons, piece_polygons
from gcut.measure.tally import Tally
from gcut.runtime import progress
from gcut.runtime.threads import available_cores, thread_map
from gcut.tiling.grid import Grid
from gcut.tiling.tile import Tile

LONGEST_OUTLINE = 2_000_000  # In sides of pixels


def stream_polygons(labels: Any, tally: Tally, simplify: float) -> Iterator[Polygons]:
    """For each tile in turn, the polygons of the regions that end there.

    The pieces of the others wait to be joined. Those of a region with a longer outline than
    `LONGEST_OUTLINE` are given as they come, since no reader could hold it as one polygon.
    """
    tiles = list(Grid(labels.chunks, (0, 0)).tiles())
    blocks = labels.to_delayed().ravel()
    n_threads = dask.config.get("num_workers", None) or available_cores()
    is_too_long = np.append(False, tally.faces.sum(axis=1) > LONGEST_OUTLINE)
    starts, stops = (np.vstack([(0, 0), ends]) for ends in (tally.starts, tally.stops))
    waiting: defaultdict[int, list[Any]] = defaultdict(list)

    def trace(number: int) -> Polygons:
        pieces = piece_polygons(blocks[number].compute(scheduler="synchronous"), simplify)
        return pieces._replace(corners=pieces.corners + tiles[number].origin[::-1])

    def finished(pieces: Polygons, tile: Tile) -> Iterator[Polygons]:
        end = np.add(tile.origin, tile.shape)
        is_inside = (starts[pieces.labels] >= tile.origin) & (stops[pieces.labels] <= end)
        is_ready = is_inside.all(axis=1) | is_too_long[pieces.labels]
        yield pieces.take(is_ready)
        cut = pieces.take(~is_ready)
        for label, shape in zip(cut.labels.tolist(), cut.shapes(), strict=True):
            waiting[label].append(shape)
        done = [label for label in sorted(waiting) if (stops[label] <= end).all()]
        joined = [shapely.union_all(waiting.pop(label)) for label in done]
        yield Polygons.of_shapes(np.array(done, np.int64), np.array(joined))

    for first in range(0, len(tiles), n_threads):
        progress.report("writing polygons", first / len(tiles))
        numbers = range(first, min(first + n_threads, len(tiles)))
        for number, pieces in zip(numbers, thread_map(trace, numbers, n_threads), strict=True):
            yield from finished(pieces, tiles[number])
