"""An image with its axes named, and the checks that make one from an array."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from gcut.types.arrays import Array, Bool, is_lazy
from gcut.types.errors import InputError, OptionError

Aspect = tuple[float, ...]  # See `Image.aspect`
ChannelAxis = int | Literal["auto"] | None
Calibration = tuple[tuple[float, ...], ...]  # See `Image.calibration`

RGB = ("red", "green", "blue")
_LONGEST_ASPECT = 1000


class Georeference(NamedTuple):
    """Where an image lies on the map.

    Attributes
    ----------
    transform : (a, b, c, d, e, f) or None
        The corner of a pixel lies at x = a column + b row + c, y = d column + e row + f.
        None if the file gives only control points.
    epsg : int or None
        The code of the coordinate system, if it has one.
    crs : str or None
        The coordinate system as well-known text.
    control_points : tuple of (row, column, x, y, z)
    rpcs : mapping or None
        A satellite's rational polynomial coefficients, as GDAL names them.
    """

    transform: tuple[float, ...] | None
    epsg: int | None = None
    crs: str | None = None
    control_points: tuple[tuple[float, ...], ...] = ()
    rpcs: Mapping[str, str] | None = None

    def place(self, columns: Array, rows: Array) -> tuple[Array, Array]:
        """The x and y on the map of points measured from the image's top left corner."""
        assert self.transform
        a, b, c, d, e, f = self.transform
        return a * columns + b * rows + c, d * columns + e * rows + f


class Geometry(NamedTuple):
    """Where a scan lies, in ITK's terms: x runs to the patient's left, y back and z to the head.

    Attributes
    ----------
    origin : (x, y[, z])
        The centre of the first voxel.
    direction : tuple of float
        Row by row, a matrix whose columns point along the image's width, height and depth.
    sides : tuple of float
        A voxel's size along those, in `unit`. A single slice has a thickness too.
    """

    origin: tuple[float, ...]
    direction: tuple[float, ...]
    sides: tuple[float, ...]
    unit: str | None


@dataclass(frozen=True, eq=False)
class Image:
    """Pixels, and what they mean.

    Attributes
    ----------
    pixels : ([depth,] height, width, bands) array
        Upright, in the source's own type and range. In a lazy image, a Dask array.
    valid : ([depth,] height, width) bool array or None
        False where a pixel is masked, transparent, NaN or nodata. None if no pixel is.
    is_rgb : bool
        Whether the bands are red, green and blue.
    spacing : tuple of float or None
        The size of a pixel along each axis. Where a map distorts it by over 1%, as degrees and Web
        Mercator do, the size on the ground of the middle pixel.
    unit : str or None
        The unit of `spacing`, such as "µm".
    given_names : tuple of str
        The bands' names, if the file has any.
    georeference : Georeference or None
        Where a map lies: its `transform`, and its coordinate system as `epsg` and `crs`.
    source : Path or None
        The file that the image came from, or the first of several.
    selection : mapping
        The options that chose this part of the file.
    offset : tuple of float or None
        How many pixels the first one lies from the origin of an OME-Zarr's coordinates.
    calibration : tuple of (scale, offset)
        For each band, what turned the file's stored values into these. Empty if nothing did.
    geometry : Geometry or None
        Where a scan lies in the scanner: its `origin`, `direction` and `sides`.
    other_sources : tuple of Path
        The rest of its files, if it has one a band or one a slice.
    """

    pixels: Array
    valid: Bool | None = None
    is_rgb: bool = False
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    given_names: tuple[str, ...] = ()
    georeference: Georeference | None = None
    source: Path | None = None
    selection: Mapping[str, Any] = field(default_factory=dict)
    offset: tuple[float, ...] | None = None
    calibration: Calibration = ()
    geometry: Geometry | None = None
    other_sources: tuple[Path, ...] = ()

    @property
    def name(self) -> str | None:
        """The file's name without its folder, and with "?" for bytes that are not text."""
        return self.source.name.encode(errors="replace").decode() if self.source else None

    @property
    def band_names(self) -> tuple[str, ...]:
        """A different name for each band."""
        return name_bands(self.pixels.shape[-1], self.is_rgb, self.given_names)

    @property
    def colour_bands(self) -> list[int] | None:
        """The numbers of the red, green and blue bands, also by Sentinel-2's or Landsat's names."""
        names = [name.lower().removeprefix("sr_") for name in self.band_names]
        is_early = (self.name or "").startswith(("LT04", "LT05", "LE07"))
        landsat = ("b3", "b2", "b1") if is_early else ("b4", "b3", "b2")
        for trio in RGB, ("b04", "b03", "b02"), landsat:
            if set(trio) <= set(names):
                return [names.index(name) for name in trio]
        return [0, 1, 2] if self.is_rgb else None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape without the bands."""
        return self.pixels.shape[:-1]

    @property
    def is_volume(self) -> bool:
        """Whether there is a depth axis."""
        return len(self.shape) == 3

    @property
    def aspect(self) -> Aspect:
        """A voxel's sides, in units of the shortest. A picture's pixels count as squares."""
        if not (self.is_volume and self.spacing):
            return (1.0,) * len(self.shape)
        in_use = (side for side, size in zip(self.spacing, self.shape, strict=True) if size > 1)
        shortest = min(in_use, default=1)
        return tuple(min(max(side / shortest, 1), _LONGEST_ASPECT) for side in self.spacing)

    @property
    def is_lazy(self) -> bool:
        """Whether the pixels are a Dask array. Then `valid` may be one too, and may be all true."""
        return is_lazy(self.pixels)

    def loaded(self) -> Self:
        """The same image in memory."""
        if not self.is_lazy:
            return self
        from dask.base import compute

        pixels, valid = compute(self.pixels, self.valid)  # Together, they read their source once.
        image = replace(self, pixels=np.asarray(pixels), valid=None)
        return image if valid is None else image.masked(valid)

    @classmethod
    def from_array(cls, array: ArrayLike, channel_axis: ChannelAxis = "auto") -> Self:
        """Name an array's axes, and mask its transparent and non-finite pixels."""
        pixels, hidden = _data_and_mask(array)
        if pixels.dtype.kind not in "buif":
            raise InputError(f"an image must hold real numbers, not {pixels.dtype}")
        if pixels.size == 0:
            raise InputError(f"the image is empty: its shape is {pixels.shape}")
        has_alpha = channel_axis == "auto" and pixels.shape[2:] == (4,) and pixels.dtype == np.uint8
        pixels = _bands_last(pixels, -1 if has_alpha else channel_axis)
        if has_alpha:
            image = cls(pixels[..., :3], is_rgb=True).masked(pixels[..., 3] > 0)
        else:
            image = cls(pixels, is_rgb=pixels.shape[-1] == 3)
        if hidden is not None:
            hidden = _bands_last(hidden, -1 if has_alpha else channel_axis)
            image = image.masked(~hidden.any(axis=-1))
        return image.without_non_finite()

    def masked(self, mask: ArrayLike) -> Self:
        """The same image, used only where `mask` is true."""
        if (shape := np.shape(mask)) != self.shape:
            raise InputError(f"the mask's shape is {shape}, but the image's is {self.shape}")
        valid = cast(Array, mask) if self.is_lazy and is_lazy(mask) else np.asarray(mask)
        valid = np.nan_to_num(valid).astype(bool, copy=False)
        if self.valid is not None:
            valid = valid & self.valid
        if is_lazy(valid):
            return replace(self, valid=valid)
        return replace(self, valid=None if valid.all() else np.ascontiguousarray(valid))

    def without_non_finite(self) -> Self:
        """The same image, with every pixel masked that is NaN or infinite in some band."""
        if self.pixels.dtype.kind != "f":
            return self
        finite = np.isfinite(self.pixels)
        return self.masked(finite.all(axis=-1)) if self.is_lazy or not finite.all() else self

    def with_spacing(self, spacing: ArrayLike) -> Self:
        """The same image, with the size of a pixel along each axis, in a unit of the caller's."""
        sizes = np.asarray(spacing)
        is_numeric = sizes.dtype.kind in "uif" and sizes.shape in ((), (len(self.shape),))
        if not is_numeric or not np.all(np.isfinite(sizes) & (sizes > 0)):
            raise OptionError(f"spacing must be {len(self.shape)} positive numbers, not {sizes}")
        per_axis = tuple(map(float, np.broadcast_to(sizes, len(self.shape))))
        return replace(self, spacing=per_axis, unit=None)


