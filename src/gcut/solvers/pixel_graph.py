"""The graph that links each pixel to all others within a radius."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from gcut.graph.labels import bounding_box, connected_pieces
from gcut.graph.offsets import Offset, ends, strides
from gcut.runtime.threads import over_rows, thread_map
from gcut.solvers import stencil
from gcut.solvers.weighted_graph import SparseGraph
from gcut.types.arrays import Array, Bool, Float32, Float64, Int32, Int64

_BATCH = 1 << 15  # Pixels for one call of a kernel.
_HOLD = 0.6  # A link holds a pixel in a group if it has this share of the pixel's mean weight.


@dataclass(frozen=True, eq=False)
class PixelGraph:
    """A `WeightedGraph` in single precision, whose places are the pixels in raster order.

    Attributes
    ----------
    weights : (n_offsets, [depth,] height, width) array
        The link from each pixel to the one at each offset: 0 unless both are valid.
    valid : ([depth,] height, width) array
    """

    weights: Float32
    offsets: list[Offset]
    valid: Bool
    workers: int

    @cached_property
    def nodes(self) -> Int64:
        return np.flatnonzero(self.valid)

    @property
    def n_links(self) -> int:
        return self.weights.size

    @cached_property
    def degrees(self) -> Float32:
        bands, steps, degrees = self.bands, self.steps, np.empty(self.valid.size, np.float32)

        def add_up(batch: tuple[int, int]) -> None:
            start, stop = batch
            bands[:, start:stop].sum(axis=0, out=degrees[start:stop])
            for links, step in zip(bands, steps.tolist(), strict=True):
                if (first := max(start, step)) < stop:
                    degrees[first:stop] += links[first - step : stop - step]

        thread_map(add_up, self._batches, self.workers)
        return degrees

    @property
    def outflows(self) -> Float32:
        return self.degrees

    @property
    def is_blank(self) -> bool:
        """Whether the links at each offset are all alike."""
        return all(np.isin(links, (0, links.max())).all() for links in self.weights)

    def laplacian(self, vectors: Array, out: Array) -> None:
        bands, steps = self.bands, self.steps
        thread_map(
            lambda batch: stencil.laplacian(bands, steps, vectors, out, *batch),
            self._batches,
            self.workers,
        )

    def cut_changes(self, ranks: Int32) -> Float64:
        bands, steps, changes = self.bands, self.steps, np.zeros(len(ranks))
        over_rows(
            lambda *batch: stencil.cut_changes(bands, steps, ranks, changes, *batch),
            len(ranks),
            self.workers,
            _BATCH,
        )
        return changes

    def coarsened(self) -> tuple[Int32, SparseGraph]:
        return self._coarsened

    @cached_property
    def _coarsened(self) -> tuple[Int32, SparseGraph]:
        """Kept, because the search for enclosures and the solver use the same groups."""
        bands, steps = self.bands, self.steps
        groups, count = np.full(self.valid.size, -1, np.int32), 0
        needs = self.degrees * np.float32(_HOLD / max(2 * len(steps), 1))
        for batch in self._batches:
            count = stencil.gather_groups(bands, steps, needs, groups, *batch, count)
        strays = np.flatnonzero((groups < 0) & (self.degrees > 0))
        for start in range(0, len(strays), _BATCH):
            batch_of_strays = strays[start : start + _BATCH]
            count = stencil.attach_strays(bands, steps, groups, batch_of_strays, count)

        def links_from(batch: tuple[int, int]) -> tuple[Int32, Float64]:
            # A stable order by group, sooner than argsort gives it
            keys = groups[slice(*batch)].astype(np.int64) << 32 | np.arange(*batch)
            members = np.sort(keys) & 0xFFFFFFFF
            room = len(members) * len(steps) + 1
            pairs, sums = np.empty((room, 2), np.int32), np.empty(room)
            n_rows = stencil.links_between_groups(bands, steps, groups, members, pairs, sums)
            return pairs[:n_rows].copy(), sums[:n_rows].copy()

        parts = zip(*thread_map(links_from, self._batches, self.workers), strict=True)
        pairs, sums = map(np.concatenate, parts)
        return groups, SparseGraph.from_links(pairs, sums, np.zeros(count))

    def pieces(self, side: Bool | None = None) -> Int32:
        """Pieces here are face-connected, though links reach further."""
        picture = np.zeros(self.valid.shape, bool)
        if side is not None:
            picture[self.valid] = side
        return connected_pieces(picture, self.valid)[0][self.valid]

    def subgraph(self, places: Int64) -> Self:
        if len(places) == len(self.nodes):
            return self
        is_kept = np.zeros(self.valid.shape, bool)
        is_kept.put(places, True)
        box = bounding_box(is_kept)
        valid = is_kept[box].copy()
        fits = [k for k, offset in enumerate(self.offsets) if all(np.abs(offset) < valid.shape)]
        weights = np.zeros((len(fits), *valid.shape), np.float32)
        for links, band in zip(weights, fits, strict=True):
            near, far = ends(self.offsets[band], valid.shape)
            np.multiply(self.weights[band][box][near], valid[near] & valid[far], out=links[near])
        offsets = [self.offsets[band] for band in fits]
        return replace(self, weights=weights, offsets=offsets, valid=valid)

    def as_sparse(self) -> SparseGraph:
        band, first = np.nonzero(self.bands)
        node_at = np.cumsum(self.valid, dtype=np.int32) - 1
        pairs = node_at[np.column_stack([first, first + self.steps[band]])]
        return SparseGraph.from_links(pairs, self.bands[band, first], np.zeros(len(self.nodes)))

    def affinity(self) -> "sparse.csr_array[np.float64]":
        """W, with a row for every pixel."""
        # In a narrow picture two offsets can make the same step, which SciPy's bands refuse.
        steps = np.unique(self.steps)
        bands = np.zeros((len(steps), self.valid.size))
        for links, place in zip(self.bands, steps.searchsorted(self.steps), strict=True):
            bands[place] += links
        total = sparse.dia_array((bands, -steps), shape=(self.valid.size,) * 2).tocsr()
        return sparse.csr_array(total + total.T)

    @property
    def bands(self) -> Float32:
        """The weights, with one row of places for each offset."""
        return self.weights.reshape(len(self.offsets), self.valid.size)

    @cached_property
    def steps(self) -> Int64:
        """How many places each offset goes forward."""
        return np.array(self.offsets, np.int64).reshape(-1, self.valid.ndim) @ strides(
            self.valid.shape
        )

    @property
    def _batches(self) -> list[tuple[int, int]]:
        size = self.valid.size
        return [(start, min(start + _BATCH, size)) for start in range(0, size, _BATCH)]
