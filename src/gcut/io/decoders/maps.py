"""A raster's place on the map and its missing pixels, from its own tags and its side files."""

import math
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from gcut.io.decoders import geotiff
from gcut.io.decoders.geotiff import Transform
from gcut.io.decoders.raster import Raster
from gcut.io.decoders.request import Request
from gcut.io.decoders.tiff import decode_tiff
from gcut.io.decoders.tiff_metadata import nodata_value
from gcut.io.failures import blaming
from gcut.io.side_files import SideFiles
from gcut.types.arrays import is_lazy
from gcut.types.errors import InputError
from gcut.types.image import MapTags


def on_the_map(raster: Raster, path: Path) -> Raster:
    """As in GDAL, `.aux.xml` outranks the file's own tags, and they outrank a world file."""
    if raster.samples.ndim > 3:
        return raster
    sides, tags = SideFiles.of(path), raster.map_tags
    if sides.world and not geotiff.georeference_of(tags):
        with blaming(sides.world.name):
            tags = geotiff.with_transform(tags, _world_transform(sides.world))
    if sides.metadata:
        with blaming(sides.metadata.name):
            metadata = ElementTree.parse(sides.metadata).getroot()
            tags = _with_metadata(tags, metadata)
            if nodata := metadata.findtext("PAMRasterBand/NoDataValue"):
                raster = replace(raster, nodata=nodata_value(nodata, raster.samples.dtype))
    if sides.mask:
        with blaming(sides.mask.name):
            raster = _with_mask(raster, sides.mask)

    georeference = geotiff.georeference_of(tags)
    if georeference and not georeference.has_coordinate_system and sides.system:
        with blaming(sides.system.name):
            text = sides.system.read_text("utf-8-sig", errors="replace")
            georeference = geotiff.georeference_of(_with_system(tags, text))
    if not georeference:
        return raster
    spacing, unit = geotiff.map_spacing(georeference)
    # Map software ignores the orientation tag.
    return replace(raster, georeference=georeference, spacing=spacing, unit=unit, orientation=1)


def _world_transform(path: Path) -> Transform:
    """A world file places the centre of the first pixel. Some have decimal commas."""
    a, d, b, e, x, y = _six_numbers(path.read_text("utf-8-sig").replace(",", ".").split())
    return a, b, x - (a + b) / 2, d, e, y - (d + e) / 2


def _with_metadata(tags: MapTags, metadata: ElementTree.Element) -> MapTags:
    if numbers := metadata.findtext("GeoTransform"):
        c, a, b, f, d, e = _six_numbers(numbers.split(","))
        tags = geotiff.with_transform(tags, (a, b, c, d, e, f))
    return _with_system(tags, metadata.findtext("SRS", ""))


def _with_system(tags: MapTags, text: str) -> MapTags:
    """Only well-known text is understood, and not the lists of keywords that came before it."""
    definition = "".join(line.strip() for line in text.splitlines())
    return geotiff.with_definition(tags, definition) if definition.endswith("]") else tags


def _six_numbers(words: list[str]) -> Transform:
    numbers = tuple(map(float, words[:6]))
    if len(numbers) < 6 or not all(map(math.isfinite, numbers)):
        raise InputError("a place on the map needs six numbers")
    return numbers


def _with_mask(raster: Raster, path: Path) -> Raster:
    request = Request(path.name, lazy=is_lazy(raster.samples), max_pixels=raster.samples.size)
    used = (decode_tiff(path, request).samples != 0).all(axis=-1)
    if used.shape != raster.samples.shape[:-1]:
        raise InputError("this mask has another size than the image")
    return raster.masked(used)
