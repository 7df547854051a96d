"""Where the objects of a drawn micrograph lie, as label images with 0 for the background."""

from collections.abc import Callable

import numpy as np
import PIL.Image
from PIL import ImageDraw
from scipy import ndimage
from scipy.spatial import KDTree

from gcut.types.arrays import Array
from training.drawing.fields import Random, Shape, log_uniform, waves

Outline = Callable[[], Array]  # Draws points as complex numbers, about 1 from the object's axis

_TURN = np.linspace(0, 2 * np.pi, 48, endpoint=False)


def blobs(rng: Random, longest: float = 2.2, roughest: float = 0.25) -> Outline:
    """Ellipses with wavering rims."""
    elongation, roughness = rng.uniform(0, np.log(longest)), roughest * rng.random() ** 2
    orders = np.arange(2, 10)[:, None]
    decay = rng.uniform(0.8, 2)

    def outline() -> Array:
        heights = rng.normal(0, roughness, orders.shape) / (orders - 1) ** decay
        radii = np.exp((heights * np.cos(orders * _TURN + rng.uniform(0, 7, orders.shape))).sum(0))
        stretch = np.exp(elongation * rng.uniform(0.2, 1.4))
        return radii * (stretch * np.cos(_TURN) + 1j * np.sin(_TURN))

    return outline


def polygons(rng: Random) -> Outline:
    """Crystals and grains."""
    n_corners, jitter = rng.choice([3, 4, 4, 4, 5, 6, 6, 8]), rng.choice([0, 0.05, 0.2])
    elongation = rng.choice([0, 0.3, 1.5]) * rng.random()

    def outline() -> Array:
        angles = 2 * np.pi * (np.arange(n_corners) + rng.normal(0.5, jitter, n_corners)) / n_corners
        stretch = np.exp(elongation * rng.uniform(0.5, 1.2))
        return (stretch * np.cos(angles) + 1j * np.sin(angles)) / np.cos(np.pi / n_corners) ** 0.7

    return outline


def tubes(rng: Random, length: float, bend: float, taper: float) -> Outline:
    """Rods, spindles and worms. A `taper` of 0 gives round caps, and 1 gives points."""
    along = -np.cos(np.linspace(0, np.pi, 30))

    def outline() -> Array:
        half = max(length * rng.uniform(0.6, 1.4), 1.1)
        turns = bend * (rng.normal() * along + rng.normal() * np.sin(3 * along + rng.uniform(0, 7)))
        heading = np.exp(1j * turns)
        axis = np.cumsum(heading * np.gradient(along) * half)
        caps = np.sqrt(1 - (np.abs(along) * half - half + 1).clip(0, 1) ** 2)
        sides = 1j * heading * caps * (1.001 - along**2) ** (1.5 * taper)
        return np.concatenate([axis + sides, (axis - sides)[::-1]]) - axis.mean()

    return outline


def scatter(
    shape: Shape,
    outline: Outline,
    radius: float,
    rng: Random,
    *,
    cover: float,
    clumping: float,
    overlap: float,
    variety: float = 0.15,
    disorder: float = 3.0,
    is_stacked: bool = False,
) -> Array:
    """Throw objects down until they `cover` a share of the image, or no more will fit.

    A share `clumping` of them is put beside an earlier one, and turned from it by about
    `disorder` radians. Two that overlap flatten each other, unless they are stacked.
    """
    labels, depths = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    placed: list[tuple[complex, complex, Array]] = []
    area = n_misses = 0
    while area < cover * labels.size and n_misses < 40 + len(placed) and len(placed) < 500:
        points = outline() * min(radius * np.exp(rng.normal(0, variety)), min(shape) / 3)
        centre = complex(*rng.uniform((0, 0), shape[::-1]))
        heading = np.exp(2j * np.pi * rng.random())
        if placed and rng.random() < clumping:
            centre, heading, others = placed[rng.integers(len(placed))]
            side = heading * 1j ** rng.integers(4) * np.exp(1j * rng.normal(0, 0.3 * disorder))
            shift = 1j * side * rng.normal(0, 0.25) * np.abs((others / side).imag).max()
            heading *= np.exp(1j * rng.normal(0, disorder))
            reach = (others / side).real.max() - (points * heading / side).real.min()
            centre += shift + side * reach * rng.uniform(1 - overlap, 1.04)
        box, inside = _filled(points * heading + centre, shape)
        if inside.sum() < 5 or np.mean(labels[box][inside] > 0) > overlap:
            n_misses += 1
            continue
        placed.append((centre, heading, points * heading))
        area += inside.sum()
        if not is_stacked:
            depth = ndimage.distance_transform_edt(inside)
            inside = depth > depths[box]
            depths[box][inside] = depth[inside]
        labels[box][inside] = len(placed)
    return labels


def tessellation(shape: Shape, radius: float, rng: Random, warp: float = 0.4) -> Array:
    """Wall-to-wall cells, which may differ widely in size and be drawn out."""
    count = int(shape[0] * shape[1] / (4 * radius**2)) + 3
    centres = rng.uniform((0, 0), np.subtract(shape, 1), (4 * count, 2))
    crowding = waves(shape, 5 * radius, rng)[*centres.astype(int).T]
    centres = centres[
        np.argsort(rng.uniform(0, 3) * crowding + rng.gumbel(size=4 * count))[-count:]
    ]
    places = np.indices(shape, np.float32)
    for length in (2.5 * radius, radius):
        places += [warp * rng.random() * length * waves(shape, length, rng) / 2 for _ in range(2)]
    stretch = np.eye(2) + rng.normal(0, 0.2, (2, 2)).clip(-0.4, 0.4)
    nearest = KDTree(centres @ stretch).query(np.moveaxis(places, 0, -1) @ stretch)[1]
    return np.asarray(nearest + 1, np.int32)


def lattice(shape: Shape, radius: float, rng: Random) -> Array:
    """Equal discs or rings in rows."""
    pitch = radius * log_uniform(2.05, rng.choice([3.5, 10]), rng)
    rows, columns = np.indices(shape) + rng.uniform(0, pitch, (2, 1, 1))
    distances = np.hypot(rows % pitch - pitch / 2, columns % pitch - pitch / 2)
    hole = radius * rng.uniform(0.5, 0.8) * (radius > 12 and rng.random() < 0.5)
    numbers = 1 + rows // pitch * 200 + columns // pitch
    return np.where((hole <= distances) & (distances <= radius), numbers, 0).astype(np.int32)


def _filled(points: Array, shape: Shape) -> tuple[tuple[slice, slice], Array]:
    """The part of the image about a polygon, and which of its pixels the polygon holds."""
    left, top = (max(int(part.min()) - 1, 0) for part in (points.real, points.imag))
    right, bottom = (
        min(int(points.real.max()) + 2, shape[1]),
        min(int(points.imag.max()) + 2, shape[0]),
    )
    if right <= left or bottom <= top:
        return np.s_[:0, :0], np.zeros((0, 0), bool)
    canvas = PIL.Image.new("1", (3 * (right - left), 3 * (bottom - top)))
    ImageDraw.Draw(canvas).polygon((3 * (points - complex(left, top))).view(float).tolist(), 1)
    return np.s_[top:bottom, left:right], np.asarray(canvas)[1::3, 1::3]
