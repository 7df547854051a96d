"""Markers from scribbles that were painted in colours."""

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from gcut.model.arrays import Array, Bools, Ints, Longs
from gcut.model.errors import InputError

_MOST_INKS = 32
_BLANK = -1
_PLANE = (-2, -1)
_RIM = 2  # How far a brush's smoothed edge reaches, in pixels.


def markers_of_painting(colours: Array, painted: Bools | None) -> Ints:
    """A value for each colour, from 1 in raster order.

    The sheet is what is transparent, or else the commonest colour. The blends along a stroke's
    edge are left unmarked.
    """
    codes: Longs = np.zeros(colours.shape[:-1], np.int64)
    for band in np.moveaxis(colours, -1, 0):
        codes = codes << 16 | band
    if painted is None or painted.all():
        found, counts = np.unique(codes, return_counts=True)
        painted = codes != found[counts.argmax()]
    codes[~painted] = _BLANK

    solid = np.isin(codes, _colours_of_patches(codes))
    rim = maximum_filter(solid, 2 * _RIM + 1, axes=_PLANE) & ~solid
    marked = painted & ~rim
    inks, firsts, which = np.unique(codes[marked], return_index=True, return_inverse=True)
    if len(inks) > _MOST_INKS:
        raise InputError(
            f"scribbles can have {_MOST_INKS} colours, and this file has more: save the strokes "
            "alone, without the picture, as a PNG, and use a hard brush"
        )
    markers = np.zeros(codes.shape, np.int32)
    markers[marked] = firsts.argsort().argsort()[which] + 1
    return markers


def _colours_of_patches(codes: Longs) -> Longs:
    """The colours that fill 3 x 3 pixels somewhere, as a brush does and its blends do not."""
    is_even = minimum_filter(codes, 3, axes=_PLANE) == maximum_filter(codes, 3, axes=_PLANE)
    return np.unique(codes[is_even & (codes != _BLANK)])
