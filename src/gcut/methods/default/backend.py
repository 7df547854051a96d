"""The replaceable parts of the default method, and which of them an image gets."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gcut.hierarchy.heap_agglomeration import MergeRule
from gcut.hierarchy.learned_rule import LearnedRule
from gcut.hierarchy.pair_features import ImageStatistics
from gcut.hierarchy.plain_rule import PlainRule
from gcut.models.multiscale import level_for, predict_at_level, predict_multiscale
from gcut.models.network import Network
from gcut.models.prediction import Prediction, Predictor, combined, predict_photo, predict_plain
from gcut.models.scout import choose_kind
from gcut.models.volumes import predict_volume
from gcut.preprocess.pyramid_level import filled
from gcut.preprocess.sample import Sample
from gcut.preprocess.standardise import Standardiser
from gcut.types.arrays import UInt8
from gcut.types.errors import InputError, OptionError
from gcut.types.image import Image
from gcut.types.method import Job
from gcut.types.model import Kind, Model, Thresholds, find_model, shipped

_PLAIN_THRESHOLDS = Thresholds(-2.0, -0.5, 1.5)  # Chosen on BSDS500 val
_GREYS_PER_SPREAD = 40


class Backend(NamedTuple):
    """How the default method sees an image.

    Attributes
    ----------
    predictors : sequence of callable
        For each view of three bands. The last serves any further view.
    rule : callable
        Makes the merge rule for one image. Its costs are logits that two regions are apart.
    record : dict
        What a result records of it.
    standardiser : Standardiser or None
        None for a photo, which is seen in its normalised colours at a working size.
    """

    kind: Kind
    predictors: Sequence[Predictor]
    rule: Callable[[ImageStatistics], MergeRule]
    thresholds: Thresholds
    record: dict[str, float | str]
    standardiser: Standardiser | None = None
    object_size: float | None = None

    def predict(
        self, image: Image, spacing: Sequence[float], workers: int
    ) -> tuple[UInt8, Prediction]:
        """The image in the colours that regions are compared by, and the prediction for it."""
        seen = self.standardiser.apply(image.pixels) if self.standardiser else image.pixels
        seen = filled(seen, image.valid)
        predictions = []
        for view, first in enumerate(range(0, seen.shape[-1], 3)):
            predict = self.predictors[min(view, len(self.predictors) - 1)]
            predict = partial(predict_volume, predict, spacing) if image.is_volume else predict
            predictions.append(predict(seen[..., first : first + 3], workers))
        if not self.standardiser:
            return np.require(seen, None, ("C", "W")), combined(predictions)
        colours = np.empty(seen.shape, np.uint8)
        for band in range(seen.shape[-1]):
            colours[..., band] = (seen[..., band] * _GREYS_PER_SPREAD + 100.5).clip(0, 255)
        return colours, combined(predictions)


def learned_backend(
    model: str | Model,
    object_size: float | None,
    device: str,
    has_features: bool,
    job: Job,
    sample: Sample,
) -> Backend:
    sample = sample.textured()
    standardiser = Standardiser.of(sample, job.image.is_rgb, job.ranges)
    if model == "auto":
        model = choose_kind(job.image, sample, standardiser, device, job.workers)
        # Features may part the background too, which an objects model keeps whole.
        model = "overhead" if has_features and model == "objects" else model
    model = find_model(model)
    if has_features and model.kind == "objects":
        raise OptionError("a model of objects takes no features: choose photo or overhead")
    if model.n_bands not in (None, n_bands := job.normalised.shape[-1]):
        raise InputError(
            f"the model {model.name!r} was fitted on images of {model.n_bands} band(s), "
            f"and this one has {n_bands}"
        )
    return backend_of(model, object_size, device, standardiser, sample)


def backend_of(
    model: Model, object_size: float | None, device: str, standardiser: Standardiser, sample: Sample
) -> Backend:
    network, object_size = Network(model, device), object_size or model.object_size
    if model.kind == "photo":
        return _backend(model, partial(predict_photo, network))._replace(object_size=object_size)
    if object_size or "width" not in model.architecture["patches"]:
        level = level_for(object_size) if object_size else 0
        predict = partial(predict_at_level, network, level)
    else:
        predict = partial(predict_multiscale, network)
    standardiser = standardiser.mixed_for(model.kind, sample)
    return _backend(model, predict)._replace(standardiser=standardiser, object_size=object_size)


def plain_backend(object_size: float | None, job: Job, sample: Sample) -> Backend:
    record: dict[str, float | str] = {"model": "plain"}
    return Backend(
        "photo", [predict_plain], PlainRule.of, _PLAIN_THRESHOLDS, record, None, object_size
    )


def deep_backend(source: str, device: str, job: Job, sample: Sample) -> Backend:
    """The photo model takes the place of the costly one in a second view."""
    from gcut.models.deep import predict_deep
    from gcut.models.foundation import load_model, patch_features

    describe, model = partial(patch_features, load_model(source, device)), shipped("deep")
    deep = partial(predict_deep, Network(model, "cpu"), describe)
    return _backend(model, deep, partial(predict_photo, Network(shipped("photo"), "cpu")))


def _backend(model: Model, *predictors: Predictor) -> Backend:
    record: dict[str, float | str] = {"model": model.name, "model_digest": model.digest}
    return Backend(
        model.kind, predictors, partial(LearnedRule.of, model.rule), model.thresholds, record
    )
