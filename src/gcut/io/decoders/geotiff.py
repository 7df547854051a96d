"""Where a GeoTIFF lies on the map."""

import math
from typing import Any

from tifffile import TiffPage

from gcut.io.units import PixelSize
from gcut.model.image import Georeference

_PIXEL_SCALE, _TIE_POINTS, _MATRIX = 33550, 33922, 34264
_GEO_KEYS, _RATIONAL_POLYNOMIALS = (34735, 34736, 34737), 50844
_PLACING_TAGS = (_PIXEL_SCALE, _TIE_POINTS, _MATRIX, *_GEO_KEYS, _RATIONAL_POLYNOMIALS)
_GEOGRAPHIC_MODEL, _PIXEL_IS_POINT, _USER_DEFINED = 2, 2, 32767
_LINEAR_UNITS = {9001: "m", 9002: "ft", 9003: "US survey ft"}
_KNOWN_METRIC = (3857, *range(32601, 32661), *range(32701, 32761))  # Web Mercator and UTM.


def georeference_of(page: TiffPage) -> Georeference | None:
    """The page's georeference, if it has one."""
    if not any(code in page.tags for code in (_TIE_POINTS, _MATRIX, _RATIONAL_POLYNOMIALS)):
        return None
    found = (page.tags[code] for code in _PLACING_TAGS if code in page.tags)
    tags = tuple((tag.code, int(tag.dtype), tag.count, _plain(tag.value)) for tag in found)
    keys = page.geotiff_tags or {}
    return Georeference(_transform(page, keys), _epsg(keys), tags)


def map_spacing(page: TiffPage, georeference: Georeference) -> PixelSize:
    """The size of a pixel on a projected map. In degrees it has no one size."""
    keys = page.geotiff_tags or {}
    if not georeference.transform or not keys or _is_geographic(keys):
        return None, None
    a, b, _, d, e, _ = georeference.transform
    height, width = math.hypot(b, e), math.hypot(a, d)
    is_rectangular = math.isclose(height * width, abs(a * e - b * d), rel_tol=1e-6)
    if not is_rectangular or not 0 < height * width < math.inf:
        return None, None
    implied = "m" if georeference.epsg in _KNOWN_METRIC else "map unit"
    return (height, width), _LINEAR_UNITS.get(keys.get("ProjLinearUnitsGeoKey", 0), implied)


def _transform(page: TiffPage, keys: dict[str, Any]) -> tuple[float, ...] | None:
    if _PIXEL_SCALE in page.tags and _TIE_POINTS in page.tags:
        column, row, _, x, y, _ = page.tags.valueof(_TIE_POINTS)[:6]
        width, height = page.tags.valueof(_PIXEL_SCALE)[:2]
        # GDAL takes north to be up whatever the sign of the height.
        a, b, d, e = width, 0.0, 0.0, -abs(height)
        c, f = x - column * a, y - row * e
    elif _MATRIX in page.tags:
        a, b, _, c, d, e, _, f = page.tags.valueof(_MATRIX)[:8]
    else:
        return None
    if keys.get("GTRasterTypeGeoKey") == _PIXEL_IS_POINT:
        c, f = c - (a + b) / 2, f - (d + e) / 2
    return a, b, c, d, e, f


def _epsg(keys: dict[str, Any]) -> int | None:
    if "ProjCoordTransGeoKey" in keys:  # A projection that is spelled out overrides any code.
        return None
    code = keys.get("GeographicTypeGeoKey" if _is_geographic(keys) else "ProjectedCSTypeGeoKey")
    return int(code) if code and code < _USER_DEFINED else None


def _is_geographic(keys: dict[str, Any]) -> bool:
    return keys.get("GTModelTypeGeoKey") == _GEOGRAPHIC_MODEL


def _plain(value: Any) -> Any:
    """A tag's value in types that JSON holds."""
    return value.tolist() if hasattr(value, "tolist") else value
