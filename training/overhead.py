"""The overhead model: a network of fields, woods and roofs at full size, and its merge rule."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from gcut.evaluation import bsds
from gcut.training.augmentation import Augmentation
from gcut.training.labelled import LabelledImage
from gcut.training.merge_rule import fit_rule
from gcut.training.packing import packed
from gcut.training.unet import UNet
from gcut.types.image import Image
from gcut.types.model import Model, Thresholds
from training.drawing.diagrams import draw_dense_diagram, draw_diagram
from training.drawing.fields import Random
from training.drawing.parcels import draw_parcels
from training.drawing.towns import draw_town
from training.open_sets import drawn, read_set, resized, some
from training.regions import fit_network

SHARES = {"naip_fields": 38, "dubai": 12, "flair": 5}
# The shares of those sets, of photos and of drawn scenes. It first learns what people call a thing.
_STAGES = (0, 0, 0, 5, 1), (*SHARES.values(), 13, 45)
_N_STEPS = 10_000  # In each stage
_AUGMENTATION = Augmentation(zooms=(0.35, 1.4), strength=0.9, inversion=0.4)
_SHAPES = (4, 224), (6, 192)
THRESHOLDS, SIZE_WEIGHT = Thresholds(-0.4, -0.3, -0.2), 0.02  # Chosen on val
_FITTED_ON = (
    "USDA NAIP fields outlined by Radix (MIT); Dubai by Humans in the Loop and MBRSC (CC0); "
    "FLAIR by IGN France (Licence Ouverte 2.0); the train photos of BSDS500; drawn scenes"
)


def build(folder: Path, bsds_folder: Path, effort: float) -> Model:
    """It predicts the foreground and the distance too, so that users can teach it objects."""
    maps = ["boundary", "foreground", "distance"]
    network = UNet((16, 32, 48, 64, 64), (1,) * 5, maps, {"embedding": 16})
    fields, cover, _ = sets = [read_set(folder, name, effort) for name in SHARES]
    photos, scenes = (
        _photos(bsds_folder, effort),
        [drawn(_draw, n) for n in range(some(500, effort))],
    )
    pools = [
        [example for each in own for example in each.examples("overhead")]
        for own in (*sets, photos, scenes)
    ]
    rng = np.random.default_rng(0)
    for shares in _STAGES:
        batches = _AUGMENTATION.batches(pools, shares, _SHAPES, rng)
        examples = fit_network(network, batches, some(_N_STEPS, effort), 3e-3)
    model = packed(network, examples, "overhead", "overhead", _FITTED_ON, THRESHOLDS)

    images = [*fields[::2], *(resized(each, 0.35) for each in fields[1::2]), *cover[::4], *photos]
    images += [drawn(_draw, 10**6 + number) for number in range(some(110, effort))]
    charts = partial(draw_dense_diagram, shape=(640, 640))  # Thin rules between like regions
    images += [drawn(charts, number) for number in range(some(30, effort))]
    cases, steps = [each.case(model) for each in images], [some(1000, effort)] * 3
    rule = fit_rule(cases, "overhead", rng, steps=steps, pairs_per_count=120)
    return replace(model, rule=rule._replace(size_weight=np.array(SIZE_WEIGHT, np.float32)))


def _photos(folder: Path, effort: float) -> list[LabelledImage]:
    """Real textures and shading, which no drawing has. Each has its finest regions."""
    return [
        LabelledImage.of(Image.from_array(sample.photo()), max(sample.truths(), key=np.max))
        for sample in bsds.samples(folder, "train")[: some(200, effort)]
    ]


def _draw(rng: Random) -> tuple:
    if (kind := rng.random()) < 0.85:
        return draw_town(rng) if kind < 0.42 else draw_parcels(rng)
    return draw_dense_diagram(rng) if kind < 0.95 else draw_diagram((288, 288), rng)
