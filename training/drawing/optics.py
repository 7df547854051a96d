"""How objects look in each kind of microscope. Each function gives (height, width[, 3]) light."""

from typing import NamedTuple, Self

import numpy as np

from gcut.training.examples import depths_and_radii
from gcut.types.arrays import Array
from training.drawing.fields import (
    Random,
    Shape,
    blur,
    dots,
    fibres,
    fractal,
    log_uniform,
    slope,
    step,
    waves,
)


class Specimen(NamedTuple):
    """Labels, each pixel's distance from its object's rim, and that object's greatest."""

    labels: Array
    depth: Array
    radii: Array
    radius: float  # The usual one

    @classmethod
    def of(cls, labels: Array) -> Self:
        depth, radii = depths_and_radii(labels)
        usual = float(np.median(radii[labels > 0])) if labels.any() else 8.0
        return cls(labels, depth, radii.clip(1), max(usual, 2.0))

    @property
    def shape(self) -> Shape:
        return self.labels.shape

    @property
    def inside(self) -> Array:
        return (self.labels > 0).astype(np.float32)

    @property
    def dome(self) -> Array:
        """The height of a ball, from 0 to 1."""
        return np.sqrt(1 - (1 - self.depth / self.radii).clip(0, 1) ** 2)

    def rim(self, width: float) -> Array:
        return np.exp(-((self.depth / width) ** 2)) * self.inside

    def each(self, deviation: float, rng: Random) -> Array:
        """A random factor for each object."""
        return np.exp(rng.normal(0, deviation, self.labels.max() + 1)).astype("f")[self.labels]

    def texture(self, rng: Random) -> Array:
        return fractal(self.shape, max(self.radius * log_uniform(0.04, 0.4, rng), 1), rng)

    def granules(self, rng: Random) -> Array:
        """Nucleoli and vesicles, which are no objects themselves."""
        size = max(self.radius * log_uniform(0.025, 0.16, rng), 0.6)
        spacing = max(self.radius * log_uniform(0.2, 1.3, rng), 4 * size)
        return dots(self.shape, spacing, size, rng) * (self.depth > 2 * size)


def fluorescence(specimen: Specimen, rng: Random) -> Array:
    roundness = rng.uniform(0, 1)
    light = specimen.inside * (1 - roundness) + roundness * specimen.dome ** rng.uniform(0.7, 2)
    light *= np.exp(rng.uniform(0, 0.4) * specimen.texture(rng))
    light *= 1 - rng.uniform(0, 0.5) * specimen.rim(1.5)
    if rng.random() < 0.5:
        light *= np.exp(rng.uniform(-1, 1.3) * specimen.granules(rng).clip(max=1.2))
    if rng.random() < 0.1:
        light += rng.uniform(0.3, 1.5) * specimen.rim(0.2 * specimen.radius + 0.7)
    if rng.random() < 0.15:  # Cells whose nuclei are darker or brighter
        light *= 1 + rng.uniform(-0.6, 0.8) * step(8 * (specimen.depth / specimen.radii - 0.55))
    light *= specimen.each(rng.choice([0.1, 0.3, 0.5, 1.2]), rng)
    light = blur(light, rng.uniform(0.4, 0.8 + 0.08 * specimen.radius))
    haze = blur(light, min(specimen.radius, 12) * rng.uniform(0.5, 1.5))
    light += rng.uniform(0, 0.7) ** 2 * haze * np.exp(0.3 * specimen.texture(rng))
    light += rng.uniform(0, 0.3) ** 2 * np.exp(0.6 * fractal(specimen.shape, 25, rng))
    photons = log_uniform(4, 3000, rng)
    light = rng.poisson(photons * (light.clip(0) + log_uniform(0.01, 0.5, rng))) / photons
    if rng.random() < 0.2:  # A second stain, around the first
        around = (haze - light / 2).clip(0) * np.exp(0.4 * specimen.texture(rng))
        return light[..., None] * rng.dirichlet([0.4] * 3) + around[..., None] * rng.random(3) / 2
    return light


