"""Scales for methods that give one labelling and no hierarchy."""

import numpy as np

from gcut.graph.labels import connected_pieces
from gcut.graph.rag import colour_graph
from gcut.hierarchy.agglomeration import merge_neighbours
from gcut.hierarchy.ward import MeanRule
from gcut.types.arrays import Array, Doubles
from gcut.types.graph import MergeTree
from gcut.types.hierarchy import Scales
from gcut.types.method import Job


def scales_of_classes(classes: Array, job: Job) -> Scales:
    """Take the connected pieces of `classes` as the regions, with Ward's merges above them.

    Classes are whole numbers from 0. What they hold where the job is masked does not matter.
    """
    atoms, n_atoms = connected_pieces(classes, job.image.valid)
    graph = colour_graph(atoms, n_atoms, job.levels)
    tree = merge_neighbours(graph, MeanRule())
    strengths = ward_strengths(tree.heights, graph.region_sums[:, 0].sum(), job.contrast)
    return Scales(atoms, n_atoms, MergeTree(tree.merges, strengths), n_chosen=n_atoms)


def ward_strengths(costs: Doubles, area: float, contrast: float) -> Doubles:
    """Ward's costs as strengths: 1 for the boundary between a black and a white half."""
    strengths: Doubles = np.minimum(contrast * np.sqrt(4 * costs / area) / 255, 1)
    return strengths
