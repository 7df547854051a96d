"""The exact minimum cut, by contractions in maximum adjacency order.

References
----------
H. Nagamochi and T. Ibaraki, "Computing edge-connectivity in multigraphs and capacitated graphs",
SIAM J. Discrete Math. 5(1), 1992.
"""

import numpy as np
from scipy import sparse

from gcut.cuts.two_way import Cut
from gcut.graph.disjoint_sets import number_sets, singletons, union
from gcut.graph.heap import Heap, empty_heap, remove, set_cost
from gcut.runtime.kernel import kernel
from gcut.solvers.weighted_graph import WeightedGraph
from gcut.types.arrays import Float64, Int32


def minimum_cut(graph: WeightedGraph) -> Cut:
    """The two sides of a connected graph that have the least weight between them."""
    left = graph.as_sparse()
    groups = singletons(len(left.nodes))
    best = Cut(groups == 0, np.inf)
    while (size := len(left.nodes)) > 1:
        lightest = left.outflows.argmin()
        if left.outflows[lightest] < best.cost:
            best = Cut(groups == lightest, float(left.outflows[lightest]))
        pairs = left.edges.ravel(), left.edges[:, ::-1].ravel()
        links = sparse.csr_array((left.weights.repeat(2), pairs), shape=(size, size))
        joined = _inseparable(links.indptr, links.indices, links.data, best.cost, empty_heap(size))
        groups, left = joined[groups], left.contracted(joined)
    return best


@kernel
def _inseparable(starts: Int32, others: Int32, weights: Float64, bound: float, heap: Heap) -> Int32:
    """Group nodes that no cut below `bound` parts, by visiting the most attached node next."""
    size = len(starts) - 1
    parents, attachments, is_visited = singletons(size), np.zeros(size), np.zeros(size, np.bool_)
    previous = node = 0
    set_cost(heap, node, 0.0)
    while heap.size[0]:
        previous, node = node, heap.items[0]
        remove(heap, node)
        is_visited[node] = True
        for link in range(starts[node], starts[node + 1]):
            other = others[link]
            if not is_visited[other]:
                attachments[other] += weights[link]
                set_cost(heap, other, -attachments[other])
                if attachments[other] >= bound:
                    union(parents, node, other)
    union(parents, previous, node)  # The least cut between these two is the last one's own links.
    number_sets(parents)
    return parents
