"""Bands that tell rough from smooth, and the direction of the grain."""

import numpy as np
from scipy import ndimage

from gcut.preprocess.pyramid_level import filled
from gcut.types.arrays import Bool, Float32

_GRAIN, _LEAST_PATCH = 5, 11  # In pixels


def roughness(lightness: Float32, valid: Bool | None) -> Float32:
    """The usual step down and across, near each pixel of one band: (height, width, 2).

    The opening removes the ridge that a lone edge makes, which would otherwise be a region.
    """
    plane, bands = filled(lightness, valid), []
    for axis in range(2):
        steps = np.abs(np.diff(plane, axis=axis, prepend=plane.take([0], axis)))
        local = ndimage.uniform_filter(steps, _GRAIN)
        bands.append(ndimage.grey_opening(local, (_LEAST_PATCH, _LEAST_PATCH)))
    return np.stack(bands, axis=-1)
