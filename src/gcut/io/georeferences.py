"""A map's place as GDAL reads it, as the tags of GeoTIFF, and as the size of a pixel."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import rasterio
import tifffile
from rasterio import CRS, Affine, MemoryFile
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC

from gcut.io.failures import unwarned
from gcut.measure.ground import MOST_DISTORTION, ground_steps
from gcut.types.image import Georeference
from gcut.types.units import UNITS, PixelSize

Tags = Sequence[tuple[int, int, int, Any]]  # Code, type, count and value

_KEYS = 34735
_PLACING_TAGS = (33550, 33922, 34264, _KEYS, 34736, 34737, 50844)


def georeference_of(dataset: Any) -> Georeference | None:
    """None if GDAL finds no place, though it may find a coordinate system."""
    points, their_system = dataset.gcps
    transform = None if dataset.transform.is_identity else tuple(dataset.transform)[:6]
    if not (transform or points or dataset.rpcs):
        return None
    return Georeference(
        transform,
        *code_and_text(dataset.crs or their_system),
        tuple((point.row, point.col, point.x, point.y, point.z) for point in points),
        dataset.rpcs and dataset.rpcs.to_gdal(),
    )


def code_and_text(system: Any) -> tuple[int | None, str | None]:
    """A system that only resembles one of EPSG's, as in other units, does not get its code."""
    if not system:
        return None, None
    return system.to_epsg(confidence_threshold=90), system.to_wkt()


def geotiff_tags(georeference: Georeference, flavour: str = "STANDARD") -> Tags:
    """The tags that GDAL writes for this place."""
    transform, _, system, points, polynomials = georeference
    place = {
        "crs": system,
        "transform": transform and Affine(*transform),
        "gcps": None if transform else [GroundControlPoint(*point) for point in points],
        "rpcs": polynomials and RPC.from_gdal(polynomials),
    }
    with unwarned(), rasterio.Env(), MemoryFile() as file:
        file.open("GTiff", 1, 1, 1, dtype="uint8", geotiff_keys_flavor=flavour, **place).close()
        with tifffile.TiffFile(io.BytesIO(file.read())) as tiff:
            found = (tag for tag in tiff.pages.first.tags if tag.code in _PLACING_TAGS)
            tags = _writable([(tag.code, tag.dtype, tag.count, tag.value) for tag in found])
    # GeoTIFF has no keys for some projections, but ESRI's flavour holds any as text.
    is_lost = system and flavour == "STANDARD" and all(tag[0] != _KEYS for tag in tags)
    return geotiff_tags(georeference, "ESRI_PE") if is_lost else tags


def georeference_in(tags: Tags) -> Georeference | None:
    """What GDAL makes of the tags of a GeoTIFF."""
    tifffile.imwrite(tiff := io.BytesIO(), np.zeros((1, 1), np.uint8), extratags=_writable(tags))
    with unwarned(), MemoryFile(tiff.getvalue()) as file, file.open() as dataset:
        return georeference_of(dataset)


def _writable(tags: Tags) -> list[Any]:
    """tifffile refuses text that is not ASCII, but takes its bytes."""
    return [(*tag, value.encode() if isinstance(value, str) else value) for *tag, value in tags]


def map_spacing(georeference: Georeference, shape: tuple[int, ...]) -> PixelSize:
    """A pixel's size on the map or, where the map distorts it, the middle one's on the ground."""
    if not (georeference.transform and georeference.crs):
        return None, None
    a, b, _, d, e, _ = georeference.transform
    sides = math.hypot(b, e), math.hypot(a, d)
    is_rectangular = math.isclose(math.prod(sides), abs(a * e - b * d), rel_tol=1e-6)
    if not is_rectangular or not 0 < math.prod(sides) < math.inf:
        return None, None
    with rasterio.Env():
        system = CRS.from_wkt(georeference.crs)
        on_ground, metres = _ground_sides(georeference, shape), system.units_factor[1]
    if system.is_geographic:
        return on_ground, "m" if on_ground else None
    if on_ground and not np.allclose(np.multiply(sides, metres), on_ground, MOST_DISTORTION):
        sides = on_ground[0] / metres, on_ground[1] / metres
    unit = next((name for name, unit in UNITS.items() if math.isclose(unit.metres, metres)), None)
    return (sides, unit) if unit else ((sides[0] * metres, sides[1] * metres), "m")


def _ground_sides(georeference: Georeference, shape: tuple[int, ...]) -> tuple[float, ...] | None:
    """The middle pixel's height and width in metres. None if it does not lie on the Earth."""
    steps = ground_steps(georeference, *np.c_[list(shape[:2])] / 2)
    sides = [0.0] if steps is None else np.linalg.norm(steps[:, 0], axis=-1)
    return tuple(float(f"{side:.7g}") for side in sides) if min(sides) > 0 else None
