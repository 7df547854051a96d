"""The finest regions of a report, from which the page works out every coarser scale."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np

from gcut.hierarchy.dendrogram import cut_tree
from gcut.render.slices import nearest
from gcut.segmentation import Segmentation
from gcut.types.arrays import Array

_LEAST_LEAVES = 2000
_MOST_BANDS = 12  # More would not fit beside the pointer.
_PLACES = {
    "pixels": "pixels",
    "x": "centroid_column",
    "y": "centroid_row",
    "left": "box_left",
    "top": "box_top",
    "right": "box_right",
    "bottom": "box_bottom",
}


def describe_leaves(result: Segmentation, height: int, width: int) -> dict[str, Any]:
    """The leaves' map at the given size, their merges, and their figures at full size."""
    hierarchy = result.scales
    count = min(max(2 * result.n_regions, _LEAST_LEAVES), hierarchy.n_leaves)
    finest = result.at(count)
    shown_leaf_of = cut_tree(hierarchy.tree, hierarchy.n_leaves, count) + 1
    bands = result.image.band_names[:_MOST_BANDS]
    columns = dict(_PLACES)
    for band, name in enumerate(bands):
        columns |= {f"mean {band}": f"mean_{name}", f"deviation {band}": f"std_{name}"}
    table = finest.table()
    return {
        "count": count,
        "height": height,
        "width": width,
        "map": _packed(nearest(finest.labels, height, width), "<i4"),
        "merges": _packed(
            shown_leaf_of[hierarchy.tree.merges[hierarchy.n_leaves - count :]], "<i4"
        ),
        "bands": bands,
        "columns": list(columns),
        "figures": _packed(np.column_stack([table[name] for name in columns.values()]), "<f8"),
    }


def _packed(numbers: Array, kind: str) -> str:
    # Not a PNG: browsers that resist fingerprinting alter the pixels read from a canvas.
    return b64encode(zlib.compress(numbers.astype(kind).tobytes())).decode()
