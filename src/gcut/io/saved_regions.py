"""The scales of a saved result and their steering, as arrays and entries of its header.

Reading checks what the kernels rely on: they do not look whether an index is in range.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gcut.graph.labels import put_in_raster_order
from gcut.hierarchy.dendrogram import spanning_edges
from gcut.types.arrays import Array, Int32
from gcut.types.graph import Dendrogram
from gcut.types.hierarchy import Hierarchy, StableRange
from gcut.types.markers import Marks
from gcut.types.steering import Edit, Regions, Steering

_UNMARKED = "unmarked."


def store_regions(regions: Regions, arrays: dict[str, Array], prefix: str = "") -> dict[str, Any]:
    """Add the regions' arrays to `arrays`, and return their entries for the header."""
    hierarchy, n_regions, classes, steering = regions
    own = {"atoms": hierarchy.leaves, **hierarchy.tree._asdict(), "classes": classes}
    own["marks"] = np.stack(steering.marks) if steering.marks else None
    own |= {f"given.{index}": np.stack(marks) for index, marks in enumerate(steering.given)}
    arrays |= {prefix + name: array for name, array in own.items() if array is not None}
    return {
        "n_regions": n_regions,
        "n_chosen": hierarchy.n_chosen,
        "ranges": [stable._asdict() for stable in hierarchy.ranges],
        "n_joined": hierarchy.n_joined,
        "edits": [edit._asdict() for edit in steering.edits],
        "n_given": len(steering.given),
        "parted": steering.parted,
        "unmarked": steering.unmarked and store_regions(steering.unmarked, arrays, _UNMARKED),
    }


def stored_regions(
    header: Mapping[str, Any], arrays: Mapping[str, Array], prefix: str = ""
) -> Regions:
    leaves, classes = arrays[prefix + "atoms"], arrays.get(prefix + "classes")
    tree = Dendrogram(arrays[prefix + "merges"], arrays[prefix + "heights"])
    marks, unmarked = arrays.get(prefix + "marks"), header.get("unmarked")
    steering = Steering(
        None if marks is None else _marks(marks, leaves),
        tuple(Edit(e["kind"], tuple(e["labels"]), e["n_regions"]) for e in header.get("edits", ())),
        stored_regions(unmarked, arrays, _UNMARKED) if unmarked else None,
        tuple(_marks(arrays[f"given.{n}"], leaves) for n in range(header.get("n_given", 0))),
        tuple((first, second) for first, second in header.get("parted", ())),
    )
    _require(
        (classes is None or classes.shape == leaves.shape)
        and all(_are_valid(pair, leaves) for pair in steering.parted)
        and (
            not steering.unmarked
            or np.array_equal(steering.unmarked.hierarchy.leaves < 0, leaves < 0)
        )
    )
    return Regions(_hierarchy(leaves, tree, header), header["n_regions"], classes, steering)


def _hierarchy(leaves: Array, tree: Dendrogram, header: Mapping[str, Any]) -> Hierarchy:
    n_leaves, (merges, heights) = int(leaves.max()) + 1, tree
    ranges = tuple(StableRange(**stable) for stable in header["ranges"])
    hierarchy = Hierarchy(
        leaves, n_leaves, tree, header["n_chosen"], ranges, header.get("n_joined", 0)
    )
    _require(
        leaves.dtype == merges.dtype == np.int32
        and leaves.ndim in (2, 3)
        and leaves.min() >= -1
        and n_leaves <= leaves.size
        and np.array_equal(put_in_raster_order(leaves.ravel(), n_leaves), np.arange(n_leaves))
        and merges.shape == (len(heights), 2)
        and ((merges >= 0) & (merges < n_leaves)).all()
        and spanning_edges(n_leaves, merges).all()
        and header["n_regions"] in hierarchy.counts
        and hierarchy.n_chosen in hierarchy.counts
    )
    return hierarchy


def _marks(rows: Array, leaves: Int32) -> Marks:
    places, values = rows
    _require(len(places) > 0 and _are_valid(places, leaves))
    return Marks(places, values.astype(np.int32))


def _are_valid(places: Array | tuple[int, ...], leaves: Int32) -> bool:
    return bool((leaves.take(places) >= 0).all())


def _require(is_sound: object) -> None:
    if not is_sound:
        raise ValueError("its scales do not fit together")
