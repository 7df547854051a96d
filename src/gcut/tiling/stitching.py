"""From the pieces that each tile holds to the leaves of the whole image, and their graph."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import imagecodecs
import numpy as np
from dask.delayed import Delayed

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import first_pixels, relabel
from gcut.graph.rag import contract
from gcut.runtime import progress
from gcut.tiling.grid import Grid, assembled, compute, later
from gcut.tiling.tile import Index, Labelled, Seam, Stitched, Tile
from gcut.types.arrays import Int32, Int64
from gcut.types.graph import RegionGraph


class Pieces(NamedTuple):
    """The connected pieces in one tile, with their labels compressed.

    Attributes
    ----------
    firsts : (n_pieces,) array
        The flat index in the whole image of each piece's first pixel.
    about : any
        Whatever else the tile has to tell.
    """

    packed: bytes
    firsts: Int64
    graph: RegionGraph
    about: Any

    @classmethod
    def of(cls, labelled: Labelled, tile: Tile) -> Self:
        labels, graph, about, _ = labelled
        firsts = _in_whole(first_pixels(labels.reshape(-1), graph.n_regions), tile)
        return cls(bytes(imagecodecs.zstd_encode(labels.tobytes(), level=1)), firsts, graph, about)


def stitch(
    grid: Grid,
    tiles: Sequence[Delayed],
    join: Callable[[Any, Any], Seam],
    stage: str,
    workers: int | None,
) -> Stitched:
    """Run the tiles' tasks, and `join` on the two faces at each seam.

    A task gives None if its tile is masked, or else its `Pieces` and, for each axis, its first
    and last face. The faces never leave the workers.
    """
    seams = list(grid.seams())
    tasks = [later(_pieces, tile) for tile in tiles]
    tasks += [later(_seam, join, tiles[one], tiles[other], axis) for one, other, axis in seams]
    results = compute(tasks, stage, workers)
    progress.report("joining tiles")
    parts: dict[int, Pieces] = {n: part for n, part in enumerate(results[: len(tiles)]) if part}
    counts = [len(parts[number].firsts) if number in parts else 0 for number in range(len(tiles))]
    starts = np.cumsum([0, *counts], dtype=np.int32)

    edges = [part.graph.edges + starts[number] for number, part in parts.items()]
    border_sums = [part.graph.border_sums for part in parts.values()]
    joins = [np.empty((0, 2), np.int32)]
    for (one, other, _), seam in zip(seams, results[len(tiles) :], strict=True):
        if seam:
            edges.append(seam.pairs + starts[[one, other]])
            border_sums.append(seam.border_sums)
            joins.append(edges[-1][seam.is_one])
    groups = connected_groups(int(starts[-1]), np.concatenate(joins))
    numbers = _in_raster_order(groups, np.concatenate([part.firsts for part in parts.values()]))
    region_sums = [part.graph.region_sums for part in parts.values()]
    graph = contract(RegionGraph(*map(np.concatenate, (edges, region_sums, border_sums))), numbers)
    leaves = _lazy_leaves(grid, parts, np.split(numbers, starts[1:-1]))
    return Stitched(leaves, graph, numbers, [part.about for part in parts.values()])


def raster_order(leaves: Any, n_leaves: int, workers: int | None) -> Int64:
    """The numbers of lazy leaves, in the order of their first pixels."""
    grid = Grid(leaves.chunks, (0,) * leaves.ndim)
    parts = zip(grid.windows(leaves), grid.tiles(), strict=True)
    firsts = np.full(n_leaves + 1, leaves.size)  # The last is that of masked pixels.
    tasks = [later(_firsts, own, tile) for own, tile in parts]
    for present, places in compute(tasks, "numbering", workers):
        firsts[present] = np.minimum(firsts[present], places)
    return firsts[:-1].argsort()


def _firsts(leaves: Int32, tile: Tile) -> tuple[Int32, Int64]:
    starts = np.flatnonzero(np.diff(leaves.ravel(), prepend=-2))
    present, earliest = np.unique(leaves.take(starts), return_index=True)
    return present, _in_whole(starts[earliest], tile)


def _in_whole(places: Int64, tile: Tile) -> Int64:
    """Flat indices in the whole image, from those in a tile."""
    along = np.add(np.unravel_index(places, tile.shape), np.c_[[*tile.origin]])
    return np.asarray(np.ravel_multi_index(tuple(along), tile.whole))


def _pieces(seen: Any) -> Pieces | None:
    return seen[0] if seen else None


def _seam(join: Callable[[Any, Any], Seam], before: Any, after: Any, axis: int) -> Seam | None:
    return join(before[1][axis][1], after[1][axis][0]) if before and after else None


def _in_raster_order(groups: Int32, firsts: Int64) -> Int32:
    earliest = np.full(groups.max() + 1, firsts.max())
    np.minimum.at(earliest, groups, firsts)
    numbers: Int32 = earliest.argsort().argsort().astype(np.int32)[groups]
    return numbers


def _lazy_leaves(grid: Grid, parts: dict[int, Pieces], numbers: list[Int32]) -> Any:
    tasks = []
    for number, tile in enumerate(grid.tiles()):
        packed = parts[number].packed if number in parts else None
        tasks.append((partial(_unpack, packed, tile.shape, numbers[number]),))
    return assembled(tasks, grid.chunks, np.int32)


def _unpack(packed: bytes | None, shape: Index, numbers: Int32) -> Int32:
    if packed is None:
        return np.full(shape, -1, np.int32)
    pieces = np.empty(shape, np.int32)
    imagecodecs.zstd_decode(packed, out=pieces.data.cast("B"))
    return relabel(pieces, numbers)
