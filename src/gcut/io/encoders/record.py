"""The record of how a result was made."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from gcut import __version__
from gcut.io.listing import Listing
from gcut.types.arrays import is_lazy

if TYPE_CHECKING:
    from gcut.segmentation import Segmentation

RECORD_VERSION = 1


def write_record(listing: Listing, path: Path) -> None:
    path.write_bytes(record_json(listing))


def record_json(listing: Listing) -> bytes:
    result, measured = listing.result, listing.measured
    image, hierarchy = result.image, result.scales
    sides = ("depth", "height", "width")[-len(image.shape) :]
    record = {
        "format_version": RECORD_VERSION,
        "gcut_version": __version__,
        "n_regions": result.n_regions,
        "image": {
            "name": image.name,
            "other_files": [path.name for path in image.other_sources],
            **dict(zip(sides, image.shape, strict=True)),
            "dtype": image.pixels.dtype.name,
            "bands": image.band_names,
            "scale_and_offset_applied": image.calibration or None,
            "masked_pixels": _count_masked(result),
            "spacing": image.spacing,
            "unit": image.unit,
            "epsg": image.georeference.epsg if image.georeference else None,
            "selection": image.selection,
        },
        "measured": measured
        and {
            "name": measured.name,
            "bands": measured.band_names,
            "scale_and_offset_applied": measured.calibration or None,
        },
        "simplify": listing.simplify,
        "settings": result.settings,
        "derived": result.derived,
        "edits": [edit._asdict() for edit in result.edits],
        "scale": {
            "n_regions": result.n_regions,
            "chosen_by_method": hierarchy.n_chosen,
            "fewest": hierarchy.counts[0],
            "most": hierarchy.counts[-1],
            "stable_ranges": [stable._asdict() for stable in hierarchy.ranges],
        },
    }
    return json.dumps(plain(record), indent=2).encode() + b"\n"


def _count_masked(result: "Segmentation") -> int:
    """Lazy labels are at hand, whereas a lazy mask would mean reading the image again."""
    if (valid := result.image.valid) is None:
        return 0
    count = np.count_nonzero(~valid if result.holds_objects else result.labels == 0)
    return int(cast(Any, count).compute(scheduler="threads") if is_lazy(count) else count)


def plain(value: Any) -> Any:
    """`value` in JSON's own types, which have no NumPy scalars, NaN or infinity."""
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
