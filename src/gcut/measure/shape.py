"""The columns of the table that give each region's size, place and shape."""

import numpy as np

from gcut.measure.tally import Tally
from gcut.types.arrays import Array, Float64
from gcut.types.image import Image

_SIZE_NAMES = {2: ("area", "perimeter"), 3: ("volume", "surface")}
_CENTROID_NAMES = ("centroid_plane", "centroid_row", "centroid_column")
_START_NAMES = ("box_front", "box_top", "box_left")
_STOP_NAMES = ("box_back", "box_bottom", "box_right")


def shape_columns(tally: Tally, image: Image) -> dict[str, Array]:
    """They follow from the tally of all of an image, whose pixels are not read."""
    n_axes, (sides, sizes) = len(image.shape), _pixel_sizes(tally, image)
    size, boundary = _SIZE_NAMES[n_axes]
    face_sizes = np.stack([np.delete(sides, axis, 1).prod(axis=1) for axis in range(n_axes)], 1)
    table: dict[str, Array] = {
        "label": tally.labels,
        "pixels": tally.pixels,
        size: tally.pixels * sizes,
        boundary: (tally.faces * face_sizes).sum(axis=1),
    }
    table |= zip(_CENTROID_NAMES[-n_axes:], tally.centroids.T, strict=True)
    table |= _places(tally.centroids.T + 0.5, image)
    table |= zip(_START_NAMES[-n_axes:], tally.starts.T, strict=True)
    table |= zip(_STOP_NAMES[-n_axes:], tally.stops.T, strict=True)

    # The ellipse or ellipsoid with the same second moments
    covariances = tally.scatter * sides[:, None] * sides[..., None] / tally.pixels[:, None, None]
    least, *_, most = np.linalg.eigvalsh(covariances).clip(min=0).T
    table["axis_major_length"], table["axis_minor_length"] = 2 * np.sqrt(
        np.multiply(n_axes + 2, (most, least))
    )
    if n_axes == 2:
        table["eccentricity"] = np.sqrt((most - least) / np.where(most > 0, most, 1))
        table["perimeter_crofton"] = crofton = _crofton_perimeters(tally, *sides.T)
        table["circularity"] = 4 * np.pi * table["area"] / crofton**2
    return table


def _pixel_sizes(tally: Tally, image: Image) -> tuple[Array, Array]:
    """The sides and the size of each region's pixels, or one row for all."""
    if image.georeference and image.unit:
        from gcut.measure.ground import varying_pixel_sizes

        if varying := varying_pixel_sizes(tally, image):
            return varying
    sides = np.array([image.spacing or (1.0,) * len(image.shape)], np.float64)
    return sides, sides.prod(axis=1)


def _crofton_perimeters(tally: Tally, height: Float64, width: Float64) -> Array:
    """By the Cauchy-Crofton formula, from how often lines in four directions cross the boundary.

    Each direction stands for the angles that are nearest to it.
    """
    slope = np.arctan2(height, width)
    by_columns, by_rows = tally.faces.T
    straight = (np.pi / 2 - slope) * width * by_columns + slope * height * by_rows
    diagonal = np.pi / 4 * height * width / np.hypot(height, width) * tally.diagonal_crossings
    return np.asarray((straight + diagonal) / 2)


def _places(centres: Float64, image: Image) -> dict[str, Array]:
    """Centres, given in pixels from the image's corner, on the map or in the image's unit."""
    places = {}
    if image.spacing:
        lengths = centres * np.array(image.spacing)[:, None]
        places = {f"centroid_{axis}": row for axis, row in zip("xyz", lengths[::-1], strict=False)}
    if image.georeference and image.georeference.transform:
        x, y = image.georeference.place(centres[-1], centres[-2])
        places |= {"centroid_x": x, "centroid_y": y}
    return places
