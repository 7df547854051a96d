"""Whole drawn micrographs: a specimen, a microscope, and what goes wrong with both."""

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont
from skimage.measure import label

from gcut.training.examples import depths_and_radii
from gcut.types.arrays import Array
from training.drawing import optics
from training.drawing.diagrams import as_jpeg
from training.drawing.fields import Random, Shape, blur, dots, fractal, log_uniform, step, waves
from training.drawing.layouts import blobs, lattice, polygons, scatter, tessellation, tubes


def draw_micrograph(rng: Random) -> tuple[Array, Array]:
    """(height, width, 1 or 3) pixels, and their objects."""
    shape = (side := int(rng.choice([224, 256, 384], p=[0.45, 0.4, 0.15])), side)
    draw = rng.choice(list(_KINDS), p=np.divide(list(_KINDS.values()), sum(_KINDS.values())))
    labels, microscopes = draw(shape, rng)
    well, outwards = draw_well(shape, rng)
    within = labels * ~np.isin(labels, labels[well < 0.5])
    # A well with hardly anything in it would look like one large object.
    has_well = rng.random() < 0.35 and np.mean(labels > 0) < 0.25 and len(np.unique(within)) > 4
    labels = within if has_well else labels
    light = np.atleast_3d(rng.choice(microscopes)(optics.Specimen.of(labels), rng))
    contrast = float(np.ptp(np.quantile(light, [0.001, 0.999]))) if labels.any() else 0.3
    if labels.any() and light.shape[-1] == 3:
        contrast = float(np.abs(light[labels > 0] - np.median(light, axis=(0, 1))).mean()) * 2
    light = _spoiled(light, contrast, rng)
    if has_well:
        outside = np.median(light) * rng.choice([0, 0, 0.1, 0.5, 1.5])
        well *= np.exp(-rng.uniform(0, 1.5) * outwards ** rng.uniform(2, 7))
        light = outside + (light - outside) * well[..., None]
    light += (
        rng.standard_normal(light.shape, "f")
        * contrast
        * log_uniform(0.004, 0.15, rng)
        * (rng.random() < 0.92)
    )
    if rng.random() < 0.15:
        light, labels = with_scale_bar(light, labels, rng)
    if rng.random() < (0.12 if labels.any() else 0.4):
        light = _as_jpeg(light, log_uniform(80 if labels.any() else 6, 255, rng), rng)
    return light, _whole(labels)


def with_scale_bar(light: Array, labels: Array, rng: Random) -> tuple[Array, Array]:
    """A bar and lettering, perhaps on a plate, which are no objects."""
    canvas = PIL.Image.new("L", labels.shape[::-1])
    pen, size = ImageDraw.Draw(canvas), int(log_uniform(9, 40, rng))
    x, y = rng.uniform((0, 0), np.subtract(canvas.size, (3 * size, size))).tolist()
    width = size * rng.uniform(2.5, 7)
    if rng.random() < 0.3:
        pen.rectangle((x - size / 2, y - size / 3, x + width + size, y + 2 * size), 1)
    pen.rectangle((x, y + 1.3 * size, x + width, y + size * rng.uniform(1.4, 1.8)), 2)
    font, bold = ImageFont.load_default(size), int(rng.integers(2)) * (size > 16)
    pen.fontmode = "1"
    text = f"{rng.choice([1, 2, 5, 10, 20, 50, 100, 200, 500])} {rng.choice(['nm', 'um', 'mm'])}"
    pen.text((x, y), text, 2, font, stroke_width=bold)
    corner = (rng.random(2) * canvas.size).tolist()
    pen.text(
        corner, rng.choice([*"abcdABCD", "(a)", "(b)", "5.0kV x30,000"]), 2, font, stroke_width=bold
    )
    marks = np.asarray(canvas)
    inks = np.array([0, *rng.permutation([light.min(), light.max()])])
    return np.where(marks[..., None], inks[marks][..., None], light), labels * (marks == 0)


def _crowding(rng: Random) -> dict[str, float]:
    return {
        "cover": log_uniform(0.02, 0.75, rng),
        "clumping": rng.choice([0, 0.4, 0.7, 0.95]),
        "overlap": rng.uniform(0.02, 0.25),
    }


