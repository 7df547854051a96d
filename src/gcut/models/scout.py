"""Telling which model an image needs, by a classifier that sees it at three zooms."""

from typing import Any

import numpy as np

from gcut.models.sessions import session
from gcut.preprocess.sample import Sample
from gcut.preprocess.standardise import Standardiser
from gcut.types.arrays import Float32
from gcut.types.image import Image
from gcut.types.model import SHIPPED, Kind, shipped_file

SIDE = 96
_WIDEST_STRIDE = 32  # A wider view would mean reading much of a huge image.
_ACTIVE = 0.9  # The quantile of steps between neighbours above which a place shows something
# Added to the logits. Unseen kinds of micrograph tend to be taken for photos; chosen on val.
_PRIOR, _GEOREFERENCED = np.array([0, 1.0, 0]), np.array([0, 0, 8.0])


def choose_kind(
    image: Image, sample: Sample, standardiser: Standardiser, device: str, workers: int
) -> Kind:
    pixels = views(image, sample, standardiser)
    (logits,) = session(shipped_file("scout.onnx"), device, workers).run(None, {"pixels": pixels})
    return SHIPPED[int(np.argmax(logits[0] + _PRIOR + _GEOREFERENCED * bool(image.georeference)))]


def views(image: Image, sample: Sample, standardiser: Standardiser) -> Float32:
    """(3 zooms, 3 bands, side, side): every pixel, enough to span the image, and one between.

    They are taken about a place that shows something, since a slide may be mostly bare. A volume
    is seen in that place's plane.
    """
    place = np.array(image.shape) // 2
    if len((sample := sample.textured()).places):
        steps = np.abs(sample.beside - sample.values).T.sum(axis=0)
        rank = int(_ACTIVE * len(steps))
        active = sample.places[steps >= np.partition(steps, rank)[rank] * (1 - 1e-4)]
        place = active[np.square(active - np.median(active, axis=0)).sum(axis=1).argmin()]
    if image.is_rgb:  # A scene's overall colour tells much about its kind.
        standardiser = standardiser._replace(centres=np.full(3, standardiser.centres.mean()))
    standardiser = standardiser.mixed_for("overhead", sample)

    sides = np.array(image.shape[-2:])
    widest = np.clip(np.sqrt(sides.prod()) / SIDE, 1, _WIDEST_STRIDE)
    seen = np.empty((3, 3, SIDE, SIDE), np.float32)
    for view, stride in zip(
        seen, np.rint(widest ** np.array([0, 0.5, 1])).astype(int), strict=True
    ):
        starts = (place[-2:] - stride * SIDE // 2).clip(0, (sides - stride * SIDE).clip(0))
        box: Any = (*place[:-2], *(slice(at, at + stride * SIDE, stride) for at in starts))
        part = Image(image.pixels[box], None if image.valid is None else image.valid[box]).loaded()
        values = np.moveaxis(standardiser.apply(part.pixels), -1, 0)
        values = values if part.valid is None else np.where(part.valid, values, 0)
        view[...] = np.pad(values, [(0, 0), *((0, SIDE - n) for n in part.shape)], "symmetric")
    return seen
