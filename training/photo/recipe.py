"""The recipes of the photo model and of gcut-deep's."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch

from gcut.methods.default.oversegmentation import find_superpixels
from gcut.models.network import Network
from gcut.models.prediction import Predictor, predict_photo
from gcut.training.merge_rule import Case, fit_rule
from gcut.training.packing import packed, unpacked
from gcut.types.arrays import Float32, UInt8
from gcut.types.model import Model, Thresholds
from training.open_sets import some
from training.photo import pictures
from training.photo.crops import prepare
from training.photo.network import fit_network, photo_network
from training.photo.samples import Sample, read_photos

_THRESHOLDS = Thresholds(-2.0, -0.5, 1.5)  # Chosen on val
_RULE_SEED = 6  # Chosen on val, where seeds differ by up to 0.015 in covering
_FITTED_ON = (
    "The 200 train photos of BSDS500 (Arbeláez, Maire, Fowlkes and Malik, 2011), and drawn scenes"
)


class _Pictures(NamedTuple):
    copies: list[list[Sample]]  # Each photo, and changed copies of it
    cropped: list[Sample]  # Scenes for the network
    whole: list[Sample]  # Scenes for the merge rule
    hard: list[Sample]  # More of those: unevenly lit, bare or long

    @classmethod
    def of(cls, bsds: Path, effort: float) -> Self:
        rng, count = np.random.default_rng(0), partial(some, effort=effort)
        return cls(
            pictures.photo_copies(read_photos(bsds, "train", count(200)), 4, rng),
            pictures.scenes_to_crop(count(2000), rng),
            pictures.scenes_of_any_size(count(800), rng),
            pictures.backgrounds(count(240), rng) + pictures.long_strips(count(60), rng),
        )

    @property
    def photos(self) -> list[Sample]:
        return [copy for group in self.copies for copy in group]


def build_photo(bsds: Path, effort: float) -> Model:
    each = _Pictures.of(bsds, effort)
    network = fit_network(
        photo_network(),
        [[prepare(group[0], is_photo=True)] for group in each.copies],
        [prepare(scene, is_photo=False) for scene in each.cropped],
        some(24_000, effort),
    )
    inputs = [{"pixels": torch.zeros(1, 3, 64, 64)}]
    # In 8 bits it loses 0.005 of covering on val.
    model = packed(network, inputs, "photo", "photo", _FITTED_ON, _THRESHOLDS, in_8_bits=False)
    predict = partial(predict_photo, Network(model, "cpu"))
    return _with_rule(model, predict, each.photos + each.whole + each.hard, effort)


def build_deep(bsds: Path, photo: Model, effort: float) -> Model:
    from gcut.models import foundation
    from gcut.models.deep import predict_deep

    each = _Pictures.of(bsds, effort)
    cropped, whole = each.cropped[: some(400, effort)], each.whole[: some(500, effort)] + each.hard
    describe = _described(each.photos + cropped + whole)
    n_features = foundation.N_FEATURES + foundation.N_LAYERS
    network = photo_network(n_features)
    network.load_state_dict(unpacked(photo).state_dict(), strict=False)
    network = fit_network(
        network,
        [[prepare(copy, True, describe) for copy in group] for group in each.copies],
        [prepare(scene, False, describe) for scene in cropped],
        some(5000, effort),
    )
    inputs = [{"pixels": torch.zeros(1, 3, 64, 64), "features": torch.zeros(1, n_features, 8, 8)}]
    fitted_on = f"{_FITTED_ON}, with the features of DINOv2-small"
    model = packed(network, inputs, "deep", "photo", fitted_on, _THRESHOLDS, in_8_bits=False)
    predict = partial(predict_deep, Network(model, "cpu"), describe)
    return replace(_with_rule(model, predict, each.photos + whole, effort), checkpoint=b"")


def _described(samples: list[Sample]) -> Callable[[UInt8], Float32]:
    """Run the vision model once on each sample, and return a look-up of its features."""
    from gcut.models import foundation

    model = foundation.load_model(foundation.MODEL_NAME, "cpu")
    with torch.autocast("cpu", torch.bfloat16):
        known = {id(s.normalised): foundation.patch_features(model, s.normalised) for s in samples}
    return lambda normalised: known[id(normalised)]


def _with_rule(model: Model, predict: Predictor, samples: list[Sample], effort: float) -> Model:
    cases = [
        Case.of(find_superpixels(s.normalised, None, predict(s.normalised, 1), False, 1), s.truths)
        for s in samples
    ]
    torch.manual_seed(0)
    steps = [some(count, effort) for count in (1000, 1000, 4000)]
    rule = fit_rule(cases, "photo", np.random.default_rng(_RULE_SEED), steps=steps)
    return replace(model, rule=rule)
