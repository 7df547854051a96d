"""Images, masks and labels from files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeGuard, cast

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from gcut.io.decoders.formats import decode, is_one_scan
from gcut.io.decoders.meaning import Bands, to_image, upright
from gcut.io.decoders.pictures import raster_of_picture
from gcut.io.decoders.raster import Raster
from gcut.io.decoders.request import Lazy, Request
from gcut.io.decoders.xarrays import decode_xarray
from gcut.io.failures import blaming
from gcut.io.grids import aligned
from gcut.io.limits import MAX_BANDS
from gcut.io.masks import read_mask
from gcut.io.stacks import stacked
from gcut.types.arrays import Array
from gcut.types.errors import InputError
from gcut.types.image import ChannelAxis, Image

File = str | PathLike[str]
Files = File | Sequence[File] | Mapping[str, File]
ImageSource = Image | Files | PIL.Image.Image | ArrayLike
MaskSource = str | PathLike[str] | ArrayLike | None


def read(
    path: Files,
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
    path : path, sequence of paths, or mapping of names to paths
        A photo, micrograph, map, scan or array, whose format is told by content and not by name.
        Several files are the bands of one image, and are resampled to the finest. A DICOM series
        is its folder, or the list of its files.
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
    names = list(path) if isinstance(path, Mapping) else None
    listed = [path] if isinstance(path, str | PathLike) else path
    paths = [Path(each) for each in (path.values() if isinstance(path, Mapping) else listed)]
    if not paths:
        raise InputError("the list of files is empty")
    request = Request("", channel_axis, plane, time, series, max_pixels, lazy)

    def read_one(file: Path, *slices: Path, bands: Bands = None) -> Image:
        with blaming(file):
            image = to_image(decode(file, replace(request, name=str(file)), slices), bands)
        return replace(image, source=file.absolute())

    if names or (paths[1:] and not is_one_scan(paths)):
        image = stacked([read_one(file) for file in paths], names, bands)
        request.check_size(*image.pixels.shape, is_lazy=image.is_lazy)
    else:
        image = read_one(*paths, bands=bands)
    axis = None if channel_axis == "auto" else channel_axis
    options = {"bands": bands, "channel_axis": axis, "plane": plane, "time": time, "series": series}
    selection = {name: value for name, value in options.items() if value is not None}
    first, *others = (file.absolute() for file in paths)
    return replace(image, source=first, other_sources=tuple(others), selection=selection)


def read_labels(path: str | PathLike[str], *, max_pixels: int | None = None) -> Array:
    """Read a label image or volume: its whole numbers as stored, or a palette's indices."""
    request = Request(str(path), max_pixels=max_pixels, stack_is_volume=True)
    with blaming(path):
        return _as_labels(decode(Path(path), request))


def read_markers(path: File, like: Image | None = None, *, max_pixels: int | None = None) -> Array:
    """Read scribbles: a label image, or strokes of paint with a value for each colour."""
    from gcut.io.strokes import is_painting, markers_of_painting

    request = Request(str(path), max_pixels=max_pixels, stack_is_volume=True)
    with blaming(path):
        raster = decode(Path(path), request)
        if is_painting(raster, Path(path)):
            marks = upright(markers_of_painting(raster), raster.orientation)
        else:
            marks = _as_labels(raster)
        places = {name: getattr(raster, name) for name in ("georeference", "geometry")}
        return aligned(like, Image(marks[..., None], **places)).pixels[..., 0] if like else marks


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
    if names_files(source):
        image = read(source, channel_axis=channel_axis, lazy=lazy)
    elif isinstance(source, PIL.Image.Image):
        image = from_picture(source)
    elif type(source).__module__.startswith("xarray."):
        image = to_image(decode_xarray(source, channel_axis))
    elif type(source).__module__.startswith("zarr."):
        image = from_zarr(source, channel_axis, lazy)
    else:
        array = cast(ArrayLike, source)
        image = source if isinstance(source, Image) else Image.from_array(array, channel_axis)
    if (count := image.pixels.shape[-1]) > MAX_BANDS:
        raise InputError(
            f"{count:,} bands are over the limit of {MAX_BANDS:,}: choose some of them"
        )
    if isinstance(mask, str | PathLike):
        mask = read_mask(mask, image, lazy=image.is_lazy)
    return image if mask is None else image.masked(mask)


def names_files(source: object) -> TypeGuard[Files]:
    listed = source if isinstance(source, list | tuple) and source else [source]
    return isinstance(source, Mapping) or all(isinstance(each, str | PathLike) for each in listed)
