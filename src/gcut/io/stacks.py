"""An image whose bands lie in separate files."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gcut.io.decoders.meaning import Bands, choose_bands
from gcut.io.failures import blaming
from gcut.io.grids import on_grid_of
from gcut.io.naming import band_name, n_shared, stem_of, without_noise
from gcut.types.image import Image, name_bands

# Sentinel-2 and Landsat. Both store 0 where they saw nothing, though not every file says so.
_SATELLITE_BAND = re.compile(r"(?:T\d\d[A-Z]{3}|S2[A-D]|L[CEOT]0\d)_.*_(B\d\d?|B8A)")


def stacked(images: Sequence[Image], names: Sequence[str] | None, bands: Bands) -> Image:
    """The images' bands, on the grid of the finest. `names` has one for each image."""
    paths = [image.source or Path() for image in images]
    stems = [without_noise(stem_of(path)) for path in paths]
    satellite = [_SATELLITE_BAND.fullmatch(stem) for stem in stems]
    names = names or (
        [found[1] for found in satellite if found] if all(satellite) else _differences(stems)
    )
    places = [(n, band) for n, image in enumerate(images) for band in range(len(image.band_names))]
    given = tuple(
        f"{names[n]}_{images[n].band_names[band]}" if images[n].band_names[1:] else names[n]
        for n, band in places
    )
    given = name_bands(len(given), False, given)
    chosen = choose_bands(given, bands)

    finest = min(images, key=_coarseness)
    parts = {}
    for n in dict.fromkeys(places[at][0] for at in chosen):
        image = images[n] if finest.is_lazy else images[n].loaded()
        if satellite[n] and image.pixels.dtype.kind == "u":
            image = image.masked(image.pixels[..., 0] != 0)
        with blaming(paths[n]):
            parts[n] = on_grid_of(finest, image)

    picked = [(parts[n], band) for n, band in (places[at] for at in chosen)]
    lines = [part.calibration[band] if part.calibration else (1, 0) for part, band in picked]
    pixels: Any = np.stack([part.pixels[..., band] for part, band in picked], axis=-1)
    image = replace(
        finest,
        pixels=pixels.rechunk({-1: -1}) if finest.is_lazy else pixels,
        valid=None,
        is_rgb=False,
        given_names=tuple(given[at] for at in chosen),
        calibration=tuple(lines) if set(lines) != {(1, 0)} else (),
    )
    for part in parts.values():
        image = image if part.valid is None else image.masked(part.valid)
    return replace(image, is_rgb=image.colour_bands == list(range(len(chosen))))


def _coarseness(image: Image) -> tuple[float, int]:
    is_placed = image.georeference or image.geometry
    size = math.prod(image.spacing) if is_placed and image.spacing else math.inf
    return size, -math.prod(image.shape)


def _differences(stems: Sequence[str]) -> list[str]:
    """The words in which the names differ: "w1" and "w2" of "A01_w1" and "A01_w2"."""
    words = [re.findall(r"[^\W\d_]+\d*|\d+|.", stem) for stem in stems]
    start = n_shared(words)
    end = n_shared([each[start:][::-1] for each in words])
    return [band_name("".join(each[start : len(each) - end])) for each in words]
