"""Band names, pixel sizes and nodata, as OME, ImageJ and GDAL store them in a TIFF."""

import math
from contextlib import suppress
from html import unescape
from typing import Any
from xml.etree import ElementTree

import numpy as np
from tifffile import RESUNIT, TiffFile, TiffPage, TiffPageSeries

from gcut.io.units import PixelSize, in_one_unit
from gcut.types.image import RGB

GDAL_NODATA = 42113
_GDAL_METADATA = 42112
_MICROSCOPE_PIXELS_PER_CM = 1000  # Coarser resolutions are settings for print.


def nodata_value(text: str, dtype: np.dtype[Any]) -> float | None:
    """The value that GDAL's text gives for missing pixels, if their type can hold it."""
    if not text.strip():
        return None
    value = float(text.replace(",", "."))
    if dtype.kind == "f":
        # The least float is often written with too few digits, or rounded past the type's end.
        largest = float(np.finfo(dtype).max)
        is_extreme = math.isclose(abs(value), largest, rel_tol=1e-5)
        value = math.copysign(largest, value) if is_extreme else value
        return None if abs(value) > largest else value
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return int(value) if value.is_integer() and least <= value <= most else None


def band_names(tiff: TiffFile, series: TiffPageSeries, count: int) -> tuple[str, ...]:
    """A name for each band, empty where the file has none."""
    if (pixels := _ome_pixels(tiff, series)) is not None:
        names = [channel.get("Name", "") for channel in pixels.iterfind("{*}Channel")]
    elif tiff.imagej_metadata:
        labels = tiff.imagej_metadata.get("Labels", [])
        names = [label.partition("\n")[0] for label in labels] if isinstance(labels, list) else []
        if names == names[:count] * (len(names) // count):  # A stack repeats them for each slice.
            names = names[:count]
    else:
        names = _gdal_names(series.keyframe, count)
    return tuple(names) if len(names) == count else ("",) * count


def pixel_size(tiff: TiffFile, series: TiffPageSeries, axes: str) -> PixelSize:
    """The size of a pixel under the microscope along "YX" or "ZYX", and its unit."""
    page, imagej = series.keyframe, tiff.imagej_metadata
    across, down = page.resolution
    if (pixels := _ome_pixels(tiff, series)) is not None:
        sizes = [float(pixels.get(f"PhysicalSize{axis}", 0)) for axis in axes]
        return in_one_unit(sizes, [pixels.get(f"PhysicalSize{axis}Unit", "µm") for axis in axes])
    if min(across, down) <= 0:
        return None, None
    if imagej and (imagej.get("unit") or (axes == "ZYX" and "spacing" in imagej)):
        # ImageJ leaves out a depth of 1, and the units that are the same as the first.
        sides = {"Z": abs(float(imagej.get("spacing", 1))), "Y": 1 / down, "X": 1 / across}
        units = [str(imagej.get(f"{axis.lower()}unit", imagej.get("unit", ""))) for axis in axes]
        return in_one_unit([sides[axis] for axis in axes], units)
    is_fine = page.resolutionunit == RESUNIT.CENTIMETER and across >= _MICROSCOPE_PIXELS_PER_CM
    return ((1e4 / down, 1e4 / across), "µm") if is_fine and axes == "YX" else (None, None)


def _ome_pixels(tiff: TiffFile, series: TiffPageSeries) -> ElementTree.Element | None:
    if series.kind != "ome" or not tiff.ome_metadata:
        return None
    described = ElementTree.fromstring(tiff.ome_metadata).iterfind("{*}Image/{*}Pixels")
    stored = [pixels for pixels in described if pixels.find("{*}TiffData") is not None]
    pairs = zip(stored, tiff.series, strict=False)
    return next((pixels for pixels, other in pairs if other is series), None)


def _gdal_names(page: TiffPage, count: int) -> list[str]:
    """Each band's description or, failing that, its colour."""
    descriptions, colours = {}, {}
    with suppress(ElementTree.ParseError):
        for item in ElementTree.fromstring(page.tags.valueof(_GDAL_METADATA, "")):
            band, role, text = item.get("sample"), item.get("role"), item.text or ""
            if role == "description":
                descriptions[band] = unescape(text)  # GDAL escapes it twice.
            elif role == "colorinterp" and text.lower() in RGB:
                colours[band] = text.lower()
    return [(colours | descriptions).get(str(band), "") for band in range(count)]
