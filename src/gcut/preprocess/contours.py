"""Gradient contours, and the intervening contour between two pixels.

A contour lies on the cracks between pixels, so no pixel is on it and none is cut off by it.
Blurs and windows are measured in the shortest side of a voxel.

References
----------
T. Leung and J. Malik, "Contour continuity in region based image segmentation", ECCV, 1998.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import ndimage

from gcut.graph.offsets import Offset, ends, face_ends, moved
from gcut.preprocess.gaussian import blurred
from gcut.types.arrays import Bool, Float32
from gcut.types.image import Aspect

_FINE, _BROAD = 0.6, 1.5  # Widths of the blurs that place a contour and that weigh it.
_SURROUND = 21  # The side of the square whose texture a contour must stand out from.
_TAILS = 2.5  # A blur ends at so many widths.
_CLUTTER = 1.0
_FAINTEST = 0.5  # In L* a pixel.


def contours(colours: Float32, valid: Bool | None = None) -> Float32:
    """The contour strength, from 0 to 1, after each pixel along each axis: (axes, *shape).

    `colours` holds any bands on the scale of L*. A crack at the frame or at a masked pixel is
    infinitely strong.
    """
    shape = colours.shape[:-1]
    aspect = (1.0,) * len(shape)
    is_open = open_cracks(np.ones(shape, bool) if valid is None else valid)
    fine = np.sqrt(_squared_steps(colours, valid, _FINE, aspect) * is_open)
    slope = slopes(colours, valid, _BROAD, aspect)
    clutter = local_mean(slope, valid, _SURROUND)
    salience = slope / (slope + _CLUTTER * clutter + _FAINTEST)
    # Of the cracks on a slope, the steepest one carries the contour.
    steepest = ndimage.maximum_filter(fine.max(axis=0), 3) + np.float32(1e-6)
    strengths = np.full((len(shape), *shape), np.inf, np.float32)
    for axis, (near, far) in enumerate(face_ends(shape)):
        share = fine[axis][near] / np.maximum(steepest[near], steepest[far])
        strength = share * np.maximum(salience[near], salience[far])
        np.copyto(strengths[axis][near], strength, where=is_open[axis][near])
    return strengths


def slopes(colours: Float32, valid: Bool | None, blur: float, aspect: Aspect) -> Float32:
    """The length of the blurred colours' gradient at each pixel."""
    steps = _squared_steps(colours, valid, blur, aspect)
    return np.sqrt(_at_pixels(steps if valid is None else steps * open_cracks(valid)))


def window(side: int, aspect: Aspect) -> list[int]:
    """The odd numbers of pixels that come nearest to a square or cube."""
    return [int(side / step) // 2 * 2 + 1 for step in aspect]


def local_mean(values: Float32, valid: Bool | None, side: int | list[int]) -> Float32:
    """The mean over the valid pixels in a window. Masked pixels must hold 0."""
    mean = np.maximum(ndimage.uniform_filter(values, side), 0)
    if valid is not None:
        mean /= np.maximum(ndimage.uniform_filter(valid.astype(np.float32), side), 1e-3)
    return mean


def intervening_contour(strengths: Float32, offset: Offset) -> Float32:
    """The strongest contour on the line from each pixel to the one at `offset`.

    `offset` goes forward in raster order. A line that leaves the picture or the mask gets infinity.
    """
    strongest = np.full(strengths.shape[1:], np.inf, np.float32)
    near, _ = ends(offset, strongest.shape)
    inside = strongest[near]
    inside.fill(0)
    for axis, place in _cracks_crossed(offset):
        np.maximum(inside, strengths[axis][moved(near, place)], out=inside)
    return strongest


def _cracks_crossed(offset: Offset) -> Iterator[tuple[int, Offset]]:
    """The axis and place of each crack on the straight way from the origin to `offset`."""
    crossings = [
        ((2 * passed + 1) / abs(step), axis)
        for axis, step in enumerate(offset)
        for passed in range(abs(step))
    ]
    place = [0] * len(offset)
    for _, axis in sorted(crossings, key=lambda crossing: (crossing[0], -crossing[1])):
        before = tuple(place)
        place[axis] += 1 if offset[axis] > 0 else -1
        yield axis, min(before, tuple(place))


def open_cracks(valid: Bool) -> Bool:
    """Which cracks lie between two valid pixels."""
    is_open = np.zeros((valid.ndim, *valid.shape), bool)
    for axis, (near, far) in enumerate(face_ends(valid.shape)):
        is_open[axis][near] = valid[near] & valid[far]
    return is_open


def _squared_steps(colours: Float32, valid: Bool | None, blur: float, aspect: Aspect) -> Float32:
    """The squared change of the blurred colours across each crack."""
    smooth = partial(blurred, widths=[blur / side for side in aspect], tails=_TAILS)
    steps = np.zeros((len(aspect), *colours.shape[:-1]), np.float32)
    cover = None if valid is None else np.maximum(smooth(valid), 1e-6)
    for band in np.moveaxis(colours, -1, 0):
        plane = smooth(band) if cover is None else smooth(band * valid) / cover
        for axis, (near, far) in enumerate(face_ends(plane.shape)):
            steps[axis][near] += np.square(plane[near] - plane[far])
    # Along a coarse axis a step is blurred less, which must not make it count as steeper.
    for across, side in zip(steps, aspect, strict=True):
        if side > 1:
            across *= np.float32((_peak(blur) / _peak(blur / side)) ** 2)
    return steps


def _peak(blur: float) -> float:
    """The share of a sharp step that the steepest crack keeps after a blur."""
    return float(ndimage.gaussian_filter1d(np.ones(1), blur, mode="constant", truncate=_TAILS)[0])


def _at_pixels(cracks: Float32) -> Float32:
    """Half the sum of the cracks around each pixel."""
    total: Float32 = cracks.sum(axis=0)
    for axis, (near, far) in enumerate(face_ends(total.shape)):
        total[far] += cracks[axis][near]
    return total / np.float32(2)
