"""The frames of a time series, read one at a time."""

import gc
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gcut.io.decoders.formats import decode
from gcut.io.decoders.meaning import Bands, to_image
from gcut.io.decoders.part import BAND_AXES, Index, axis_letter
from gcut.io.decoders.pictures import decode_animation
from gcut.io.decoders.raster import Raster
from gcut.io.decoders.request import Request
from gcut.io.failures import blaming
from gcut.io.limits import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from gcut.io.masks import read_mask
from gcut.io.reading import File, ImageSource, MaskSource, as_image, names_files, read
from gcut.io.search import is_searched, is_store
from gcut.types.errors import InputError, OptionError
from gcut.types.extras import require_extra
from gcut.types.image import ChannelAxis, Georeference, Image, axis_given_spacing

FrameSource = File | ArrayLike | Iterable[ImageSource]

TRACKS = ".tracks"  # In the names of a series' outputs, which are no frames


@dataclass(frozen=True)
class Frames:
    """Images of one shape. Each pass reads them anew, and `count` is None if it is not known."""

    read: Callable[[], Iterable[Image]]
    count: int | None
    files: Sequence[Path]
    mask: MaskSource = None
    spacing: ArrayLike | None = None
    is_read_once: bool = False

    def __iter__(self) -> Iterator[Image]:
        first, mask = None, self.mask
        for time, image in enumerate(self.read()):
            first = first or image
            image = _like(first, image, time).loaded()
            if self.spacing is not None:
                image = image.with_spacing(self.spacing)
            if isinstance(mask, str | PathLike):
                mask = read_mask(mask, image, lazy=False)
            yield image if mask is None else image.masked(mask)
            gc.collect(1)  # tifffile and Pillow leave cycles, which would pile up for a while.
        if first is None:
            raise InputError("there are no frames")


def frames_of(
    source: FrameSource,
    bands: Bands = None,
    mask: MaskSource = None,
    channel_axis: ChannelAxis = "auto",
    spacing: ArrayLike | None = None,
    series: int | None = None,
) -> Frames:
    """The frames of whatever `track` accepts."""
    if isinstance(source, str | PathLike) and is_searched(Path(source)):
        source = frame_files(Path(source))
    if isinstance(source, str | PathLike):
        axis = axis_given_spacing(source, channel_axis, spacing)
        count, rasters = _open(Path(source), _FrameRequest(str(source), axis, series=series))
        images = partial(_images, Path(source), rasters, bands)
        return Frames(images, count, list(_files_in(source)), mask, spacing)

    def read_one(frame: ImageSource) -> Image:
        axis = axis_given_spacing(frame, channel_axis, spacing)
        if names_files(frame):
            return read(frame, bands=bands, channel_axis=axis, series=series, lazy=False)
        if bands is not None or series is not None:
            raise OptionError("bands and series choose parts of files, and these frames are none")
        return as_image(frame, None, axis)

    if isinstance(source, Iterable) and not hasattr(source, "shape"):
        count = len(source) if isinstance(source, Sized) else None
        files, is_read_once = list(_files_in(source)), isinstance(source, Iterator)
        return Frames(partial(map, read_one, source), count, files, mask, spacing, is_read_once)
    array, channel_axis = _time_first(source, channel_axis)
    times = range(array.shape[0])
    return Frames(lambda: (read_one(array[time]) for time in times), len(times), [], mask, spacing)


def frame_files(folder: Path) -> list[Path]:
    """The images that lie directly in a folder, in order."""
    with blaming(folder):
        paths = [path for path in folder.iterdir() if _is_frame(path)]
        if not paths:
            raise InputError("no images lie directly in this folder")
    return in_natural_order(paths)


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """As people number things: 2 before 10."""

    def key(path: Path) -> list[Any]:
        parts = re.split(r"(\d+)", str(path).casefold())
        return [int(part) if place % 2 else part for place, part in enumerate(parts)]

    return sorted(sorted(paths), key=key)


def _is_frame(path: Path) -> bool:
    name = path.name.lower()
    is_image = is_store(path) or (name.endswith(tuple(IMAGE_SUFFIXES)) and not path.is_dir())
    return is_image and not name.startswith(".") and f"{TRACKS}." not in name


