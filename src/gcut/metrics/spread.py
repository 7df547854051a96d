"""Yang's segmentation measure, which needs no ground truth."""

import numpy as np
from numpy.typing import ArrayLike

from gcut.graph.rag import counts_and_sums
from gcut.metrics.inputs import checked_labels
from gcut.types.arrays import Array, Int32
from gcut.types.errors import InputError
from gcut.types.image import ChannelAxis, Image
from gcut.types.runs import renumbered
from gcut.types.strips import row_strips

_STRIP_SIZE = 1 << 14  # Pixels whose floats fit the processor's cache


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
    found, pixels = checked_labels(found, used)[0], image.pixels
    if used is not None:
        found, pixels = found[used], pixels[used]
    return _mean_spread(renumbered(found.ravel())[1], pixels.reshape(found.size, -1))


def _mean_spread(regions: Int32, colours: Array) -> float:
    count = int(regions.max()) + 1
    strips = row_strips(len(regions), 1, most=max(count, _STRIP_SIZE))
    sums, distances = np.zeros((count, 1 + colours.shape[1])), np.zeros(count)
    for strip in strips:
        sums += counts_and_sums(regions[strip], count, colours[strip].astype(np.float64))
    means = sums[:, 1:] / sums[:, :1]
    for strip in strips:
        gaps = means.take(regions[strip], axis=0) - colours[strip]
        distances += np.bincount(regions[strip], np.sqrt(np.einsum("ij,ij->i", gaps, gaps)), count)
    return float(np.mean(distances / sums[:, 0]))
