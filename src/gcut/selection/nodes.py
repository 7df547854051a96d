"""A picture as a few hundred groups of leaves, and how alike each two are."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import first_pixels, relabel
from gcut.graph.rag import area_graph, counts_and_sums
from gcut.hierarchy.dendrogram import cut_tree, join_heights
from gcut.types.arrays import Array, Bool, Float32, Int32, Int64, UInt8
from gcut.types.cues import Cues
from gcut.types.hierarchy import Hierarchy

_N_REGIONS, _N_CELLS = 240, 7  # Large regions are divided by a grid of so many cells a side.
_N_SAMPLES = 8000
_LEVELS = (0.03, 0.08, 0.16, 0.3, 0.5, 0.75)  # Of boundary strength
_FAR = 20.0


class Nodes(NamedTuple):
    """The graph that the selector works on. It has a bounded size, whatever the image's.

    Attributes
    ----------
    of_leaf : (n_leaves,) array
    pixels, of_pixel : (n_samples, 2) and (n_samples,) arrays
        An even sample of the pixels and the first of each leaf, and their nodes.
    areas : (n,) array
        Shares of the sample.
    centres : (n, 2) array
        In pixels.
    own : (n, n_own) array
        The features that need no hint. The first is the subject's logit.
    affinities : (7, n, n) array
        From 0 to 1: by borders weak and strong, and by place, colour, dendrogram, embedding and
        features, or if there are none by the embedding again, less strictly.
    edges : (n_edges, 2) array
        Touching nodes, both ways round.
    costs : (n, n) sparse array
        Of a step between touching nodes.
    """

    of_leaf: Int32
    pixels: Int64
    of_pixel: Int32
    areas: Float32
    centres: Float32
    own: Float32
    affinities: Float32
    edges: Int32
    costs: csr_array

    @classmethod
    def of(cls, hierarchy: Hierarchy, normalised: UInt8, cues: Cues) -> Self:
        leaves, n_leaves, tree = hierarchy.leaves, hierarchy.n_leaves, hierarchy.tree
        shape, step = leaves.shape, max(round(math.sqrt(leaves.size / _N_SAMPLES)), 1)
        axes = [np.arange(min(step, side) // 2, side, step) for side in shape]
        grid, firsts = axes[0][:, None] * shape[1] + axes[1], first_pixels(leaves.ravel(), n_leaves)
        sampled = leaves.take(grid)
        places = np.concatenate([grid[sampled >= 0], firsts])
        pixels, leaf_of_pixel = np.column_stack(np.divmod(places, shape[1])), leaves.take(places)

        of_leaf = _grouped(hierarchy, leaf_of_pixel, pixels[-n_leaves:] * _N_CELLS // shape)
        of_pixel, n = of_leaf[leaf_of_pixel], int(of_leaf.max()) + 1
        colours = normalised.reshape(leaves.size, -1).take(places, axis=0)
        colours = colours[:, np.arange(3) % colours.shape[1]]
        sums = counts_and_sums(of_pixel, n, np.hstack([pixels, colours, colours**2.0]))
        counts, (centres, rgb, squares) = sums[:, 0], np.hsplit(sums[:, 1:] / sums[:, :1], [2, 5])
        patches = ((pixels + 0.5) * (cues.extent / shape)).astype(np.intp)
        subject, embedding, features = _pooled(cues, patches, of_pixel, counts)

        labels = relabel(sampled, of_leaf)
        graph = area_graph(labels, n)
        edges = np.concatenate([graph.edges, of_leaf[tree.merges]])  # The grid misses thin ones.
        lengths = np.concatenate([graph.border_sums[:, 0], np.zeros(len(tree.merges))])
        a_leaf = np.empty(n, np.int32)
        a_leaf[of_pixel] = leaf_of_pixel
        borders = np.zeros((n, n), np.float32)
        np.maximum.at(borders, (edges, edges[:, ::-1]), lengths[:, None].astype(np.float32) + 0.5)
        np.fill_diagonal(borders, 0)
        first, second = np.divmod(np.flatnonzero(borders > 0), n)
        edges = np.column_stack([first, second]).astype(np.int32)
        strengths = np.minimum(join_heights(tree, n_leaves, a_leaf[edges]), 1)
        shares = borders[first, second] / borders.sum(axis=1)[first]

        place = (centres - np.divide(shape, 2)) / math.sqrt(leaves.size)
        grey = rgb.mean(axis=1, keepdims=True)
        spread = np.sqrt(np.maximum(squares - rgb**2, 0).mean(axis=1, keepdims=True))
        affinities = np.zeros((7, n, n), np.float32)
        affinities[0, first, second] = shares * np.exp(-5 * strengths)
        affinities[1, first, second] = shares * strengths
        _gaussian(place / 0.15, affinities[2])
        _gaussian(np.hstack([grey / 45, (rgb - grey) / 22, spread / 30]), affinities[3])
        affinities[4] = _togetherness(hierarchy, a_leaf)
        _gaussian(embedding, affinities[5])
        features = 2 * features / (np.linalg.norm(features, axis=1)[:, None] + 1e-6)
        _gaussian(features if features.size else embedding / 2, affinities[6])

        steps = 3 * strengths + 1 - affinities[5, first, second]
        steps += 2 * np.linalg.norm(place[first] - place[second], axis=1) + 0.01
        costs = csr_array((steps, second, first.searchsorted(np.arange(n + 1))), (n, n))
        sides = labels[0], labels[-1], np.concatenate([labels[:, 0], labels[:, -1]])
        top, bottom, flanks = (np.bincount(side + 1, minlength=n + 1)[1:] > 0 for side in sides)
        areas, offsets = counts / counts.sum(), 2 * centres / shape - 1
        own = np.column_stack(
            [
                subject,
                np.log(areas * _N_REGIONS) / 2,
                *(offsets[:, 0], np.abs(offsets), top, bottom, flanks),
                np.log1p(geodesic(costs, top | flanks)),
                spread / 30,
                np.linalg.norm(rgb - grey, axis=1) / 50,
            ]
        )
        floats = areas.astype(np.float32), centres.astype(np.float32), own.astype(np.float32)
        return cls(of_leaf, pixels, of_pixel, *floats, affinities, edges, costs)

    def shares(self, of_pixels: Array) -> Float32:
        """Each node's mean of a value at its sampled pixels."""
        return (np.bincount(self.of_pixel, of_pixels) / np.bincount(self.of_pixel)).astype("f4")


