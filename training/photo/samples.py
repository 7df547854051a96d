"""Pictures with known regions: BSDS500's photos, and changed copies of them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image
from scipy import ndimage

from gcut.evaluation import bsds
from gcut.graph.offsets import beside_another
from gcut.preprocess.normalise import normalise
from gcut.types.arrays import Array, Float32, UInt8
from gcut.types.image import Image

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Sample(NamedTuple):
    """A picture and its regions.

    Attributes
    ----------
    normalised : (height, width, 1 or 3) array
    truths : (n_people, height, width) array
        Each person's regions.
    looks : (n_people, height, width) array
        The same, but separate regions that were painted alike share a number.
    subject : (height, width) array or None
        From 0 to 1, if the picture has a main subject.
    """

    normalised: UInt8
    truths: Array
    looks: Array
    subject: Float32 | None = None


def read_photos(folder: Path, split: str, count: int) -> list[Sample]:
    photos = []
    for sample in bsds.samples(folder, split)[:count]:
        truths = np.stack(sample.truths()).astype(np.uint8)
        photos.append(Sample(to_levels(sample.photo()), truths, truths))
    return photos


def to_levels(pixels: Array) -> UInt8:
    """Normalisation (height, width, 1 or 3) pixels as `gcut.segment` does."""
    return normalise(Image.from_array(pixels, channel_axis=-1)).normalised


def boundary_share(truths: Array) -> Float32:
    """The share of people who put a boundary beside each pixel."""
    return beside_another(truths, 2).mean(axis=0, dtype=np.float32)


def recoloured(pixels: Array, rng: np.random.Generator) -> Float32:
    """RGB levels as another camera might have taken them: perhaps grey, blurred or noisy."""
    grey_mix = np.tile(LUMA, (3, 1))
    is_grey = rng.random() < 0.2
    saturation = 0 if is_grey else rng.uniform(0.6, 1.4)
    mix = saturation * np.eye(3) + (1 - saturation) * grey_mix
    if not is_grey:
        mix *= rng.uniform(0.88, 1.12, (3, 1))
        if rng.random() < 0.15:
            mix = rng.permutation(mix)
    shares = (pixels @ (mix.T * rng.uniform(0.75, 1.15) / 255).astype(np.float32)).clip(1e-4, 1)
    changed: Float32 = 255 * shares ** np.float32(np.exp(rng.normal(0, 0.2)))
    if rng.random() < 0.08:
        changed = ndimage.gaussian_filter(changed, rng.uniform(0.5, 1.5), axes=(0, 1))
    if rng.random() < 0.12:
        shape = (*changed.shape[:2], 1 if is_grey else 3)
        changed += rng.standard_normal(shape, np.float32) * rng.uniform(2, 18)
    return changed.clip(0, 255)


def varied(photo: Sample, rng: np.random.Generator) -> Sample:
    """A photo that is perhaps mirrored, turned, resized and recoloured."""
    scale = rng.choice([1, rng.uniform(0.7, 1.25), rng.uniform(0.13, 0.6)], p=[0.45, 0.4, 0.15])
    size = tuple(round(side * scale) for side in photo.normalised.shape[1::-1])
    pixels = np.asarray(
        PIL.Image.fromarray(np.squeeze(photo.normalised)).convert("RGB").resize(size)
    )
    truths = np.stack(
        [PIL.Image.fromarray(t).resize(size, PIL.Image.Resampling.NEAREST) for t in photo.truths]
    )
    is_mirrored, is_transposed = rng.random(2) < (0.5, 0.1)

    def turned(array: Array, axis: int = 0) -> Array:
        array = np.flip(array, axis + 1) if is_mirrored else array
        return array.swapaxes(axis, axis + 1) if is_transposed else array

    subject = photo.subject
    if subject is not None:
        subject = turned(np.asarray(PIL.Image.fromarray(subject).resize(size)).clip(0, 1))
    pixels, truths = to_levels(np.rint(recoloured(turned(pixels), rng))), turned(truths, 1)
    return Sample(pixels, truths, truths, subject)