def absorption(specimen: Specimen, rng: Random) -> Array:
    """Bright field and transmission electron microscopy, perhaps out of focus."""
    roundness = rng.random()
    density = specimen.inside * (1 - roundness) + roundness * specimen.dome
    density *= specimen.each(rng.uniform(0, 0.4), rng) * log_uniform(0.2, 2.5, rng)
    density *= np.exp(rng.uniform(0, 0.35) * specimen.texture(rng))
    if rng.random() < 0.45:  # A wall, about a body that may be clear
        density *= rng.choice([0.15, 1]) * rng.random()
        density += log_uniform(0.15, 1, rng) * specimen.rim(
            rng.uniform(1, 1.5 + specimen.radius / 6)
        )
    if rng.random() < 0.3:
        density += density.max() * rng.uniform(0, 0.5) * specimen.granules(rng)
    tint = np.exp(rng.normal(0, 0.5, 3)) if rng.random() < 0.25 else np.ones(1)
    sharp = blur(density, rng.uniform(0.4, 1.2))
    fringe = rng.choice([0, 1]) * rng.uniform(0, 3) * (sharp - blur(sharp, rng.uniform(1, 3)))
    film = fractal(specimen.shape, log_uniform(1, 4, rng), rng) * log_uniform(0.01, 0.3, rng)
    return np.exp(-(sharp + fringe + film * sharp.max() / 2)[..., None] * tint)


def phase_contrast(specimen: Specimen, rng: Random) -> Array:
    """Dark bodies in a bright halo, or the reverse."""
    phase = specimen.dome ** rng.uniform(0.2, 1.2) * specimen.each(rng.uniform(0, 0.3), rng)
    phase *= np.exp(rng.uniform(0, 0.3) ** 1.5 * 2 * specimen.texture(rng))
    if rng.random() < 0.3:
        phase += rng.uniform(-0.5, 0.6) * specimen.granules(rng)
    phase = blur(phase, rng.uniform(0.5, 0.9 + 0.14 * min(specimen.radius, 12)))
    halo = blur(phase, min(specimen.radius * log_uniform(0.3, 2.5, rng) + 1, 20))
    light = rng.uniform(0.4, 1.1) * halo * (1 - rng.random() * phase.clip(0, 1)) - phase
    return 1 + (light if rng.random() < 0.65 else -light) * rng.uniform(0.3, 0.8)


def interference_contrast(specimen: Specimen, rng: Random) -> Array:
    """DIC: a relief lit from one side, in which flat cells show mostly by their grain."""
    height = specimen.dome ** rng.uniform(0.6, 2) * specimen.radius * log_uniform(0.05, 0.5, rng)
    height += rng.uniform(0, 1.2) * specimen.inside * (1 - specimen.rim(1.5))
    core = step(6 * (specimen.depth / specimen.radii - rng.uniform(0.4, 0.9)))
    grain = fractal(specimen.shape, rng.uniform(1, 1 + specimen.radius / 12), rng)
    height += log_uniform(0.08, 0.6, rng) * grain * specimen.inside * (1 - rng.random() * core)
    granules = specimen.granules(rng) * (waves(specimen.shape, specimen.radius, rng) > 0)
    granules *= log_uniform(0.5, 2.5, rng)
    height = blur(height + rng.uniform(0, 2) * granules, rng.uniform(0.5, 1))
    light = slope(height, rng) + rng.normal(0, 0.7) * (height - blur(height, 1.5))
    light -= rng.uniform(0, 2.5) * granules + rng.normal(0, 0.2) * blur(specimen.rim(2), 0.7)
    return 1 + 0.15 * light / (light.std() + 0.05)


