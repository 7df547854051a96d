"""Contours for the spectral cuts: one crack wide, and with no gaps through which links could leak.

They are the borders of the gradient's basins, each with its mean strength.
"""

import numpy as np
from scipy import ndimage

from gcut.graph.rag import counts_and_sums, crack_axes, find_borders, squared_gaps
from gcut.preprocess.contours import local_mean, open_cracks, slopes, window
from gcut.types.arrays import Bool, Float32, Float64, Int32
from gcut.types.image import Aspect

_FINE, _BROAD = 1.0, 3.0  # Widths of the blurs that place an outline and that weigh it.
_SURROUND = 41  # The side of the square whose texture an outline must stand out from.
_CLUTTER = 0.5
_USUAL_SLOPES, _FAINTEST = 1.4, 0.4  # The whole picture's texture counts too; in L* a pixel.
_SHADOW = 9  # The side of the square in which a steeper edge weakens an outline.


def outlines(colours: Float32, valid: Bool | None, superpixels: Int32, aspect: Aspect) -> Float32:
    """Strengths from 0 to 1 on the borders of `superpixels`, laid out as by `contours`."""
    fine, broad = slopes(colours, valid, _FINE, aspect), slopes(colours, valid, _BROAD, aspect)
    used = broad.reshape(-1) if valid is None else broad[valid]
    usual = float(np.median(used[:: len(used) // 10_000 + 1])) if len(used) else 0
    texture = local_mean(broad, valid, window(_SURROUND, aspect))
    clutter = _CLUTTER * texture + _USUAL_SLOPES * usual + _FAINTEST
    # Blurring flattens an edge, but leaves shading as steep as it was.
    salience = np.clip(2 * (fine - broad), 0, broad) / (broad + clutter)
    salience *= fine / (ndimage.maximum_filter(fine, window(_SHADOW, aspect)) + np.float32(1e-6))
    n_superpixels = int(superpixels.max()) + 1
    edges, cracks, edge_of_crack = find_borders(superpixels, n_superpixels)
    first, second = cracks.T

    def along_borders(values: Float32) -> Float64:
        at_cracks = np.maximum(values.take(first), values.take(second))
        return np.bincount(edge_of_crack, at_cracks) / np.bincount(edge_of_crack)

    means = along_borders(salience)
    if (
        superpixels.ndim == 3
    ):  # Many borders here meet an edge side on, with like colours on both sides.
        gaps = squared_gaps(counts_and_sums(superpixels, n_superpixels, colours), edges) ** 0.5
        means *= np.minimum(gaps / (2 * along_borders(fine) + 1e-6), 1)
    strengths = np.where(open_cracks(superpixels >= 0), np.float32(0), np.float32(np.inf))
    strengths.put(
        first + crack_axes(cracks, superpixels.shape) * superpixels.size, means[edge_of_crack]
    )
    return strengths
