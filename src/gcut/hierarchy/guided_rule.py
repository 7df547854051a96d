"""Lets a user's own feature map part regions that the picture alone would leave together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import PIL.Image

from gcut.hierarchy.heap_agglomeration import MergeRule
from gcut.hierarchy.ward import squared_gap
from gcut.models.prediction import Prediction
from gcut.preprocess.pyramid import resized
from gcut.runtime.kernel import kernel_method
from gcut.types.arrays import Float32, Int32
from gcut.types.graph import RegionGraph

_RIDGE_HEIGHT = (
    0.1  # Enough for superpixels to follow, and too little to outweigh the picture's edges
)
_EVEN_SHARE = (
    0.04  # A boundary that explains this share of a clean map's variance has a logit of 0.
)
_STEEPNESS = 2.5
_OWN_WEIGHT, _MAP_WEIGHT = 0.8, 0.3  # In the joint embedding. Chosen on val, with DINOv2's tokens.


class GuidedRule(NamedTuple):
    """Two regions are apart if either another rule or the map's columns say so."""

    rule: MergeRule
    first_column: int
    even_gain: float  # The fall in the map's squared error at which the logit is 0

    @kernel_method
    def merge_cost(self, graph: RegionGraph, edge: int) -> float:
        first, second = graph.edges[edge, 0], graph.edges[edge, 1]
        size = 1 / (1 / graph.region_sums[first, 0] + 1 / graph.region_sums[second, 0])
        gain = squared_gap(graph, first, second, self.first_column) * size
        by_map = _STEEPNESS * np.log(gain / self.even_gain + 1e-9)
        return float(np.logaddexp(self.rule.merge_cost(graph, edge), by_map))


def with_map(prediction: Prediction, features: Float32) -> Prediction:
    """Add the map to the embedding, and raise the edges a little where it changes."""
    edges, embedding = prediction.boundary, prediction.embedding
    slopes = np.zeros_like(edges)
    for plane in _planes(features, edges.shape):
        framed = np.pad(plane, 1, mode="edge")
        slopes += (framed[2:, 1:-1] - framed[:-2, 1:-1]) ** 2
        slopes += (framed[1:-1, 2:] - framed[1:-1, :-2]) ** 2
    raised = edges + (1 - edges) * _RIDGE_HEIGHT * slopes / (slopes.max() + 1e-6)
    planes = [_MAP_WEIGHT * plane for plane in _planes(features, embedding.shape)]
    maps = np.concatenate([raised[None], prediction.maps[1:]])
    return prediction._replace(maps=maps, embedding=np.dstack([_OWN_WEIGHT * embedding, *planes]))


def guided(
    graph: RegionGraph, rule: MergeRule, superpixels: Int32, features: Float32
) -> tuple[RegionGraph, GuidedRule]:
    """The graph with the map's sums added, and the rule that reads them."""
    sums = [
        np.bincount(superpixels.ravel() + 1, p.ravel())[1:]
        for p in _planes(features, superpixels.shape)
    ]
    old = graph.region_sums
    wider = graph._replace(region_sums=np.column_stack([old, *sums]))
    # A map that changes from each place to the next, as a network's does, must show more.
    steps = [np.square(np.diff(features, axis=axis)).sum(axis=-1).ravel() for axis in (0, 1)]
    even_share = _EVEN_SHARE + min(np.median(np.concatenate([*steps, [0]])), 0.5)
    return wider, GuidedRule(rule, old.shape[1], float(even_share * old[:, 0].sum()))


def _planes(features: Float32, shape: tuple[int, ...]) -> Iterator[Float32]:
    for band in np.moveaxis(features, -1, 0):
        yield resized(band.copy(), (shape[1], shape[0]), PIL.Image.Resampling.BICUBIC)
