"""From cues to the graph that neighbour merging starts from."""

from collections.abc import Sequence
from typing import NamedTuple

from gcut.graph.labels import put_in_raster_order
from gcut.hierarchy.pair_features import Picture
from gcut.hierarchy.statistics import cell_graph
from gcut.models.prediction import Evidence
from gcut.superpixels.refinement import snap
from gcut.superpixels.watershed import basins
from gcut.types.arrays import Bools, Bytes, Ints
from gcut.types.graph import RegionGraph

_SNAPPED_FROM = 0.2  # Fainter edges are seldom boundaries, and not worth the time.


class Cells(NamedTuple):
    labels: Ints
    graph: RegionGraph
    picture: Picture


def find_cells(
    colours: Bytes,
    valid: Bools | None,
    evidence: Evidence,
    workers: int,
    middle: Sequence[float] | None = None,
) -> Cells:
    labels, count = basins(evidence.edges, valid, middle)
    snap(labels, count, colours, valid, evidence.edges > _SNAPPED_FROM, n_sweeps=2, workers=workers)
    count = len(put_in_raster_order(labels.reshape(-1), count))
    graph = cell_graph(labels, count, colours, evidence, workers)
    picture = Picture.of(graph, labels.ndim, colours.shape[-1], evidence.embedding.shape[-1])
    return Cells(labels, graph, picture)
