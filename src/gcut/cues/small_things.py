"""Tells a field of small things, such as cells on a slide, from a photo's fine texture."""

import numpy as np

from gcut.cues.value_range import over_patches
from gcut.model.arrays import Bools, Bytes, Doubles

_CLEAR_OF_NOISE = 2.5  # Times the median step
_FAINTEST = 1 / 8  # Of the steepest step
_DISTINCT = 2.0  # A thing's steepest step, over the step at which its outline fades out
_LEAST_PIXELS = 10  # The outline of anything smaller may be a hot pixel's.


def width_of_small_things(colours: Bytes, valid: Bools | None, narrower_than: float) -> float:
    """The usual width of the things that make up most of a picture, or 0 if they are not small.

    In a photo the steep places run together into a web, and so do the flat ones. In a field the
    steep places are islands, or else, if the things touch, the flat ones are.
    """
    steps, used = _steps(colours, valid)
    if not used.any():
        return 0.0
    sample = steps[used][:: max(steps.size // 100_000, 1)]
    threshold = max(_FAINTEST * steps.max(), _CLEAR_OF_NOISE * np.median(sample), 4)
    is_steep, is_distinct = steps > threshold, steps > _DISTINCT * threshold
    # In a drawing, whose steps are all sharp, a few small things are enough. No BSDS500 train
    # photo is that sharp, or reaches either of the larger shares.
    n_steep = np.count_nonzero(is_steep)
    is_drawing = np.count_nonzero(is_distinct) > 0.7 * n_steep
    for pixels, cores, enough in (
        (is_steep, is_distinct, (0.02 if is_drawing else 0.6) * n_steep),
        (used & ~is_steep, None, 0.35 * np.count_nonzero(used)),
    ):
        widths, areas = _islands(pixels, cores)
        is_small = (widths < narrower_than) & (areas >= _LEAST_PIXELS)
        if areas[is_small].sum() > enough:
            return float(np.quantile(widths[is_small], 0.25))
    return 0.0


def _steps(colours: Bytes, valid: Bools | None) -> tuple[Bytes, Bools]:
    """The greatest difference within each 2 x 2 patch, and which patches are whole."""
    ranges = over_patches(np.maximum, colours) - over_patches(np.minimum, colours)
    steps = ranges[..., 0].copy()
    for band in range(1, ranges.shape[2]):
        np.maximum(steps, ranges[..., band], out=steps)
    used = np.ones(steps.shape, bool) if valid is None else over_patches(np.minimum, valid)
    return steps * used, used


def _islands(pixels: Bools, cores: Bools | None) -> tuple[Doubles, Doubles]:
    """The width and area of each connected piece of `pixels`. One without a core has no area."""
    from scipy import ndimage

    islands, count = ndimage.label(pixels)
    areas = np.bincount(islands[pixels], minlength=count + 1).astype(np.float64)
    if cores is not None:
        areas *= np.bincount(islands[cores], minlength=count + 1) > 0
    boxes = ndimage.find_objects(islands)
    widths = [max(rows.stop - rows.start, columns.stop - columns.start) for rows, columns in boxes]
    return np.array(widths, np.float64), areas[1:]