@dataclass(frozen=True)
class _FrameRequest(Request):
    """Takes a stack that names no time axis as time, and notes how many frames a file has."""

    time: int | None = 0
    counts: dict[str, int] = field(default_factory=dict)

    def choose_frame(self, count: int) -> int:
        self.counts["animation"] = count
        return super().choose_frame(count)

    def locate(self, axes: str, shape: tuple[int, ...]) -> tuple[str, Index]:
        axes = self._with_channels(axes)
        stacked = [at for at, a in enumerate(axes) if a not in "YX" + BAND_AXES and shape[at] > 1]
        if stacked and "T" not in (axes[at] for at in stacked):
            axes = "".join(
                "T" if at == stacked[0] else a.replace("T", "Q") for at, a in enumerate(axes)
            )
        self.counts["stack"] = shape[axes.index("T")] if "T" in axes else 1
        return super().locate(axes, shape)


def _open(path: Path, request: _FrameRequest) -> tuple[int | None, Callable[[], Iterator[Raster]]]:
    """How many frames a file has, if it says, and a way to decode them in turn."""
    with blaming(path):
        if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file():
            require_extra("video", "reading a video")
            from gcut.io.decoders import video

            request.choose_series(1)
            return video.count_frames(path), partial(video.decode_frames, path, request)
        decode(path, request)
        if (count := max(request.counts.values(), default=1)) == 1:
            raise InputError(
                "it holds one image: give a time series, a video, or a folder with a file a frame"
            )
    if "animation" in request.counts:
        return count, partial(decode_animation, path)
    return count, lambda: (decode(path, replace(request, time=time)) for time in range(count))


def _images(
    path: Path, decode_all: Callable[[], Iterator[Raster]], bands: Bands
) -> Iterator[Image]:
    rasters = decode_all()
    for time in itertools.count():
        with blaming(f"{path}, frame {time}"):
            if (raster := next(rasters, None)) is None:
                return
            image = to_image(raster, bands)
        yield replace(image, source=path.absolute())


def _time_first(array: Any, axis: ChannelAxis) -> tuple[Any, ChannelAxis]:
    """Also the axis of the bands within a frame. An xarray may name another axis as time."""
    if isinstance(array, Image) or len(getattr(array, "shape", ())) < 3:
        raise InputError("frames must be a path, a list of images, or an array with time first")
    names = [axis_letter(name) for name in getattr(array, "dims", ())]
    if time := names.index("T") if "T" in names else 0:
        array = array.transpose(array.dims[time], ...)
    if axis is None or axis == "auto":
        return array, axis
    if axis not in range(-array.ndim, array.ndim) or (axis := axis % array.ndim) == time:
        raise OptionError(f"channel_axis does not fit the shape {array.shape}, with its time axis")
    return array, axis - (axis > time)


def _files_in(source: object) -> Iterator[Path]:
    if isinstance(source, str | PathLike):
        yield Path(source).absolute()
    elif isinstance(source, list | tuple | dict):
        for each in source.values() if isinstance(source, dict) else source:
            yield from _files_in(each)


def _like(first: Image, image: Image, time: int) -> Image:
    """A frame with the first one's band names, pixel size and place, unless it contradicts them."""
    name = f"frame {time}{f' ({image.source})' if image.source else ''}"
    if image.pixels.shape != first.pixels.shape:
        raise InputError(f"{name} has {_describe(image)}, but the first has {_describe(first)}")
    own, usual = ((each.georeference or Georeference(None)).transform for each in (image, first))
    if own and usual and not np.allclose(own, usual, rtol=1e-9):
        raise InputError(f"{name} lies elsewhere on the map than the first")
    if image.spacing and first.spacing and not np.allclose(image.spacing, first.spacing, 0.01, 0):
        raise InputError(f"{name} has pixels of {image.spacing}, but the first of {first.spacing}")
    place = {key: getattr(first, key) for key in ("spacing", "unit", "georeference")}
    return replace(image, given_names=first.band_names, **place)


def _describe(image: Image) -> str:
    return f"{' x '.join(map(str, image.shape[::-1]))} pixels of {image.pixels.shape[-1]} band(s)"
