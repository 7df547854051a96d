"""The steps that the cuts on pixels and on components share."""

import numpy as np

from gcut.cuts.recursion import Splits
from gcut.hierarchy.subdivision import tree_with_inner_merges
from gcut.methods.spectral.graph_settings import OnFeatures
from gcut.preprocess.feature_maps import checked_features, resampled
from gcut.preprocess.lab import lab
from gcut.types.arrays import Float32, Int32
from gcut.types.graph import RegionGraph
from gcut.types.hierarchy import Hierarchy
from gcut.types.method import Job

_FEATURE_SPREAD = 30  # In L*: about that of a photo's colours.
_MOST_FORCED_PARTS = 500  # Ward's merges give higher counts far sooner.


def colours_or_features(method: OnFeatures, job: Job) -> Float32:
    """A vector for each pixel, on the scale of L*."""
    if method.features is None:
        return lab(job.normalised, job.is_rgb, job.workers)
    features, is_used = checked_features(
        method.features, job.image.valid, n_axes=len(job.image.shape)
    )
    return resampled(features * np.float32(_FEATURE_SPREAD), is_used, job.image.shape)


def parts_to_force(job: Job) -> int:
    """The count to which the recursion goes on past its limit."""
    return min(job.n_regions or 0, _MOST_FORCED_PARTS)


def hierarchy_of_splits(
    splits: Splits, leaves: Int32, graph: RegionGraph, linked_places: Int32, job: Job
) -> Hierarchy:
    """Undo the cuts from the weakest up. `linked_places` has a pair for each edge of `graph`."""
    strengths = splits.strengths(linked_places)
    is_uncut = np.equal(*splits.leaves[linked_places].T)
    contrast = job.contrast * 255 / 100  # The graph sums L*, which ends at 100.
    tree = tree_with_inner_merges(graph, is_uncut, strengths[~is_uncut], contrast)
    return Hierarchy(leaves, graph.n_regions, tree, splits.n_chosen)
