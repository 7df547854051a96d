"""The inputs. Nothing in gcut was fitted or tuned on them."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import PIL.Image
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import data
from skimage.measure import label

from gcut.types.arrays import Array, Int32, UInt8

SHAPE = (321, 481)  # That of BSDS500's photos
_MOSAIC = (2, 5)


class Case(NamedTuple):
    """An image with its bands last, unless it is grey. A photo's `truth` is only a stand-in."""

    pixels: UInt8
    truth: Int32
    markers: Int32
    is_true: bool

    @property
    def channel_axis(self) -> int | None:
        return -1 if self.pixels.ndim > self.truth.ndim else None


def enlarged_photo(name: str, width: int, height: int) -> UInt8:
    """One of scikit-image's samples, with a sensor's noise at the new size."""
    photo = np.array(PIL.Image.fromarray(getattr(data, name)()).resize((width, height)))
    rng = np.random.default_rng(0)
    for row in photo:
        row[...] = (row + rng.normal(0.5, 3, row.shape)).clip(0, 255)
    return photo


def _photo(name: str, shape: tuple[int, int]) -> Case:
    coarse = PIL.Image.fromarray(_patches(tuple(np.minimum(shape, SHAPE)), 6))
    truth = np.array(coarse.resize(shape[::-1], PIL.Image.Resampling.NEAREST))
    return Case(enlarged_photo(name, *shape[::-1]), truth, _clicks(truth), is_true=False)


def _scene(shape: tuple[int, ...], n_regions: int, n_bands: int) -> Case:
    """Patches of random colours, blurred, mottled and noisy."""
    rng, truth = np.random.default_rng(n_regions), _patches(shape, n_regions)
    steps = np.linspace(30, 225, truth.max())
    clean = np.column_stack([rng.permutation(steps) for _ in range(n_bands)])[truth - 1]
    blur = partial(ndimage.gaussian_filter, axes=range(len(shape)))
    mottle = blur(rng.normal(size=clean.shape), 3)
    pixels = blur(clean, 0.6) + 3 * mottle / mottle.std() + rng.normal(0, 5, clean.shape)
    normalised = np.squeeze(pixels.clip(0, 255).astype(np.uint8))
    return Case(normalised, truth, _clicks(truth), is_true=True)


def _patches(shape: tuple[int, ...], count: int) -> Int32:
    """Voronoi cells with wavy borders, numbered from 1."""
    places = np.moveaxis(np.indices(shape), 0, -1)
    pitch = (np.prod(shape) / count) ** (1 / len(shape))
    waves = pitch / 12 * np.sin(np.roll(places, 1, axis=-1) * 6 / pitch)
    centres = np.random.default_rng(count).uniform(0, shape, (count, len(shape)))
    nearest = KDTree(centres).query(places + waves)[1]
    return label(nearest + 1).astype(np.int32)


def _clicks(truth: Int32, n_values: int = 12) -> Int32:
    """A dot in the middle of each region. Beyond `n_values`, the markers' values repeat."""
    markers = np.zeros_like(truth)
    for index, box in enumerate(ndimage.find_objects(truth)):
        dot = tuple(
            slice(max((s.start + s.stop) // 2 - 2, 0), (s.start + s.stop) // 2 + 3) for s in box
        )
        markers[dot][truth[dot] == index + 1] = index % n_values + 1
    return markers


def _ten_times(name: str) -> Case:
    """A mosaic of ten mirror images, which is ten times the same job."""

    def mosaic(tile: Array) -> Array:
        more = [(0, (count - 1) * side) for count, side in zip(_MOSAIC, SHAPE, strict=True)]
        return np.pad(tile, more + [(0, 0)] * (tile.ndim - 2), "symmetric")

    one = case(name)
    truth = label(mosaic(one.truth)).astype(np.int32)
    return Case(mosaic(one.pixels), truth, mosaic(one.markers), one.is_true)


CASES: dict[str, Callable[[], Case]] = {
    "icon": partial(_photo, "astronaut", (64, 64)),
    "photo": partial(_photo, "coffee", SHAPE),
    "photo x10": partial(_ten_times, "photo"),
    "24 MP": partial(_photo, "coffee", (4000, 6000)),
    "few": partial(_scene, SHAPE, 8, 3),
    "many": partial(_scene, SHAPE, 300, 3),
    "many x10": partial(_ten_times, "many"),
    "grey": partial(_scene, SHAPE, 8, 1),
    "8 bands": partial(_scene, SHAPE, 8, 8),
    "volume": partial(_scene, (40, 64, 64), 6, 1),
}


@cache
def case(name: str) -> Case:
    return CASES[name]()
