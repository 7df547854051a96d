"""The recipes of the photo model and of gcut-deep's."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch

from gcut.methods.default.oversegmentation import find_superpixels
from gcut.models.network import Network
from gcut.models.prediction import Predictor, predict_photo
from gcut.training.merge_rule import Case, fit_rule
from gcut.training.packing import packed
from gcut.types.arrays import Float32, UInt8
from gcut.types.model import Model, Thresholds
from training.compacting import compacted
from training.open_sets import some
from training.photo import deep, pictures
from training.photo.crops import Source, prepare
from training.photo.network import PhotoNetwork, fit_network
from training.photo.samples import Sample, read_photos
from training.photo.subjects import subject_masks

# Chosen on val
_THRESHOLDS = {"photo": Thresholds(-1.35, 0.15, 2.15), "deep": Thresholds(-1.6, -0.1, 1.9)}
_FITTED_ON = (
    "The 200 train photos of BSDS500 (Arbeláez, Maire, Fowlkes and Malik, 2011), with "
    "model-labelled subjects, and drawn scenes"
)
_STARTED_FROM = ". It starts from timm's MobileNetV4 for ImageNet (Wightman, Apache-2.0)"


class _Pictures(NamedTuple):
    copies: list[list[Sample]]  # Each photo, and changed copies of it
    cropped: list[Sample]  # Scenes for the network
    whole: list[Sample]  # Scenes for the merge rule
    hard: list[Sample]  # More of those: unevenly lit, bare or long

    @classmethod
    def of(cls, bsds: Path, effort: float) -> Self:
        photos, count = read_photos(bsds, "train", some(200, effort)), partial(some, effort=effort)
        subjects = subject_masks(photos)
        photos = [each._replace(subject=mask) for each, mask in zip(photos, subjects, strict=True)]
        rng = np.random.default_rng(1)
        return cls(
            pictures.photo_copies(photos, 4, rng),
            pictures.scenes_to_crop(count(1200), np.random.default_rng(0)),
            pictures.scenes_of_any_size(count(800), rng),
            pictures.backgrounds(count(240), rng) + pictures.long_strips(count(60), rng),
        )

    @property
    def sources(self) -> tuple[list[list[Source]], list[Source]]:
        """The unchanged photos and the scenes, ready to be cropped."""
        photos = [[prepare(group[0], is_photo=True)] for group in self.copies]
        return photos, [prepare(scene, is_photo=False) for scene in self.cropped]


def build_photo(bsds: Path, effort: float, seed: int) -> Model:
    each = _Pictures.of(bsds, effort)
    # The network ends up knowing its photos by heart, so the rule meets a younger one's mistakes.
    model, young = (
        _packed(_photo_network(each, share * effort, seed), "photo", _FITTED_ON + _STARTED_FROM)
        for share in (1, 1 / 6)
    )
    photos = _cases(partial(predict_photo, Network(young, "cpu")), chain(*each.copies))
    scenes = _cases(partial(predict_photo, Network(model, "cpu")), each.whole + each.hard)
    return _with_rule(model, photos, scenes, effort, seed)


def _photo_network(each: _Pictures, effort: float, seed: int) -> PhotoNetwork:
    torch.manual_seed(seed)
    fit_network(network := PhotoNetwork(), *each.sources, some(6000, effort), seed)
    return network


def build_deep(bsds: Path, effort: float, seed: int) -> Model:
    """The U-Net first learns without DINOv2, which is slow, and then with it."""
    from gcut.models import foundation
    from gcut.models.deep import predict_deep

    each = _Pictures.of(bsds, effort)
    torch.manual_seed(seed)
    start = deep.fit_unet(deep.unet(), *each.sources, some(24_000, effort), seed)
    copies, cropped = [group[:3] for group in each.copies], each.cropped[: some(400, effort)]
    whole = each.whole[: some(150, effort)] + each.hard[::4]
    describe = _described([*chain(*copies), *cropped, *whole])
    network = deep.unet(foundation.N_FEATURES + foundation.N_LAYERS)
    network.load_state_dict(start.state_dict(), strict=False)
    photos = [[prepare(copy, True, describe) for copy in group] for group in copies]
    scenes = [prepare(scene, False, describe) for scene in cropped]
    network = deep.WithSubject(
        deep.fit_unet(network, photos, scenes, some(5000, effort), seed),
        deep.subject_probe([*chain(*photos)], some(1000, effort)),
    )
    model = _packed(network, "deep", f"{_FITTED_ON}, with the features of DINOv2-small")
    predict = partial(predict_deep, Network(model, "cpu"), describe)
    return _with_rule(model, _cases(predict, chain(*copies)), _cases(predict, whole), effort, seed)


def _packed(network: PhotoNetwork | deep.WithSubject, name: str, fitted_on: str) -> Model:
    inputs = {"pixels": torch.zeros(1, 3, 64, 64)}
    if n_features := network.architecture["n_features"]:
        inputs["features"] = torch.zeros(1, n_features, 8, 8)
    model = packed(network, [inputs], name, "photo", fitted_on, _THRESHOLDS[name], in_8_bits=False)
    return replace(model, network=compacted(model.network), checkpoint=b"")  # Nobody teaches it.


def _described(samples: list[Sample]) -> Callable[[UInt8], Float32]:
    """Run the vision model once on each sample, and return a look-up of its features."""
    from gcut.models import foundation

    model = foundation.load_model(foundation.MODEL_NAME, "cpu")
    with torch.autocast("cpu", torch.bfloat16):
        known = {id(s.normalised): foundation.patch_features(model, s.normalised) for s in samples}
    return lambda normalised: known[id(normalised)]


def _cases(predict: Predictor, samples: Iterable[Sample]) -> list[Case]:
    return [
        Case.of(find_superpixels(s.normalised, None, predict(s.normalised, 1), False, 1), s.truths)
        for s in samples
    ]


def _with_rule(
    model: Model, photos: list[Case], scenes: list[Case], effort: float, seed: int
) -> Model:
    """Photos count twice. A longer fit is no better on val, and less steady."""
    torch.manual_seed(seed)
    steps = [some(count, effort) for count in (1000, 1000, 1500)]
    rule = fit_rule([*photos, *photos, *scenes], "photo", np.random.default_rng(seed), steps=steps)
    return replace(model, rule=rule)
