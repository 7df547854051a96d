"""The size of a map's pixels on the ground."""

import math
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
import rasterio
from rasterio import warp

from gcut.types.arrays import Array, Float64
from gcut.types.image import Georeference, Image

if TYPE_CHECKING:  # Reading a map needs no Numba.
    from gcut.measure.tally import Tally

MOST_DISTORTION = 0.01  # Within this, lengths are those on the map's plane, as surveyors take them.

_GEOCENTRIC = "EPSG:4978"
_NODES = 65  # Along each side of the image


def ground_steps(georeference: Georeference, rows: Array, columns: Array) -> Float64 | None:
    """(2, points, 3) vectors in metres, of a step down and a step across by one pixel.

    None unless all the points lie on the Earth.
    """
    rows, columns = np.array([[-1, 1, 0, 0], [0, 0, -1, 1]])[..., None] / 2 + [[rows], [columns]]
    x, y = georeference.place(columns.ravel(), rows.ravel())
    with suppress(Exception), rasterio.Env():  # rasterio's errors from GDAL have no public base.
        points = np.array(warp.transform(georeference.crs, _GEOCENTRIC, x, y, np.zeros_like(x)))
        if np.isfinite(points).all():
            return np.diff(points.T.reshape(2, 2, -1, 3), axis=1)[:, 0]
    return None


def varying_pixel_sizes(tally: "Tally", image: Image) -> tuple[Array, Array] | None:
    """The mean sides and area of each region's pixels, if the map's scale is not true everywhere.

    The mean is over the sigma points of the region (Julier and Uhlmann's unscented transform).
    """
    place = image.georeference
    if image.is_volume or not (place and place.transform and place.crs and image.spacing):
        return None
    nodes = np.meshgrid(*(np.linspace(0.5, n - 0.5, _NODES) for n in image.shape), indexing="ij")
    if (steps := ground_steps(place, *map(np.ravel, nodes))) is None:
        return None
    system, (a, b, _, d, e, _) = rasterio.CRS.from_wkt(place.crs), place.transform
    metres = 1 if image.unit == "m" else system.units_factor[1]
    sides = np.linalg.norm(steps, axis=-1) / metres
    on_map = np.multiply([[math.hypot(b, e)], [math.hypot(a, d)]], system.units_factor[1] / metres)
    if not system.is_geographic and np.allclose(on_map, sides, MOST_DISTORTION):
        return None

    from scipy.ndimage import map_coordinates

    areas = np.linalg.norm(np.cross(*steps), axis=-1) / metres**2
    variances, axes = np.linalg.eigh(tally.scatter / tally.pixels[:, None, None])
    arms = axes * np.sqrt(2 * variances.clip(min=0))[:, None]
    points = tally.centroids[..., None] + np.concatenate([arms, -arms], axis=2)
    points *= (_NODES - 1) / np.maximum(np.subtract(image.shape, 1), 1)[:, None]
    height, width, area = (
        map_coordinates(grid, points.swapaxes(0, 1), order=1, mode="nearest").mean(axis=1)
        for grid in np.reshape([*sides, areas], (3, _NODES, _NODES))
    )
    return np.column_stack([height, width]), area
