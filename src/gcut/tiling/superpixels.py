"""The default method's cells, found tile by tile and reduced to one graph."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import relabel
from gcut.hierarchy.pair_features import Picture
from gcut.hierarchy.statistics import border_sums, cell_graph, move
from gcut.methods.default import model
from gcut.methods.default.cut import NEVER_TWO, merge_cells
from gcut.methods.default.superpixel_graph import Cells, find_cells
from gcut.preprocess.pyramid_level import filled
from gcut.superpixels.upsampling import pieces_of
from gcut.tiling.grid import Grid, Index, Tile, constant, later
from gcut.tiling.stitching import Pieces, Seam, face, stitch, touching
from gcut.tiling.survey import as_storey
from gcut.types.arrays import Bytes, Ints, Singles

_HALO = {2: 192, 3: 16}  # By axes. With less, tiles see a picture's seams unalike.
_OVERLAP = 4  # On each side of a seam, the layers in which two tiles compare their cells


class _Looking(NamedTuple):
    """What all tiles share."""

    cues: str
    shape: Index
    spacing: Sequence[float]
    kept_per_pixel: float


class _Face(NamedTuple):
    """A tile's outermost layer, and its cells on both sides of the seam."""

    atoms: Ints
    colours: Bytes
    chances: Singles
    cells: Ints


def tiled_cells(
    colours: Any, side: int, spacing: Sequence[float], cues: str, n_kept: int, workers: int | None
) -> Cells:
    """Cells with lazy labels. Tiles make their surest merges, until about `n_kept` are left."""
    shape = colours.shape[:-1]
    grid = Grid.of(shape, side, _HALO[len(shape)])
    looking = constant(_Looking(cues, shape, spacing, n_kept / math.prod(shape)))
    windows = zip(grid.windows(colours), grid.tiles(), strict=True)
    tasks = [later(_see, window, tile, looking) for window, tile in windows]
    atoms, graph, _, told = stitch(grid, tasks, _join, "finding components", workers)
    return Cells(atoms, graph, Picture.pooled(*zip(*told, strict=True)))


def _see(window: Bytes, tile: Tile, looking: _Looking) -> tuple[Pieces, Any] | None:
    storey, core, senses = as_storey(window), tile.core, model.named(looking.cues)
    valid = None if storey.valid is None else storey.valid[core]
    if valid is not None and not valid.any():
        return None
    colours = filled(*storey)
    evidence = senses.see(colours, looking.spacing, 1)
    middle = (np.subtract(looking.shape, 1) / 2 - tile.origin + tile.margins).tolist()
    cells, graph, picture = find_cells(colours, storey.valid, evidence, 1, middle)

    merges, heights = merge_cells(graph, senses.rule(picture))
    n_spare = max(graph.n_regions - round(looking.kept_per_pixel * cells.size), 0)
    groups = connected_groups(
        graph.n_regions, merges[: min(heights.searchsorted(NEVER_TWO), n_spare)]
    )
    atoms, origins = pieces_of(relabel(cells[core], groups), valid)

    colours, evidence = np.ascontiguousarray(colours[core]), evidence.cropped(core)
    graph = cell_graph(atoms, len(origins), colours, evidence, 1)
    move(graph.region_sums, tile.origin)

    def face_at(axis: int, layer: int, seam: int) -> _Face:
        across = cells[*core[:axis], :, *core[axis + 1 :]]
        own, seen, chances = (
            face(a, axis, layer, layer + 1) for a in (atoms, colours, evidence.edges)
        )
        return _Face(
            own, seen, chances, face(across, axis, max(seam - _OVERLAP, 0), seam + _OVERLAP)
        )

    faces = [
        (face_at(axis, 0, span.start), face_at(axis, tile.shape[axis] - 1, span.stop))
        for axis, span in enumerate(core)
    ]
    about = picture, float(graph.region_sums[:, 0].sum())
    return Pieces.of(atoms, graph, about, tile, looking.shape), faces


def _join(before: _Face, after: _Face) -> Seam:
    """Two pieces are one if they meet within a cell that both tiles see alike.

    A tile's cell is the twin of the other's if, around the seam, each is most of the other.
    """
    borders = touching(before.atoms, after.atoms)
    colours = np.concatenate([before.colours, after.colours])
    chances = np.concatenate([before.chances, after.chances])

    overlaps, _, overlap_of_pixel = touching(before.cells, after.cells)
    shared = np.bincount(overlap_of_pixel, minlength=len(overlaps))
    sizes = [np.bincount(cells, shared)[cells] for cells in overlaps.T]
    twins = np.full(before.cells.max() + 2, -1)
    mine, theirs = overlaps[2 * shared > np.maximum(*sizes)].T
    twins[mine] = theirs

    is_inside = (twins[before.cells[_OVERLAP - 1]] == after.cells[_OVERLAP]).reshape(-1)
    n_inside = np.bincount(borders.edge_of_crack, is_inside[borders.cracks[:, 0]])
    return Seam(borders.edges, border_sums(borders, colours, chances), n_inside > 0)
