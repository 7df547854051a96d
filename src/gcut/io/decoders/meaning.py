"""From stored samples to an image: colours, bands, orientation and mask."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import numpy.ma  # NumPy would load it late, and a child forked meanwhile would hang.

from gcut.io.decoders.colour import to_colours
from gcut.io.decoders.lazy import pixel_by_pixel
from gcut.io.decoders.raster import Raster
from gcut.types.arrays import Array, is_lazy
from gcut.types.errors import OptionError
from gcut.types.image import RGB, Calibration, Image, name_bands

Bands = Sequence[int | str] | int | str | None

_NODATA_TOLERANCE = 4 * float(np.finfo(np.float32).eps)


def to_image(raster: Raster, bands: Bands = None) -> Image:
    """The image is lazy if the samples are."""
    is_measured, pixels = raster.model == "bands", raster.samples
    if not is_measured and (raster.model != "rgb" or raster.profile):
        described = replace(raster, samples=np.empty(0), valid=None)
        pixels = pixel_by_pixel(partial(_colours, described), pixels)
    count = pixels.shape[-1]
    names = name_bands(count, count == 3 and not is_measured, raster.names if is_measured else ())
    chosen = choose_bands(names, bands)
    if chosen != list(range(count)):
        pixels, names = pixels[..., chosen], tuple(names[band] for band in chosen)

    stored = pixels if is_measured else raster.samples
    calibration: Calibration = ()
    if raster.model in ("bands", "rgb") and set(raster.calibration) - {(1, 0)}:
        calibration = tuple(raster.calibration[band] for band in chosen)
        scales, offsets = np.array(calibration, np.result_type(pixels.dtype, np.float32)).T
        pixels = pixel_by_pixel(partial(_calibrated, scales, offsets), pixels)

    spacing = raster.spacing
    if spacing and raster.orientation in range(5, 9):
        spacing = (*spacing[:-2], spacing[-1], spacing[-2])
    image = replace(
        Image.from_array(upright(pixels, raster.orientation, row_axis=-3), channel_axis=-1),
        is_rgb=tuple(map(str.lower, names)) == RGB,
        given_names=names,
        spacing=spacing,
        unit=raster.unit,
        offset=raster.offset,
        georeference=raster.georeference,
        geometry=raster.geometry,
        calibration=calibration,
    )
    if raster.valid is not None:
        image = image.masked(upright(raster.valid, raster.orientation))
    if raster.nodata is not None:
        image = image.masked(upright(_has_data(stored, raster.nodata), raster.orientation))
    return image


def upright(stored: Array, orientation: int, row_axis: int = -2) -> Array:
    """Undo an EXIF orientation. An unknown code leaves the picture as it is."""
    if orientation in (5, 6, 7, 8):
        stored = stored.swapaxes(row_axis, row_axis + 1)
    if orientation in (2, 3, 6, 7):
        stored = np.flip(stored, row_axis + 1)
    if orientation in (3, 4, 7, 8):
        stored = np.flip(stored, row_axis)
    return stored if is_lazy(stored) else np.ascontiguousarray(stored)


def _colours(described: Raster, samples: Array) -> Array:
    return to_colours(replace(described, samples=samples))


def _calibrated(scales: Array, offsets: Array, samples: Array) -> Array:
    with np.errstate(over="ignore"):  # Of nodata
        values: Array = samples * scales
        values += offsets
    return values


def choose_bands(names: tuple[str, ...], bands: Bands) -> list[int]:
    folded = [name.lower() for name in names]
    if bands is None:
        is_colour = sorted(folded) == sorted(RGB)  # Perhaps stored as blue, green, red.
        return [folded.index(name) for name in RGB] if is_colour else list(range(len(names)))
    numbers = {key: band for keys in (folded, names) for band, key in enumerate(keys)}
    numbers = {str(band): band for band in range(len(names))} | numbers
    chosen = []
    for band in [bands] if isinstance(bands, int | str) else bands:
        is_number = isinstance(band, int | np.integer) and 0 <= band < len(names)
        number = int(band) if is_number else numbers.get(str(band), numbers.get(str(band).lower()))
        if number is None:
            listed = ", ".join(f"{place} ({name})" for place, name in enumerate(names))
            raise OptionError(f"there is no band {band!r}: choose from {listed}")
        chosen.append(number)
    if not chosen:
        raise OptionError("bands must name at least one band")
    return chosen


def _has_data(samples: Array, nodata: float) -> Array:
    """0, and any value of 8 bits, can be a true reading: then all bands must agree on nodata."""
    differs = samples != nodata
    if (
        samples.dtype.kind == "f" and 0 < abs(nodata) < np.inf
    ):  # As in GDAL, it may have lost its last digits.
        slack = abs(nodata) * _NODATA_TOLERANCE
        differs &= (samples < np.float64(nodata - slack)) | (samples > np.float64(nodata + slack))
    could_be_read = nodata == 0 or samples.dtype.itemsize == 1
    has_data: Array = differs.any(axis=-1) if could_be_read else differs.all(axis=-1)
    return has_data
