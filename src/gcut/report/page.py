"""The report: a picture, a volume or a series at full detail, with its regions."""

import json
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import Any

import numpy as np

from gcut import __version__
from gcut.hierarchy.dendrogram import cut_tree
from gcut.report.command import Command
from gcut.report.document import opening, script
from gcut.report.frames import MOST_BANDS, TILE, frame_elements, packed
from gcut.report.why import why_regions, why_tracks
from gcut.segmentation import Segmentation
from gcut.types.arrays import Array, Int32
from gcut.types.image import Image
from gcut.types.model_choice import ModelChoice

_SCRIPTS = ("store", "regions", "viewer", "gestures", "card", "count", "controls")
_LEAST_LEAVES = 2000


def result_report(result: Segmentation, command: Command) -> Iterator[str]:
    """The page in parts. It holds fine leaves and their merges, and works out the coarser cuts."""
    hierarchy = result.scales
    count = min(max(2 * result.n_regions, _LEAST_LEAVES), hierarchy.n_leaves)
    finest = result.at(count)
    shown_leaf_of = cut_tree(hierarchy.tree, hierarchy.n_leaves, count) + 1
    merges = shown_leaf_of[hierarchy.tree.merges[hierarchy.n_leaves - count :]]
    data = {
        "noun": "object" if result.holds_objects else "region",
        "saved": result.n_regions,
        "stops": sorted(n for n in {result.n_regions, count, *result.stops} if n <= count),
        "merges": packed(merges, "<i4"),
        "command": command._asdict(),
    }
    table = finest.table()
    if result.foreground is None:  # The guess holds for one scale only.
        del table["background"]
    image, choice = result.image, ModelChoice.of(result.derived)
    yield _opening(image.name or "Image", image, choice, why_regions(result), result.settings, data)
    yield from frame_elements(0, image, finest.labels, table)
    yield script(*_SCRIPTS)


def series_report(
    name: str,
    frames: Iterable[tuple[Image, Int32]],
    n_frames: int,
    table: Mapping[str, Array],
    settings: Mapping[str, Any],
    holds_objects: bool,
) -> Iterator[str]:
    """The page in parts, with one frame in memory at a time. Its leaves are the tracks."""
    starts = table["time"][np.unique(table["label"], return_index=True)[1]].tolist()
    data = {"noun": "track", "saved": len(starts), "stops": [len(starts)], "starts": starts}
    data |= {"frames": n_frames, "merges": packed(np.empty(0), "<i4")}
    for time, (image, labels) in enumerate(frames):
        if not time:
            why = why_tracks(len(starts), settings, holds_objects)
            yield _opening(name, image, ModelChoice.of(settings), why, settings, data)
        rows = slice(*table["time"].searchsorted([time, time + 1]))
        own = {heading: column[rows] for heading, column in table.items()}
        yield from frame_elements(time, image, labels.copy(), own, n_frames)
    yield script(*_SCRIPTS)


def _opening(
    name: str,
    image: Image,
    choice: ModelChoice,
    why: str,
    settings: Mapping[str, Any],
    data: dict[str, Any],
) -> str:
    n_bands = image.pixels.shape[-1]
    about = [
        " × ".join(f"{side:,}" for side in image.shape[::-1])
        + (" voxels" if image.is_volume else " pixels"),
        "RGB" if image.is_rgb else "grey" if n_bands == 1 else f"{n_bands} bands",
        image.pixels.dtype.name,
    ]
    data |= {
        "shape": image.shape,
        "aspect": image.aspect,
        "tile": TILE,
        "pixels": int(np.prod(image.shape) if image.valid is None else image.valid.sum()),
        "bands": image.band_names[:MOST_BANDS],
        "unit": (image.unit or "") if image.spacing else None,
    }
    return opening(
        "page",
        name,
        about=" · ".join(about),
        choice=escape(str(choice)),
        why=why,
        settings="".join(
            f"<dt>{escape(key)}</dt><dd>{escape(str(value))}</dd>"
            for key, value in settings.items()
            if value is not None and key != "model_digest"
        ),
        version=__version__,
        data=json.dumps(data).replace("<", r"\u003c"),
    )