def geodesic(costs: csr_array, sources: Bool) -> Array:
    """The cost of the cheapest path from any of the sources to each node."""
    if not sources.any():
        return np.full(len(sources), _FAR)
    return np.minimum(dijkstra(costs, indices=np.flatnonzero(sources), min_only=True), _FAR)


def _grouped(hierarchy: Hierarchy, sampled_leaves: Int32, cells: Int64) -> Int32:
    """Each leaf's node: its region if that is small, and else the part of that in its cell."""
    regions = cut_tree(hierarchy.tree, hierarchy.n_leaves, _N_REGIONS)
    areas = np.bincount(regions[sampled_leaves])
    ranks = np.minimum((-areas).argsort(kind="stable").argsort(), _N_REGIONS)  # A mask leaves more.
    is_divided = (areas > len(sampled_leaves) / _N_CELLS**2) | (ranks == _N_REGIONS)
    keys = ranks[regions] * _N_CELLS**2 + is_divided[regions] * (cells @ [_N_CELLS, 1])
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)


def _pooled(cues: Cues, patches: Int64, of_pixel: Int32, counts: Array) -> list[Array]:
    """Each node's mean subject, embedding and features."""
    vectors = np.concatenate(cues[:3], axis=-1, dtype=np.float32)
    rows = vectors.reshape(-1, vectors.shape[-1])[patches[:, 0] * vectors.shape[1] + patches[:, 1]]
    means = counts_and_sums(of_pixel, len(counts), rows)[:, 1:] / counts[:, None]
    return np.hsplit(means, [1, 1 + cues.embedding.shape[-1]])


def _gaussian(vectors: Array, out: Float32) -> None:
    """exp(-distance²) between each two rows, by one product of matrices."""
    squares, ones = (vectors**2).sum(axis=1, keepdims=True), np.ones((len(vectors), 1))
    left, right = np.hstack([2 * vectors, -squares, -ones]), np.hstack([vectors, ones, squares])
    np.matmul(left.astype(np.float32), right.astype(np.float32).T, out=out)
    np.exp(out.clip(-20, 0, out=out), out=out)  # Subnormal numbers are slow.


def _togetherness(hierarchy: Hierarchy, leaves: Int32) -> Float32:
    """For each two of these leaves, the share of the levels at which they are in one region."""
    (merges, heights), counts = hierarchy.tree, np.zeros((len(leaves),) * 2, np.uint8)
    for level in _LEVELS:
        groups = connected_groups(hierarchy.n_leaves, merges[heights < level])[leaves]
        counts += groups[:, None] == groups
    return np.asarray(np.square(counts / np.float32(len(_LEVELS))))
