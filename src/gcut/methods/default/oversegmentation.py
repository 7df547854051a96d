"""From an image to watershed superpixels and their region adjacency graph (RAG), tile by tile."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import connected_pieces, put_in_raster_order, relabel
from gcut.graph.rag import contract
from gcut.hierarchy import statistics as column
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.guided_rule import with_map
from gcut.hierarchy.heap_agglomeration import MergeRule
from gcut.hierarchy.pair_features import ImageStatistics
from gcut.methods.default.backend import Backend
from gcut.models.prediction import Prediction
from gcut.preprocess.gaussian import blurred
from gcut.runtime.threads import thread_map
from gcut.superpixels.refinement import refine_boundaries
from gcut.superpixels.upsampling import pieces_of
from gcut.superpixels.watershed import basins
from gcut.tiling.tile import Labelled, Seam, Tile, face, touching
from gcut.tiling.tiler import Tiler
from gcut.types.arrays import Bool, Float32, Int32, UInt8
from gcut.types.cues import Cues
from gcut.types.graph import Dendrogram, RegionGraph
from gcut.types.image import Image

_REFINED_FROM = 0.2  # Fainter boundaries are seldom true, and not worth the time.
_SURE_GAIN = 7.0  # For each band. The network places a blurred rim better than colours do.
_SMOOTHING = 0.7  # In pixels. It takes out the network's 2 x 2 pattern where it is unsure.
_SHARED_FROM = 20_000  # Fewer pixels are done before a second thread is of use.
_LEAST_KEPT = 100_000  # The surest merges are made early, until about so many leaves are left.
_EXACT_DEGREE = 8
_OVERLAP = 4  # On each side of a seam, the layers in which two tiles compare their superpixels


class Superpixels(NamedTuple):
    labels: Int32
    graph: RegionGraph
    statistics: ImageStatistics
    log_width: float | None = None  # See `Prediction`.
    cues: Cues | None = None

    @property
    def is_foreground(self) -> Bool:
        sums = self.graph.region_sums
        return np.asarray(2 * sums[:, column.FOREGROUND] > sums[:, column.AREA])


class _Face(NamedTuple):
    """A tile's outermost layer, and its superpixels on both sides of the seam."""

    leaves: Int32
    colours: UInt8
    maps: Float32
    superpixels: Int32
    is_background: Bool


def oversegment(
    image: Image, backend: Backend, tiler: Tiler, features: Float32 | None = None, n_kept: int = 0
) -> Superpixels:
    kept = max(n_kept, _LEAST_KEPT) / math.prod(image.shape)
    workers = tiler.threads if math.prod(image.shape) >= _SHARED_FROM else 1
    stage = partial(_oversegment_tile, backend, image.aspect, features, kept, workers)
    leaves, graph, _, told = tiler.label(stage, _join, image, "finding superpixels")
    statistics, areas, log_widths, masses, cues = zip(*told, strict=True)
    log_width = None if None in log_widths else np.average(log_widths, weights=np.add(masses, 1e-9))
    return Superpixels(leaves, graph, ImageStatistics.pooled(statistics, areas), log_width, cues[0])


def merge_superpixels(graph: RegionGraph, rule: MergeRule, backend: Backend) -> Dendrogram:
    return agglomerate(graph, rule, _EXACT_DEGREE, backend.thresholds.sure_merge)


def find_superpixels(
    colours: UInt8,
    valid: Bool | None,
    prediction: Prediction,
    has_background: bool,
    workers: int,
    middle: Sequence[float] | None = None,
) -> Superpixels:
    """The basins of the boundary map, with their borders moved onto the image's own steps.

    Objects are flooded from their deepest places instead, which parts two that touch even where
    no boundary shows. Each connected piece of their background is one superpixel.
    """
    if has_background:
        inside = blurred(prediction.foreground, [_SMOOTHING] * colours[..., 0].ndim, tails=2) > 0.5
        relief = prediction.boundary - prediction.distance + np.float32(1.1)
        labels, count = basins(relief, inside if valid is None else inside & valid, middle)
        labels, count = connected_pieces(np.where(inside, labels, count), valid)
    else:
        labels, count = basins(prediction.boundary, valid, middle)
    movable = prediction.boundary > _REFINED_FROM
    least_gain = _SURE_GAIN * colours.shape[-1] * has_background
    refine_boundaries(labels, count, colours, valid, movable, 2, workers, least_gain=least_gain)
    count = len(put_in_raster_order(labels.reshape(-1), count))
    graph = column.superpixel_graph(labels, count, colours, prediction, workers)
    n_embedding = prediction.embedding.shape[-1]
    statistics = ImageStatistics.of(graph, labels.ndim, colours.shape[-1], n_embedding)
    return Superpixels(labels, graph, statistics, prediction.log_width)


