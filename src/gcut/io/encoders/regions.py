"""Regions one by one: a table, polygons and run lengths."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np

from gcut import __version__
from gcut.io.encoders.record import plain
from gcut.measure.run_lengths import coco_counts
from gcut.measure.tally import tally_image
from gcut.segmentation import Segmentation
from gcut.types.image import Image

_FORMULA_STARTS = ("=", "+", "-", "@")
_LONGEST_CELL = 32_767  # Excel spills a longer one into rows of its own.


def write_table(result: Segmentation, path: Path) -> None:
    """The table, with the unit and the file's name in each row so that tables can be joined."""
    image = result.image
    columns = {name: values.tolist() for name, values in result.table().items()}
    lists = (" ".join(map(str, labels)) for labels in columns["neighbours"])
    columns["neighbours"] = [cell if len(cell) <= _LONGEST_CELL else "" for cell in lists]
    for name, value in (("unit", _unit_of(image)), ("file", image.name or "")):
        columns[name] = [_as_text(value)] * result.n_regions
    with path.open("x", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_as_text, columns))
        writer.writerows(zip(*columns.values(), strict=True))


def write_polygons(result: Segmentation, path: Path) -> None:
    """Figures are attributes for a map, and `measurements` otherwise, where QuPath looks."""
    image = result.image
    head: dict[str, Any] = {"type": "FeatureCollection"}
    is_map = bool(image.georeference and image.georeference.transform)
    if name := coordinate_system(image):
        # RFC 7946 dropped this member, but GDAL honours it, and reprojecting would not be exact.
        head["crs"] = {"type": "name", "properties": {"name": name}}

    features, table = result.polygons()["features"], result.table()
    table |= {name: column.astype(int) for name, column in table.items() if column.dtype == bool}
    columns = {name: plain(table[name]) for name in table if name not in ("label", "neighbours")}
    unit = {"unit": _unit_of(image)}
    for feature, *row in zip(features, *columns.values(), strict=True):
        properties = feature["properties"]
        figures = {key: value for key, value in zip(columns, row, strict=True) if value is not None}
        annotation = {"objectType": "annotation", "name": str(properties["label"])}
        properties |= figures | unit if is_map else annotation | {"measurements": figures}
    _write_json({**head, "features": features}, path)


def coordinate_system(image: Image) -> str | None:
    """GDAL's name for a map's system: a code or, failing that, the whole definition."""
    if not (image.georeference and image.georeference.transform):
        return None
    if image.georeference.epsg:
        return f"urn:ogc:def:crs:EPSG::{image.georeference.epsg}"
    return image.georeference.crs


def write_coco(result: Segmentation, path: Path) -> None:
    """A COCO data set of one image, with an annotation for each region."""
    labels, (height, width) = result.labels, result.image.shape
    tally = tally_image(labels, result.n_regions)
    rows = np.column_stack([tally.labels, tally.pixels, tally.starts, tally.stops]).tolist()
    texts = coco_counts(labels, result.n_regions)
    annotations = [
        {
            "id": label,
            "image_id": 1,
            "category_id": 1,
            "iscrowd": 0,
            "area": area,
            "bbox": [left, top, right - left, bottom - top],
            "segmentation": {"size": [height, width], "counts": counts},
        }
        for (label, area, top, left, bottom, right), counts in zip(rows, texts, strict=True)
    ]
    picture = {"id": 1, "file_name": result.image.name or "", "height": height, "width": width}
    data_set = {
        "info": {"description": f"Regions found by gcut {__version__}"},
        "images": [picture],
        "categories": [{"id": 1, "name": "region"}],
        "annotations": annotations,
    }
    _write_json(data_set, path)


def _unit_of(image: Image) -> str:
    return image.unit or ("" if image.spacing else "pixel")


def _as_text(cell: str) -> str:
    """A cell that a spreadsheet will not run, even one that splits at semicolons or tabs."""
    parts = " ".join(cell.split()).split(";")
    is_formula = (part.lstrip(' "').startswith(_FORMULA_STARTS) for part in parts)
    return ";".join("'" * risky + part for part, risky in zip(parts, is_formula, strict=True))


def _write_json(content: dict[str, Any], path: Path) -> None:
    text = json.dumps(content, separators=(",", ":"), check_circular=False)
    path.write_bytes(text.encode() + b"\n")
