"""The scales of a saved result and their steering, as arrays and entries of its header.

Reading checks what the kernels rely on: they do not look whether an index is in range.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gcut.graph.labels import put_in_raster_order
from gcut.hierarchy.dendrogram import spanning_edges
from gcut.types.arrays import Array, Ints
from gcut.types.graph import MergeTree
from gcut.types.hierarchy import Scales, StableRange
from gcut.types.markers import Marks
from gcut.types.steering import Edit, Regions, Steering

_UNMARKED = "unmarked."


def store_regions(regions: Regions, arrays: dict[str, Array], prefix: str = "") -> dict[str, Any]:
    """Add the regions' arrays to `arrays`, and return their entries for the header."""
    scales, n_regions, classes, steering = regions
    own = {"atoms": scales.atoms, **scales.tree._asdict(), "classes": classes}
    own["marks"] = np.stack(steering.marks) if steering.marks else None
    own |= {f"given.{index}": np.stack(marks) for index, marks in enumerate(steering.given)}
    arrays |= {prefix + name: array for name, array in own.items() if array is not None}
    return {
        "n_regions": n_regions,
        "n_chosen": scales.n_chosen,
        "ranges": [stable._asdict() for stable in scales.ranges],
        "n_joined": scales.n_joined,
        "edits": [edit._asdict() for edit in steering.edits],
        "n_given": len(steering.given),
        "parted": steering.parted,
        "unmarked": steering.unmarked and store_regions(steering.unmarked, arrays, _UNMARKED),
    }


def stored_regions(
    header: Mapping[str, Any], arrays: Mapping[str, Array], prefix: str = ""
) -> Regions:
    atoms, classes = arrays[prefix + "atoms"], arrays.get(prefix + "classes")
    tree = MergeTree(arrays[prefix + "merges"], arrays[prefix + "heights"])
    marks, unmarked = arrays.get(prefix + "marks"), header.get("unmarked")
    steering = Steering(
        None if marks is None else _marks(marks, atoms),
        tuple(Edit(e["kind"], tuple(e["labels"]), e["n_regions"]) for e in header.get("edits", ())),
        stored_regions(unmarked, arrays, _UNMARKED) if unmarked else None,
        tuple(_marks(arrays[f"given.{n}"], atoms) for n in range(header.get("n_given", 0))),
        tuple((first, second) for first, second in header.get("parted", ())),
    )
    _require(
        (classes is None or classes.shape == atoms.shape)
        and all(_are_valid(pair, atoms) for pair in steering.parted)
        and (not steering.unmarked or np.array_equal(steering.unmarked.scales.atoms < 0, atoms < 0))
    )
    return Regions(_scales(atoms, tree, header), header["n_regions"], classes, steering)


def _scales(atoms: Array, tree: MergeTree, header: Mapping[str, Any]) -> Scales:
    n_atoms, (merges, heights) = int(atoms.max()) + 1, tree
    ranges = tuple(StableRange(**stable) for stable in header["ranges"])
    scales = Scales(atoms, n_atoms, tree, header["n_chosen"], ranges, header.get("n_joined", 0))
    _require(
        atoms.dtype == merges.dtype == np.int32
        and atoms.ndim in (2, 3)
        and atoms.min() >= -1
        and n_atoms <= atoms.size
        and np.array_equal(put_in_raster_order(atoms.ravel(), n_atoms), np.arange(n_atoms))
        and merges.shape == (len(heights), 2)
        and ((merges >= 0) & (merges < n_atoms)).all()
        and spanning_edges(n_atoms, merges).all()
        and header["n_regions"] in scales.counts
        and scales.n_chosen in scales.counts
    )
    return scales


def _marks(rows: Array, atoms: Ints) -> Marks:
    places, values = rows
    _require(len(places) > 0 and _are_valid(places, atoms))
    return Marks(places, values.astype(np.int32))


def _are_valid(places: Array | tuple[int, ...], atoms: Ints) -> bool:
    return bool((atoms.take(places) >= 0).all())


def _require(is_sound: object) -> None:
    if not is_sound:
        raise ValueError("its scales do not fit together")
