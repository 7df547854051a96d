"""xarray's arrays: named dimensions, and the attributes of the CF conventions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gcut.io.decoders.part import axis_letter
from gcut.io.decoders.raster import ColourModel, Raster
from gcut.types.errors import InputError
from gcut.types.image import ChannelAxis, Georeference, Image


def decode_xarray(array: Any, channel_axis: ChannelAxis) -> Raster:
    """Dimensions whose names say nothing are told as those of a plain array are."""
    named = {axis_letter(name): name for name in array.dims}
    if {"Y", "X"} <= named.keys() and (channel_axis == "auto" or "Q" not in named):
        order = [named[axis] for axis in "ZYXC" if axis in named]
        others = [name for name in array.dims if name not in order]
        if long := [name for name in others if array.sizes[name] > 1]:
            if "C" in named or long != [named.get("Q")]:
                raise InputError(f"choose one {long[0]}, as with .isel({long[0]}=0)")
            named["C"] = others.pop(others.index(long[0]))
            order.append(named["C"])
        array = array.squeeze(others).transpose(*order)
        channel_axis = -1 if "C" in named else None
    elif "C" in named:
        channel_axis = array.dims.index(named["C"])
    image = Image.from_array(array.data, channel_axis)
    labels = array[named["C"]].values if "C" in named else ()
    names = tuple(str(label) for label in labels if isinstance(label, str))

    marks = (array.attrs.get(key) for key in ("_FillValue", "missing_value", "nodata"))
    nodata = next((mark for mark in marks if mark is not None), None)
    model: ColourModel = "rgb" if image.is_rgb and not names else "bands"
    raster = Raster(image.pixels, model, image.valid, nodata, names=names)
    return _placed(unpacked(raster, array.attrs), array, named)


def unpacked(raster: Raster, attributes: Mapping[str, Any]) -> Raster:
    line = float(attributes.get("scale_factor", 1)), float(attributes.get("add_offset", 0))
    return replace(raster, calibration=(line,) * raster.samples.shape[-1])


def _placed(raster: Raster, array: Any, named: dict[str, Any]) -> Raster:
    """On the map, if one coordinate holds a system and those of x and y are evenly spaced."""
    systems = [c.attrs["crs_wkt"] for c in array.coords.values() if "crs_wkt" in c.attrs]
    if not systems or not all(named.get(axis) in array.coords for axis in "XY"):
        return raster
    from rasterio import CRS

    from gcut.io.georeferences import code_and_text, map_spacing

    x, y = (array[named[axis]].values.astype(float) for axis in "XY")
    steps = np.diff(x), np.diff(y)
    if raster.samples.ndim > 3 or not all(s.size and np.allclose(s, s[0], 0.01, 0) for s in steps):
        return raster
    a, e = (step.mean() for step in steps)
    transform = tuple(map(float, (a, 0, x[0] - a / 2, 0, e, y[0] - e / 2)))
    place = Georeference(transform, *code_and_text(CRS.from_wkt(systems[0])))
    spacing, unit = map_spacing(place, raster.samples.shape)
    return replace(raster, georeference=place, spacing=spacing, unit=unit)