def axis_given_spacing(source: object, axis: ChannelAxis, spacing: ArrayLike | None) -> ChannelAxis:
    """The axis of the bands: three numbers in `spacing` make "auto" mean a grey or RGB volume."""
    if axis != "auto" or np.size(cast(Array, spacing)) != 3:
        return axis
    return -1 if getattr(source, "shape", ())[3:] == (3,) else None


def name_bands(count: int, is_rgb: bool, given: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The given names, with the missing ones filled in and the repeated ones numbered."""
    if not any(given) and (is_rgb or count == 1):
        return RGB if is_rgb else ("grey",)
    names = [given[band] if band < len(given) and given[band] else "band" for band in range(count)]
    uses = Counter(names)
    return tuple(
        f"{name}_{band}" if name == "band" or uses[name] > 1 else name
        for band, name in enumerate(names)
    )


def _data_and_mask(array: Any) -> tuple[Array, Bool | None]:
    """An array's plain values, and which of them are hidden if it is a masked array."""
    if not is_lazy(array):
        return np.asarray(array), np.ma.getmaskarray(array) if np.ma.is_masked(array) else None
    import dask.array as da

    if np.isnan(array.size):
        raise InputError("the Dask array's shape is unknown: call its compute_chunk_sizes() first")
    if np.ma.isMA(da.utils.meta_from_array(array)):
        return da.ma.getdata(array), da.ma.getmaskarray(array)
    return array, None


def _bands_last(pixels: Array, channel_axis: ChannelAxis) -> Array:
    shape = pixels.shape
    if len(shape) not in (2, 3, 4) or (len(shape) == 4 and channel_axis is None):
        raise InputError(
            f"an image has two or three axes and perhaps bands, but the shape is {shape}: "
            "pass one picture or volume, and name the axis of its bands with channel_axis"
        )
    if channel_axis is None or (channel_axis == "auto" and len(shape) == 2):
        return pixels[..., None]
    if channel_axis == "auto":
        if shape[2:] != (3,):
            or_volume = ", or channel_axis=None for a volume" if len(shape) == 3 else ""
            raise InputError(
                f"cannot tell which axis of {shape} holds the bands: "
                f"pass channel_axis=-1 if they come last, channel_axis=0 if first{or_volume}"
            )
        return pixels
    if len(shape) == 2 or channel_axis not in range(-len(shape), len(shape)):
        raise OptionError(f"channel_axis={channel_axis!r} does not fit the shape {shape}")
    return np.moveaxis(pixels, channel_axis, -1)
