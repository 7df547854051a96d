"""Drawn views from above: fields, tracks, hedges, woods, water and roofs."""

import numpy as np
import PIL.Image
from PIL import ImageDraw
from skimage.measure import label

from gcut.training.examples import depths_and_radii
from gcut.types.arrays import Array
from training.drawing.fields import Random, Shape, blur, fractal, log_uniform, slope, step, waves
from training.drawing.layouts import tessellation

_COVERS = np.array(  # Crops, stubble, soil and sand, in shares of full light
    [(0.25, 0.38, 0.2), (0.4, 0.5, 0.28), (0.68, 0.62, 0.45), (0.42, 0.35, 0.28), (0.7, 0.62, 0.55)]
)


def draw_parcels(rng: Random) -> tuple[Array, Array]:
    """(height, width, 1 or 3) pixels, and their regions from 1. Slivers are left unlabelled."""
    shape, width = (288, 288), log_uniform(14, 130, rng)
    is_surveyed = rng.random() < 0.8
    labels = (
        subdivided(shape, width, rng) if is_surveyed else tessellation(shape, width / 2, rng, 0.2)
    )
    light = _crops(labels, width, rng)
    depth = depths_and_radii(labels)[0]
    if rng.random() < 0.85:  # Tracks, ditches and hedges, some of which are missing
        line = np.exp(-((depth / log_uniform(0.7, 1.2 + width / 40, rng)) ** 2))
        line *= step(waves(shape, width, rng) + rng.uniform(0.5, 2.5)) * rng.uniform(0.3, 1)
        colours = rng.uniform(0.1, 0.8, (2, 1)) * np.exp(rng.normal(0, 0.1, (2, 3)))
        colour = colours[(waves(shape, 2 * width, rng) > 0).astype(int)]
        light += (
            line[..., None] * (colour - light) * np.exp(0.25 * fractal(shape, 2, rng))[..., None]
        )
    for cover, share in ((_wood, 0.55), (_water, 0.2), (_roofs, 0.35)):
        if rng.random() < share:
            own, light = cover(labels, light, width, rng)
            labels = np.where(own, own + labels.max(), labels)
    light = blur(light * np.exp(0.04 * waves(shape, 200, rng))[..., None], rng.uniform(0.3, 1))
    light += rng.normal(0, log_uniform(0.002, 0.02, rng), light.shape)
    if rng.random() < 0.3:  # In false colour
        light = light @ (np.eye(3)[rng.permutation(3)] + rng.normal(0, 0.5, (3, 3)))
    return light, regions_of(labels)


def regions_of(labels: Array) -> Array:
    pieces = label(labels, connectivity=1)
    return np.where(np.bincount(pieces.ravel())[pieces] < 20, -1, pieces)


def subdivided(shape: Shape, width: float, rng: Random) -> Array:
    """Blocks of land, each split again and again along or across its own direction."""
    blocks = tessellation(shape, max(4 * width, 90), rng, warp=0.15).ravel()
    places = np.indices(shape).reshape(2, -1).T @ [1j, 1]
    labels, count, strips = np.zeros(blocks.size, np.int32), 0, log_uniform(1, 5, rng)
    for block in np.unique(blocks):
        heading = np.exp(1j * rng.uniform(0, 7) * (rng.random() < 0.8))
        waiting = [np.flatnonzero(blocks == block)]
        while waiting:
            pixels = waiting.pop()
            turned = places[pixels] * heading * np.exp(1j * rng.normal(0, 0.04))
            along = max(turned.real, turned.imag / strips, key=np.ptp)
            if np.ptp(along) < width * log_uniform(0.7, 2.6, rng) / strips**0.3:
                labels[pixels] = count = count + 1
            else:
                is_first = along < along.min() + np.ptp(along) * rng.uniform(0.3, 0.7)
                waiting += [pixels[is_first], pixels[~is_first]]
    return labels.reshape(shape)


