"""Drawn scenes for the photo model: diagrams, icons, noise and fields of small objects."""

import io

import numpy as np
import PIL.Image
from PIL import ImageDraw
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.measure import label

from gcut.preprocess.pyramid_level import PyramidLevel
from gcut.types.arrays import Array
from training.drawing.fields import Random, Shape, log_uniform, waves
from training.drawing.layouts import tessellation
from training.photo.samples import Sample, boundary_share, to_levels


def draw_scene(shape: Shape, rng: Random) -> Sample:
    """A random scene, with its exact regions."""
    kind = rng.random()
    if kind < 0.12:
        looks, pixels = _blank(shape, rng), _nothing(shape, rng)
    elif kind < 0.42:
        looks = _field(shape, rng) if rng.random() < 0.8 else _worms(shape, rng)
        pixels = _as_micrograph(looks, rng) if rng.random() < 0.75 else _as_diagram(looks, rng)
    else:
        looks = (_cells, _shapes, _stripes)[rng.choice(3, p=(0.47, 0.38, 0.15))](shape, rng)
        pixels = _as_diagram(looks, rng)
    return _sample(pixels, looks)


def draw_diagram(shape: Shape, rng: Random) -> tuple[Array, Array]:
    """Flat regions from wall to wall, or a few shapes, and their labels."""
    looks = (_cells, _shapes, _stripes)[rng.choice(3, p=(0.45, 0.25, 0.3))](shape, rng)
    return _as_diagram(looks, rng), label(looks + 1, connectivity=1)


