"""Superpixels for the graph cuts: watershed basins of the colour gradient, or the user's own."""

import numpy as np
from numpy.typing import ArrayLike

from gcut.graph.labels import connected_pieces, put_in_raster_order, relabel
from gcut.graph.rag import colour_graph
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.dendrogram import cut_tree
from gcut.hierarchy.ward import MeanRule
from gcut.preprocess.contours import slopes
from gcut.superpixels.refinement import refine_boundaries
from gcut.superpixels.watershed import basins
from gcut.types.arrays import Array, Bool, Float32, Int32
from gcut.types.errors import InputError
from gcut.types.image import Aspect

_BLUR = 0.8
_STEEP = 25  # The slope, in L* a pixel, that counts as a certain edge.


def gradient_basins(colours: Float32, valid: Bool | None, aspect: Aspect) -> tuple[Int32, int]:
    """Number the basins in raster order and count them."""
    steepness = slopes(colours, valid, _BLUR, aspect) / np.float32(_STEEP)
    superpixels, count = basins(steepness, valid)
    # The blur rounds corners, so the pixels on steep slopes are then handed out by colour.
    normalised = np.clip(colours + np.float32(128), 0, 255).astype(np.uint8)
    for _ in range(
        superpixels.ndim - 1
    ):  # A volume's basins start less pure, so they are fitted twice.
        refine_boundaries(superpixels, count, normalised, valid, steepness > 0.2, n_sweeps=2)
    return superpixels, len(put_in_raster_order(superpixels.reshape(-1), count))


def ward_components(
    colours: Float32, valid: Bool | None, count: int, aspect: Aspect
) -> tuple[Int32, int]:
    """Basins merged by Ward's rule until `count` are left."""
    superpixels, n_superpixels = gradient_basins(colours, valid, aspect)
    tree = agglomerate(colour_graph(superpixels, n_superpixels, colours), MeanRule())
    groups = cut_tree(tree, n_superpixels, count)
    return relabel(superpixels, groups), int(groups.max()) + 1


def given_components(
    superpixels: ArrayLike, shape: tuple[int, ...], valid: Bool | None
) -> tuple[Int32, int]:
    """The connected pieces of a label image in which every value, 0 too, is a label."""
    labels = np.asarray(superpixels)
    if labels.shape != shape:
        raise InputError(f"the superpixels' shape is {labels.shape}, but the image's is {shape}")
    if labels.dtype.kind not in "buif":
        raise InputError(f"the superpixels must be whole numbers, not {labels.dtype}")
    if labels.dtype.kind == "f" or labels.min() < 0 or labels.max() >= 2**62:
        used = labels if valid is None else labels[valid]
        if labels.dtype.kind == "f" and (used != np.rint(used)).any():
            raise InputError("the superpixels must be whole numbers, but hold fractions or NaN")
        labels = np.searchsorted(np.unique(used), labels)
    return connected_pieces(labels, valid)


def common_pieces(first: Array, second: Int32, valid: Bool | None) -> tuple[Int32, int]:
    """The connected pieces within which neither labelling changes."""
    return connected_pieces(first.astype(np.int64) * (int(second.max()) + 1) + second, valid)
