"""Scales below the finest that a method gives."""

from dataclasses import replace

import numpy as np

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.rag import colour_graph
from gcut.hierarchy.agglomeration import merge_neighbours
from gcut.hierarchy.dendrogram import join_heights, tree_through
from gcut.hierarchy.from_labels import ward_strengths
from gcut.hierarchy.ward import MeanRule
from gcut.superpixels.blocks import diced
from gcut.types.arrays import Bools, Doubles
from gcut.types.errors import OptionError
from gcut.types.graph import MergeTree, RegionGraph
from gcut.types.hierarchy import Scales
from gcut.types.method import Job


def down_to_count(coarse: Scales, job: Job) -> Scales:
    """If the job asks for more regions than there are atoms, add Ward's merges inside them."""
    if not job.n_regions or job.n_regions <= coarse.n_atoms:
        return coarse
    valid = coarse.atoms >= 0
    area = np.count_nonzero(valid)
    if job.n_regions > area:
        raise OptionError(f"cannot give {job.n_regions} regions: the image has {area} valid pixels")
    atoms, homes = diced(coarse.atoms, valid, job.n_regions)
    graph = colour_graph(atoms, len(homes), job.levels)
    is_inside = np.equal(*homes[graph.edges].T)
    heights = join_heights(coarse.tree, coarse.n_atoms, homes[graph.edges[~is_inside]])
    merges, heights = tree_with_inner_merges(graph, is_inside, heights, job.contrast)
    is_made = np.isfinite(heights)  # Markers keep some neighbours apart at every scale.
    tree = MergeTree(merges[is_made], heights[is_made])
    return replace(coarse, atoms=atoms, n_atoms=len(homes), tree=tree)


def tree_with_inner_merges(
    graph: RegionGraph, is_inside: Bools, other_heights: Doubles, contrast: float
) -> MergeTree:
    """Ward's merges across the edges that are inside regions, and then the others by height."""
    inside, area = inner_merges(graph, is_inside), graph.region_sums[:, 0].sum()
    return tree_through(
        connected_groups(graph.n_regions, inside.merges),
        np.concatenate([inside.merges, graph.edges[~is_inside]]),
        np.concatenate([ward_strengths(inside.heights, area, contrast), other_heights]),
    )


def inner_merges(graph: RegionGraph, is_inside: Bools) -> MergeTree:
    """Ward's merges across only the edges that are inside regions."""
    parted = graph._replace(edges=graph.edges[is_inside], border_sums=graph.border_sums[is_inside])
    return merge_neighbours(parted, MeanRule())
