"""A hierarchy for methods that give only one labelling."""

import numpy as np

from gcut.graph.labels import connected_pieces
from gcut.graph.rag import colour_graph
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.ward import MeanRule
from gcut.types.arrays import Array, Float64
from gcut.types.graph import Dendrogram
from gcut.types.hierarchy import Hierarchy
from gcut.types.method import Job


def hierarchy_of_classes(classes: Array, job: Job) -> Hierarchy:
    """Take the connected pieces of `classes` as the regions, with Ward's merges above them.

    Classes are whole numbers from 0. What they hold where the job is masked does not matter.
    """
    leaves, n_leaves = connected_pieces(classes, job.image.valid)
    graph = colour_graph(leaves, n_leaves, job.normalised)
    tree = agglomerate(graph, MeanRule())
    strengths = ward_strengths(tree.heights, graph.region_sums[:, 0].sum(), job.contrast)
    return Hierarchy(leaves, n_leaves, Dendrogram(tree.merges, strengths), n_chosen=n_leaves)


def ward_strengths(costs: Float64, area: float, contrast: float) -> Float64:
    """Ward's costs as strengths: 1 for the boundary between a black and a white half."""
    strengths: Float64 = np.minimum(contrast * np.sqrt(4 * costs / area) / 255, 1)
    return strengths