def _oversegment_tile(
    backend: Backend,
    spacing: Sequence[float],
    features: Float32 | None,
    kept: float,
    workers: int,
    window: Image,
    tile: Tile,
) -> Labelled | None:
    core = tile.core
    valid = None if window.valid is None else window.valid[core]
    if valid is not None and not valid.any():
        return None
    colours, prediction = backend.predict(window, spacing, workers)
    cues = None if tile.has_seams else prediction.cues()
    if features is not None:
        prediction = with_map(prediction, features)
    middle = (np.subtract(tile.whole, 1) / 2 - tile.origin + tile.margins).tolist()
    has_background = backend.kind == "objects"
    found = find_superpixels(colours, window.valid, prediction, has_background, workers, middle)
    leaves, graph, faces = found.labels, found.graph, []
    origins = np.arange(graph.n_regions, dtype=np.int32)
    if tile.has_seams:
        leaves, origins = pieces_of(leaves[core], valid)
        colours, prediction = np.ascontiguousarray(colours[core]), prediction.cropped(core)
        graph = column.superpixel_graph(leaves, len(origins), colours, prediction, workers)
        column.move(graph.region_sums, tile.origin)
    if len(merges := _early_merges(found, tile, backend, kept, workers)):
        ends = connected_groups(found.graph.n_regions, merges)[origins[graph.edges]]
        groups = connected_groups(graph.n_regions, graph.edges[np.equal(*ends.T)])
        leaves, graph = relabel(leaves, groups), contract(graph, groups)
    if tile.has_seams:
        maps = np.moveaxis(prediction.maps, 0, -1)
        is_background = ~found.is_foreground & has_background

        def face_at(axis: int, layer: int, seam: int) -> _Face:
            *layers, own = (
                face(a, axis, layer, layer + 1) for a in (leaves, colours, maps, found.labels[core])
            )
            strip = found.labels[*core[:axis], :, *core[axis + 1 :]]
            across = face(strip, axis, max(seam - _OVERLAP, 0), seam + _OVERLAP)
            return _Face._make([*layers, across, is_background[own]])

        faces = [
            (face_at(axis, 0, span.start), face_at(axis, tile.shape[axis] - 1, span.stop))
            for axis, span in enumerate(core)
        ]
    area, mass = (graph.region_sums[:, index].sum() for index in (column.AREA, column.FOREGROUND))
    return Labelled(leaves, graph, (found.statistics, area, found.log_width, mass, cues), faces)


def _early_merges(
    superpixels: Superpixels, tile: Tile, backend: Backend, kept: float, workers: int
) -> Int32:
    """The sure merges in each block of the tile, until it has `kept` leaves for each pixel.

    Greedy merging is chaotic, so what it sees must not depend on the tiles. A block has the
    superpixels whose centres lie in it, and is the same in any tiling, or in none.
    """
    edges, sums, border_sums = superpixels.graph
    areas, n_axes = sums[:, column.AREA], len(tile.shape)
    centres = sums[:, column.RADIUS_SQUARED - n_axes : column.RADIUS_SQUARED] / areas[:, None]
    blocks = tile.blocks_at(centres) + 1
    if backend.kind == "objects":  # No tile sees where the background's centre lies.
        blocks *= superpixels.is_foreground
    n_spare = np.bincount(blocks) - np.rint(kept * np.bincount(blocks, areas)).astype(int)
    if not len(crowded := np.flatnonzero(n_spare[1:] > 0) + 1):
        return edges[:0]
    first, second = blocks[edges.T]
    members, inner = (
        np.split(keys.argsort(kind="stable"), np.bincount(keys, minlength=len(n_spare)).cumsum())
        for keys in (blocks, first * (first == second))
    )

    def merges_in(block: int) -> Int32:
        own, links = members[block], inner[block]
        pairs = own.searchsorted(edges[links]).astype(np.int32)
        graph = RegionGraph(pairs, sums[own], border_sums[links])
        merges, heights = merge_superpixels(graph, backend.rule(superpixels.statistics), backend)
        return np.asarray(own[merges[heights < backend.thresholds.sure_merge][: n_spare[block]]])

    return np.concatenate(thread_map(merges_in, crowded.tolist(), workers), dtype=np.int32)


def _join(before: _Face, after: _Face) -> Seam:
    """Two pieces are one if they meet within a superpixel that both tiles see alike.

    A tile's superpixel is the twin of the other's if, around the seam, each is most of the other.
    """
    borders = touching(before.leaves, after.leaves)
    colours = np.concatenate([before.colours, after.colours])
    maps = np.moveaxis(np.concatenate([before.maps, after.maps]), -1, 0).copy()

    overlaps, _, overlap_of_pixel = touching(before.superpixels, after.superpixels)
    shared = np.bincount(overlap_of_pixel, minlength=len(overlaps))
    sizes = [np.bincount(superpixels, shared)[superpixels] for superpixels in overlaps.T]
    twins = np.full(before.superpixels.max() + 2, -1)
    mine, theirs = overlaps[2 * shared > np.maximum(*sizes)].T
    twins[mine] = theirs

    is_inside = twins[before.superpixels[_OVERLAP - 1]] == after.superpixels[_OVERLAP]
    # The background's pieces may meet beyond what either tile sees.
    is_inside |= (before.is_background & after.is_background)[0]
    n_inside = np.bincount(borders.edge_of_crack, is_inside.reshape(-1)[borders.cracks[:, 0]])
    return Seam(borders.edges, column.border_sums(borders, colours, maps), n_inside > 0)
