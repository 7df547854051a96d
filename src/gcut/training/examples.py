"""Labelled pictures, made ready for a network to be fitted to."""

from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

from gcut.graph.offsets import beside_another
from gcut.types.arrays import Array, Float32, Int32

UNLABELLED = -1
FIXED_POINT = 1000  # Targets and pixels are kept as int16, in thousandths.
_LEAST_SIDE = 8


class Example(NamedTuple):
    """A standardised picture and what a network should say of it.

    Attributes
    ----------
    pyramid : list of (height, width, 1 or 3) arrays
        The pixels, and their means over squares of 2, 4, 8 ...
    targets : (height, width, 3) array
        Each pixel's label, its distance from its object's rim over that object's greatest, and
        log2 of the width of the nearest object.
    centres : (n_objects, 2) array
        The deepest pixel of each object.
    """

    pyramid: list[Array]
    targets: Array
    centres: Int32

    @classmethod
    def of(cls, pixels: Float32, labels: Int32, rim: int = 0) -> Self:
        """From standardised pixels. In `labels`, 0 is background and -1 unlabelled.

        Unlabelled pixels within `rim` of an object are taken as background.
        """
        if rim:
            is_near = ndimage.maximum_filter(labels > 0, 2 * rim + 1)
            labels = np.where(is_near, labels.clip(0), labels)
        pyramid: list[Array] = [pixels]
        while min((last := pyramid[-1]).shape[:2]) >= _LEAST_SIDE:
            even = last[: len(last) // 2 * 2, : last.shape[1] // 2 * 2]
            pyramid.append(np.mean([even[y::2, x::2] for y, x in np.ndindex(2, 2)], axis=0))
        depths, radii = depths_and_radii(labels)
        is_object = labels > 0
        widths = np.log2(2 * radii.clip(0.5))
        if is_object.any():
            nearest = ndimage.distance_transform_edt(
                ~is_object, return_distances=False, return_indices=True
            )
            widths = widths[tuple(nearest)]
        # Only neighbours need differ, so any number of objects fits in 16 bits.
        numbers = np.where(is_object, 1 + labels % 32_749, labels)
        targets = np.dstack([numbers, FIXED_POINT * depths / radii.clip(0.5), FIXED_POINT * widths])
        deepest = np.argwhere(is_object & (depths == radii))
        centres = deepest[np.unique(labels[*deepest.T], return_index=True)[1]]
        levels = [np.ascontiguousarray(np.rint(FIXED_POINT * level), np.int16) for level in pyramid]
        return cls(levels, targets.astype(np.int16), centres.astype(np.int32))

    @property
    def widths(self) -> Array:
        """Of each object, in pixels."""
        return np.asarray(2 ** (self.targets[*self.centres.T, 2] / FIXED_POINT))


def depths_and_radii(labels: Int32) -> tuple[Float32, Float32]:
    """Each pixel's distance from its object's rim, and the greatest in that object. 0 outside."""
    labels = labels.clip(0)
    is_rim = beside_another(labels)
    distances = ndimage.distance_transform_edt(~is_rim) if is_rim.any() else min(labels.shape) / 2
    depths = ((distances + np.float32(0.5)) * (labels > 0)).astype(np.float32)
    radii = np.zeros(labels.max() + 1, np.float32)
    np.maximum.at(radii, labels.ravel(), depths.ravel())
    return depths, radii[labels]
