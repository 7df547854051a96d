"""Where an image lies on the map, in the tags of GeoTIFF."""

import math
import re
from typing import Any

from tifffile import DATATYPE, TiffPage

from gcut.io.units import PixelSize
from gcut.types.image import Georeference, MapTags

Transform = tuple[float, ...]

_PIXEL_SCALE, _TIE_POINTS, _MATRIX, _RATIONAL_POLYNOMIALS = 33550, 33922, 34264, 50844
_KEYS, _KEY_NUMBERS, _KEY_TEXTS = _SYSTEM_TAGS = (34735, 34736, 34737)
_PLACING_TAGS = (_PIXEL_SCALE, _TIE_POINTS, _MATRIX, *_SYSTEM_TAGS, _RATIONAL_POLYNOMIALS)

_MODEL, _RASTER_TYPE, _GEOGRAPHIC_CODE = 1024, 1025, 2048
_PROJECTED_CODE, _CITATION, _PROJECTION, _UNIT = 3072, 3073, 3075, 3076
_PROJECTED, _GEOGRAPHIC, _PIXEL_IS_POINT, _USER_DEFINED = 1, 2, 2, 32767

_LINEAR_UNITS = {9001: ("m", 1), 9002: ("ft", 0.3048), 9003: ("US survey ft", 1200 / 3937)}
_KNOWN_METRIC = (3857, *range(32601, 32661), *range(32701, 32761))  # Web Mercator and UTM.
_DEFINITION_PREFIX = "ESRI PE String = "  # How ArcGIS and GDAL put a whole definition in a key


def map_tags(page: TiffPage) -> MapTags:
    found = (page.tags[code] for code in _PLACING_TAGS if code in page.tags)
    return tuple((tag.code, int(tag.dtype), tag.count, _plain(tag.value)) for tag in found)


def georeference_of(tags: MapTags) -> Georeference | None:
    """None if the tags give no place, though they may name a coordinate system."""
    if not _values(tags).keys() & {_TIE_POINTS, _MATRIX, _RATIONAL_POLYNOMIALS}:
        return None
    return Georeference(_transform(tags), _epsg(_keys(tags)), tags)


def map_spacing(georeference: Georeference) -> PixelSize:
    """The size of a pixel on a projected map. In degrees it has no one size."""
    keys, definition = _keys(georeference.tags), definition_of(georeference.tags) or ""
    is_in_degrees = keys.get(_MODEL) == _GEOGRAPHIC or definition.startswith("GEOG")
    if not georeference.transform or not keys or is_in_degrees:
        return None, None
    a, b, _, d, e, _ = georeference.transform
    height, width = math.hypot(b, e), math.hypot(a, d)
    is_rectangular = math.isclose(height * width, abs(a * e - b * d), rel_tol=1e-6)
    if not is_rectangular or not 0 < height * width < math.inf:
        return None, None
    if keys.get(_UNIT) in _LINEAR_UNITS:
        return (height, width), _LINEAR_UNITS[keys[_UNIT]][0]
    return (height, width), "m" if georeference.epsg in _KNOWN_METRIC else "map unit"


def definition_of(tags: MapTags) -> str | None:
    """The coordinate system as well-known text, if the tags hold it so."""
    found = re.search(f"{_DEFINITION_PREFIX}([^|]+)", str(_values(tags).get(_KEY_TEXTS, "")))
    return found[1] if found else None


def with_transform(tags: MapTags, transform: Transform) -> MapTags:
    a, b, c, d, e, f = _shifted(transform, _origin(tags))
    matrix = (a, b, 0.0, c, d, e, 0.0, f, *(0.0,) * 7, 1.0)
    kept = (tag for tag in tags if tag[0] in _SYSTEM_TAGS)
    return (_MATRIX, int(DATATYPE.DOUBLE), len(matrix), matrix), *kept


def with_definition(tags: MapTags, definition: str) -> MapTags:
    """The same place in the coordinate system that this well-known text defines."""
    code = re.search(r'(?:AUTHORITY|ID)\["EPSG", ?"?(\d+)"?\]\]$', definition)
    is_projected, is_geographic = definition.startswith("PROJ"), definition.startswith("GEOG")
    keys = {_RASTER_TYPE: _keys(tags).get(_RASTER_TYPE, 1)}
    if is_projected and (lengths := re.findall(r'UNIT\["[^"]*", ?([\d.]+)', definition)):
        for unit, (_, metres) in _LINEAR_UNITS.items():
            if math.isclose(float(lengths[-1]), metres, rel_tol=1e-7):
                keys[_UNIT] = unit

    entries, more = [], []
    if code and int(code[1]) < _USER_DEFINED and (is_projected or is_geographic):
        keys[_MODEL] = _PROJECTED if is_projected else _GEOGRAPHIC
        keys[_PROJECTED_CODE if is_projected else _GEOGRAPHIC_CODE] = int(code[1])
    else:
        keys[_MODEL], text = _USER_DEFINED, f"{_DEFINITION_PREFIX}{definition}|"
        entries.append((_CITATION, _KEY_TEXTS, len(text.encode()), 0))
        more.append((_KEY_TEXTS, int(DATATYPE.ASCII), 0, text))
    entries += [(key, 0, 1, value) for key, value in keys.items()]
    directory = sum(sorted(entries), (1, 1, 0, len(entries)))
    kept = (tag for tag in tags if tag[0] not in _SYSTEM_TAGS)
    return *kept, (_KEYS, int(DATATYPE.SHORT), len(directory), directory), *more


def _values(tags: MapTags) -> dict[int, Any]:
    return {code: value for code, _, _, value in tags}


def _keys(tags: MapTags) -> dict[int, int]:
    """The keys that hold one number. Each has four places in the directory, after its head."""
    directory = _values(tags).get(_KEYS, ())
    entries = zip(directory[4::4], directory[5::4], directory[7::4], strict=False)
    return {key: value for key, other_tag, value in entries if not other_tag}


def _transform(tags: MapTags) -> Transform | None:
    values = _values(tags)
    if _PIXEL_SCALE in values and _TIE_POINTS in values:
        column, row, _, x, y, _ = values[_TIE_POINTS][:6]
        width, height = values[_PIXEL_SCALE][:2]
        # GDAL takes north to be up whatever the sign of the height.
        a, b, d, e = width, 0.0, 0.0, -abs(height)
        c, f = x - column * a, y - row * e
    elif _MATRIX in values:
        a, b, _, c, d, e, _, f = values[_MATRIX][:8]
    else:
        return None
    return _shifted((a, b, c, d, e, f), -_origin(tags))


def _origin(tags: MapTags) -> float:
    """Where the tags count from: the first pixel's corner, or its centre."""
    return 0.5 if _keys(tags).get(_RASTER_TYPE) == _PIXEL_IS_POINT else 0


def _shifted(transform: Transform, pixels: float) -> Transform:
    a, b, c, d, e, f = transform
    return a, b, c + (a + b) * pixels, d, e, f + (d + e) * pixels


def _epsg(keys: dict[int, int]) -> int | None:
    if _PROJECTION in keys:  # A projection that is spelled out overrides any code.
        return None
    code = keys.get(_GEOGRAPHIC_CODE if keys.get(_MODEL) == _GEOGRAPHIC else _PROJECTED_CODE)
    return code if code and code < _USER_DEFINED else None


def _plain(value: Any) -> Any:
    """A tag's value in types that JSON holds."""
    return value.tolist() if hasattr(value, "tolist") else value
