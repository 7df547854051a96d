"""Regions as a COCO data set."""

import json
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from gcut import __version__
from gcut.io.encoders.json_lists import write_json
from gcut.io.listing import Listing


def write_coco(listing: Listing, path: Path) -> None:
    """A data set of one image, with an annotation for each region."""
    import numpy as np

    from gcut.measure.run_lengths import coco_counts
    from gcut.measure.tally import tally_image

    result = listing.loaded
    labels, (height, width) = result.labels, result.image.shape
    tally = tally_image(labels, result.n_regions)
    rows = np.column_stack([tally.labels, tally.pixels, tally.starts, tally.stops]).tolist()
    texts = coco_counts(labels, result.n_regions)
    annotations = [
        {
            "id": label,
            "image_id": 1,
            "category_id": 1,
            "label": label,
            "iscrowd": 0,
            "area": area,
            "bbox": [left, top, right - left, bottom - top],
            "segmentation": {"size": [height, width], "counts": counts},
        }
        for (label, area, top, left, bottom, right), counts in zip(rows, texts, strict=True)
    ]
    picture = {"id": 1, "file_name": listing.file, "height": height, "width": width}
    write_json(path, _head(listing.noun), {"images": [[picture]], "annotations": [annotations]})


def join_coco(parts: Mapping[str, Path], path: Path) -> None:
    """One data set from those of single images, by the names that the images are to have."""
    pictures: list[dict[str, Any]] = []
    ids = count(1)

    def annotations() -> Iterator[list[Any]]:
        for number, (name, part) in enumerate(parts.items(), 1):
            own = json.loads(part.read_bytes())
            pictures.append(own["images"][0] | {"id": number, "file_name": name})
            yield [each | {"id": next(ids), "image_id": number} for each in own["annotations"]]

    first = next((json.loads(part.read_bytes()) for part in parts.values()), _head("region"))
    head = _head(first["categories"][0]["name"])
    write_json(path, head, {"annotations": annotations(), "images": [pictures]})


def _head(noun: str) -> dict[str, Any]:
    about = {"description": f"{noun.title()}s found by gcut {__version__}"}
    return {"info": about, "categories": [{"id": 1, "name": noun}]}
