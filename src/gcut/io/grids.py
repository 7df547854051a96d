"""One image on the pixel grid of another. Each pixel takes the value of the nearest."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gcut.io.failures import unwarned
from gcut.types.arrays import Array
from gcut.types.errors import InputError
from gcut.types.image import Image
from gcut.types.units import conversion

Draw = Callable[[Any, tuple[int, ...]], Array]  # Of a window's transform and shape

_SLACK = 0.05  # Of a pixel
_ANY_SYSTEM = "EPSG:3857"


def on_grid_of(like: Image, image: Image) -> Image:
    """Aligned by their places if both have one, and otherwise taken to show the same area."""
    image = aligned(like, image)
    if image.shape == like.shape:
        return image
    factors = np.divide(like.shape[-2:], image.shape[-2:])
    is_binned = abs(factors[0] - factors[1]) <= factors.max() / min(image.shape[-2:])
    if len(image.shape) != len(like.shape) or not is_binned:
        raise InputError(f"its shape is {image.shape}, which does not fit {like.shape}")
    pixels, valid = image.pixels, image.valid
    for axis, (old, new) in enumerate(zip(image.shape, like.shape, strict=True)):
        nearest = (2 * np.arange(new) + 1) * old // (2 * new)
        pixels = np.take(pixels, nearest, axis)
        valid = None if valid is None else np.take(valid, nearest, axis)
    return _in_place_of(like, replace(image, pixels=pixels, valid=valid))


def aligned(like: Image, image: Image) -> Image:
    """Resampled if both lie on the map or in a scanner, and masked where it does not reach."""
    ours, theirs = _matrix(like), _matrix(image)
    if ours is None or theirs is None or ours.shape != theirs.shape:
        return image
    to_theirs = np.linalg.solve(theirs, ours)
    extent = [*like.shape[::-1], 1, 1][: len(ours)]
    drift = np.abs(to_theirs - np.eye(len(ours))) @ extent
    systems = {each.georeference.crs for each in (like, image) if each.georeference} - {None}
    if image.shape == like.shape and drift.max() < _SLACK and len(systems) < 2:
        return image
    image = image.loaded()
    image = _warped(like, image) if like.georeference else _resliced(like, image, to_theirs)
    assert image.valid is not None
    if not image.valid.any():
        raise InputError("it lies elsewhere, and covers none of the image")
    return _in_place_of(like, replace(image, valid=None).masked(image.valid))


def by_windows(like: Image, draw: Draw, dtype: Any, *bands: int) -> Array:
    """What `draw` gives for the whole plane or, lazily, for each chunk of a lazy image."""
    from rasterio import Affine

    def drawn(*window: Any) -> Array:
        with unwarned():  # rasterio hides a warning of its own, in a way that threads upset.
            return draw(*window)

    place = like.georeference
    a, b, c, d, e, f = (place and place.transform) or (1, 0, 0, 0, 1, 0)
    if not like.is_lazy:
        return drawn(Affine(a, b, c, d, e, f), like.shape[-2:])
    import dask.array

    def draw_chunk(block_info: Any) -> Array:
        (top, bottom), (left, right), *_ = block_info[None]["array-location"]
        corner = Affine(a, b, a * left + b * top + c, d, e, d * left + e * top + f)
        return drawn(corner, (bottom - top, right - left))

    pixels: Any = like.pixels
    chunks = (*pixels.chunks[-3:-1], *((count,) for count in bands))
    meta = np.empty((0,) * len(chunks), dtype)
    whole: Array = dask.array.map_blocks(draw_chunk, chunks=chunks, dtype=dtype, meta=meta)
    return whole


def _matrix(image: Image) -> Array | None:
    """From a pixel's index, x first and followed by 1, to its place."""
    if image.georeference and image.georeference.transform:
        return np.reshape([*image.georeference.transform, 0, 0, 1], (3, 3))
    if image.geometry:
        origin, direction, sides, unit = image.geometry
        matrix, n, factor = np.eye(4), len(origin), conversion(unit, "mm")
        matrix[:n, :n] = factor * np.reshape(direction, (n, n)) * sides
        matrix[:n, 3] = factor * np.array(origin)
        return matrix
    return None


def _warped(like: Image, image: Image) -> Image:
    from rasterio import Affine, warp

    assert like.georeference
    assert image.georeference
    ours, theirs = like.georeference.crs, image.georeference.crs
    options = {
        "src_transform": Affine(*image.georeference.transform or ()),
        "src_crs": theirs or ours or _ANY_SYSTEM,
        "dst_crs": ours or theirs or _ANY_SYSTEM,
    }

    def warped(values: Array) -> Array:
        dtype = np.promote_types(values.dtype, np.float32 if values.dtype.kind == "f" else np.uint8)
        bands = np.moveaxis(values, -1, 0).astype(dtype, order="C")

        def draw(transform: Any, shape: tuple[int, ...]) -> Array:
            window = np.zeros((len(bands), *shape), dtype)
            warp.reproject(bands, window, dst_transform=transform, **options)
            return np.moveaxis(window, 0, -1).astype(values.dtype, copy=False)

        return by_windows(like, draw, values.dtype, len(bands))

    valid = np.ones(image.shape, bool) if image.valid is None else image.valid
    return replace(image, pixels=warped(image.pixels), valid=warped(valid[..., None])[..., 0])


def _resliced(like: Image, image: Image, to_theirs: Array) -> Image:
    from scipy.ndimage import affine_transform

    def resliced(values: Array) -> Array:
        matrix, shift = to_theirs[2::-1, 2::-1], to_theirs[2::-1, 3]
        volume, shape = values.reshape(-1, *values.shape[-2:]), (1, *like.shape)[-3:]
        moved: Array = affine_transform(volume, matrix, shift, shape, order=0, mode="grid-constant")
        return moved.reshape(like.shape)

    pixels = np.stack([resliced(band) for band in np.moveaxis(image.pixels, -1, 0)], axis=-1)
    valid = np.ones(image.shape, bool) if image.valid is None else image.valid
    return replace(image, pixels=pixels, valid=resliced(valid))


def _in_place_of(like: Image, image: Image) -> Image:
    fields = ("spacing", "unit", "georeference", "geometry", "offset")
    return replace(image, **{name: getattr(like, name) for name in fields})
