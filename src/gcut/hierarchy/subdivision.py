"""Extending a hierarchy below its leaves, by Ward's merges inside them."""

from dataclasses import replace

import numpy as np

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.rag import colour_graph
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.dendrogram import join_heights, tree_through
from gcut.hierarchy.from_labels import ward_strengths
from gcut.hierarchy.ward import MeanRule
from gcut.superpixels.blocks import diced
from gcut.types.arrays import Bool, Float64
from gcut.types.errors import OptionError
from gcut.types.graph import Dendrogram, RegionGraph
from gcut.types.hierarchy import Hierarchy
from gcut.types.method import Job


def down_to_count(coarse: Hierarchy, job: Job) -> Hierarchy:
    """If the job asks for more regions than there are leaves, add Ward's merges inside them."""
    if not job.n_regions or job.n_regions <= coarse.n_leaves:
        return coarse
    valid = coarse.leaves >= 0
    area = np.count_nonzero(valid)
    if job.n_regions > area:
        raise OptionError(f"cannot give {job.n_regions} regions: the image has {area} valid pixels")
    leaves, homes = diced(coarse.leaves, valid, job.n_regions)
    graph = colour_graph(leaves, len(homes), job.normalised)
    is_inside = np.equal(*homes[graph.edges].T)
    heights = join_heights(coarse.tree, coarse.n_leaves, homes[graph.edges[~is_inside]])
    merges, heights = tree_with_inner_merges(graph, is_inside, heights, job.contrast)
    is_made = np.isfinite(heights)  # Markers keep some neighbours apart at every scale.
    tree = Dendrogram(merges[is_made], heights[is_made])
    return replace(coarse, leaves=leaves, n_leaves=len(homes), tree=tree)


def tree_with_inner_merges(
    graph: RegionGraph, is_inside: Bool, other_heights: Float64, contrast: float
) -> Dendrogram:
    """Ward's merges across the edges that are inside regions, and then the others by height."""
    inside, area = inner_merges(graph, is_inside), graph.region_sums[:, 0].sum()
    return tree_through(
        connected_groups(graph.n_regions, inside.merges),
        np.concatenate([inside.merges, graph.edges[~is_inside]]),
        np.concatenate([ward_strengths(inside.heights, area, contrast), other_heights]),
    )


def inner_merges(graph: RegionGraph, is_inside: Bool) -> Dendrogram:
    """Ward's merges across only the edges that are inside regions."""
    parted = graph._replace(edges=graph.edges[is_inside], border_sums=graph.border_sums[is_inside])
    return agglomerate(parted, MeanRule())
