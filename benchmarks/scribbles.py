"""Scribbles made from a true segmentation, by rule.

Each true region with at least 0.5% of the pixels is marked with its own label, 3 pixels wide:

click          one dot, at the pixel that is farthest from the region's border and the frame
random clicks  three dots, drawn from the pixels that are at least 4 inside
stroke         the part of the scribble that lies within 20 pixels of the click
scribble       the skeleton of the pixels that are at least a third as far inside as the click
"""

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from gcut.types.arrays import Array, Int32

KINDS = ("click", "random clicks", "stroke", "scribble")
_LEAST_SHARE, _LEAST_DEPTH, _REACH = 0.005, 4, 20


def scribbles(truth: Array) -> dict[str, Int32]:
    """A label image of each kind."""
    markers = {kind: np.zeros(truth.shape, np.int32) for kind in KINDS}
    rng = np.random.default_rng(0)
    for value, box in enumerate(ndimage.find_objects(truth), start=1):
        if box is None or (inside := truth[box] == value).sum() < _LEAST_SHARE * truth.size:
            continue
        depths = ndimage.distance_transform_edt(np.pad(inside, 1))[1:-1, 1:-1]
        click, clicks = np.zeros((2, *inside.shape), bool)
        click.flat[depths.argmax()] = True
        clicks.flat[rng.choice(np.flatnonzero(depths >= min(_LEAST_DEPTH, depths.max())), 3)] = True
        scribble = skeletonize(depths >= depths.max() / 3) | click
        row, column = np.argwhere(click)[0]
        rows, columns = np.indices(inside.shape, sparse=True)
        stroke = scribble & (np.hypot(rows - row, columns - column) <= _REACH)
        for kind, line in zip(KINDS, (click, clicks, stroke, scribble), strict=True):
            markers[kind][box][ndimage.maximum_filter(line, 3) & inside] = value
    return markers
