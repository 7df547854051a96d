"""What a method finds: nested partitions of an image, one of them chosen."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gcut.types.arrays import Int32
from gcut.types.graph import Dendrogram


class StableRange(NamedTuple):
    """A range of alpha over which the genetic cut gives one partition."""

    alpha_low: float
    alpha_high: float
    n_regions: int
    spread: float  # D(alpha), Yang's Eq. 23, in grey values of 0 to 255

    @property
    def alpha(self) -> float:
        """The middle of the range, in log alpha."""
        return math.sqrt(self.alpha_low * self.alpha_high)


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Every partition on offer, from the leaves to the coarsest.

    Attributes
    ----------
    leaves : ([depth,] height, width) array
        The finest partition: connected pieces numbered from 0 in raster order, -1 where masked.
    n_leaves : int
    tree : Dendrogram
        Merges of the leaves. Its heights are boundary strengths, from 0 to 1.
    n_chosen : int
        The number of regions that the method chose.
    ranges : tuple of StableRange
        For a genetic cut, what each alpha gives, by rising alpha.
    n_joined : int
        How many of the tree's first merges the user made, the latest first.
    """

    leaves: Int32
    n_leaves: int
    tree: Dendrogram
    n_chosen: int
    ranges: tuple[StableRange, ...] = ()
    n_joined: int = 0

    @classmethod
    def empty(cls, leaves: Int32) -> Self:
        """The hierarchy of an image that is all masked."""
        return cls(leaves, 0, Dendrogram(np.empty((0, 2), np.int32), np.empty(0)), n_chosen=0)

    @property
    def counts(self) -> range:
        """The numbers of regions on offer. A mask that parts the image rules out the lowest."""
        return range(self.n_leaves - len(self.tree.merges), self.n_leaves + 1)
