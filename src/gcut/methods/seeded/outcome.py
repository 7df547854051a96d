"""From the classes that a seeded method finds to its outcome."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gcut.hierarchy.dendrogram import unopposed_merges
from gcut.hierarchy.from_labels import hierarchy_of_classes
from gcut.types.arrays import Array
from gcut.types.graph import Dendrogram
from gcut.types.markers import Marks
from gcut.types.method import Job, Outcome


def outcome_of_markers(
    classes: Array, job: Job, derived: Mapping[str, float] | None = None
) -> Outcome:
    """Take the connected pieces of `classes` as the regions. No scale joins different markers.

    `classes` holds each pixel's marker value, or 0 if no marker claims it: it then gets the value
    after the greatest. What it holds at marked and masked pixels does not matter.
    """
    assert job.markers is not None
    marks = Marks.of(job.markers)
    classes = np.where(classes > 0, classes.astype(np.int32), marks.unclaimed).copy(order="C")
    classes.put(marks.places, marks.values)
    if job.image.valid is not None:
        classes *= job.image.valid
    hierarchy = hierarchy_of_classes(classes, job)
    values = np.zeros(hierarchy.n_leaves, np.int32)
    values[hierarchy.leaves.take(marks.places)] = marks.values
    merges, heights = hierarchy.tree
    is_made = unopposed_merges(merges, values)
    tree = Dendrogram(merges[is_made], heights[is_made])
    return Outcome(replace(hierarchy, tree=tree), classes, derived or {})
