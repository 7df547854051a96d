"""Masks from pictures and from polygons."""

import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import numpy as np

from gcut.io.decoders.formats import decode, is_jpeg
from gcut.io.decoders.meaning import to_image
from gcut.io.decoders.request import Lazy, Request
from gcut.io.failures import blaming
from gcut.io.grids import aligned, by_windows
from gcut.io.side_files import first_existing, start_of
from gcut.types.arrays import Bool
from gcut.types.errors import InputError
from gcut.types.image import Image

_OGR_STARTS = {b"SQLi": ".gpkg", b"\0\0\x27\x0a": ".shp", b"fgb\3": ".fgb"}
_OGR_SIDES = {".gpkg": [".gpkg-wal"], ".shp": [".shx", ".dbf", ".prj"], ".fgb": []}


def read_mask(
    path: str | PathLike[str],
    like: Image | None = None,
    *,
    lazy: Lazy = False,
    max_pixels: int | None = None,
) -> Bool:
    """Read a mask for the image `like`, on whose grid it is laid if both have a place.

    It is true inside the polygons of a vector file, and where a picture is neither zero nor
    transparent. A stack is a volume.
    """
    with blaming(path := Path(path)):
        start = start_of(path) if path.is_file() else b""
        if suffix := _OGR_STARTS.get(start[:4]):
            return _inside(*_ogr_shapes(path, suffix), like)
        if re.match(rb"(\xef\xbb\xbf)?\s*[\[{]\s*[\"{]", start):
            return _inside(*_geojson_shapes(path), like)
        request = Request(str(path), max_pixels=max_pixels, lazy=lazy, stack_is_volume=True)
        mask = _picture(path, request)
        mask = aligned(like, mask) if like else mask
    return mask.pixels[..., 0]


def _picture(path: Path, request: Request) -> Image:
    raster = decode(path, request)
    # tifffile and ImageJ store true as nonzero, and then declare that zero is white.
    model = "bands" if raster.model == "inverted" else raster.model
    image = to_image(replace(raster, model=model, calibration=()))
    pixels, valid = image.pixels, image.valid
    # JPEG leaves faint ripples in the black beside every edge.
    is_lit = pixels > int(pixels.max()) // 2 if is_jpeg(path) else pixels != 0
    used = cast(Bool, is_lit.any(axis=-1))
    if valid is not None:
        # Black paint on a transparent sheet can only mean the painted part.
        is_paint = raster.nodata is None and not (used & valid).any() and not valid.all()
        used = valid if is_paint else used & valid
    return replace(image, pixels=used[..., None], valid=None)


def _geojson_shapes(path: Path) -> tuple[list[Any], str | None]:
    content = json.loads(path.read_bytes())
    return list(_polygons(content)), named_system(content)


def named_system(content: Any) -> str | None:
    """The coordinate system that GeoJSON names, if any. No link to one is followed."""
    named = content.get("crs") if isinstance(content, dict) else None
    name = named["properties"]["name"].replace("OGC:1.3:CRS84", "EPSG::4326") if named else ""
    code = re.fullmatch(r"[^\[]*EPSG[:/][\d.]*?[:/]?(\d+)", name)
    return f"EPSG:{code[1]}" if code else name or None


def _ogr_shapes(path: Path, suffix: str) -> tuple[list[Any], str | None]:
    import pyogrio.raw
    import shapely

    # pyogrio reads a path as an address, in which "!" and ";" have meanings. So it gets a copy.
    with TemporaryDirectory() as folder:
        copy = Path(shutil.copyfile(path, Path(folder, f"mask{suffix}")))
        for ending in _OGR_SIDES[suffix]:
            if side := first_existing(path.with_suffix(""), ending):
                shutil.copyfile(side, copy.with_suffix(ending))
        layers = [name for name, kind in pyogrio.list_layers(copy) if kind]
        if len(layers) != 1:
            raise InputError(f"a mask must have one layer of shapes, but this has {len(layers)}")
        described, _, shapes, _ = pyogrio.raw.read(copy, layers[0], columns=[])
    found = [shape.__geo_interface__ for shape in shapely.from_wkb(shapes) if shape]
    return list(_polygons(found)), described["crs"]


def _polygons(node: Any) -> Iterator[Any]:
    if isinstance(node, list):
        for member in node:
            yield from _polygons(member)
    elif node and node.get("type") in ("Polygon", "MultiPolygon"):
        yield node
    elif node:
        yield from _polygons([node.get(key) for key in ("features", "geometry", "geometries")])


def _inside(polygons: list[Any], system: str | None, like: Image | None) -> Bool:
    """The pixels whose centres the polygons hold. On no map, their coordinates are pixels."""
    from rasterio import features

    if not polygons:
        raise InputError("this mask holds no polygon")
    if like is None:
        return np.empty((0, 0), bool)
    polygons = in_system_of(like, polygons, system)

    def draw(transform: Any, shape: tuple[int, ...]) -> Bool:
        return cast(Bool, features.geometry_mask(polygons, shape, transform, invert=True))

    if not (inside := by_windows(like, draw, bool)).any():
        raise InputError("its polygons lie outside the image")
    return np.broadcast_to(inside, like.shape)


def in_system_of(like: Image, shapes: list[Any], system: str | None) -> list[Any]:
    """GeoJSON's geometries in the image's coordinate system, if it has one."""
    from rasterio import CRS, Env, features, warp

    place = like.georeference
    if place and place.transform and place.crs:
        if not system and np.abs([features.bounds(shape) for shape in shapes]).max() > 360:
            raise InputError("its coordinates are not degrees, but it names no coordinate system")
        system = system or "EPSG:4326"
        with Env():
            source = CRS.from_string(system) if system.startswith("EPSG:") else CRS.from_wkt(system)
            shapes = warp.transform_geom(source, place.crs, shapes)
    elif system:
        raise InputError("it lies on the map, but the image has no coordinate system")
    return shapes
