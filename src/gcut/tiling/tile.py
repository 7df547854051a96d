"""One tile, and what a stage that labels tiles hands back for stitching."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from gcut.graph.rag import Borders, distinct_pairs
from gcut.types.arrays import Array, Bool, Float64, Int32, Int64
from gcut.types.graph import RegionGraph

Index = tuple[int, ...]

# By axes. Tiles are made of whole blocks and have a halo of one, so that every tiling sees a
# block alike: its side is a multiple of the networks' strides, and beyond their receptive fields.
BLOCK_SIDES = {2: 256, 3: 32}


class Tile(NamedTuple):
    """Where a tile starts in the `whole` image, its size, and how much halo lies before it."""

    origin: Index
    shape: Index
    margins: Index
    whole: Index

    @classmethod
    def covering(cls, shape: Index) -> Self:
        return cls((0,) * len(shape), shape, (0,) * len(shape), shape)

    @property
    def core(self) -> tuple[slice, ...]:
        """The tile within its halo."""
        return tuple(slice(m, m + size) for m, size in zip(self.margins, self.shape, strict=True))

    @property
    def has_seams(self) -> bool:
        return self.shape != self.whole

    def blocks_at(self, places: Float64) -> Int64:
        """The number of the tile's block at each (n, axes) place of its window: -1 in the halo."""
        places, side = places - self.margins, BLOCK_SIDES[len(self.shape)]
        counts = np.floor_divide(self.shape, side) + 1
        numbers = np.ravel_multi_index(tuple((places.T // side).astype(int)), counts, "clip")
        return np.where(((places >= 0) & (places < self.shape)).all(axis=1), numbers, -1)


class Labelled(NamedTuple):
    """A tile's connected pieces in raster order, and their graph.

    Attributes
    ----------
    about : any
        Whatever else the tile has to tell.
    faces : sequence of pairs
        For each axis, what is needed of the tile's first and last layer to join it to the next.
    """

    labels: Int32
    graph: RegionGraph
    about: Any
    faces: Sequence[Sequence[Any]] = ()


class Seam(NamedTuple):
    """The pieces that touch across a seam, each by its own tile's number, and which are one."""

    pairs: Int32
    border_sums: Float64
    is_one: Bool


class Stitched(NamedTuple):
    """The image's leaves in raster order, their graph, each piece's leaf, and what tiles told."""

    leaves: Int32
    graph: RegionGraph
    leaf_of_piece: Int32
    abouts: list[Any]


def face(array: Array, axis: int, start: int, stop: int) -> Array:
    """A copy of some layers of a tile, with their axis first."""
    return np.moveaxis(array, axis, 0)[start:stop].copy()


def touching(before: Int32, after: Int32) -> Borders:
    """The borders between two faces, as in the image of two layers that they make."""
    first, second = before.reshape(-1), after.reshape(-1)
    places = np.flatnonzero((first >= 0) & (second >= 0))
    shift = first.max() + 1
    pairs = np.column_stack([first[places], second[places] + shift])
    edges, edge_of_crack = distinct_pairs(pairs, int(pairs.max(initial=0)) + 1)
    edges[:, 1] -= shift
    return Borders(edges, np.column_stack([places, places + len(first)]), edge_of_crack)
