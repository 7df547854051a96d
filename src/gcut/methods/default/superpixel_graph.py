"""From a boundary map to watershed superpixels and their region adjacency graph (RAG)."""

from collections.abc import Sequence
from typing import NamedTuple

from gcut.graph.labels import put_in_raster_order
from gcut.hierarchy.pair_features import ImageStatistics
from gcut.hierarchy.statistics import superpixel_graph
from gcut.models.prediction import Prediction
from gcut.superpixels.refinement import refine_boundaries
from gcut.superpixels.watershed import basins
from gcut.types.arrays import Bool, Int32, UInt8
from gcut.types.graph import RegionGraph

_REFINED_FROM = 0.2  # Fainter edges are seldom boundaries, and not worth the time.


class Superpixels(NamedTuple):
    labels: Int32
    graph: RegionGraph
    statistics: ImageStatistics


def find_superpixels(
    colours: UInt8,
    valid: Bool | None,
    prediction: Prediction,
    workers: int,
    middle: Sequence[float] | None = None,
) -> Superpixels:
    labels, count = basins(prediction.edges, valid, middle)
    refine_boundaries(
        labels, count, colours, valid, prediction.edges > _REFINED_FROM, n_sweeps=2, workers=workers
    )
    count = len(put_in_raster_order(labels.reshape(-1), count))
    graph = superpixel_graph(labels, count, colours, prediction, workers)
    statistics = ImageStatistics.of(
        graph, labels.ndim, colours.shape[-1], prediction.embedding.shape[-1]
    )
    return Superpixels(labels, graph, statistics)
