"""Ward's linkage and centroid linkage, on graphs made by `colour_graph`.

References
----------
J. H. Ward, "Hierarchical grouping to optimize an objective function", JASA 58(301), 1963.
"""

from typing import NamedTuple

from gcut.runtime.kernel import kernel_method, kernel_part
from gcut.types.graph import RegionGraph

# Among equal means the smallest regions merge first, so flat areas grow evenly and quickly.
_TIE_BREAK = 1e-12


class MeanRule(NamedTuple):
    """Ward's rise in squared error or, if not `by_size`, the nearest means (Yang's Eq. 11-13)."""

    by_size: bool = True

    @kernel_method
    def merge_cost(self, graph: RegionGraph, edge: int) -> float:
        first, second = graph.edges[edge, 0], graph.edges[edge, 1]
        size = 1 / (1 / graph.region_sums[first, 0] + 1 / graph.region_sums[second, 0])
        gap = squared_gap(graph, first, second, 1)
        return float((gap * size if self.by_size else gap) + _TIE_BREAK * size)


@kernel_part
def squared_gap(graph: RegionGraph, first: int, second: int, first_column: int) -> float:
    """The squared distance between two regions' means, over the columns from `first_column`."""
    sums, total = graph.region_sums, 0.0
    for band in range(first_column, sums.shape[1]):
        total += (sums[first, band] / sums[first, 0] - sums[second, band] / sums[second, 0]) ** 2
    return total
