"""Outlines of regions: exact along the edges of their pixels, or simplified without gaps."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from gcut.graph.labels import connected_pieces
from gcut.runtime.kernel import in_place_kernel, kernel_part
from gcut.types.arrays import Array, Bool, Int32, Int64
from gcut.types.image import Georeference
from gcut.types.runs import expand_runs
from gcut.types.strips import row_strips


class Polygons(NamedTuple):
    """Polygons with holes, as the ragged arrays of GeoArrow and Shapely.

    Attributes
    ----------
    labels : (n,) array
    corners : (m, 2) array
        The x and y of closed rings. A polygon's outer ring is its first, and runs anticlockwise
        where y is taken to rise.
    rings, polygons : array
        Where each ring starts among the corners and each polygon among the rings, and their end.
    """

    labels: Array
    corners: Array
    rings: Array
    polygons: Array

    @classmethod
    def of_shapes(cls, labels: Array, shapes: Array) -> Self:
        """From Shapely's polygons, whose corners are those of pixels."""
        import shapely

        if not len(labels):
            return cls(labels, np.empty((0, 2), np.int32), *np.zeros((2, 1), np.int64))
        _, corners, offsets = shapely.to_ragged_array(shapely.orient_polygons(shapes))
        return cls(labels, corners.astype(np.int32), *offsets)

    def shapes(self) -> Array:
        import shapely

        kind, corners = shapely.GeometryType.POLYGON, self.corners.astype(np.float64)
        return np.asarray(shapely.from_ragged_array(kind, corners, (self.rings, self.polygons)))

    def take(self, which: Array) -> "Polygons":
        """Those at some indices, or where a mask is true."""
        rings, polygons = _regrouped(self.polygons, which)
        corners, limits = _regrouped(self.rings, rings)
        return Polygons(self.labels[which], self.corners[corners], limits, polygons)

    def placed(self, georeference: Georeference | None) -> Self:
        """The same polygons on the map, if there is one."""
        if not (georeference and georeference.transform):
            return self
        (a, b, _, d, e, _), corners = georeference.transform, self.corners
        if a * e < b * d:  # A mirror would turn the rings the wrong way.
            ends = np.repeat(self.rings[:-1] + self.rings[1:] - 1, np.diff(self.rings))
            corners = corners[ends - np.arange(len(corners))]
        return self._replace(corners=np.column_stack(georeference.place(*corners.T)))

    def features(self) -> Iterator[dict[str, Any]]:
        """A GeoJSON feature for each, with its `label`."""
        points = list(zip(*self.corners.T.tolist(), strict=True))
        rings = [points[start:stop] for start, stop in pairwise(self.rings.tolist())]
        limits = pairwise(self.polygons.tolist())
        for label, (start, stop) in zip(self.labels.tolist(), limits, strict=True):
            geometry = {"type": "Polygon", "coordinates": rings[start:stop]}
            yield {"type": "Feature", "geometry": geometry, "properties": {"label": label}}


def region_polygons(labels: Int32, simplify: float = 0) -> Polygons:
    """A polygon for each region, which must be one face-connected piece."""
    return piece_polygons(labels, simplify) if simplify else _trace(labels, with_nodes=False)


def piece_polygons(labels: Int32, simplify: float = 0) -> Polygons:
    """A polygon for each face-connected piece of a region, in raster order.

    They are simplified together, by Visvalingam and Whyatt's rule, so that neighbours keep one
    border. The label 0 takes part, and the frame stays as it is, so tiles still fit each other.
    """
    pieces, _ = connected_pieces(labels)
    found = _trace(pieces + 1, with_nodes=bool(simplify))
    columns, rows = found.corners[found.rings[found.polygons[:-1]]].T  # Of each first pixel
    found = found._replace(labels=labels[rows, columns])
    if simplify:
        import shapely

        shapes = shapely.coverage_simplify(found.shapes(), simplify, simplify_boundary=False)
        found = Polygons.of_shapes(found.labels, shapes)
    return found.take(found.labels > 0)


def _regrouped(limits: Array, which: Array) -> tuple[Int64, Int64]:
    """The items of the chosen groups, and those groups' new limits."""
    lengths = np.diff(limits)[which]
    return expand_runs(limits[:-1][which], lengths), np.append(0, lengths.cumsum())


def _trace(labels: Int32, with_nodes: bool) -> Polygons:
    """`with_nodes` adds a corner wherever the neighbour changes along a straight side."""
    # Each corner starts a side of a pixel. A ring has at least four, and a repeated end.
    n_inner = sum(np.count_nonzero(each[1:] != each[:-1]) for each in (labels, labels.T))
    n_sides = 2 * (n_inner + sum(labels.shape))
    corners = np.empty((n_sides + n_sides // 4, 2), np.int32)
    rings = np.empty((n_sides // 4, 2), np.int64)
    is_traced, count = np.zeros(labels.shape, np.bool_), 0
    for rows in row_strips(*labels.shape):
        span = rows.start, rows.stop
        count = _trace_rows(labels, span, with_nodes, is_traced, corners, rings, count)
    owners, ends = rings[:count].T
    places, limits = _regrouped(np.append(0, ends), np.argsort(owners, kind="stable"))
    present, n_rings = np.unique(owners, return_counts=True)
    return Polygons(present, corners[places], limits, np.append(0, n_rings.cumsum()))


@in_place_kernel
def _trace_rows(
    labels: Int32,
    rows: tuple[int, int],
    with_nodes: bool,
    is_traced: Bool,
    corners: Int32,
    rings: Int64,
    count: int,
) -> int:
    """Note the label and the end of each ring whose first top side of a pixel is in these rows."""
    for y in range(rows[0], rows[1]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if (y == 0 or labels[y - 1, x] != label) and label > 0 and not is_traced[y, x]:
                filled = rings[count - 1, 1] if count else 0
                rings[count, 0] = label
                rings[count, 1] = _follow(labels, x, y, with_nodes, is_traced, corners, filled)
                count += 1
    return count


@kernel_part
def _follow(
    labels: Int32,
    first_x: int,
    first_y: int,
    with_nodes: bool,
    is_traced: Bool,
    corners: Int32,
    filled: int,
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
        left_x, left_y = x + (dx + dy - 1) // 2, y + (dy - dx - 1) // 2  # Of the pixel ahead
        left = _label_at(labels, left_x, left_y)
        if left == label:
            dx, dy = dy, -dx
        elif _label_at(labels, x + (dx - dy - 1) // 2, y + (dy + dx - 1) // 2) != label:
            dx, dy = -dy, dx
        elif not with_nodes or left == _label_at(labels, left_x - dx, left_y - dy):
            continue
        filled += 1
        corners[filled, 0], corners[filled, 1] = x, y
        if x == first_x and y == first_y and dx == 1:
            return filled + 1


@kernel_part
def _label_at(labels: Int32, x: int, y: int) -> int:
    return labels[y, x] if 0 <= y < labels.shape[0] and 0 <= x < labels.shape[1] else -1
