"""How the default method turns its regions at working size into scales at full size."""

import numpy as np

from gcut.cuts.genetic.decoding import split_tree
from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import put_in_raster_order
from gcut.graph.rag import area_graph, counts_and_sums
from gcut.hierarchy.dendrogram import cut_tree, join_heights, tree_through
from gcut.hierarchy.pair_features import Picture
from gcut.hierarchy.partitions import in_order
from gcut.hierarchy.statistics import AREA, mean_colours
from gcut.methods.default.cut import SURELY_TWO, Choice
from gcut.methods.default.superpixel_graph import Cells
from gcut.preprocess.pyramid_level import Storey
from gcut.superpixels.upsampling import enlarge, pieces_of
from gcut.types.arrays import Doubles, Ints
from gcut.types.graph import MergeTree, RegionGraph
from gcut.types.hierarchy import Scales

_STRAY_AREA = 16  # In working pixels
_SURE_STRENGTH = 0.8


def working_scales(cells: Cells, choice: Choice, contrast: float) -> Scales:
    """Scales that pass through the chosen regions. Their atoms are numbered as the cells are."""
    labels, graph, picture = cells
    strengths = _strengths(graph, picture, choice.tree, choice.regions, contrast)
    nested = tree_through(choice.regions, graph.edges, strengths)
    return Scales(labels, graph.n_regions, nested, len(np.unique(choice.regions)), choice.ranges)


def full_size_scales(working: Scales, pyramid: list[Storey], workers: int) -> Scales:
    """The same scales with atoms of full size, in raster order."""
    if len(pyramid) == 1:
        return in_order(working, put_in_raster_order(working.atoms.flatten(), working.n_atoms))
    atoms, valid = enlarge(working.atoms, working.n_atoms, pyramid, workers), pyramid[0].valid
    if valid is None:  # Only a mask can part a cell.
        origins = put_in_raster_order(atoms.reshape(-1), working.n_atoms)
    else:
        atoms, origins = pieces_of(atoms, valid)
    return enlarged_scales(working, atoms, origins, area_graph(atoms, len(origins)))


def enlarged_scales(working: Scales, atoms: Ints, origins: Ints, graph: RegionGraph) -> Scales:
    """Carry scales over to larger atoms, each of which is a piece of the one in `origins`."""
    edges, areas = graph.edges, graph.region_sums[:, AREA]
    strengths = np.minimum(join_heights(working.tree, working.n_atoms, origins[edges]), 1)
    regions = cut_tree(working.tree, working.n_atoms, working.n_chosen)[origins]
    regions = _reconnected(regions, edges, strengths, areas * (working.atoms.size / atoms.size))
    n_chosen = len(np.unique(regions))  # A mask that shows only at full size may part regions.
    gain = n_chosen - working.n_chosen
    ranges = tuple(stable._replace(n_regions=stable.n_regions + gain) for stable in working.ranges)
    return Scales(atoms, len(origins), tree_through(regions, edges, strengths), n_chosen, ranges)


def _strengths(
    graph: RegionGraph, picture: Picture, tree: MergeTree, regions: Ints, contrast: float
) -> Doubles:
    """The strength of the boundary at each edge, from 0 to 1.

    It follows the odds up to the sure ones. Those no longer rank boundaries, so contrast does.
    """
    heights = join_heights(tree, len(regions), graph.edges)
    strengths: Doubles = _SURE_STRENGTH * (1 + np.exp(-SURELY_TWO)) / (1 + np.exp(-heights))
    is_sure = heights > SURELY_TWO
    sums = counts_and_sums(regions, int(regions.max()) + 1, graph.region_sums)[:, 1:]
    means = mean_colours(np.maximum(sums, 1e-9), picture.n_bands)  # Some numbers go unused.
    first, second = means[regions[graph.edges[is_sure].T]]
    gaps = np.sqrt(np.mean((first - second) ** 2, axis=1)) / 255
    strengths[is_sure] = _SURE_STRENGTH + (1 - _SURE_STRENGTH) * contrast * gaps
    return strengths


def _reconnected(regions: Ints, edges: Ints, strengths: Doubles, areas: Doubles) -> Ints:
    """Make each piece of a region its own, but hand crumbs that lost touch to a neighbour."""
    pieces = connected_groups(len(regions), edges[regions[edges[:, 0]] == regions[edges[:, 1]]])
    piece_areas = np.bincount(pieces, areas)[pieces]
    stays = piece_areas >= np.minimum(np.bincount(regions, areas)[regions] / 2, _STRAY_AREA)
    seeds = np.zeros((1, pieces.max() + 1), bool)
    seeds[0, pieces[stays]] = True
    joined: Ints = split_tree(pieces[edges[strengths.argsort(kind="stable")]], seeds)[0]
    return joined[pieces]