def _nuclei(shape: Shape, rng: Random) -> tuple[Array, list]:
    labels = scatter(shape, blobs(rng), log_uniform(3, 22, rng), rng, **_crowding(rng))
    return labels, [optics.fluorescence]


def _tissue(shape: Shape, rng: Random) -> tuple[Array, list]:
    crowding = _crowding(rng) | {"cover": rng.uniform(0.06, 0.45), "disorder": rng.uniform(0.3, 2)}
    outline = blobs(rng, longest=3)
    labels = scatter(shape, outline, log_uniform(4.5, 13, rng), rng, variety=0.25, **crowding)
    return labels, [optics.stained_tissue]


def _particles(shape: Shape, rng: Random) -> tuple[Array, list]:
    outline = rng.choice([blobs(rng, 1.01, 0.02), blobs(rng, 2, 0.3), polygons(rng)])
    variety, is_stacked = rng.choice([0.05, 0.2, 0.4, 0.9]), rng.random() < 0.4
    radius = log_uniform(3.5, 28, rng)
    labels = scatter(
        shape, outline, radius, rng, variety=variety, is_stacked=is_stacked, **_crowding(rng)
    )
    return labels, [optics.absorption, optics.reflection, optics.reflection, optics.fluorescence]


def _rods(shape: Shape, rng: Random) -> tuple[Array, list]:
    outline = tubes(rng, log_uniform(1.8, 6, rng), rng.uniform(0, 0.12), taper=0)
    crowding = _crowding(rng) | {"clumping": rng.choice([0.5, 0.9, 1, 1]), "overlap": 0.15}
    crowding["cover"] = log_uniform(0.04, 0.6, rng)
    radius, disorder = log_uniform(2.8, 11, rng), log_uniform(0.08, 0.6, rng)
    labels = scatter(shape, outline, radius, rng, variety=0.06, disorder=disorder, **crowding)
    return labels, [*[optics.phase_contrast] * 3, optics.fluorescence, optics.absorption]


def _worms(shape: Shape, rng: Random) -> tuple[Array, list]:
    outline = tubes(rng, rng.uniform(7, 16), rng.uniform(0.1, 1.1), rng.uniform(0.1, 0.45))
    crowding = {"cover": log_uniform(0.02, 0.2, rng), "clumping": 0.3, "overlap": 0.08}
    labels = scatter(shape, outline, log_uniform(2.8, 8, rng), rng, is_stacked=True, **crowding)
    return labels, [*[optics.absorption] * 3, optics.fluorescence, optics.reflection]


def _spindles(shape: Shape, rng: Random) -> tuple[Array, list]:
    long, short = tubes(rng, rng.uniform(2, 5), 0.25, rng.uniform(0.4, 1.2)), blobs(rng, 1.6, 0.4)
    crowding = _crowding(rng) | {"cover": log_uniform(0.02, 0.3, rng), "overlap": 0.1}
    radius = log_uniform(3, 12, rng)
    labels = scatter(
        shape, lambda: long() if rng.random() < 0.7 else short(), radius, rng, **crowding
    )
    return labels, [optics.phase_contrast, optics.phase_contrast, optics.fluorescence]


def _cells(shape: Shape, rng: Random) -> tuple[Array, list]:
    crowding = {"cover": rng.uniform(0.1, 0.9), "clumping": 0.85, "overlap": rng.uniform(0.1, 0.35)}
    labels = scatter(shape, blobs(rng, 2, 0.3), log_uniform(9, 48, rng), rng, **crowding)
    relief = [optics.interference_contrast] * 4
    return labels, [*relief, optics.phase_contrast, optics.absorption, optics.fluorescence]


