"""The normalized cut's eigenvectors of an image, and the cut of a user's own graph."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from gcut.cuts.recursion import split_recursively
from gcut.cuts.two_way import normalized_cut
from gcut.hierarchy.dendrogram import cut_tree, tree_through
from gcut.io.reading import ImageSource, MaskSource, as_image
from gcut.methods.spectral.affinity import refuse_if_too_large
from gcut.methods.spectral.pixel_cuts import link
from gcut.methods.spectral.settings import Ncut
from gcut.preprocess.normalise import normalise
from gcut.runtime.blas import single_threaded_blas
from gcut.runtime.threads import available_cores
from gcut.solvers.lobpcg import Eigenpairs, eigenpairs_of_piece
from gcut.solvers.pixel_graph import PixelGraph
from gcut.solvers.user_graph import Matrix, checked_graph
from gcut.solvers.weighted_graph import by_piece
from gcut.types.arrays import Float32, Float64, Int32, Int64
from gcut.types.errors import OptionError
from gcut.types.image import ChannelAxis, axis_given_spacing
from gcut.types.method import Job, check


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The lowest solutions of (D - W) y = λ D y on an image's pixel graph.

    Attributes
    ----------
    values : (n,) array
        Rising, without the trivial 0. A mask that parts the graph adds a 0 for each further piece.
    vectors : ([depth,] height, width, n) array
        Scaled so that y' D y = 1, with the largest entry positive. 0 at pixels that have no link.
    sigma : float
        The width of the affinity, as given or derived.
    """

    values: Float64
    vectors: Float32 = field(repr=False)
    sigma: float
    _graph: PixelGraph = field(repr=False)

    def affinity(self) -> "sparse.csr_array[np.float64]":
        """W, with the pixels in C order."""
        return self._graph.affinity()

    @cached_property
    def residuals(self) -> Float64:
        """For each vector, the length of D^-½ ((D - W) y - λ D y)."""
        degrees = self._graph.degrees
        vectors = np.ascontiguousarray(self.vectors.reshape(len(degrees), len(self.values)).T)
        images = np.empty_like(vectors)
        self._graph.laplacian(vectors, images)
        squares = (images - self.values[:, None] * degrees * vectors) ** 2
        lengths: Float64 = np.sqrt(squares @ (1 / np.where(degrees > 0, degrees, np.inf)))
        return lengths


def spectrum(
    image: ImageSource,
    n_vectors: int = 8,
    radius: float = 5,
    *,
    affinity: Literal["brightness", "colour", "contour"] = "colour",
    sigma: float | None = None,
    tolerance: float = 0.01,
    mask: MaskSource = None,
    channel_axis: ChannelAxis = "auto",
    spacing: ArrayLike | None = None,
    workers: int | None = None,
) -> Spectrum:
    """Solve the normalized cut's eigenproblem (Shi and Malik, 2000) on all the pixels.

    Parameters
    ----------
    image, mask, channel_axis, spacing, workers
        As for `segment`.
    n_vectors : int
        An image with too few pixels gives as many as it has.
    radius : float
        Pixels nearer to each other than this are linked.
    affinity : "colour", "brightness" or "contour"
        What weakens a link: the difference in L*a*b*, that in L*, or an intervening contour.
    sigma : float, optional
        The difference, or the contour strength from 0 to 1, at which a link falls to 1/e.
        By default it is derived from the image.
    tolerance : float
        The search ends one step after the residuals put every eigenvalue's relative error below it.

    Examples
    --------
    >>> halves = np.repeat([60, 180], 20) * np.ones((30, 1))
    >>> vector = spectrum(halves, n_vectors=1).vectors[..., 0]
    >>> bool(vector[:, :20].mean() * vector[:, 20:].mean() < 0)
    True
    """
    check("n_vectors", n_vectors, int, low=1, high=256)
    method = Ncut(affinity=affinity, radius=radius, sigma=sigma)
    check("tolerance", tolerance, float, low=1e-6, high=1)
    check("workers", workers, int | None, low=1)
    image = as_image(image, mask, axis_given_spacing(image, channel_axis, spacing), lazy=False)
    if spacing is not None:
        image = image.with_spacing(spacing)
    refuse_if_too_large(image, radius, n_vectors)
    image = image.loaded()

    normalised, _, _, contrast = normalise(image)
    job = Job(
        image, normalised, contrast, n_regions=None, seed=0, workers=workers or available_cores()
    )
    _, _, graph, sigma = link(method, job, n_vectors)
    values, vectors = _solve(graph, n_vectors, tolerance)
    for vector in vectors:
        vector *= np.sign(vector[np.abs(vector).argmax()])
    planes = vectors.reshape(len(values), *image.shape)
    return Spectrum(values, np.moveaxis(planes, 0, -1), sigma, graph)


