"""The overhead model: the photo model's network, taught fields, woods and roofs at full size."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from gcut.training.augmentation import Augmentation
from gcut.training.merge_rule import fit_rule
from gcut.training.packing import packed, unpacked
from gcut.training.unet import UNet
from gcut.types.model import N_FEATURES, Model, Thresholds
from training.drawing.diagrams import draw_dense_diagram, draw_diagram
from training.drawing.fields import Random
from training.drawing.parcels import draw_parcels
from training.open_sets import drawn, read_set, resized, some
from training.regions import fit_network

SHARES = {"naip_fields": 38, "dubai": 12, "flair": 5}  # The drawn scenes take the rest of 100.
_N_STEPS, _RULE_STEPS = 5000, 20
_SHAPES = (4, 224), (6, 192)
THRESHOLDS = Thresholds(-1.75, -1.25, -0.75)  # Chosen on val
_FITTED_ON = (
    "USDA NAIP fields outlined by Radix (MIT); Dubai by Humans in the Loop and MBRSC (CC0); "
    "FLAIR by IGN France (Licence Ouverte 2.0); drawn scenes. "
    "It starts from the photo model, which was fitted on BSDS500."
)


def build_network(folder: Path, photo: Model, effort: float) -> Model:
    network = _with_object_maps(unpacked(photo))
    pools = [
        [
            example
            for each in read_set(folder, name, effort)
            for example in each.examples("overhead")
        ]
        for name in SHARES
    ]
    scenes = []

    def draw_one() -> None:
        scenes.extend(drawn(_draw, len(scenes)).examples("overhead"))

    for _ in range(some(300, effort)):
        draw_one()
    shares = [*SHARES.values(), 100 - sum(SHARES.values())]
    augmentation = Augmentation(zooms=(0.3, 1.4), strength=0.9, inversion=0.4)
    batches = augmentation.batches([*pools, scenes], shares, _SHAPES, np.random.default_rng(0))
    examples = fit_network(network, batches, some(_N_STEPS, effort), 2e-3, draw_one)
    return packed(network, examples, "overhead", "overhead", _FITTED_ON, THRESHOLDS)


def with_rule(model: Model, photo: Model, folder: Path, effort: float) -> Model:
    """The photo model's rule, changed gently. One fitted from scratch was far worse on val."""
    fields, cover, _ = (read_set(folder, name, effort) for name in SHARES)
    images = [*fields[::3], *cover[::6], *(resized(each, 0.3) for each in fields[::2])]
    images += [drawn(_draw, 10**6 + number) for number in range(some(100, effort))]
    first = photo.rule.first
    unread = np.zeros((N_FEATURES["overhead"] - N_FEATURES["photo"], first.shape[1]), np.float32)
    start = photo.rule._replace(first=np.vstack([first[:-1], unread, first[-1:]]))
    cases, rng = [each.case(model) for each in images], np.random.default_rng(0)
    rule = fit_rule(cases, "overhead", rng, start, [_RULE_STEPS], pairs_per_count=120)
    return replace(model, rule=rule, thresholds=THRESHOLDS)


def _draw(rng: Random) -> tuple:
    if (kind := rng.random()) < 0.8:
        return draw_parcels(rng)
    return draw_dense_diagram(rng) if kind < 0.93 else draw_diagram((288, 288), rng)


def _with_object_maps(photo: UNet) -> UNet:
    """The same network with maps of foreground and distance too, so that users can teach it."""
    network = UNet(**photo.architecture | {"maps": ["boundary", "foreground", "distance"]})
    weights = photo.state_dict()
    for key in ("maps.weight", "maps.bias"):
        weights[key] = torch.cat([weights[key], torch.zeros_like(network.state_dict()[key][4:])])
    network.load_state_dict(weights)
    return network
