"""Where a layer lies in the viewer. Its transforms end in its own units, not the viewer's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from napari.components import Dims
from napari.layers import Layer

from gcut.types.arrays import Float64

Placement = dict[str, Any]  # A layer's transforms, units and axis names, as its arguments


def placement_over(layer: Layer, origin: Float64, widths: Float64) -> Placement:
    """That of a layer whose first pixel is at `origin` in this one's data, and `widths` wide."""
    shift = np.subtract(layer.data_to_world(origin), layer.data_to_world(0 * origin))
    return {
        "scale": layer.scale * widths,
        "translate": layer.translate + np.linalg.solve(layer.affine.linear_matrix, shift),
        "rotate": layer.rotate.copy(),
        "shear": layer.shear.copy(),
        "affine": layer.affine.affine_matrix.copy(),
        "units": tuple(layer.units),
        "axis_labels": tuple(layer.axis_labels),
    }


def in_viewer_units(placement: Placement, dims: Dims) -> Placement:
    """The same place. napari's brush misses a layer in any other units."""
    units = _viewer_units(placement["units"], dims)
    stretch = np.diag([*_factors(placement["units"], units), 1])
    return placement | {"affine": stretch @ placement["affine"], "units": units}


def nearest_pixel(layer: Layer, position: Sequence[float], dims: Dims) -> list[int]:
    """The index in a layer's data of a position in the viewer."""
    place = position[-layer.ndim :] * _factors(_viewer_units(layer.units, dims), layer.units)
    return [round(at) for at in layer.world_to_data(place)]


def pixel_sides(layer: Layer, axes: Sequence[int]) -> tuple[float, ...] | None:
    """A pixel's size along these axes, in the unit of the last one. None for plain pixels."""
    sides = np.abs(layer.scale) * np.linalg.norm(layer.affine.linear_matrix @ layer.rotate, axis=0)
    sides = (sides * _factors(layer.units, layer.units[-1:] * layer.ndim)).take(axes)
    return None if np.allclose(sides, 1) else tuple(sides.tolist())


def _viewer_units(units: Sequence[Any], dims: Dims) -> Sequence[Any]:
    """The viewer has none if its layers' units disagree, and then converts nothing."""
    return tuple(dims.units or units)[-len(units) :]


def _factors(units: Sequence[Any], wanted: Sequence[Any]) -> Float64:
    """How many of the wanted unit each unit is, or 1 if they measure different things."""
    pairs = zip(units, wanted, strict=True)
    return np.array([(1 * a).m_as(b) if a.is_compatible_with(b) else 1 for a, b in pairs], float)
