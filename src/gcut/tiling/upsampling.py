"""Carry scales from the working size up to the full size, tile by tile."""

from dataclasses import replace
from itertools import accumulate
from typing import Any

import dask.array as da
import numpy as np

from gcut.graph.rag import area_graph
from gcut.methods.default.hierarchy import upsampled_hierarchy
from gcut.preprocess.pyramid_level import PyramidLevel
from gcut.superpixels.upsampling import pieces_of, upsample
from gcut.tiling.grid import Grid, Index, Tile, constant, later
from gcut.tiling.stitching import Pieces, Seam, face, stitch, touching
from gcut.tiling.survey import Plan, as_level
from gcut.types.arrays import Float64, Int32, UInt8
from gcut.types.hierarchy import Hierarchy
from gcut.types.image import Image

LEAST_HALO = 4  # In working pixels
_HALO = {2: 192, 3: 16}  # By axes. A snapped border depends on pixels far along it.


def padded(image: Image) -> Image:
    """The image with its first layer twice along each axis, from which blocks are averaged.

    A faint boundary tends to stay on the edge of a block. This keeps those edges off the seams.
    """
    before = [(1, 0)] * len(image.shape)
    valid = None if image.valid is None else da.pad(da.asarray(image.valid), before, "edge")
    return replace(image, pixels=da.pad(image.pixels, [*before, (0, 0)], "edge"), valid=valid)


def tiled_full_size(
    working: Hierarchy, models: Float64, image: Image, plan: Plan, side: int, workers: int | None
) -> Hierarchy:
    """All tiles use the same colour `models` of the leaves, so boundaries meet at the seams."""
    sides = plan.sides(len(image.shape))
    block = max(sides)
    grid = Grid.of(image.shape, side, max(_HALO[len(sides)] // block, LEAST_HALO) * block)
    wider = grid._replace(chunks=tuple((*sizes[:-1], sizes[-1] + 1) for sizes in grid.chunks))
    colours = wider.windows(plan.colours(padded(image), wider, (1,) * len(sides)))
    tiles = (tile._replace(margins=tuple(m + 1 for m in tile.margins)) for tile in grid.tiles())
    shared = [constant(value) for value in (models, plan.steps, image.shape)]
    windows = zip(wider.downsampled(sides).windows(working.leaves), colours, tiles, strict=True)
    tasks = [later(_upsample, *window, *shared) for window in windows]
    leaves, graph, leaf_of_piece, told = stitch(grid, tasks, _join, "placing boundaries", workers)
    origins = np.empty(graph.n_regions, np.int32)
    origins[leaf_of_piece] = np.concatenate(told)
    return upsampled_hierarchy(working, leaves, origins, graph)


def _upsample(
    small: Int32, window: UInt8, tile: Tile, models: Float64, steps: list[Index], whole: Index
) -> tuple[Pieces, Any] | None:
    full = as_level(window)
    valid = None if full.valid is None else full.valid[tile.core]
    if valid is not None and not valid.any():
        return None
    present = np.flatnonzero(np.bincount(small.ravel() + 1)[1:]).astype(np.int32)
    pyramid = list(accumulate(steps, PyramidLevel.block_means, initial=full))
    superpixels = upsample(
        present.searchsorted(small).astype(np.int32), len(present), pyramid, whole=models[present]
    )
    pieces, superpixel_of_piece = pieces_of(superpixels[tile.core], valid)
    origins = present[superpixel_of_piece]
    graph = area_graph(pieces, len(origins))
    faces = [
        [(face(pieces, axis, layer, layer + 1), origins) for layer in (0, size - 1)]
        for axis, size in enumerate(tile.shape)
    ]
    return Pieces.of(pieces, graph, origins, tile, whole), faces


def _join(before: tuple[Int32, Int32], after: tuple[Int32, Int32]) -> Seam:
    """Each face comes with the leaf that each piece is a piece of."""
    edges, _, edge_of_crack = touching(before[0], after[0])
    lengths = np.bincount(edge_of_crack).astype(np.float64)[:, None]
    return Seam(edges, lengths, before[1][edges[:, 0]] == after[1][edges[:, 1]])
