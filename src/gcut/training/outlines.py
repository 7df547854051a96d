"""Labels from outlines in GeoJSON, as QuPath, QGIS and gcut write them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from rasterio import features

from gcut.io.failures import blaming
from gcut.io.grids import by_windows
from gcut.io.masks import in_system_of, named_system
from gcut.training.examples import UNLABELLED
from gcut.types.arrays import Array
from gcut.types.errors import InputError
from gcut.types.image import Image


def read_outlines(path: Path, like: Image) -> Array:
    """Each polygon is an object, and the rest is background.

    But if any shape is background, the rest is not labelled. That is one which is called so, or a
    frame: a polygon around several others.
    """
    with blaming(path):
        if like.is_volume:
            raise InputError("outlines cannot label a volume: give a label image")
        content = json.loads(path.read_bytes())
        listed = content if isinstance(content, list) else content.get("features", [content])
        drawn = [each for each in listed if each.get("geometry")]
        if not drawn:
            raise InputError("it holds no outlines")
        placed = in_system_of(like, [each["geometry"] for each in drawn], named_system(content))
        shapes = np.array([shapely.geometry.shape(each) for each in placed])
        areas, whole = shapely.area(shapes), shapely.make_valid(shapes)
        outer, _ = shapely.STRtree(whole[areas > 0]).query(whole, "contains_properly")
        is_background = np.bincount(outer, minlength=len(shapes)) > 1
        is_background |= [_is_called_background(each.get("properties")) for each in drawn]

        rest = UNLABELLED if is_background.any() else 0
        values = np.where(is_background, 0, np.arange(len(shapes)) + 1)
        order = np.lexsort((-areas, ~is_background))  # Small objects are drawn last.
        pairs = [(shapes[at], values[at]) for at in order if areas[at] or is_background[at]]

        def draw(transform: Any, shape: tuple[int, ...]) -> Array:
            labels = np.full(shape, rest, np.int32)
            return np.asarray(features.rasterize(pairs, out=labels, transform=transform))

        if not (pairs and ((labels := by_windows(like, draw, np.int32)) != rest).any()):
            raise InputError("none of its polygons lies on the image")
        return labels


def _is_called_background(value: Any) -> bool:
    """By any attribute, by QuPath's class, or by the column of gcut's table."""
    if isinstance(value, dict):
        return bool(value.get("background")) or any(map(_is_called_background, value.values()))
    return isinstance(value, str) and value.strip().lower() == "background"