def _crops(labels: Array, width: float, rng: Random) -> Array:
    """A colour for each field, with its own rows, and patches of soil that cross its borders."""
    shape, count = labels.shape, labels.max() + 1
    colours = _COVERS[rng.choice(len(_COVERS), count, p=rng.dirichlet([0.6] * len(_COVERS)))]
    colours = colours * np.exp(rng.normal(0, 0.16, (count, 1)) + rng.normal(0, 0.04, (count, 3)))
    pitches = np.exp(rng.uniform(np.log(2.5), np.log(4 + width / 8), count))
    waves_of = (2 * np.pi / pitches * np.exp(2j * np.pi * rng.random(count)))[labels]
    rows, columns = np.indices(shape)
    furrows = np.sin(rows * waves_of.imag + columns * waves_of.real) * min(width / 60, 1)
    strengths = rng.exponential(0.035, (3, count))[:, labels]
    soil, grain = fractal(shape, width / 6, rng), fractal(shape, 1.3, rng)
    return colours[labels] * np.exp((strengths * [furrows, soil, grain]).sum(axis=0))[..., None]


def _wood(labels: Array, light: Array, width: float, rng: Random) -> tuple[Array, Array]:
    shape, crown = labels.shape, max(width * rng.uniform(0.03, 0.1), 1.2)
    crowns = waves(shape, crown, rng)
    if rng.random() < 0.5:
        inside = fractal(shape, width, rng) + 0.1 * crowns > rng.uniform(-0.6, 1.2)
    else:
        inside = (
            blur((rng.random(labels.max() + 1) < 0.25)[labels], crown / 2) + 0.15 * crowns > 0.5
        )
    shade = 0.2 * crowns + 0.25 * crown * slope(crowns, rng) + 0.12 * fractal(shape, 3 * crown, rng)
    canopy = (
        np.exp(rng.uniform(0.3, 1.2) * shade)[..., None]
        * (0.16, 0.25, 0.15)
        * rng.uniform(0.7, 1.3)
    )
    return inside, np.where(inside[..., None], canopy, light)


def _water(labels: Array, light: Array, width: float, rng: Random) -> tuple[Array, Array]:
    heights = waves(labels.shape, 3 * width, rng) + 0.08 * fractal(labels.shape, width / 4, rng)
    inside = heights > rng.uniform(0.3, 1.3) if rng.random() < 0.5 else abs(heights) < 0.12
    colour = np.array([0.1, 0.2, 0.25]) * np.exp(rng.normal(0, 0.3) + rng.normal(0, 0.15, 3))
    return inside, np.where(inside[..., None], colour, light)


def _roofs(labels: Array, light: Array, width: float, rng: Random) -> tuple[Array, Array]:
    """Houses with a ridge and a shadow. Both slopes of a roof are one region."""
    canvas = PIL.Image.new("I", labels.shape[::-1])
    pen, half, heading = ImageDraw.Draw(canvas), log_uniform(6, 28, rng), rng.uniform(0, 7)
    count = int(labels.size / half**2 * log_uniform(0.005, 0.08, rng)) + 1
    for house in range(1, count + 1):
        centre = complex(*rng.uniform((0, 0), canvas.size))
        turn = np.exp(1j * (heading + rng.normal(0, 0.15) + rng.integers(2) * np.pi / 2))
        long, short = half * rng.uniform(0.8, 1.8), half * rng.uniform(0.5, 1)
        for side in (0, 1):
            corners = np.array([-long, long, long, -long]) + np.array([0, 0, 1j, 1j]) * short * (
                2 * side - 1
            )
            pen.polygon((centre + turn * corners).view(float).tolist(), 2 * house + side)
    slopes = np.asarray(canvas)
    palette = np.exp(rng.normal(-0.55, 0.3, (count + 1, 1)) + rng.normal(0, 0.2, (count + 1, 3)))
    shade = rng.normal(0, 0.1, 2 * count + 2)[slopes] + 0.05 * fractal(labels.shape, 2, rng)
    roofs = palette[slopes // 2] * np.exp(shade)[..., None]
    shadow = np.roll(slopes > 0, (rng.normal(0, half / 7, 2)).astype(int), (0, 1))
    dimmed = 1 - rng.uniform(0.2, 0.7) * blur(shadow, 0.8)[..., None]
    return slopes // 2, np.where(slopes[..., None], roofs, light * dimmed)