def reflection(specimen: Specimen, rng: Random) -> Array:
    """Scanning electron microscopy, and things photographed on a table."""
    shape, inside = specimen.shape, specimen.inside
    height = specimen.dome ** rng.uniform(0.4, 1.2) * specimen.radii * rng.uniform(0.2, 1)
    height += inside * specimen.texture(rng) * specimen.radius * log_uniform(0.003, 0.1, rng)
    height = blur(height, 0.7)
    shade = 1 + rng.uniform(0, 0.6) * np.tanh(slope(height, rng))
    shade += rng.uniform(-0.5, 0.8) * np.tanh(np.hypot(*np.gradient(height)) / 2)
    shade *= np.exp(-rng.uniform(0, 0.7) * (blur(height, 2.5) - height).clip(0, 2))
    body = specimen.each(rng.uniform(0, 0.35), rng) * np.exp(
        rng.random() ** 2 * specimen.granules(rng)
    )
    ground = log_uniform(0.08, 1.6, rng) * np.exp(rng.random() ** 2 * 0.4 * fractal(shape, 2, rng))
    ground *= 1 - rng.uniform(0, 0.7) * np.roll(blur(inside, 3), rng.integers(-4, 5, 2), (0, 1))
    colours = np.ones((1, 1, 1))
    if rng.random() < 0.45:
        palette = rng.normal(0, rng.uniform(0, 0.4), (specimen.labels.max() + 1, 3))
        palette[1:] += rng.normal(0, 0.3, 3)
        colours = np.exp(palette)[specimen.labels]
    light = (np.where(inside, body, ground) * shade.clip(0.05))[..., None] * colours
    return blur(light, rng.uniform(0.4, 1.2))


def stained_tissue(specimen: Specimen, rng: Random) -> Array:
    """Nuclei in haematoxylin, among cytoplasm, fibres and gaps in eosin, by Beer and Lambert."""
    shape, inside, radius = specimen.shape, specimen.inside, specimen.radius
    chromatin = np.exp(rng.uniform(0.05, 0.45) * fractal(shape, rng.uniform(1, 2.5), rng))
    hollow = rng.uniform(0, 0.8) * specimen.each(0.5, rng).clip(max=1.2) * (rng.random() < 0.6)
    nuclei = inside * (1 - hollow * (1 - specimen.rim(rng.uniform(1.3, 2.8)))) * chromatin
    nuclei += rng.uniform(0, 0.9) * specimen.granules(rng)
    darkness = log_uniform(0.5, 2.6, rng)
    nuclei *= specimen.each(rng.uniform(0.1, 0.35), rng) * darkness
    streaks = fibres(shape, rng.uniform(1.5, 5), rng)
    is_stroma = step(2 * waves(shape, 8 * radius, rng) + rng.normal())
    grain = is_stroma * streaks + (1 - is_stroma) * fractal(shape, rng.uniform(1.2, 4), rng)
    gaps = fractal(shape, radius * rng.uniform(0.5, 3), rng) + 0.5 * is_stroma * streaks
    tissue = step(rng.uniform(2, 7) * (gaps + rng.uniform(0.2, 1.8) + 2 * blur(inside, 2)))
    if rng.random() < 0.25:  # Clear cytoplasm about the nuclei
        tissue *= 1 - (rng.uniform(1, 2.5) * blur(inside, radius / 2)).clip(0, 0.9)
    tissue *= np.exp(rng.uniform(0.1, 0.45) * grain + 0.2 * waves(shape, 4 * radius, rng))
    blue = nuclei + rng.uniform(0.03, 0.55) * darkness * tissue * (1 - 0.7 * is_stroma) * (
        1 - 0.6 * inside
    )
    pink = tissue * log_uniform(0.25, 1.7, rng) * (1 - rng.uniform(0, 0.7) * inside)
    if rng.random() < 0.3:  # Red blood cells
        pink += 1.2 * step(8 * (dots(shape, 7 * radius, radius / 2, rng) - 0.5)) * (1 - inside)
    stains = np.array([[0.9, 1.2, 0.5], [0.15, 0.85, 0.35]]) * np.exp(rng.normal(0, 0.17, (2, 3)))
    density = np.dstack([blue, pink]) @ stains
    if rng.random() < 0.15:  # Some nuclei are brown with DAB, in bluish tissue.
        brown = nuclei * (specimen.each(1, rng) > 1)
        density = np.dstack([blue - brown + pink / 8, brown]) @ [stains[0], [0.7, 1.2, 1.7]]
    return np.exp(-blur(density, rng.uniform(0.5, 1.3)))


