"""Yang's segmentation measure, which needs no ground truth."""

import numpy as np
from numpy.typing import ArrayLike

from gcut.metrics.inputs import checked_labels
from gcut.model.errors import InputError
from gcut.model.image import ChannelAxis, Image


def sm(
    labels: ArrayLike,
    image: Image | ArrayLike,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> float:
    """The mean over regions of the pixels' mean distance from their region's mean (Eq. 24-26).

    It is in the image's own units, and lower is better. It falls as regions multiply, so compare
    it only at equal counts.

    Examples
    --------
    >>> sm([[1, 1, 2, 2]], [[10, 30, 70, 70]])
    5.0
    """
    found, used = checked_labels(labels, mask)
    if not isinstance(image, Image):
        if channel_axis == "auto" and found.ndim == 3:  # The labels show that it is a volume.
            channel_axis = -1 if np.ndim(image) == 4 else None
        image = Image.from_array(image, channel_axis)
    if image.shape != found.shape:
        raise InputError(f"the labels' shape is {found.shape}, but the image's is {image.shape}")
    used = (image if used is None else image.masked(used)).valid
    chosen = ... if used is None else used
    found = checked_labels(found, used)[0][chosen].ravel()

    regions = np.searchsorted(np.unique(found), found)
    areas, squares = np.bincount(regions), np.zeros(len(regions))
    for band in np.moveaxis(image.pixels, -1, 0):
        values = band[chosen].astype(np.float64).ravel()
        values -= (np.bincount(regions, values) / areas)[regions]
        squares += np.square(values, out=values)
    return float(np.mean(np.bincount(regions, np.sqrt(squares, out=squares)) / areas))