def cut_graph(
    affinity: Matrix,
    n_regions: int | None = None,
    *,
    max_cut: float = 0.04,
    stability: float = 0.06,
) -> Int32:
    """Split any weighted graph by Shi and Malik's recursive normalized cut.

    Parameters
    ----------
    affinity : (n, n) SciPy sparse array or matrix, or dense array
        Symmetric, finite and not negative. The diagonal holds self-loops.
    n_regions : int, optional
        The exact number of regions. By default cutting goes on while both limits hold.
    max_cut : float
        The greatest Ncut of a cut, from 0 to 2.
    stability : float
        The greatest ratio of the emptiest to the fullest bin of the eigenvector's histogram.

    Returns
    -------
    (n,) int32 array
        Each node's region, numbered from 1 by first node. Each region is connected.

    Examples
    --------
    >>> chain = sparse.diags_array([1, 1, 0.01, 1, 1], offsets=1, shape=(6, 6))
    >>> cut_graph(chain + chain.T).tolist()
    [1, 1, 1, 2, 2, 2]
    """
    check("n_regions", n_regions, int | None, low=1)
    check("max_cut", max_cut, float, low=0)
    check("stability", stability, float, low=0, high=1)
    graph = checked_graph(affinity)
    n_nodes, n_pieces = len(graph.nodes), graph.pieces().max() + 1
    if n_regions and not n_pieces <= n_regions <= n_nodes:
        raise OptionError(
            f"cannot give {n_regions} connected regions: this graph offers {n_pieces} "
            f"(its separate pieces) to {n_nodes} (its nodes)"
        )
    bisect = partial(normalized_cut, stability=stability, tolerance=1e-8)
    splits = split_recursively(graph, bisect, max_cut, n_regions)
    tree = tree_through(splits.leaves, graph.edges, splits.strengths(graph.edges))
    return cut_tree(tree, n_nodes, n_regions or splits.n_chosen) + np.int32(1)


@single_threaded_blas()
def _solve(graph: PixelGraph, count: int, tolerance: float) -> Eigenpairs:
    """The lowest eigenpairs of a graph in any number of pieces."""
    pieces = _linked_pieces(graph)
    # Each piece after the first is set against all before it, at no cost.
    n_zeros = min(max(len(pieces) - 1, 0), count)
    found: list[tuple[float, Int64, Float32]] = []
    for index in range(1, n_zeros + 1):
        sides = np.concatenate(pieces[:index]), pieces[index]
        volumes = np.array([graph.degrees[side].sum() for side in sides], np.float64)
        entries = [1, -1] / volumes / np.sqrt((1 / volumes).sum())
        found.append((0, np.concatenate(sides), np.repeat(entries, list(map(len, sides)))))
    for places in pieces if n_zeros < count else ():
        pairs = eigenpairs_of_piece(graph, places, count - n_zeros, tolerance)
        found += [(value, places, vector) for value, vector in zip(*pairs, strict=True)]
    lowest = sorted(found, key=lambda pair: pair[0])[:count]
    vectors = np.zeros((len(lowest), graph.valid.size), np.float32)
    for row, (_, places, vector) in zip(vectors, lowest, strict=True):
        row[places] = vector
    return Eigenpairs(np.array([pair[0] for pair in lowest], np.float64), vectors)


def _linked_pieces(graph: PixelGraph) -> list[Int64]:
    """The graph's connected pieces, largest first. Links can jump a narrow mask."""
    places = np.flatnonzero(graph.degrees)
    if len(places) in (0, graph.valid.size):
        return [places] if len(places) else []
    groups, coarse = graph.coarsened()
    return sorted(by_piece(places, coarse.pieces()[groups[places]]), key=len, reverse=True)