def _sheet(shape: Shape, rng: Random) -> tuple[Array, list]:
    radius = log_uniform(8, 30, rng)
    labels = tessellation(shape, radius, rng)
    if rng.random() < 0.22:
        return _whole(labels), [optics.glowing_walls]
    if rng.random() < 0.6:  # Round profiles among the others
        few = {"cover": rng.uniform(0.1, 0.6), "clumping": 0.3, "overlap": 0.1, "variety": 0.7}
        extra = scatter(shape, blobs(rng, 3), radius * rng.uniform(0.8, 1.8), rng, **few)
        labels = np.where(extra, extra + labels.max(), labels)
    if rng.random() < 0.6:  # Thick walls belong to neither side.
        walls = rng.uniform(0.8, 2.4) * np.exp(0.45 * waves(shape, 16, rng))
        labels *= blur(depths_and_radii(labels)[0], 1) > walls + 0.3
    return _whole(labels), [optics.membranes]


def _drawing(shape: Shape, rng: Random) -> tuple[Array, list]:
    radius = log_uniform(3, 35, rng)
    if rng.random() < 0.5:
        return lattice(shape, radius, rng), [optics.flat_colours] * 3 + [optics.reflection]
    outline = rng.choice([blobs(rng, 1.01, 0), blobs(rng), polygons(rng)])
    apart = {"cover": log_uniform(0.002, 0.3, rng), "clumping": 0, "overlap": 0}
    labels = scatter(shape, outline, radius, rng, variety=rng.choice([0, 0.9]), **apart)
    return labels, [optics.flat_colours]


def _blank(shape: Shape, rng: Random) -> tuple[Array, list]:
    def blotches(specimen: optics.Specimen, rng: Random) -> Array:
        noise = rng.normal(size=(*shape, rng.choice([1, 3])))
        return 1 + rng.integers(2) * blur(noise, rng.uniform(0, 2.5)) * log_uniform(0.05, 1, rng)

    return np.zeros(shape, np.int32), [blotches]


_KINDS = {
    _nuclei: 9,
    _tissue: 17,
    _particles: 17,
    _rods: 11,
    _worms: 9,
    _spindles: 7,
    _cells: 14,
    _sheet: 17,
    _drawing: 7,
    _blank: 5,
}


def draw_well(shape: Shape, rng: Random) -> tuple[Array, Array]:
    """How much of a round or square well each pixel sees, and how far out in it the pixel lies."""
    power, half = rng.choice([2, 2, 4, 6]), shape[0] / 2
    places = np.indices(shape) - half * rng.uniform(0.85, 1.15, (2, 1, 1))
    distances = (np.abs(places) ** power).sum(axis=0) ** (1 / power)
    radius = half * rng.uniform(0.75, 1.1)
    return step((radius - distances) / log_uniform(0.7, 10, rng)), distances / radius


def _spoiled(light: Array, contrast: float, rng: Random) -> Array:
    """Uneven light and dust."""
    shape = light.shape[:2]
    if rng.random() < 0.6:
        uneven = waves(shape, shape[0] * log_uniform(0.25, 2, rng), rng)
        light = light + (contrast * log_uniform(0.02, 0.7, rng) * uneven)[..., None]
    if rng.random() < 0.3:
        dust = dots(shape, rng.uniform(30, 120), rng.uniform(0.5, 0.9), rng)
        light = light + (contrast * rng.normal(0, 0.5) * dust)[..., None]
    if rng.random() < 0.35:  # Out of focus, and so in rings
        dust = dots(shape, rng.uniform(50, 150), log_uniform(2, 14, rng), rng)
        rings = dust**0.5 * np.cos(rng.uniform(2, 7) * dust)
        light = light + (contrast * rng.normal(0, 0.12) * rings)[..., None]
    if rng.random() < 0.5:
        mottle = fractal(shape, log_uniform(2, 12, rng), rng)
        light = light + (contrast * log_uniform(0.005, 0.06, rng) * mottle)[..., None]
    return light.astype(np.float32)


def _as_jpeg(light: Array, n_levels: float, rng: Random) -> Array:
    levels = (light - light.min()) / (np.ptp(light) + 1e-9) * n_levels
    return as_jpeg(levels.round().astype(np.uint8), rng, 50, 95)


def _whole(labels: Array) -> Array:
    """Each piece as an object, without the crumbs that overlaps leave."""
    pieces = label(labels, connectivity=2)
    return np.asarray(pieces * (np.bincount(pieces.ravel()) >= 6)[pieces], np.int32)
