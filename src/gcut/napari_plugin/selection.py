"""The part of an image layer that is segmented, and where its labels lie in the viewer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self, cast

import dask.array as da
import numpy as np
from napari.components import Dims
from napari.layers import Image as ImageLayer
from napari.layers import Layer

from gcut.napari_plugin.placement import Placement, nearest_pixel, pixel_sides, placement_over
from gcut.types.arrays import Array, is_lazy
from gcut.types.errors import InputError, OptionError
from gcut.types.image import Image
from gcut.types.units import in_one_unit

_ALL = slice(None)
_MOST_UNNAMED_CHANNELS = 4


class Role(StrEnum):
    """What an axis other than a layer's last two stands for."""

    DEPTH = "depth of a volume"
    CHANNELS = "channels"
    STEP = "only the step shown"


def full_size(layer: Layer) -> Array:
    """A layer's data, or the finest level of it."""
    return cast(Array, layer.data[0] if layer.multiscale else layer.data)


def guess_roles(layer: ImageLayer) -> list[Role]:
    """Go by each axis's name or unit. Of those with neither, the last is depth or channels."""
    roles: list[Role] = []
    for axis in reversed(range(layer.ndim - 2)):
        name, length = layer.axis_labels[axis].lower(), layer.data.shape[axis]
        is_time = name.startswith(("t", "frame")) or layer.units[axis].is_compatible_with("s")
        if length == 1 or is_time:
            role = Role.STEP
        elif name.startswith(("c", "band")):
            role = Role.CHANNELS
        elif name.startswith(("z", "depth")) or length > _MOST_UNNAMED_CHANNELS:
            role = Role.DEPTH
        else:
            role = Role.STEP if Role.DEPTH in roles else Role.CHANNELS
        is_taken = role in roles or (role is Role.CHANNELS and layer.rgb)
        roles.insert(0, Role.STEP if is_taken else role)
    return roles


@dataclass(frozen=True, eq=False)
class Selection:
    """A picture or volume in a layer, as it stood when it was chosen. Any thread may read it.

    Attributes
    ----------
    pixels : array
        The whole layer, at full resolution.
    key : tuple of int or slice
        For each of the layer's axes, the chosen step or the whole axis.
    space : tuple of int
        The axes that the labels run along. On each of the others, their layer has one step.
    placement : dict
        What lays such a layer over the selection.
    """

    layer: ImageLayer
    name: str
    pixels: Array
    is_rgb: bool
    key: tuple[int | slice, ...]
    space: tuple[int, ...]
    spacing: tuple[float, ...] | None
    unit: str | None
    placement: Placement

    @classmethod
    def of(cls, layer: ImageLayer, roles: Sequence[Role], dims: Dims) -> Self:
        """Select by the roles of the leading axes, and by where the viewer's sliders stand."""
        if roles.count(Role.DEPTH) > 1 or roles.count(Role.CHANNELS) + layer.rgb > 1:
            raise OptionError("only one axis can be depth, and only one can hold channels or RGB")
        pixels = _numpy_or_dask(full_size(layer))
        steps = nearest_pixel(layer, dims.point, dims)
        key: list[int | slice] = [_ALL] * layer.ndim
        origin, widths = np.zeros(layer.ndim), np.ones(layer.ndim)
        for axis, role in enumerate(roles):
            if role is Role.STEP:
                key[axis] = origin[axis] = min(max(steps[axis], 0), pixels.shape[axis] - 1)
            elif role is Role.CHANNELS:  # One wide step shows the labels over every channel.
                origin[axis], widths[axis] = (pixels.shape[axis] - 1) / 2, pixels.shape[axis]
        shown = [str(at) for at, n in zip(key, pixels.shape, strict=False) if n > 1 and at != _ALL]
        depth = [axis for axis, role in enumerate(roles) if role is Role.DEPTH]
        space = (*depth, layer.ndim - 2, layer.ndim - 1)
        name = f"{layer.name} [{', '.join(shown)}]" if shown else layer.name
        spacing, placement = pixel_sides(layer, space), placement_over(layer, origin, widths)
        if unit := in_one_unit([1], [str(layer.units[-1])])[1]:
            spacing = spacing or (1.0,) * len(space)
        return cls(layer, name, pixels, layer.rgb, tuple(key), space, spacing, unit, placement)

    @property
    def layer_shape(self) -> tuple[int, ...]:
        """The shape of a labels layer that covers the selection."""
        return self._along_space(self.pixels.shape, 1)

    @property
    def is_lazy(self) -> bool:
        return is_lazy(self.pixels)

    @property
    def _channel_axis(self) -> int | None:
        """Where the channels lie once `key` has picked the steps."""
        kept = [axis for axis, at in enumerate(self.key) if at == _ALL]
        return next((place for place, axis in enumerate(kept) if axis not in self.space), None)

    def is_same_part(self, other: Self) -> bool:
        is_same_box = (self.key, self.layer_shape) == (other.key, other.layer_shape)
        return bool(self.layer == other.layer) and is_same_box

    def image(self) -> Image:
        """The selection as gcut takes it. Pixels that are not in memory stay so."""
        pixels = self.pixels[self.key]
        if self.is_rgb:
            image = Image.from_array(pixels[..., :3], channel_axis=-1)
            image = image.masked(pixels[..., 3] > 0) if pixels.shape[-1] == 4 else image
        else:
            image = Image.from_array(pixels, self._channel_axis)
        return replace(image, spacing=self.spacing, unit=self.unit)

    def into_layer(self, labels: Array) -> Array:
        """Give labels of the selection the axes of its layer."""
        return cast(Array, labels[self._along_space(self.key, None)])

    def out_of_layer(self, labels: Array) -> Array:
        """The selection's part of a labels layer, which may cover the whole image layer."""
        if labels.shape == self.layer_shape:
            labels = labels[self._along_space(self.key, 0)]
        elif labels.shape == self.pixels.shape[: len(self.key)]:
            labels = labels[self.key]
            if self._channel_axis is not None:
                labels = np.max(labels, axis=self._channel_axis)
        return np.array(labels)  # gcut itself refuses any other shape.

    def pixel_at(self, index: Sequence[int]) -> tuple[int, ...]:
        """The index in the labels of one in their layer."""
        if not all(0 <= at < length for at, length in zip(index, self.layer_shape, strict=True)):
            raise InputError("that is outside the part that was segmented")
        return tuple(index[axis] for axis in self.space)

    def _along_space(self, values: Sequence[Any], other: Any) -> tuple[Any, ...]:
        """For each of the layer's axes, its value if the labels run along it, or else `other`."""
        return tuple(values[a] if a in self.space else other for a in range(len(self.key)))


def _numpy_or_dask(data: Any) -> Array:
    if type(data).__module__.startswith("xarray."):
        data = data.data
    is_known = isinstance(data, np.ndarray) or is_lazy(data)
    return cast(Array, data if is_known else da.from_array(_Stored(data), name=False))


class _Stored:
    """Any array that napari shows, as Dask needs it: some have types of their own, not NumPy's."""

    def __init__(self, data: Any) -> None:
        self._data, self.shape, self.ndim = data, tuple(data.shape), data.ndim
        self.chunks = getattr(data, "chunks", None)
        self.dtype = self[(slice(1),) * self.ndim].dtype

    def __getitem__(self, key: tuple[slice, ...]) -> Array:
        return np.asarray(self._data[key])
