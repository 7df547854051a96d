"""Borůvka's steps: pixels, and then superpixels, join the neighbour behind the weakest contour."""

import numpy as np

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import connected_pieces, relabel
from gcut.graph.offsets import face_ends
from gcut.graph.rag import contract
from gcut.hierarchy.small_regions import least_in_groups
from gcut.runtime import progress
from gcut.types.arrays import Bool, Float32, Int32
from gcut.types.graph import RegionGraph

_TIED = 0.16  # Contours weaker than this count as none.
_BARRIER = 0.38  # No link crosses a stronger one.
_MARGIN = 0.07  # Nor does a superpixel's link cross one that exceeds its weakest by so much.
_DOUBT = 0.3  # Each border counts so many full-strength cracks more, as a short one proves little.


def linked_superpixels(
    strengths: Float32, valid: Bool | None, most: int
) -> tuple[Int32, RegionGraph]:
    """Join each pixel, and then each superpixel, to its strongest neighbour until `most` are left.

    `strengths` are from `contours`. Return the superpixels, and their graph, whose border sums are
    length and strength.
    """
    superpixels, graph = _pixels(strengths, valid)
    while graph.n_regions > most and len(links := strongest_links(graph, 1, keep_ties=False)):
        progress.report("linking pixels")
        groups = connected_groups(graph.n_regions, links)
        superpixels, graph = relabel(superpixels, groups), contract(graph, groups)
    return superpixels, graph


def _pixels(strengths: Float32, valid: Bool | None) -> tuple[Int32, RegionGraph]:
    """A superpixel for each valid pixel, and an edge for each crack between two."""
    shape, is_open = strengths.shape[1:], np.isfinite(strengths)
    superpixels, count = connected_pieces(np.arange(strengths[0].size).reshape(shape), valid)
    edges = [
        np.column_stack([superpixels[side][cracks[near]] for side in (near, far)])
        for cracks, (near, far) in zip(is_open, face_ends(shape), strict=True)
    ]
    borders = np.ones((np.count_nonzero(is_open), 2))
    borders[:, 1] = strengths[is_open]
    return superpixels, RegionGraph(np.concatenate(edges), np.ones((count, 1)), borders)


def strongest_links(graph: RegionGraph, count: int, keep_ties: bool) -> Int32:
    """Each superpixel paired with each of its `count` strongest neighbours."""
    lengths, totals = graph.border_sums.T
    means = np.where(totals < _BARRIER * lengths, (totals + _DOUBT) / (lengths + _DOUBT), np.inf)
    # Each edge is a link from its first superpixel and then, half the array later, from its second.
    owners, means = graph.edges.T.ravel(), np.concatenate([means, means])
    is_kept = (means < _TIED) & keep_ties
    limits = np.full(graph.n_regions, np.inf)
    for _ in range(count):
        strongest = least_in_groups(owners, means)
        strongest = strongest[means[strongest] < np.inf]
        superpixels, least = owners[strongest], means[strongest]
        limits[superpixels] = np.minimum(limits[superpixels], least + _MARGIN)
        is_kept[strongest] |= least <= limits[superpixels]
        means[strongest] = np.inf
    kept = np.flatnonzero(is_kept)
    return np.column_stack([owners[kept], owners[kept - len(graph.edges)]])
