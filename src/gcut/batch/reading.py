"""The options for reading images, light enough for `gcut --help`."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gcut.io.naming import BandPattern
from gcut.types.errors import OptionError

if TYPE_CHECKING:
    from gcut.io.decoders.request import Lazy
    from gcut.types.arrays import Bool
    from gcut.types.image import ChannelAxis, Image


@dataclass(frozen=True, kw_only=True)
class FrameReading:
    """How to read files, whether they hold single images or the frames of a series.

    Parameters
    ----------
    bands
        The bands to use, separated by commas: names, or numbers from 0.
    group
        Make one image of files whose names differ only in these parts, as in _w1,_w2 or B??.
        Each file is a band, which DAPI=_w1 would name.
    mask
        The part to use: polygons, or an image that is black or transparent elsewhere.
    channel_axis
        The axis of the bands, for a file that does not say: 0 if first, -1 if last.
    volume
        Take a stack whose axes have no names as a volume.
    spacing
        The size of a pixel: one number or Y,X. Three, Z,Y,X, also say that a stack is a volume.
    series
        The image in a file of several, from 0.
    """

    bands: str | None = None
    group: str | None = None
    mask: Path | None = None
    channel_axis: int | None = None
    volume: bool = False
    spacing: str | None = None
    series: int | None = None

    def __post_init__(self) -> None:
        """Refuse once what `read` would refuse for every file."""
        for name, least in (("plane", 0), ("time", 0), ("series", 0), ("max_pixels", 1)):
            if (value := getattr(self, name, None)) is not None and value < least:
                raise OptionError(f"--{name.replace('_', '-')} must be at least {least}")
        if self.spacing is not None and len(self._sizes) not in (1, 2, 3):
            raise OptionError(
                f"--spacing must be positive numbers: one, Y,X or Z,Y,X, not {self.spacing}"
            )

    @property
    def band_list(self) -> list[int | str] | None:
        if self.bands is None:
            return None
        bands = map(str.strip, self.bands.split(","))
        return [int(band) if band.isdecimal() else band for band in bands]

    @property
    def band_axis(self) -> "ChannelAxis":
        unnamed: ChannelAxis = None if self.volume or len(self._sizes) == 3 else "auto"
        return unnamed if self.channel_axis is None else self.channel_axis

    @property
    def pixel_size(self) -> list[float] | float | None:
        return self._sizes if self._sizes[1:] else next(iter(self._sizes), None)

    @property
    def _sizes(self) -> list[float]:
        """The numbers in `spacing`, or none if some are not sizes."""
        try:
            sizes = [float(size) for size in (self.spacing or "").split(",")]
        except ValueError:
            return []
        return sizes if all(0 < size < math.inf for size in sizes) else []


@dataclass(frozen=True, kw_only=True)
class Reading(FrameReading):
    """Which part of each file to use.

    Parameters
    ----------
    plane
        The plane of a stack or the frame of an animation, from 0.
    time
        The plane or volume of a time series, from 0.
    max_pixels
        Larger images are refused. By default 300 million, and far more for TIFF, NPY and Zarr.
    """

    plane: int | None = None
    time: int | None = None
    max_pixels: int | None = None

    def read(self, *paths: Path, lazy: "Lazy" = "auto") -> "Image":
        from gcut.io.reading import read

        image = read(
            BandPattern(self.group).named(paths) if self.group else paths,
            bands=self.band_list,
            channel_axis=self.band_axis,
            plane=self.plane,
            time=self.time,
            series=self.series,
            lazy=lazy,
            max_pixels=self.max_pixels,
        )
        if self.pixel_size:
            image = image.with_spacing(self.pixel_size)
        return image if (valid := self.mask_for(image)) is None else image.masked(valid)

    def mask_for(self, image: "Image | None") -> "Bool | None":
        """The mask on an image's grid. Without an image, this only shows that it can be read."""
        if self.mask is None:
            return None
        from gcut.io.masks import read_mask

        return read_mask(self.mask, image, lazy="auto", max_pixels=self.max_pixels)
