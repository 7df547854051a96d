"""The part of an image layer that is segmented, and where its labels lie in the viewer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self, cast

import dask.array as da
import numpy as np
from napari.layers import Image as ImageLayer
from napari.layers import Layer

from gcut.model.arrays import Array, is_lazy
from gcut.model.errors import InputError, OptionError
from gcut.model.image import Image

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
        if length == 1 or name.startswith(("t", "frame")) or "[time]" in _dimensions(layer, axis):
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
        The transforms, units and axis names that lay such a layer over the selection.
    """

    layer: ImageLayer
    name: str
    pixels: Array
    is_rgb: bool
    key: tuple[int | slice, ...]
    space: tuple[int, ...]
    spacing: tuple[float, ...] | None
    placement: dict[str, Any]

    @classmethod
    def of(cls, layer: ImageLayer, roles: Sequence[Role], point: Sequence[float]) -> Self:
        """Select by the roles of the leading axes, with the viewer's sliders at `point`."""
        if roles.count(Role.DEPTH) > 1 or roles.count(Role.CHANNELS) + layer.rgb > 1:
            raise OptionError("only one axis can be depth, and only one can hold channels or RGB")
        pixels = _numpy_or_dask(full_size(layer))
        steps = np.rint(layer.world_to_data(point)).astype(int).tolist()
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
        placement = {
            "scale": layer.scale * widths,
            "translate": layer.translate + _shift(layer, origin),
            "rotate": layer.rotate.copy(),
            "shear": layer.shear.copy(),
            "affine": layer.affine.affine_matrix.copy(),
            "units": tuple(layer.units),
            "axis_labels": tuple(layer.axis_labels),
        }
        name = f"{layer.name} [{', '.join(shown)}]" if shown else layer.name
        spacing = _spacing(layer, space)
        return cls(layer, name, pixels, layer.rgb, tuple(key), space, spacing, placement)

    @property
    def layer_shape(self) -> tuple[int, ...]:
        """The shape of a labels layer that covers the selection."""
        lengths = self.pixels.shape[: len(self.key)]
        return tuple(length if axis in self.space else 1 for axis, length in enumerate(lengths))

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
        return replace(image, spacing=self.spacing)

    def into_layer(self, labels: Array) -> Array:
        """Give labels of the selection the axes of its layer."""
        return labels[tuple(_ALL if axis in self.space else None for axis in range(len(self.key)))]

    def out_of_layer(self, labels: Array) -> Array:
        """The selection's part of a labels layer, which may cover the whole image layer."""
        whole = self.pixels.shape[: len(self.key)]
        if labels.shape == self.layer_shape:
            labels = labels[tuple(_ALL if a in self.space else 0 for a in range(len(self.key)))]
        elif labels.shape == whole:
            labels = labels[self.key]
            if self._channel_axis is not None:
                labels = np.max(labels, axis=self._channel_axis)
        return np.array(labels)  # gcut itself refuses any other shape.

    def pixel_at(self, place: Sequence[float]) -> tuple[int, ...]:
        """The index in the labels of a place in their layer's coordinates."""
        index = np.rint(place).astype(int)
        if (index < 0).any() or (index >= self.layer_shape).any():
            raise InputError("that is outside the part that was segmented")
        return tuple(int(index[axis]) for axis in self.space)


def _numpy_or_dask(data: Any) -> Array:
    """napari takes any array, such as Zarr's or xarray's."""
    if type(data).__module__.startswith("xarray."):
        data = data.data
    is_known = isinstance(data, np.ndarray) or is_lazy(data)
    return cast(Array, data if is_known else da.from_array(data, name=False))


def _dimensions(layer: ImageLayer, axis: int) -> Any:
    return layer.units[axis].dimensionality


def _shift(layer: ImageLayer, origin: Array) -> Array:
    """How far a point of the data lies from its corner, before the layer's affine transform."""
    corner, point = (layer.data_to_world(place) for place in (0 * origin, origin))
    return np.linalg.solve(layer.affine.linear_matrix, np.subtract(point, corner))


def _spacing(layer: ImageLayer, space: tuple[int, ...]) -> tuple[float, ...] | None:
    """A pixel's sides in the viewer, in the unit of the last axis. None for plain pixels."""
    sides = np.abs(layer.scale) * np.linalg.norm(layer.affine.linear_matrix @ layer.rotate, axis=0)
    for axis in space:
        if _dimensions(layer, axis) == _dimensions(layer, -1):
            sides[axis] *= (1 * layer.units[axis]).m_as(layer.units[-1])
    spacing = tuple(sides[list(space)].tolist())
    return None if np.allclose(spacing, 1) else spacing
