"""Exact outlines of regions, along the edges of their pixels."""

from typing import Any

import numpy as np

from gcut.runtime.kernel import kernel, kernel_part
from gcut.types.arrays import Bool, Int32, Int64
from gcut.types.errors import OutputError
from gcut.types.image import Georeference
from gcut.types.strips import row_strips

Ring = list[tuple[float, float]]


def region_features(
    labels: Int32, n_regions: int, georeference: Georeference | None = None
) -> list[dict[str, Any]]:
    """A GeoJSON feature for each region, which must be one face-connected piece."""
    if labels.ndim == 3:
        raise OutputError("a volume cannot be given as polygons: its labels, table and overlay can")
    corners, rings = _trace(labels)
    keeps_turn = True
    if georeference and georeference.transform:
        x, y = (places.tolist() for places in georeference.place(*corners.T))
        a, b, _, d, e, _ = georeference.transform
        keeps_turn = a * e > b * d  # GeoJSON wants the outer ring anticlockwise.
    else:  # Points share their numbers, which are slow to make.
        x, y = np.arange(max(labels.shape) + 1).astype(object)[corners.T]
    points = list(zip(x, y, strict=True))

    polygons: list[list[Ring]] = [[] for _ in range(n_regions)]
    start = 0
    for label, stop in zip(*rings.T.tolist(), strict=True):
        ring = points[start:stop]
        polygons[label - 1].append(ring if keeps_turn else ring[::-1])
        start = stop
    return [
        {
            "type": "Feature",
            "geometry": {"type": "Polygon", "coordinates": polygon},
            "properties": {"label": label},
        }
        for label, polygon in enumerate(polygons, 1)
    ]


def _trace(labels: Int32) -> tuple[Int32, Int64]:
    """The corners of all closed rings, and each ring's label and end. Outer rings come first."""
    # A corner is one end of a level edge. A ring has at least two such edges, and a repeated end.
    n_edges = 2 * (np.count_nonzero(labels[1:] != labels[:-1]) + labels.shape[1])
    corners = np.empty((2 * n_edges + n_edges // 2, 2), np.int32)
    rings = np.empty((n_edges // 2, 2), np.int64)
    is_traced = np.zeros(labels.shape, np.bool_)
    count = 0
    for rows in row_strips(*labels.shape):
        count = _trace_rows(labels, rows.start, rows.stop, is_traced, corners, rings, count)
    return corners[: rings[count - 1, 1] if count else 0], rings[:count]


@kernel
def _trace_rows(
    labels: Int32, start: int, stop: int, is_traced: Bool, corners: Int32, rings: Int64, count: int
) -> int:
    """Follow each ring whose first top edge of a pixel lies in these rows."""
    for y in range(start, stop):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if (y == 0 or labels[y - 1, x] != label) and label > 0 and not is_traced[y, x]:
                filled = rings[count - 1, 1] if count else 0
                rings[count, 0] = label
                rings[count, 1] = _follow(labels, x, y, is_traced, corners, filled)
                count += 1
    return count


@kernel_part
def _follow(
    labels: Int32, first_x: int, first_y: int, is_traced: Bool, corners: Int32, filled: int
) -> int:
    """Walk from corner to corner with the region on the right, starting eastwards.

    Where a region touches itself diagonally the walk turns left. Its rings then meet there, as
    simple features allow, whereas turning right would make one ring touch itself.
    """
    label = labels[first_y, first_x]
    x, y, dx, dy = first_x, first_y, 1, 0
    corners[filled, 0], corners[filled, 1] = x, y
    while True:
        if dx == 1:
            is_traced[y, x] = True
        x, y = x + dx, y + dy
        if _holds(labels, label, x + (dx + dy - 1) // 2, y + (dy - dx - 1) // 2):  # Ahead, left.
            dx, dy = dy, -dx
        elif _holds(labels, label, x + (dx - dy - 1) // 2, y + (dy + dx - 1) // 2):  # Ahead, right.
            continue
        else:
            dx, dy = -dy, dx
        filled += 1
        corners[filled, 0], corners[filled, 1] = x, y
        if x == first_x and y == first_y and dx == 1:
            return filled + 1


@kernel_part
def _holds(labels: Int32, label: int, x: int, y: int) -> bool:
    return 0 <= y < labels.shape[0] and 0 <= x < labels.shape[1] and labels[y, x] == label
