"""The default method's superpixels, found tile by tile and reduced to one graph."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import relabel
from gcut.hierarchy.pair_features import ImageStatistics
from gcut.hierarchy.statistics import border_sums, move, superpixel_graph
from gcut.methods.default.cut import NEVER_TWO, merge_superpixels
from gcut.methods.default.model import named_model
from gcut.methods.default.superpixel_graph import Superpixels, find_superpixels
from gcut.preprocess.pyramid_level import filled
from gcut.superpixels.upsampling import pieces_of
from gcut.tiling.grid import Grid, Index, Tile, constant, later
from gcut.tiling.stitching import Pieces, Seam, face, stitch, touching
from gcut.tiling.survey import as_level
from gcut.types.arrays import Float32, Int32, UInt8

_HALO = {2: 192, 3: 16}  # By axes. With less, tiles see a picture's seams unalike.
_OVERLAP = 4  # On each side of a seam, the layers in which two tiles compare their superpixels


class _Looking(NamedTuple):
    """What all tiles share."""

    cues: str
    shape: Index
    spacing: Sequence[float]
    kept_per_pixel: float


class _Face(NamedTuple):
    """A tile's outermost layer, and its superpixels on both sides of the seam."""

    leaves: Int32
    colours: UInt8
    probabilities: Float32
    superpixels: Int32


def tiled_superpixels(
    colours: Any, side: int, spacing: Sequence[float], cues: str, n_kept: int, workers: int | None
) -> Superpixels:
    """Lazy superpixels. Tiles make their surest merges, until about `n_kept` are left."""
    shape = colours.shape[:-1]
    grid = Grid.of(shape, side, _HALO[len(shape)])
    looking = constant(_Looking(cues, shape, spacing, n_kept / math.prod(shape)))
    windows = zip(grid.windows(colours), grid.tiles(), strict=True)
    tasks = [later(_segment_tile, window, tile, looking) for window, tile in windows]
    leaves, graph, _, told = stitch(grid, tasks, _join, "finding components", workers)
    return Superpixels(leaves, graph, ImageStatistics.pooled(*zip(*told, strict=True)))


def _segment_tile(window: UInt8, tile: Tile, looking: _Looking) -> tuple[Pieces, Any] | None:
    level, core, model = as_level(window), tile.core, named_model(looking.cues)
    valid = None if level.valid is None else level.valid[core]
    if valid is not None and not valid.any():
        return None
    colours = filled(*level)
    prediction = model.predict(colours, looking.spacing, 1)
    middle = (np.subtract(looking.shape, 1) / 2 - tile.origin + tile.margins).tolist()
    superpixels, graph, statistics = find_superpixels(colours, level.valid, prediction, 1, middle)

    merges, heights = merge_superpixels(graph, model.rule(statistics))
    n_spare = max(graph.n_regions - round(looking.kept_per_pixel * superpixels.size), 0)
    groups = connected_groups(
        graph.n_regions, merges[: min(heights.searchsorted(NEVER_TWO), n_spare)]
    )
    leaves, origins = pieces_of(relabel(superpixels[core], groups), valid)

    colours, prediction = np.ascontiguousarray(colours[core]), prediction.cropped(core)
    graph = superpixel_graph(leaves, len(origins), colours, prediction, 1)
    move(graph.region_sums, tile.origin)

    def face_at(axis: int, layer: int, seam: int) -> _Face:
        across = superpixels[*core[:axis], :, *core[axis + 1 :]]
        own, seen, probabilities = (
            face(a, axis, layer, layer + 1) for a in (leaves, colours, prediction.edges)
        )
        return _Face(
            own, seen, probabilities, face(across, axis, max(seam - _OVERLAP, 0), seam + _OVERLAP)
        )

    faces = [
        (face_at(axis, 0, span.start), face_at(axis, tile.shape[axis] - 1, span.stop))
        for axis, span in enumerate(core)
    ]
    about = statistics, float(graph.region_sums[:, 0].sum())
    return Pieces.of(leaves, graph, about, tile, looking.shape), faces


def _join(before: _Face, after: _Face) -> Seam:
    """Two pieces are one if they meet within a superpixel that both tiles see alike.

    A tile's superpixel is the twin of the other's if, around the seam, each is most of the other.
    """
    borders = touching(before.leaves, after.leaves)
    colours = np.concatenate([before.colours, after.colours])
    probabilities = np.concatenate([before.probabilities, after.probabilities])

    overlaps, _, overlap_of_pixel = touching(before.superpixels, after.superpixels)
    shared = np.bincount(overlap_of_pixel, minlength=len(overlaps))
    sizes = [np.bincount(superpixels, shared)[superpixels] for superpixels in overlaps.T]
    twins = np.full(before.superpixels.max() + 2, -1)
    mine, theirs = overlaps[2 * shared > np.maximum(*sizes)].T
    twins[mine] = theirs

    is_inside = (twins[before.superpixels[_OVERLAP - 1]] == after.superpixels[_OVERLAP]).reshape(-1)
    n_inside = np.bincount(borders.edge_of_crack, is_inside[borders.cracks[:, 0]])
    return Seam(borders.edges, border_sums(borders, colours, probabilities), n_inside > 0)
