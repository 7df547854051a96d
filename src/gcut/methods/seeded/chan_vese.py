"""An active contour around a scribble: scikit-image's morphological Chan-Vese.

References
----------
T. Chan and L. Vese, "Active contours without edges", IEEE Trans. Image Processing 10(2), 2001.
"""

from typing import NamedTuple

import numpy as np

from gcut.graph.labels import bounding_box, joined_to
from gcut.methods.seeded.colour_distance import gaps_to_marked, unlike
from gcut.types.arrays import Array, Bool, Float32, Int64, UInt8

_MOST_PIXELS = 60_000  # A contour moves one pixel a step, so a larger window is downsampled.
_STEPS_PER_ROUND, _MOST_ROUNDS = 8, 200


class Contour(NamedTuple):
    """A window of the image, and its pixels that are surely inside and surely outside."""

    box: tuple[slice, ...]
    inside: Bool
    outside: Bool


def contour_around(places: Int64, normalised: UInt8, valid: Bool | None) -> Contour:
    """Grow a contour from the pixels at `places` over what is like them."""
    from scipy import ndimage
    from skimage.measure import block_reduce

    gaps = gaps_to_marked(normalised, places)
    is_unlike, is_marked = unlike(gaps, valid), np.zeros(gaps.shape, bool)
    is_marked.put(places, True)
    far = gaps[is_unlike].mean() if is_unlike.any() else 255
    if valid is not None:
        gaps[~valid], is_unlike[~valid] = far, True
    box = _window(~is_unlike | is_marked, places)
    gaps, is_marked = gaps[box], is_marked[box]
    if (side := int(np.ceil((gaps.size / _MOST_PIXELS) ** (1 / gaps.ndim)))) == 1:
        inside = _evolved(gaps.astype(np.float32), is_marked, far)
        return Contour(box, inside, ~inside)

    whole_blocks = np.pad(gaps, [(0, -size % side) for size in gaps.shape], "edge")
    small = block_reduce(whole_blocks, side, np.mean, func_kwargs={"dtype": np.float32})
    inside = _evolved(small, block_reduce(is_marked, side, np.max), far)
    upsampled = np.ix_(*(np.arange(size) // side for size in gaps.shape))
    inside, outside = (ndimage.minimum_filter(part, 3)[upsampled] for part in (inside, ~inside))
    return Contour(box, inside, outside)


def _window(is_like: Bool, places: Int64) -> tuple[slice, ...]:
    """The box of the like pixels that are joined to the marked ones, with a margin."""
    box = bounding_box(joined_to(places, is_like))
    margin = max(span.stop - span.start for span in box) // 4 + 4
    return tuple(slice(max(span.start - margin, 0), span.stop + margin) for span in box)


def _evolved(gaps: Float32, is_marked: Bool, far: float) -> Bool:
    """Move the contour until it rests or goes round in circles.

    scikit-image's own smoothing takes turns between two operators in a global variable, so its
    result depends on other threads. A vote among neighbours smooths here instead.
    """
    from scipy.ndimage import uniform_filter
    from skimage.segmentation import morphological_chan_vese

    # The frame gives the contour an outside, and every axis a length.
    framed, unframed = np.pad(gaps, 1, constant_values=far), (slice(1, -1),) * gaps.ndim
    inside: Array = is_marked
    seen: set[bytes] = set()
    while len(seen) < _MOST_ROUNDS and (state := np.packbits(inside).tobytes()) not in seen:
        seen.add(state)
        moved = morphological_chan_vese(framed, _STEPS_PER_ROUND, np.pad(inside, 1), smoothing=0)
        inside = (uniform_filter(moved[unframed], 3, np.float32) > 0.4) | is_marked
    return inside
