"""The table of regions."""

import math
from itertools import pairwise

import numpy as np

from gcut.measure.tally import Tally, tally_image
from gcut.types.arrays import Array, Bool, Float64, Int32, Int64
from gcut.types.image import Image

_NEARER = 0.25
_SIZE_NAMES = {2: ("area", "perimeter"), 3: ("volume", "surface")}
_CENTROID_NAMES = ("centroid_plane", "centroid_row", "centroid_column")
_START_NAMES = ("box_front", "box_top", "box_left")
_STOP_NAMES = ("box_back", "box_bottom", "box_right")


def table_of(tally: Tally, image: Image) -> dict[str, Array]:
    """The table, from the tally of all of an image. Its pixels are not read."""
    n_axes = len(image.shape)
    spacing = image.spacing or (1.0,) * n_axes
    face_sizes = [math.prod(spacing[:axis] + spacing[axis + 1 :]) for axis in range(n_axes)]
    size, boundary = _SIZE_NAMES[n_axes]
    centroids = tally.indices.T / tally.pixels
    table: dict[str, Array] = {
        "label": tally.labels,
        "pixels": tally.pixels,
        size: tally.pixels * math.prod(spacing),
        boundary: (tally.faces * face_sizes).sum(axis=1),
    }
    table |= zip(_CENTROID_NAMES[-n_axes:], centroids, strict=True)
    table |= _places(centroids + 0.5, image)
    table |= zip(_START_NAMES[-n_axes:], tally.starts.T, strict=True)
    table |= zip(_STOP_NAMES[-n_axes:], tally.stops.T, strict=True)

    table |= {"background": is_background(tally), "on_edge": is_on_edge(tally, image.shape)}
    means, deviations = _means_and_deviations(tally)
    for band, name in enumerate(image.band_names):
        table[f"mean_{name}"] = means[band]
        table[f"std_{name}"] = deviations[band]
    table["n_neighbours"], table["neighbours"] = _neighbours(tally)
    return table


def region_boxes(labels: Int32, n_regions: int) -> Int64:
    """Each region's first index on each axis, and then those that lie just past it."""
    tally = tally_image(labels, n_regions)
    return np.hstack([tally.starts, tally.stops])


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


@np.errstate(over="ignore", invalid="ignore")  # Squares of values near the type's end
def _means_and_deviations(tally: Tally) -> tuple[Float64, Float64]:
    offsets = tally.sums.T / tally.pixels
    variances = tally.squares.T / tally.pixels - offsets**2
    return tally.firsts.T + offsets, np.sqrt(np.maximum(variances, 0))


def is_on_edge(tally: Tally, shape: tuple[int, ...]) -> Bool:
    at_ends = (tally.starts == 0) | (tally.stops == shape)
    return np.asarray((at_ends & np.greater(shape, 1)).any(axis=1))


@np.errstate(over="ignore", invalid="ignore")
def is_background(tally: Tally) -> Bool:
    """The regions that are mostly not foreground, where that is known.

    Otherwise, the region of the largest box and its pockets, if together they span all the others.
    A pocket has that region's mean to within its deviation in every band. One that touches it
    could be a faint object, and must be nearer.
    """
    if tally.foreground.shape[1] or not len(tally.labels):
        return np.asarray(2 * tally.foreground.sum(axis=1) < tally.pixels)
    means, deviations = _means_and_deviations(tally)
    widest = np.lexsort((tally.pixels, (tally.stops - tally.starts).prod(axis=1)))[-1]
    leeway = np.ones(len(tally.labels))
    leeway[tally.pairs[(tally.pairs == widest + 1).any(axis=1)] - 1] = _NEARER
    gaps = abs(means - means[:, [widest]])
    ground: Bool = np.all(gaps <= leeway * deviations[:, [widest]], axis=0)
    ground[widest] = True
    ends = np.hstack([-tally.starts, tally.stops])
    return ground & np.array_equal(ends[ground].max(axis=0), ends.max(axis=0))


def _neighbours(tally: Tally) -> tuple[Array, Array]:
    """For each region, how many others it touches, and a tuple of their labels."""
    regions, others = tally.pairs.ravel(), tally.pairs[:, ::-1].ravel()
    in_order = others[np.lexsort((others, regions))].tolist()
    counts = np.bincount(regions, minlength=len(tally.labels) + 1)
    tuples = (tuple(in_order[start:stop]) for start, stop in pairwise(counts.cumsum().tolist()))
    return counts[1:], np.fromiter(tuples, object, len(tally.labels))
