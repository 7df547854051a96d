"""A video frame's regions, kept as near to the last frame's as its own dendrogram allows.

The last frame's labels are carried along the optical flow, and vote on this frame's small regions.
So a boundary stays until it is much weaker than those of the chosen scale, and a new one appears
only if it is much stronger: a threshold with hysteresis.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from skimage.registration import optical_flow_ilk

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.rag import area_graph
from gcut.hierarchy.dendrogram import cut_tree
from gcut.segmentation import Segmentation
from gcut.tracking.votes import majority, spread
from gcut.types.arrays import Array, Float32, Int32
from gcut.types.runs import find_runs

_HYSTERESIS = 4  # In numbers of regions, either way. Chosen on DAVIS's camel.
_N_POINTS = 3000  # At which the flow is found
_VOTES_A_SIDE = 4  # Around each point
_CHANGED = 0.15  # Of the range of greys. A point that differs by more shows something new.
_SCENE_CUT = 0.3  # The share of such points above which nothing is carried over


class Thumbnail(NamedTuple):
    """A frame's greys from 0 to 1, as the means of blocks that have so many pixels a side."""

    greys: Float32
    block: Array

    @classmethod
    def of(cls, result: Segmentation) -> Self:
        assert result.normalised is not None
        greys: Array = result.normalised
        shape = greys.shape[:-1]
        side = (result.labels.size / _N_POINTS) ** (1 / len(shape))
        block = np.minimum(round(side), np.floor_divide(shape, 4)).clip(1)
        for axis, size in enumerate(block):
            whole = np.moveaxis(greys, axis, 0)[: shape[axis] // size * size]
            sums = whole.reshape(-1, size, *whole.shape[1:]).sum(axis=1, dtype=np.float32)
            greys = np.moveaxis(sums, 0, axis)
        return cls(greys.mean(axis=-1) / (255 * int(block.prod())), block)


def carried(
    result: Segmentation, now: Thumbnail, then: Thumbnail, before: Int32
) -> tuple[Int32, Int32]:
    """Each leaf's region, and for each region the label of `before` that it carries on, or 0."""
    hierarchy, n_leaves = result.scales, result.scales.n_leaves
    fine, own, coarse = (
        cut_tree(hierarchy.tree, n_leaves, round(result.n_regions * factor))
        for factor in (_HYSTERESIS, 1, 1 / _HYSTERESIS)
    )
    grid = tuple(slice(None, None, max(side // _VOTES_A_SIDE, 1)) for side in now.block)
    leaves = np.ascontiguousarray(hierarchy.leaves[grid])
    votes = _votes(now, then, before, grid).ravel()
    starts, lengths = find_runs(leaves.ravel(), votes)
    voters, is_used = leaves.ravel()[starts], leaves.ravel()[starts] >= 0
    sources = majority(fine[voters[is_used]], votes[starts[is_used]], lengths[is_used], n_leaves)
    sources = sources[fine]

    graph = area_graph(leaves, n_leaves)
    areas, (first, second) = graph.region_sums[:, 0], graph.edges.T
    is_within = (sources[first] == sources[second]) & (coarse[first] == coarse[second])
    is_within &= (sources[first] > 0) | (own[first] == own[second])
    pieces = connected_groups(n_leaves, graph.edges[is_within]) + 1

    # A piece stays if it is most of a former region, or of one of this frame's own.
    heirs = majority(sources, pieces, areas, sources.max() + 1)
    stays = np.isin(pieces, heirs[1:]) | np.isin(pieces, majority(own, pieces, areas, n_leaves))
    regions = spread(np.where(stays, pieces, 0), hierarchy.tree.merges)
    inherited = np.zeros(n_leaves + 1, np.int32)
    inherited[heirs[1:]] = np.arange(1, len(heirs))
    return np.where(regions > 0, regions, pieces), inherited


def _votes(now: Thumbnail, then: Thumbnail, before: Int32, grid: tuple[slice, ...]) -> Int32:
    """For each pixel on the grid, the label that the flow brings there, or 0."""
    shape = now.greys.shape
    flow = np.zeros((len(shape), *shape), np.float32)
    if min(shape) > 1:
        flow = optical_flow_ilk(now.greys, then.greys, radius=3, num_warp=2)
    is_same = np.abs(now.greys - _at(then.greys, np.rint(np.indices(shape) + flow))) < _CHANGED
    is_same &= is_same.mean() > 1 - _SCENE_CUT

    pixels = np.ix_(*(np.arange(side)[span] for side, span in zip(before.shape, grid, strict=True)))
    blocks = [at // side for at, side in zip(pixels, now.block, strict=True)]
    points = np.ravel_multi_index(blocks, shape, mode="clip")
    origins = [
        at + np.rint(steps * side).take(points)
        for at, steps, side in zip(pixels, flow, now.block, strict=True)
    ]
    return np.where(is_same.take(points), _at(before, origins), 0)


def _at(array: Array, places: Iterable[Array]) -> Array:
    """Places outside the array are moved to its edge."""
    indices = [along.astype(np.intp) for along in places]
    return np.asarray(array.take(np.ravel_multi_index(indices, array.shape, mode="clip")))