def draw_dense_diagram(rng: Random, shape: Shape = (288, 288)) -> tuple[Array, Array]:
    """A chart of many small regions: a mosaic, a chequerboard or a ruled table."""
    rows, columns = np.indices(shape) + rng.integers(0, 99, (2, 1, 1))
    if (kind := rng.random()) < 0.45:
        looks = tessellation(shape, log_uniform(5, 30, rng), rng, rng.choice([0, 0.3]))
    elif kind < 0.65:
        side = int(log_uniform(6, 40, rng))
        looks = (rows // side + columns // side) % 2
    else:
        height, rule = int(log_uniform(20, max(shape) / 3, rng)), rng.integers(3, 7)
        looks = (rows % height < rule) | (columns % int(height * rng.uniform(1, 3)) < rule)
        top, left = rng.integers(0, np.floor_divide(shape, 3))
        looks[:top] = looks[:, :left] = False
        paper = rng.uniform(215, 255) + rng.normal(0, rng.choice([0, 3]), shape)
        return np.where(looks, rng.uniform(0, 90), paper)[..., None], label(
            looks + 1, connectivity=1
        )
    return _as_diagram(looks.astype(np.int32), rng), label(looks + 1, connectivity=1)


def draw_field(shape: Shape, rng: Random) -> Array:
    """The pixels of objects on a background, or of nothing at all."""
    if rng.random() < 0.4:
        return _nothing(shape, rng) if rng.random() < 0.6 else draw_bare_background(shape, rng)[0]
    looks = _field(shape, rng)
    return _as_micrograph(looks, rng) if rng.random() < 0.4 else _as_diagram((looks > 0) * 1, rng)


def draw_unevenly_lit(shape: Shape, rng: Random) -> Sample:
    """Things on a ground whose light may vary by more than they stand out from it."""
    looks = (_field, _field, _worms, _shapes)[rng.integers(4)](shape, rng)
    looks = looks * (rng.random(looks.max() + 1) < log_uniform(0.1, 2, rng))[looks]
    is_spotted = rng.random() < 0.65  # A bright spot within a thing is no thing itself.
    pixels = _as_micrograph(looks, rng, most_mottle=0.6) if is_spotted else _as_diagram(looks, rng)
    light = log_uniform(10 if is_spotted else 130, 1500, rng) * _light(shape, rng)
    return _sample(to_levels(pixels) + light, looks)


def draw_bare_background(shape: Shape, rng: Random) -> Sample:
    """Nothing but noise that blur or JPEG has made blotchy, or uneven light."""
    zoom = rng.choice([1, 1, 2, 3])  # As in a larger picture that is shrunk
    large = (zoom * shape[0], zoom * shape[1])
    pixels = rng.normal(0, log_uniform(0.7, 12, rng), (*large, rng.choice([1, 3])))
    kind = rng.random()
    if kind < 0.4:
        pixels = 4 * ndimage.gaussian_filter(pixels, rng.uniform(0.6, 2), axes=(0, 1))
    if kind > 0.75 or rng.random() < 0.15:
        pixels = pixels * (rng.random() < 0.8) + log_uniform(15, 160, rng) * _light(large, rng)
    pixels = np.rint(pixels - pixels.mean() + 128).clip(0, 255).astype(np.uint8)
    if 0.3 < kind < 0.85:
        pixels = as_jpeg(pixels, rng, least_quality=40)
    normalised = PyramidLevel(to_levels(pixels), None).block_means((zoom, zoom)).colours
    return _sample(normalised, _blank(shape, rng))._replace(normalised=normalised)


def draw_strip(shape: Shape, rng: Random) -> Sample:
    """A few regions in a row."""
    places = np.indices(shape)[np.argmax(shape)] / max(shape)
    looks = np.sort(rng.random(rng.integers(1, 6))).searchsorted(places).astype(np.int32)
    return _sample(_as_diagram(looks, rng), looks)


def _light(shape: Shape, rng: Random) -> Array:
    """A ramp, a vignette or a wave, of unit range."""
    places = np.moveaxis(np.indices(shape), 0, -1) / max(shape)
    middle = np.divide(shape, max(shape)) * rng.uniform(0.3, 0.7, 2)
    light = (
        places @ rng.normal(size=2),
        np.square(places - middle).sum(axis=-1) * rng.choice([-1, -1, 1]),
        waves(shape, max(shape) * rng.uniform(0.5, 1.5), rng),
    )[rng.integers(3)]
    return np.asarray(light / np.ptp(light))[..., None]


def _sample(pixels: Array, looks: Array) -> Sample:
    regions = label(looks + 1, connectivity=1)
    return Sample(to_levels(pixels), regions[None].astype(np.uint16), looks[None].astype(np.uint16))


def _blank(shape: Shape, rng: Random) -> Array:
    return np.zeros(shape, np.int32)


def _cells(shape: Shape, rng: Random) -> Array:
    most = max(shape[0] * shape[1] // 250, 3)
    count = rng.integers(2, 10) if rng.random() < 0.7 else int(log_uniform(2, most, rng))
    places = np.indices(shape).astype(np.float32)
    if rng.random() < 0.5:
        places += [rng.uniform(1, 5) * waves(shape, 30, rng) for _ in range(2)]
    centres = KDTree(rng.uniform((0, 0), shape, (count, 2)))
    return np.asarray(centres.query(np.moveaxis(places, 0, -1))[1], np.int32)


def _stripes(shape: Shape, rng: Random) -> Array:
    rows, columns = np.indices(shape)
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
    width = log_uniform(4, max(max(shape) / 2, 5), rng)
    along = np.cos(angle) * rows + np.sin(angle) * columns
    if rng.random() < 0.15:
        along = np.hypot(rows - shape[0] / 2, columns - shape[1] / 2)
    bands = (along // width).astype(np.int32)
    if rng.random() < 0.35:
        across = ((np.cos(angle) * columns - np.sin(angle) * rows) // max(width, 8)).astype(int)
        bands = bands + across * rng.choice([1, 37])
    return np.asarray(bands % rng.choice([2, 2, 5, 64]), np.int32)


def _shapes(shape: Shape, rng: Random) -> Array:
    canvas = PIL.Image.fromarray((_cells if rng.random() < 0.2 else _blank)(shape, rng) % 4)
    pen = ImageDraw.Draw(canvas)
    centre = np.array(shape[::-1]) / 2
    for look in range(4, 4 + int(log_uniform(1, 14, rng))):
        if rng.random() < 0.8:
            centre = rng.uniform((0, 0), shape[::-1])
        radii = log_uniform(3, max(min(shape) / 2.5, 4), rng) * rng.uniform(0.8, 1.25, 2)
        box = [*(centre - radii), *(centre + radii)]
        match rng.integers(5):
            case 0 | 1:
                pen.ellipse(box, look)
            case 2:
                pen.rectangle(box, look)
            case 3:
                pen.regular_polygon(
                    (*centre, radii[0] + 3), int(rng.integers(3, 7)), rng.uniform(0, 360), look
                )
            case _:
                path = centre + np.cumsum(rng.normal(0, radii[0], 2) + rng.normal(0, 8, (4, 2)), 0)
                pen.line(path.ravel().tolist(), look, int(rng.integers(3, 12)), "curve")
    return np.asarray(canvas)


def _field(shape: Shape, rng: Random) -> Array:
    """Many objects of about one size, apart or touching."""
    radius = log_uniform(3, 20, rng)
    pitch = radius * log_uniform(2.1, 8, rng)
    grid = np.stack(np.meshgrid(*(np.arange(pitch / 2, side + pitch / 2, pitch) for side in shape)))
    centres = grid.reshape(2, -1).T
    centres = centres + rng.normal(0, rng.choice([0, 0.1, 0.3]) * pitch, centres.shape)
    if rng.random() < 0.4:  # In clumps, with bare ground between
        rows, columns = centres.clip(0, np.subtract(shape, 1)).astype(int).T
        crowding = waves(shape, 4 * pitch, rng)[rows, columns]
        centres = centres[crowding >= np.quantile(crowding, rng.uniform(0.3, 0.9))]
    places = np.indices(shape).astype(np.float32)
    if rng.random() < 0.6:
        places += [0.22 * radius * waves(shape, 2 * radius, rng) for _ in range(2)]
    distances, nearest = KDTree(centres).query(np.moveaxis(places, 0, -1))
    radii = radius * np.exp(rng.normal(0, rng.choice([0, 0.2]), len(centres)))
    return np.where(distances <= radii[nearest], nearest + 1, 0).astype(np.int32)


def _worms(shape: Shape, rng: Random) -> Array:
    """Thin, curved objects that taper."""
    canvas = PIL.Image.fromarray(_blank(shape, rng))
    pen, radius = ImageDraw.Draw(canvas), log_uniform(1.7, 6, rng)
    for look in range(1, 1 + int(log_uniform(1, 2 + shape[0] * shape[1] / 4000, rng))):
        length = int(radius * rng.uniform(8, 30))
        headings = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.2 / radius, length))
        steps = np.stack([np.cos(headings), np.sin(headings)], axis=1)
        path = rng.uniform((0, 0), shape[::-1]) + np.cumsum(steps, axis=0)
        for centre, taper in zip(path, np.sin(np.linspace(0.3, 2.84, length)) ** 0.5, strict=True):
            pen.ellipse([*(centre - radius * taper), *(centre + radius * taper)], look)
    return np.asarray(canvas)


def _nothing(shape: Shape, rng: Random) -> Array:
    """Noise of many kinds, or a smooth ramp."""
    size = (*shape, rng.choice([1, 3]))
    ramp = waves(shape, max(shape) * rng.uniform(0.8, 4), rng)[..., None]
    if rng.random() < 0.5:
        ramp = np.moveaxis(np.indices(shape), 0, -1) @ rng.normal(size=(2, size[2])) / max(shape)
    match rng.integers(7):
        case 0:
            return rng.random(size)
        case 1:
            return rng.poisson(log_uniform(0.3, 5, rng), size).clip(0, rng.choice([1, 99]))
        case 2:
            return ndimage.gaussian_filter(rng.normal(size=size), rng.uniform(0, 1.2), axes=(0, 1))
        case 3:
            noise = rng.normal(0, log_uniform(0.5, 30, rng), size) + rng.uniform(40, 215, size[2])
            return as_jpeg(noise.clip(0, 255).astype(np.uint8), rng)
        case 4:
            return rng.normal(size=size) + rng.normal(0, 10, size[2]) * rng.integers(2)
        case _:
            return ramp + rng.normal(0, rng.integers(2) * log_uniform(0.003, 0.3, rng), size)


def _palette(looks: Array, n_bands: int, rng: Random) -> tuple[Array, float]:
    """A colour for each look, and the least step between neighbours."""
    pairs = np.concatenate(
        [
            np.stack([first[first != second], second[first != second]], axis=1)
            for first, second in ((looks[1:], looks[:-1]), (looks[:, 1:], looks[:, :-1]))
        ]
    )
    count = int(looks.max()) + 1
    pairs = np.stack(np.divmod(np.unique(pairs @ [count, 1]), count), axis=1)
    colours = rng.uniform(20, 235, (count, n_bands))
    wanted = log_uniform(12, 45, rng)
    for _ in range(40):
        steps = np.linalg.norm(colours[pairs[:, 0]] - colours[pairs[:, 1]], axis=1)
        too_near = pairs[steps < wanted].max(axis=1)
        if not len(too_near):
            break
        colours[too_near] = rng.uniform(20, 235, (len(too_near), n_bands))
    return colours.astype(np.float32), float(max(steps.min(initial=120), wanted / 2))


def _as_diagram(looks: Array, rng: Random) -> Array:
    """Flat or shaded colours, perhaps outlined, blurred, noisy or compressed."""
    n_bands = rng.choice([1, 3])
    colours, step = _palette(looks, n_bands, rng)
    pixels = colours[looks]
    if rng.random() < 0.25:
        shading = waves(looks.shape, max(looks.shape) * rng.uniform(0.5, 2), rng)
        pixels = pixels + rng.uniform(0, 0.5) * step * shading[..., None]
    if rng.random() < 0.1:  # One look is a gradient.
        is_shaded = looks == looks.flat[rng.integers(looks.size)]
        places = np.argwhere(is_shaded) @ rng.normal(size=2)
        shades = (places - places.mean()) / (np.ptp(places) + 20)
        pixels[is_shaded] += shades[:, None] * rng.normal(0, min(2 * step, 150), n_bands)
    if rng.random() < 0.08:
        paper = pixels if rng.random() < 0.5 else np.full_like(pixels, 240)
        pixels = np.where(boundary_share(looks[None])[..., None] > 0, np.float32(10), paper)
    if rng.random() < 0.3:
        pixels = ndimage.gaussian_filter(pixels, rng.uniform(0.4, 1.3), axes=(0, 1))
    if rng.random() < 0.85:
        noise = rng.standard_normal(pixels.shape, np.float32)
        if rng.random() < 0.15:
            noise = rng.uniform(-1.7, 1.7, pixels.shape)
        elif rng.random() < 0.15:
            noise = 2 * ndimage.gaussian_filter(noise, rng.uniform(0.5, 1), axes=(0, 1))
        pixels = pixels + noise * min(step * log_uniform(0.02, 0.6, rng), 35)
    pixels = np.rint(pixels).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.06:
        pixels[rng.random(looks.shape) < log_uniform(1e-4, 0.02, rng)] = rng.choice([0, 255])
    return as_jpeg(pixels, rng) if rng.random() < 0.2 else pixels


def _as_micrograph(looks: Array, rng: Random, most_mottle: float = 0.25) -> Array:
    """Soft, mottled objects of unequal brightness on an uneven ground."""
    shape, inside = looks.shape, looks > 0
    brightness = np.exp(rng.normal(0, rng.uniform(0, 0.55), looks.max() + 1))[looks] * inside
    depth = ndimage.distance_transform_edt(inside & (boundary_share(looks[None]) == 0))
    dome = rng.uniform(0.1, 0.8) * np.exp(-depth / rng.uniform(1, 5))
    mottle = np.exp(rng.uniform(0, most_mottle) * waves(shape, rng.uniform(2, 7), rng))
    signal = ndimage.gaussian_filter(brightness * (1 - dome) * mottle, rng.uniform(0.4, 1.6))
    signal += rng.uniform(0, 0.4) * ndimage.gaussian_filter(signal, rng.uniform(3, 8))
    signal += rng.uniform(0, 0.08) * waves(shape, rng.uniform(60, 300), rng)
    if rng.random() < 0.3:  # Dust, which is no object
        specks = (rng.random(shape) < 4e-4) * rng.exponential(0.7, shape)
        signal += ndimage.gaussian_filter(specks, 0.8)
    grain = log_uniform(0.002, 0.1, rng) * np.sqrt(0.3 + signal.clip(0))
    stain = rng.uniform(0.1, 1, 3) if rng.random() < 0.3 else np.ones(1)
    pixels = signal[..., None] * stain + grain[..., None] * rng.normal(size=(*shape, len(stain)))
    return -pixels if rng.random() < 0.25 else pixels


def as_jpeg(pixels: Array, rng: Random, least_quality: int = 70, best: int = 96) -> Array:
    file = io.BytesIO()
    picture = PIL.Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)
    picture.save(file, "JPEG", quality=int(rng.integers(least_quality, best + 1)))
    return np.atleast_3d(np.asarray(PIL.Image.open(file)))
