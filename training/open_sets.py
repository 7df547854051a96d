"""The `train` splits of the openly licensed sets, and drawn scenes in the same form."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import PIL.Image

from benchmarks.labelled import labelled_sets
from gcut.training.labelled import LabelledImage
from gcut.types.arrays import Array
from gcut.types.image import Image


def read_set(folder: Path, name: str, effort: float = 1.0) -> list[LabelledImage]:
    """In a set of regions, 0 means that a place is not labelled."""
    (found,) = labelled_sets(folder, [name], "train")
    samples = found.samples("train")
    pairs = ((s.image(), s.truth().astype(np.int32)) for s in samples[: some(len(samples), effort)])
    return [
        LabelledImage.of(image, truth if found.has_objects else np.where(truth, truth, -1))
        for image, truth in pairs
    ]


def drawn(draw: Callable[[np.random.Generator], tuple[Array, Array]], number: int) -> LabelledImage:
    """The scene of that number."""
    pixels, labels = draw(np.random.default_rng([0, number]))
    return LabelledImage.of(Image.from_array(pixels, channel_axis=-1), labels)


def some(count: int, effort: float) -> int:
    return max(round(effort * count), 2)


def resized(labelled: LabelledImage, zoom: float) -> LabelledImage:
    labels = PIL.Image.fromarray(labelled.labels)
    size = tuple(max(round(zoom * side), 1) for side in labels.size)
    image = Image(zoomed(labelled.image.pixels, size), is_rgb=labelled.image.is_rgb)
    return LabelledImage.of(image, np.asarray(labels.resize(size, PIL.Image.Resampling.NEAREST)))


def zoomed(pixels: Array, size: tuple[int, int]) -> Array:
    """Pixels of any type and bands at a new (width, height)."""
    bands = (PIL.Image.fromarray(band.astype(np.float32)) for band in np.moveaxis(pixels, -1, 0))
    return np.dstack([band.resize(size, PIL.Image.Resampling.BILINEAR) for band in bands])
