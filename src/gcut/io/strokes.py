"""Markers from scribbles that were painted in colours."""

from pathlib import Path

import numpy as np
import scipy

from gcut.io.decoders.raster import Raster
from gcut.types.arrays import Array, Int32, Int64
from gcut.types.errors import InputError

_MOST_INKS = 32
_MOST_PAINTED = 0.25
_BLANK = -1
_PLANE = (-2, -1)
_RIM = 2  # How far a brush's smoothed edge reaches, in pixels.


def is_painting(raster: Raster, path: Path) -> bool:
    """Whether a file holds strokes of paint, as opposed to labels.

    A paint program may save as grey or with a palette. Then most of the picture is a sheet,
    transparent or white, which is not just the label 0.
    """
    if raster.samples.dtype not in (bool, np.uint8, np.uint16):
        return False
    is_layer = raster.valid is not None and not raster.valid.all()
    if raster.model == "rgb" and (is_layer or raster.has_colours):
        return True
    if path.is_dir() or path.suffix.lower() == ".npy":  # No paint program saves an array.
        return False
    painted = np.asarray(raster.valid if is_layer else (~_colours(raster)).any(axis=-1))
    is_sheet = painted.mean() < _MOST_PAINTED and not raster.georeference
    return bool(is_sheet) and not np.array_equal(painted, raster.samples[..., 0] != 0)


def markers_of_painting(raster: Raster) -> Int32:
    """A value for each colour, from 1 in raster order.

    The sheet is what is transparent, or else the commonest colour. The blends along a stroke's
    edge are left unmarked.
    """
    colours, painted = _colours(raster), raster.valid
    codes: Int64 = np.zeros(colours.shape[:-1], np.int64)
    for band in np.moveaxis(colours, -1, 0):
        codes = codes << 16 | band
    if painted is None or painted.all():
        found, counts = np.unique(codes, return_counts=True)
        painted = codes != found[counts.argmax()]
    codes[~painted] = _BLANK

    solid = np.isin(codes, _colours_of_patches(codes))
    rim = scipy.ndimage.maximum_filter(solid, 2 * _RIM + 1, axes=_PLANE) & ~solid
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


def _colours(raster: Raster) -> Array:
    if raster.model == "palette" and raster.palette is not None:
        return raster.palette.take(raster.samples[..., 0], axis=0, mode="clip")
    return raster.samples


def _colours_of_patches(codes: Int64) -> Int64:
    """The colours that fill 3 x 3 pixels somewhere, as a brush does and its blends do not."""
    least = scipy.ndimage.minimum_filter(codes, 3, axes=_PLANE)
    most = scipy.ndimage.maximum_filter(codes, 3, axes=_PLANE)
    return np.unique(codes[(least == most) & (codes != _BLANK)])
