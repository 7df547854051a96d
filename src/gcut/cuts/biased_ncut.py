"""The biased normalized cut.

References
----------
S. Maji, N. Vishnoi and J. Malik, "Biased normalized cuts", CVPR, 2011.
"""

import numpy as np

from gcut.cuts.two_way import nearer_side
from gcut.runtime.blas import single_threaded_blas
from gcut.solvers.lobpcg import Eigenpairs, eigenpairs_of_piece
from gcut.solvers.pixel_graph import PixelGraph
from gcut.solvers.weighted_graph import by_piece
from gcut.types.arrays import Array, Bool, Int32

_TOLERANCE = 0.1
# Locality. The first is the paper's. With it, vectors of rival markers would meet in ripples.
_ALONE, _AMONG_RIVALS = 1.0, 0.1


class BiasedCut:
    """Cuts of one graph for any markers. Each piece's eigenvectors are found once, on need."""

    def __init__(self, graph: PixelGraph, n_vectors: int) -> None:
        self._graph, self._n_vectors = graph, n_vectors
        self._pieces = by_piece(graph.nodes, graph.pieces())
        self._solved: dict[int, Eigenpairs] = {}

    @single_threaded_blas()
    def classes(self, markers: Int32) -> Int32:
        """For each place, the marker value whose biased vector is highest there.

        One value alone takes its side of the least Ncut along its vector. The rest stays 0, as
        does a piece with no marker.
        """
        classes = np.zeros_like(markers)
        is_alone = len(np.unique(markers[markers > 0])) == 1
        for piece, places in enumerate(self._pieces):
            here = markers[places]
            values = np.unique(here[here > 0])
            if is_alone and here.any() and not here.all():
                vector = self._biased(piece, here > 0, _ALONE)
                classes[places[nearer_side(self._graph.subgraph(places), -vector)]] = values[0]
            elif len(values) == 1:
                classes[places] = values[0]
            else:
                best = np.full(len(places), -np.inf)
                for value in values:
                    vector = self._biased(piece, here == value, _AMONG_RIVALS)
                    classes[places[vector > best]], best = value, np.maximum(best, vector)
        return classes

    def _biased(self, piece: int, is_seed: Bool, locality: float) -> Array:
        """x = Σ u (u' D s) / (λ + `locality` mean(λ)), scaled to a mean of 1 on the seeds.

        The sum includes the trivial eigenvector, so that x falls to 0 far from the seeds.
        """
        places = self._pieces[piece]
        if piece not in self._solved:
            pairs = eigenpairs_of_piece(self._graph, places, self._n_vectors, _TOLERANCE)
            self._solved[piece] = pairs
        (values, vectors), degrees = self._solved[piece], self._graph.degrees[places]
        shift = locality * values.mean()
        means = vectors[:, is_seed] @ degrees[is_seed] / degrees[is_seed].sum()
        shares, trivial = means / (values + shift), 1 / (shift * degrees.sum())
        biased: Array = shares.astype(vectors.dtype) @ vectors + trivial
        biased /= shares @ means + trivial
        return biased
