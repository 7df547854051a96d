"""Linking pixels, and then cells of pixels, to the neighbours behind the weakest contours."""

import numpy as np

from gcut.components.specks import least_in_groups
from gcut.graph.adjacency import contract, crack_axes, find_borders
from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import connected_pieces, relabel
from gcut.model.arrays import Bools, Ints, Singles
from gcut.model.graph import RegionGraph
from gcut.runtime import progress

_TIED = 0.16  # Contours weaker than this count as none.
_BARRIER = 0.38  # No link crosses a stronger one.
_MARGIN = 0.07  # Nor does a cell's link cross one that exceeds its weakest by so much.
_DOUBT = 0.3  # Each border counts so many full-strength cracks more, as a short one proves little.


def linked_cells(strengths: Singles, valid: Bools | None, most: int) -> tuple[Ints, RegionGraph]:
    """Join each pixel, and then each cell, to its strongest neighbour until `most` are left.

    `strengths` are from `contours`. Return the cells, and their graph, whose border sums are
    length and strength.
    """
    shape = strengths.shape[1:]
    cells, n_cells = connected_pieces(np.arange(strengths[0].size).reshape(shape), valid)
    edges, cracks, _ = find_borders(cells, n_cells)  # Between pixels, each edge is one crack.
    on_cracks = strengths.reshape(len(shape), -1)[crack_axes(cracks, shape), cracks[:, 0]]
    borders = np.column_stack([np.ones(len(edges)), on_cracks])
    graph = RegionGraph(edges, np.ones((n_cells, 1)), borders)
    while graph.n_regions > most and len(links := strongest_links(graph, 1, keep_ties=False)):
        progress.report("linking pixels")
        groups = connected_groups(graph.n_regions, links)
        cells, graph = relabel(cells, groups), contract(graph, groups)
    return cells, graph


def strongest_links(graph: RegionGraph, count: int, keep_ties: bool) -> Ints:
    """Each cell paired with each of its `count` strongest neighbours."""
    lengths, totals = graph.border_sums.T
    is_open = totals < _BARRIER * lengths
    edges, means = graph.edges[is_open], ((totals + _DOUBT) / (lengths + _DOUBT))[is_open]
    links, means = np.concatenate([edges, edges[:, ::-1]]), np.tile(means, 2)
    is_kept = (means < _TIED) & keep_ties
    limits = np.full(graph.n_regions, np.inf)
    for _ in range(count):
        strongest = least_in_groups(links[:, 0], means)
        cells = links[strongest, 0]
        limits[cells] = np.minimum(limits[cells], means[strongest] + _MARGIN)
        is_kept[strongest] |= means[strongest] <= limits[cells]
        means[strongest] = np.inf
    kept: Ints = links[is_kept]
    return kept
