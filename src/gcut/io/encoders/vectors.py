"""Polygons with their figures, as GeoJSON and GeoPackage."""

import shutil
import threading
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from gcut.io.encoders.json_lists import write_json
from gcut.io.listing import Listing
from gcut.types.arrays import Array
from gcut.types.errors import OutputError
from gcut.types.image import Georeference

# With no system at all, GDAL would take the coordinates as degrees.
_UNKNOWN_SYSTEM = 'LOCAL_CS["Unknown plane",UNIT["unknown",1]]'
_NO_DATE = "2000-01-01T00:00:00.000Z"  # So that runs agree
_GDAL_SETTINGS = threading.Lock()  # They are the whole process's.


def write_geojson(listing: Listing, path: Path) -> None:
    """Figures are attributes for a map, and `measurements` otherwise, where QuPath looks."""
    head: dict[str, Any] = {"type": "FeatureCollection"}
    if system := _coordinate_system(listing.result.image.georeference):
        # RFC 7946 dropped this member, but GDAL honours it, and reprojecting would not be exact.
        head["crs"] = {"type": "name", "properties": {"name": system}}
    write_json(path, head, {"features": _features(listing, is_map=bool(system))})


def write_geopackage(listing: Listing, path: Path) -> None:
    system = _coordinate_system(listing.result.image.georeference) or _UNKNOWN_SYSTEM
    layer = {"layer": f"{listing.noun}s", "geometry_type": "Polygon", "crs": system}
    # pyogrio takes "!" for the end of an archive's name, and refuses bytes that are not text.
    beside = str(path.absolute().parent)
    with TemporaryDirectory(
        dir=beside if beside.isprintable() and "!" not in beside else None
    ) as folder:
        draft = Path(folder, "draft.gpkg")
        for polygons, figures in listing.polygons():
            figures["unit"] = np.full(len(polygons.labels), listing.unit, object)
            _append(draft, polygons.shapes(), figures, layer)
        shutil.move(draft, path)


def _append(path: Path, shapes: Array, figures: dict[str, Array], layer: dict[str, str]) -> None:
    import pyogrio
    import shapely

    rows = shapely.to_wkb(shapes), list(figures.values()), list(figures)
    with _GDAL_SETTINGS:
        try:
            pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": _NO_DATE})
            pyogrio.raw.write(path, *rows, append=path.exists(), VERSION="1.2", **layer)
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise OutputError(f"cannot write the GeoPackage: {error}") from error
        finally:
            pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": None})


def _features(listing: Listing, is_map: bool) -> Iterator[list[dict[str, Any]]]:
    kind, unit = "detection" if listing.result.holds_objects else "annotation", listing.unit
    for polygons, columns in listing.polygons():
        del columns["label"]
        features = list(polygons.features())
        rows = zip(*((c * 1).tolist() for c in columns.values()), strict=True)  # Flags as 0 and 1
        are_known = np.column_stack([np.isfinite(column) for column in columns.values()]).tolist()
        for feature, row, is_known in zip(features, rows, are_known, strict=True):
            properties = feature["properties"]
            figures = dict(compress(zip(columns, row, strict=True), is_known))
            for_qupath = {"objectType": kind, "name": str(properties["label"])}
            properties |= (
                figures | {"unit": unit} if is_map else for_qupath | {"measurements": figures}
            )
        yield features


def _coordinate_system(georeference: Georeference | None) -> str | None:
    """GDAL's name for a map's system: a code or, failing that, the whole definition."""
    if not (georeference and georeference.transform):
        return None
    if georeference.epsg:
        return f"urn:ogc:def:crs:EPSG::{georeference.epsg}"
    return georeference.crs or _UNKNOWN_SYSTEM
