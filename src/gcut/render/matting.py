"""A thing cut out with soft edges, by a guided filter that trusts the mask least at its rim.

References
----------
K. He and J. Sun, "Fast guided filter", arXiv:1505.00996, 2015.
M. Forte, "Approximate fast foreground colour estimation", ICIP, 2021.
"""

import math
from functools import partial

import numpy as np
from scipy import ndimage

from gcut.render.display import display
from gcut.types.arrays import Array, Bool, UInt8
from gcut.types.image import Image
from gcut.types.strips import row_strips

_AREA = 250_000  # The filter is fitted to a grid of at most about so many pixels.
_RIM, _WINDOW = 7, 11  # On that grid, the widths of the doubtful band and of a fit
_RIM_WEIGHT, _RIDGE = 0.05, 30.0
_MARGIN = 0.12  # Alphas this near to 0 or 1 are noise.


def cut_out_softly(mask: Bool, image: Image) -> UInt8:
    """(height, width, 4) RGBA, with nothing but zeros where it is transparent."""
    picture = display(image)
    step = math.ceil(math.sqrt(mask.size / _AREA))
    few = np.s_[::step, ::step]
    # Upsampled regions can leave slits along edges within a thing, too narrow for the grid to see.
    mask = ndimage.minimum_filter(ndimage.maximum_filter(mask, 4 * step - 3), 4 * step - 3)
    is_rim = ndimage.maximum_filter(mask[few], _RIM) != ndimage.minimum_filter(mask[few], _RIM)
    valid = np.broadcast_to(True if image.valid is None else image.valid, mask.shape)
    fits = _local_fits(picture[few], mask[few], np.where(is_rim, _RIM_WEIGHT, 1) * valid[few])
    fits[4] *= ndimage.uniform_filter(is_rim * 1.0, 3) ** 2  # So that the band has no edge

    rgba = np.dstack([picture, mask * np.uint8(255)])
    down, across = (np.arange(side) // step for side in mask.shape)
    sample = partial(ndimage.map_coordinates, order=1, mode="nearest")
    for strip in row_strips(*mask.shape):
        rows, columns = np.nonzero(is_rim[down[strip]][:, across])
        rows += strip.start
        places = np.stack([rows, columns]) / step
        local = np.stack([sample(plane, places) for plane in fits])
        rgba[rows, columns] = _unmixed(picture[rows, columns].T, mask[rows, columns], local).T
        rgba[strip] *= ((rgba[strip, :, 3] > 0) & valid[strip])[..., None]
    return rgba


def _local_fits(colours: UInt8, mask: Bool, weights: Array) -> Array:
    """Planes: alpha's 3 slopes and offset, the fit's R², and the mean colours inside and out."""

    def mean(values: Array, weights: Array) -> Array:
        sums, total = (
            ndimage.uniform_filter(each, _WINDOW, axes=(-2, -1))
            for each in (values * weights, weights)
        )
        return np.asarray(sums / (total + 1e-9))

    bands = np.moveaxis(colours, -1, 0).astype(float)
    inner, outer = mean(bands, weights * mask), mean(bands, weights * ~mask)
    share = mean(mask, weights)
    centre, variance = share * inner + (1 - share) * outer, share * (1 - share)
    covariance = variance * (inner - outer)
    scatter = mean(bands[:, None] * bands, weights) - centre[:, None] * centre
    slopes = np.linalg.solve(scatter.T + _RIDGE * np.eye(3), covariance.T[..., None])[..., 0].T
    explained = (slopes * covariance).sum(axis=0) / (variance + 1e-9)
    planes = np.stack([*slopes, share - (slopes * centre).sum(axis=0), explained])
    smooth = mean(planes, variance.clip(0))  # Windows that hold both sides know best.
    return np.concatenate([smooth, inner, outer])


def _unmixed(colours: UInt8, mask: Bool, fits: Array) -> Array:
    """(4, n) RGBA. Where colour does not tell the two sides apart, the mask stands."""
    slopes, offset, explained, inner, outer = np.split(fits, [3, 4, 5, 8])
    trust = (2.5 * explained - 0.5).clip(0, 1)
    alpha = trust * ((slopes * colours).sum(axis=0) + offset) + (1 - trust) * mask
    alpha = ((alpha - _MARGIN) / (1 - 2 * _MARGIN)).clip(0, 1)
    own = inner + alpha * (colours - alpha * inner - (1 - alpha) * outer)
    return np.vstack([own, 255 * alpha]).clip(0, 255).round()