def membranes(specimen: Specimen, rng: Random) -> Array:
    """Cells that show only by their walls: dark in electron micrographs, and bright if stained."""
    shape = specimen.shape
    walls = blur(np.maximum(1 - specimen.inside, specimen.rim(rng.uniform(0.5, 1.2))), 0.5)
    walls *= np.exp(rng.uniform(0.1, 0.5) * fractal(shape, 5, rng)).clip(max=1.6)
    smeared = step(3 * waves(shape, 25, rng) - 2)  # Where the section grazes a membrane
    density = (1 - smeared) * walls + smeared * blur(walls, rng.uniform(1, 3))
    content = specimen.each(0.5, rng) * specimen.inside * rng.uniform(0.05, 0.35)
    density += content * (1 + 0.6 * fractal(shape, rng.uniform(1.2, 3), rng))
    if rng.random() < 0.85:  # Vesicles and mitochondria, which belong to their cell
        size = rng.uniform(1.1, 2.6)
        vesicles = np.exp(-((4 * (dots(shape, rng.uniform(4, 9) * size, size, rng) - 0.55)) ** 2))
        density += (
            rng.uniform(0.2, 0.6) * vesicles * (specimen.each(1, rng) > 0.9) * specimen.inside
        )
        density += rng.uniform(0.2, 0.7) * dots(shape, rng.uniform(7, 20), size / 1.5, rng)
        lumps = step(7 * (waves(shape, specimen.radius + 4, rng) - 1.1)) * step(specimen.depth - 4)
        density += (
            rng.uniform(0.3, 0.9) * lumps * (1 + 0.25 * fibres(shape, 2, rng) + 2 * (1 - lumps))
        )
    density = blur(density, rng.uniform(0.5, 1.5))
    density += log_uniform(0.01, 0.16, rng) * fractal(shape, 1, rng)
    return np.exp(-density) if rng.random() < 0.6 else density + 0.05


def glowing_walls(specimen: Specimen, rng: Random) -> Array:
    """Stained walls that blur has made wide. The cells still meet in the middle of them."""
    shape = specimen.shape
    width = specimen.radius * rng.uniform(0.08, 0.35) * np.exp(0.3 * waves(shape, 30, rng))
    light = np.exp(-((specimen.depth / (width + 0.7)) ** rng.uniform(1.2, 3)))
    light *= np.exp(rng.uniform(0, 0.35) * fractal(shape, 12, rng)).clip(max=rng.uniform(1, 2))
    is_grazed = specimen.each(1, rng) > 2.5  # The section runs close to its top or bottom.
    light += (1 - light).clip(0) * is_grazed * rng.uniform(0.1, 0.6)
    light = blur(light, rng.uniform(0.6, 2))
    return light + log_uniform(0.002, 0.1, rng) * np.sqrt(light + 0.05) * fractal(shape, 1, rng)


def flat_colours(specimen: Specimen, rng: Random) -> Array:
    """A drawing. Only a change of colour parts two objects, so these should not touch."""
    n_bands = rng.choice([1, 3])
    steps = rng.choice([-1, 1], n_bands) * rng.uniform(0.2, 0.5, n_bands)
    body = specimen.inside * specimen.each(rng.choice([0, 0.3]), rng)
    return blur(0.6 + body[..., None] * steps, rng.choice([0, 0, 0.7]))
