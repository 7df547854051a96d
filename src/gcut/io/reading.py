"""Images, masks and labels from files."""

import os
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import cast

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from gcut.io.decoders.formats import decode, is_jpeg
from gcut.io.decoders.meaning import Bands, to_image, upright
from gcut.io.decoders.pictures import raster_of_picture
from gcut.io.decoders.raster import Raster
from gcut.io.decoders.request import Lazy, Request
from gcut.io.failures import blaming
from gcut.types.arrays import Array, Bool
from gcut.types.errors import InputError
from gcut.types.image import ChannelAxis, Image

ImageSource = Image | str | PathLike[str] | PIL.Image.Image | ArrayLike
MaskSource = str | PathLike[str] | ArrayLike | None


def read(
    path: str | PathLike[str],
    *,
    bands: Bands = None,
    channel_axis: ChannelAxis = "auto",
    plane: int | None = None,
    time: int | None = None,
    series: int | None = None,
    lazy: Lazy = "auto",
    max_pixels: int | None = None,
) -> Image:
    """Read a picture or a volume: upright, at full depth, with transparency and nodata masked.

    Parameters
    ----------
    path : path
        PNG, JPEG, TIFF, WebP, AVIF, HEIC, BMP, GIF, PNM, NPY or Zarr, told by content and not by
        name.
    bands : sequence of int or str, optional
        The bands to keep, by name or counted from 0. By default all.
    channel_axis : int, None or "auto"
        The axis of the bands, in a file that does not name one. None takes a stack as a volume.
    plane : int, optional
        Which plane of a stack or frame of an animation, counted from 0.
    time : int, optional
        Which plane or volume of a time series, counted from 0.
    series : int, optional
        Which image of a file that holds several, counted from 0.
    lazy : bool or "auto"
        Whether the pixels are a Dask array, which `segment` works through in tiles. By default
        they are for a TIFF, NPY or Zarr of over 300 million pixels, or too large for the memory.
    max_pixels : int, optional
        A larger image is refused before it is decoded. By default the limit is 300 million, and
        a million million for a lazy image.
    """
    request = Request(str(path), channel_axis, plane, time, series, max_pixels, lazy)
    with blaming(path):
        image = to_image(decode(Path(path), request), bands)
    axis = None if channel_axis == "auto" else channel_axis
    options = {"bands": bands, "channel_axis": axis, "plane": plane, "time": time, "series": series}
    selection = {name: value for name, value in options.items() if value is not None}
    return replace(image, source=Path(path).absolute(), selection=selection)


def read_mask(
    path: str | PathLike[str], *, lazy: Lazy = False, max_pixels: int | None = None
) -> Bool:
    """Read a mask: true where the file is neither zero nor transparent. A stack is a volume."""
    request = Request(str(path), max_pixels=max_pixels, lazy=lazy, stack_is_volume=True)
    with blaming(path):
        raster = decode(Path(path), request)
        # tifffile and ImageJ store true as nonzero, and then declare that zero is white.
        model = "bands" if raster.model == "inverted" else raster.model
        image = to_image(replace(raster, model=model, calibration=()))
    # JPEG leaves faint ripples in the black beside every edge.
    pixels = image.pixels
    is_lit = pixels > int(pixels.max()) // 2 if is_jpeg(Path(path)) else pixels != 0
    used = cast(Bool, is_lit.any(axis=-1))
    if image.valid is None:
        return used
    # Black paint on a transparent sheet can only mean the painted part.
    is_paint = raster.nodata is None and not (used & image.valid).any() and not image.valid.all()
    return image.valid if is_paint else used & image.valid


def read_labels(path: str | PathLike[str], *, max_pixels: int | None = None) -> Array:
    """Read a label image or volume: its whole numbers as stored, or a palette's indices."""
    request = Request(str(path), max_pixels=max_pixels, stack_is_volume=True)
    with blaming(path):
        return _as_labels(decode(Path(path), request))


def read_markers(path: str | PathLike[str], *, max_pixels: int | None = None) -> Array:
    """Read scribbles: a label image, or strokes of paint with a value for each colour."""
    from gcut.io.strokes import is_painting, markers_of_painting

    request = Request(str(path), max_pixels=max_pixels, stack_is_volume=True)
    with blaming(path):
        raster = decode(Path(path), request)
        if not is_painting(raster, Path(path)):
            return _as_labels(raster)
        return upright(markers_of_painting(raster), raster.orientation)


def _as_labels(raster: Raster) -> Array:
    if raster.has_colours:
        raise InputError("labels must have one band, or a palette, but this file has colours")
    labels = raster.samples[..., 0]
    if labels.dtype.kind == "f" and not (np.abs(labels) < 2**53).all():
        raise InputError("labels must be whole numbers, but some are NaN or too large")
    whole = labels.astype(np.int64) if labels.dtype.kind in "bf" else labels
    if not np.array_equal(whole, labels):
        raise InputError("labels must be whole numbers, but some are fractions")
    return upright(whole, raster.orientation)


def from_picture(picture: PIL.Image.Image) -> Image:
    """The current frame of a Pillow image, understood as a file's would be."""
    name = os.fsdecode(getattr(picture, "filename", ""))
    with blaming(name or "the Pillow image"):
        if not picture.width or not picture.height:
            raise InputError("the image has no pixels")
        image = to_image(raster_of_picture(picture))
    return replace(image, source=Path(name).absolute() if name else None)


def from_zarr(node: object, channel_axis: ChannelAxis, lazy: Lazy) -> Image:
    """An open Zarr array or OME-Zarr group, understood as its folder would be."""
    from gcut.io.decoders.zarrs import decode_node, folder_of

    folder = folder_of(node)
    request = Request(str(folder or "the Zarr array"), channel_axis, lazy=lazy)
    with blaming(request.name):
        return replace(to_image(decode_node(node, request)), source=folder)


def as_image(
    source: ImageSource, mask: MaskSource, channel_axis: ChannelAxis, lazy: Lazy = "auto"
) -> Image:
    """An image from whatever the public functions accept as one. `lazy` is for what is stored."""
    if isinstance(source, str | PathLike):
        image = read(source, channel_axis=channel_axis, lazy=lazy)
    elif isinstance(source, PIL.Image.Image):
        image = from_picture(source)
    elif type(source).__module__.startswith("zarr."):
        image = from_zarr(source, channel_axis, lazy)
    else:
        image = source if isinstance(source, Image) else Image.from_array(source, channel_axis)
    if isinstance(mask, str | PathLike):
        mask = read_mask(mask, lazy=image.is_lazy)
    return image if mask is None else image.masked(mask)
