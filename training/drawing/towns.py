"""Drawn views from a drone: roofs, trees, yards and roads, with their heights lit by a sun.

A roof is one region, however its slopes are lit or its sheets have rusted. A shadow is none.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from gcut.graph.offsets import beside_another
from gcut.types.arrays import Array
from training.drawing.fields import Random, blur, dots, fractal, log_uniform, waves
from training.drawing.parcels import regions_of, subdivided

_SHAPE = 352, 352
_GROUNDS = np.array(  # Earth, sand, grass, dry grass, concrete and asphalt
    [(78, 55, 40), (85, 72, 56), (36, 48, 22), (52, 53, 30), (70, 67, 62), (38, 37, 38)]
)
_ROOFS = np.array(  # Tiles, paints, bare sheets, slate and, last, rust
    [(85, 52, 36), (72, 36, 36), (35, 45, 55), (35, 52, 44), (88, 88, 86), (68, 62, 54),
     (60, 60, 60), (32, 31, 32), (60, 38, 28)]
)  # fmt: skip


class _Town(NamedTuple):
    labels: Array
    colours: Array
    heights: Array
    width: float  # Of a usual house
    tastes: Array  # How likely each kind of roof is

    def add(self, box: tuple[slice, ...], inside: Array, colours: Array, heights: Array) -> None:
        self.labels[box][inside] = self.labels.max() + 1
        np.copyto(self.colours[box], colours, where=inside[..., None])
        np.copyto(self.heights[box], heights, where=inside)


def draw_town(rng: Random) -> tuple[Array, Array]:
    """(height, width, 3) pixels, and their regions from 1. Slivers are left unlabelled."""
    town = _ground(width := log_uniform(18, 90, rng), rng)
    heading, sun = rng.uniform(0, 7), np.exp(1j * rng.uniform(0, 7))
    room = town.labels.size / width**2
    for _ in range(int(room * log_uniform(0.2, 1.2, rng)) + 2):
        _house(town, heading + rng.normal(0, rng.choice([0.03, 0.5])), sun, rng)
    for _ in range(int(room * rng.uniform(0, 0.2))):
        _house(town._replace(width=width / 3), heading + rng.normal(0, 0.5), sun, rng)
    for _ in range(int(room * rng.uniform(0, 0.3)) + 1):
        _trees(town, sun, rng)

    reach, shadow = width * rng.uniform(0.03, 0.35), np.zeros(_SHAPE, bool)
    for share in np.linspace(0.15, 1, 7):
        shift = round(share * reach * sun.real), round(share * reach * sun.imag)
        shadow |= np.roll(town.heights, shift, (0, 1)) - share > town.heights + 0.05
    dimming = rng.uniform(0.15, 0.7) * np.array([1, 0.97, rng.uniform(0.8, 1)], np.float32)
    light = town.colours / 100 * (1 - dimming * blur(shadow, rng.uniform(0.5, 1.5))[..., None])
    light = blur(light.clip(0, 1), rng.uniform(0.4, 0.9))
    return light + rng.normal(0, log_uniform(0.002, 0.02, rng), light.shape), regions_of(
        town.labels
    )


def _ground(width: float, rng: Random) -> _Town:
    plots = subdivided(_SHAPE, 2.2 * width, rng)
    covers = rng.choice(len(_GROUNDS), plots.max() + 1, p=rng.dirichlet([1] * len(_GROUNDS)))[plots]
    grain = fractal(_SHAPE, 1.5, rng)
    covers[fractal(_SHAPE, width / 2, rng) + 0.15 * grain > rng.uniform(0.3, 2)] = 2
    has_wall = (rng.random(plots.max() + 1) < rng.random())[plots] * plots
    places = np.tensordot([1, 1j], np.indices(_SHAPE) - rng.uniform(0, _SHAPE[0]), 1)
    across = (places * np.exp(1j * rng.uniform(0, 7))).real + width / 4 * waves(_SHAPE, 200, rng)
    is_road = abs(across + 0.02 * width * grain) < width * rng.uniform(-0.2, 0.5)
    covers[is_road], has_wall[is_road] = rng.choice([0, 4, 5]), 0

    colours = _varied(_GROUNDS, rng)[covers]
    stains = fractal(_SHAPE, width / 5, rng) * rng.uniform(0.02, 0.1, len(_GROUNDS))[covers]
    stains += grain * rng.exponential(0.04, len(_GROUNDS))[covers]
    stains += (dots(_SHAPE, 25, 1.2, rng) - dots(_SHAPE, 20, 1.6, rng)) * rng.uniform(0, 0.5)
    colours *= np.exp(stains)[..., None]
    is_wall = ndimage.maximum_filter(beside_another(has_wall), int(width / 40) + 1)
    colours[is_wall] = _varied(_GROUNDS, rng)[rng.integers(len(_GROUNDS))] * rng.uniform(0.6, 1.4)
    labels, tastes = 1 + covers + len(_GROUNDS) * has_wall, rng.dirichlet([0.5] * len(_ROOFS))
    return _Town(labels, colours, 0.4 * is_wall, width, tastes)


def _house(town: _Town, heading: float, sun: complex, rng: Random) -> None:
    """Wings at right angles, each with a hipped, gabled or flat roof. The highest shows."""
    half = town.width / 2 * np.exp(rng.normal(0, 0.3))
    box, places = _window(4 * half, rng)
    places = places * np.exp(1j * heading) * 1j ** rng.integers(2) / half
    rise, slope_run = np.full(places.shape, -1.0), places.real
    tones, style = np.zeros(places.shape), rng.choice(3, p=(0.45, 0.4, 0.15))
    for wing in range(rng.choice([1, 1, 2, 2, 3, 4])):
        long, short = rng.uniform(1, 2.4), 1.0
        own = places
        if wing:
            long, short = rng.uniform(0.7, 1.6), rng.uniform(0.35, 0.95)
            own = (places - complex(rng.uniform(-1.2, 1.2), rng.normal(0, 0.6))) * 1j**wing
        to_end, to_eave = long - abs(own.real), short - abs(own.imag)
        roof = (np.minimum(to_end, to_eave), to_eave, np.full(own.shape, 0.1 * wing))[style]
        shows = (to_end > 0) & (to_eave > 0) & (roof > rise)
        rise = np.where(shows, roof, rise)
        along = np.where((to_end < to_eave) & (style == 0), own.imag, own.real)
        slope_run = np.where(shows, along + 9 * (own.imag > 0), slope_run)
        tones[shows] = rng.normal(0, 0.05)
    inside = rise >= 0
    if not inside.any() or (town.heights[box][inside] > 0.5).mean() > 0.08:
        return
    inside &= town.heights[box] < 0.5

    # Beyond the eaves the heights go on level, so that the rim has the slope of its roof.
    nearest = ndimage.distance_transform_edt(~inside, return_distances=False, return_indices=True)
    heights = half * rise[*nearest]
    down, across = (slope.clip(-1, 1) for slope in np.gradient(heights))
    tones += (down * sun.real + across * sun.imag) * rng.uniform(0.02, 0.35)
    ridges = blur(abs(ndimage.laplace(heights)).clip(max=1), 0.4 + half / 60)
    tones += ridges * rng.normal(0.15, 0.35) + beside_another(inside) * rng.normal(0.05, 0.15)
    tones += np.sin(slope_run * half * rng.uniform(0.8, 2.5)) * rng.exponential(0.02)
    is_joint = (slope_run + rng.random()) % rng.uniform(0.7, 3) < 1.5 / half
    tones += is_joint * rng.normal(0, 0.2) * (rng.random() < 0.3)
    for length in (1.3, half / 4 + 1):
        tones += fractal(rise.shape, length, rng) * rng.exponential(0.025)
    tones += dots(rise.shape, half + 3, 0.6 + half / 25, rng) * rng.normal(0, 0.3)

    sheets = (slope_run * rng.uniform(2, 7) + 99 * (rise * rng.uniform(0, 3)).astype(int)).astype(
        int
    )
    is_old = rng.random() < 0.35
    tones += rng.normal(0, rng.exponential(0.07 if is_old else 0.015), 64)[sheets % 64]
    rust = rng.normal(0, 0.3, 64)[sheets % 64] + 0.25 * fractal(rise.shape, half / 3 + 1, rng)
    rust = (rust + rng.uniform(0, 0.6)).clip(0, 1)[..., None] * is_old * rng.random()
    paints = _varied(_ROOFS, rng)
    colours = rng.choice(paints, p=town.tastes) * (1 - rust) + paints[-1] * rust
    town.add(box, inside, colours * np.exp(tones)[..., None], rng.uniform(0.7, 1.2) + 0.1 * rise)


def _trees(town: _Town, sun: complex, rng: Random) -> None:
    """A clump of crowns of one kind."""
    radius, count = town.width * log_uniform(0.15, 0.7, rng), rng.choice([1, 1, 2, 4, 9])
    box, places = _window(radius * (1.5 + count**0.5), rng)
    centres = radius * (count - 1) ** 0.5 * rng.uniform(-1, 1, (count, 2)) @ [1, 1j]
    domes = np.max([1 - abs(places - centre) ** 2 / radius**2 for centre in centres], axis=0)
    leaves = fractal(places.shape, log_uniform(1.3, 2 + radius / 5, rng), rng)
    heights = domes + 0.12 * leaves + 0.15 * waves(places.shape, radius / 2 + 1, rng)
    down, across = np.gradient(blur(heights, 1))
    tones = np.tanh(radius * (down * sun.real + across * sun.imag) / 3) * rng.uniform(0.1, 0.5)
    tones += leaves * rng.uniform(0.1, 0.4) + 0.3 * heights.clip(0, 1)
    green = _varied(np.array([(22, 31, 15)]), rng) * rng.uniform(0.7, 1.4)
    inside = (heights > 0) & ((town.heights[box] < 0.5) | (rng.random() < 0.15))
    town.add(box, inside, green * np.exp(tones)[..., None], 0.8 + 0.5 * heights.clip(0, 1))


def _window(reach: float, rng: Random) -> tuple[tuple[slice, ...], Array]:
    """A box about some place, and its pixels' offsets from there as complex numbers."""
    centre = rng.uniform(2, np.subtract(_SHAPE, 2))
    box = tuple(
        slice(max(int(at - reach - 2), 0), min(int(at + reach + 2), side))
        for at, side in zip(centre, _SHAPE, strict=True)
    )
    rows, columns = np.ogrid[box]
    return box, (rows - centre[0] + 1j * (columns - centre[1])).astype(np.complex64)


def _varied(colours: Array, rng: Random) -> Array:
    changes = rng.normal(0, 0.12, (len(colours), 1)) + rng.normal(0, 0.05, colours.shape)
    return (colours * np.exp(changes)).astype(np.float32)
