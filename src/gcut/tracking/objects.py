"""A frame's objects, with its doubtful merges settled by the frames before and after it.

Every change is one that the frame's own leaves and dendrogram offer: no outline is made up.
"""

from typing import NamedTuple, Self

import numpy as np

from gcut.hierarchy.dendrogram import cut_tree
from gcut.measure.table import Measurer
from gcut.metrics.contingency import contingency
from gcut.segmentation import Segmentation
from gcut.tracking.votes import majority, spread
from gcut.types.arrays import Array, Bool, Int32

_LEAST_PART = 0.6  # Of its former area, for an object that is cut out of another
# Of an object, what must be outlined in the frame after it and in the frame before it. Daughters
# begin small.
_LEAST_LEFT, _LEAST_BEGUN = 1 / 2, 1 / 5


class Overlap(NamedTuple):
    """How many pixels each leaf shares with each label of another frame."""

    leaves: Array
    labels: Array
    shared: Array

    @classmethod
    def of(cls, leaves: Int32, others: Int32) -> Self:
        """With the other frame's leaves as labels, so that one count serves both frames."""
        table = contingency(leaves.ravel(), others.ravel())
        return cls(table.found_labels[table.rows], table.true_labels[table.columns], table.shared)

    def reversed(self) -> Self:
        return self._replace(leaves=self.labels, labels=self.leaves)

    def with_objects(self, objects: Int32) -> Self:
        """With the other frame's objects in place of its leaves. What is masked there is 0."""
        labels, is_used = np.append(objects, 0)[self.labels], self.leaves >= 0
        return type(self)(self.leaves[is_used], labels[is_used], self.shared[is_used])

    def covering(self, groups: Int32) -> Int32:
        """For each group of leaves, the label that covers most of it."""
        return majority(groups[self.leaves], self.labels, self.shared, groups.max() + 1)

    def hosts(self, groups: Int32) -> Int32:
        """For each label but 0, the group of leaves in which most of it lies."""
        hosts = majority(self.labels, groups[self.leaves], self.shared, self.labels.max() + 1)
        hosts[0] = 0
        return hosts


def objects_of_leaves(result: Segmentation) -> Int32:
    """Each leaf's region, or 0 where that is background."""
    image, hierarchy = result.image, result.scales
    measurer = Measurer(result.labels, result.n_regions, image, image.valid, result.foreground)
    regions = cut_tree(hierarchy.tree, hierarchy.n_leaves, result.n_regions)
    return np.where(measurer.is_background()[regions], 0, regions + 1)


def settled(
    objects: Int32, merges: Int32, past: Overlap | None, is_established: Bool, future: Overlap
) -> Int32:
    """Each leaf's object. `is_established` says which of the past's labels were not new then."""
    if past:
        objects = _joined(objects, past, future)
        objects = _with(objects, _parted(objects, merges, past, is_established, future))
        objects = _with(objects, _regained(objects, past, _LEAST_LEFT))
    return _with(objects, _regained(objects, future, _LEAST_BEGUN))


def _with(objects: Int32, others: Int32) -> Int32:
    return np.where(others > 0, objects.max() + others, objects)


def _joined(objects: Int32, past: Overlap, future: Overlap) -> Int32:
    """Pieces that are one object both before and after are one now."""
    ends = np.stack([past.covering(objects), future.covering(objects)], axis=1)
    ends[0] = 0
    _, firsts, alike = np.unique(ends, axis=0, return_index=True, return_inverse=True)
    joined = np.where(ends.all(axis=1), firsts[alike.ravel()], np.arange(len(ends)))
    return joined.astype(np.int32)[objects]


def _parted(
    objects: Int32, merges: Int32, past: Overlap, is_established: Bool, future: Overlap
) -> Int32:
    """The former label of each leaf in an object that is several others run together, or 0."""
    hosts, n_objects = past.hosts(objects), objects.max() + 1
    sources = past.covering(np.arange(len(objects), dtype=np.int32))
    parts_again = np.bincount(future.hosts(objects), minlength=n_objects) > 1
    is_sure = (hosts > 0) & (is_established[: len(hosts)] | parts_again[hosts])
    seeds = np.where(is_sure[sources] & (hosts[sources] == objects), sources, 0)
    parts = spread(seeds, merges[objects[merges[:, 0]] == objects[merges[:, 1]]])

    former = np.bincount(past.labels, past.shared)
    areas = np.bincount(parts[past.leaves], past.shared, len(former))
    present = np.unique(parts[parts > 0])
    is_split = np.bincount(hosts[present], minlength=n_objects) > 1
    is_split[hosts[present[areas[present] < _LEAST_PART * former[present]]]] = False
    return np.where(is_split[objects], parts, 0)


def _regained(objects: Int32, other: Overlap, share: float) -> Int32:
    """For the background's leaves that outline an object of the other frame alone, its label."""
    sources = other.covering(np.arange(len(objects), dtype=np.int32))
    lacking = np.where((objects == 0) & (other.hosts(objects)[sources] == 0), sources, 0)
    # What an object covers counts against, since the leaves may be only a piece of that.
    votes = (lacking[other.leaves] == other.labels).astype(int) - (objects[other.leaves] > 0)
    outlined = np.bincount(other.labels, votes * other.shared)
    return lacking * (outlined > share * np.bincount(other.labels, other.shared))[lacking]
