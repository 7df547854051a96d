"""Teaching a model a user's labels: its network, its merge rule and its stop."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import torch

from gcut.models.multiscale import level_for
from gcut.runtime import progress
from gcut.runtime.threads import available_cores
from gcut.training.augmentation import Augmentation, Batch, Random
from gcut.training.fitting import batch_loss, calibration_inputs, fit_network
from gcut.training.labelled import LabelledImage
from gcut.training.merge_rule import Case, fit_rule
from gcut.training.packing import packed, unpacked
from gcut.training.report import Report, TaughtModel
from gcut.training.scoring import choose_stop, leave_out, score
from gcut.training.specks import fitted_with_floor
from gcut.types.model import Model, shipped

# Chosen on the val-only sets
_SHAPES = ((8, 96), (4, 128))
_RATE, _SECOND_RATE = 4e-3, 2e-3
_SECOND_SHARE = 0.35  # Of the steps, taken after the scoring and on all the labels
_SIZE_QUANTILE = 0.25  # Small objects need the resolution more than large ones need the context.
_SPECK = 0.3  # Of the area that nine in ten objects exceed
_ZOOM = 1.3
_STRENGTH = 0.5
_RULE_STEPS = (200, 200, 600)
_RULE_PIXELS = 4e6  # The rule and the stop learn from images until they have seen so many.
_UNFITTED = ("width",)  # A taught model knows its objects' width.


def teach(
    images: Sequence[LabelledImage],
    starts: Sequence[Model],
    name: str,
    n_steps: int,
    device: str,
    rng: Random,
) -> TaughtModel:
    """Fit on most labels and score on the rest. Then, so that none is wasted, go on with all."""
    images = [images[index] for index in rng.permutation(len(images))]
    fitted, left_out = leave_out(images)
    with progress.only("preparing"):
        widths = [example.widths for each in images for example in each.examples("objects")]
        size = round(float(np.quantile(np.concatenate(widths), _SIZE_QUANTILE)), 1)
        # Strokes of background seldom reach the outlines, and objects would swell beyond those.
        rim = math.ceil(2.0 ** (level_for(size) + 1)) * any((e.labels == 0).any() for e in images)
        first = _batches(fitted, size, rim, rng)
        trial = list(islice(first, 4))
        start = min(starts, key=lambda model: _loss(model, trial))
        before = score(start, left_out)

    model = replace(start, name=name, object_size=size, n_bands=images[0].n_bands)
    n_second = math.floor(_SECOND_SHARE * n_steps)
    model = _fit(model, fitted, first, range(n_steps - n_second), n_steps, _RATE, device, rng)
    with progress.only("scoring"):
        after = score(model, left_out)
    counts = (sum(each.n_objects for each in part) for part in (left_out, images))
    report = Report(start.name, before, after, *counts)
    if not report.is_kept:
        return TaughtModel.of(start, report)

    second, steps = _batches(images, size, rim, rng), range(n_steps - n_second, n_steps)
    final = _fit(model, images, second, steps, n_steps, _SECOND_RATE, device, rng)
    with progress.only("scoring"):
        model = final if score(final, left_out) >= before else model
    fitted_on = f"{len(images):,} labelled image(s). {report} That model: {start.fitted_on}"
    return TaughtModel.of(replace(model, fitted_on=fitted_on), report)


def _batches(
    images: Sequence[LabelledImage], size: float, rim: int, rng: Random
) -> Iterator[Batch]:
    """Crops at about the zoom at which the model will be run."""
    zoom = 2.0 ** -level_for(size)
    examples = [example for each in images for example in each.examples("objects", rim)]
    shares = [math.sqrt(len(example.centres) + 1) for example in examples]
    augmentation = Augmentation(zooms=(zoom / _ZOOM, zoom * _ZOOM), strength=_STRENGTH)
    return augmentation.batches([[example] for example in examples], shares, _SHAPES, rng)


@torch.no_grad()
def _loss(model: Model, batches: Sequence[Batch]) -> float:
    network, unfitted = unpacked(model), model.architecture["patches"]
    return sum(batch_loss(network, batch, unfitted=unfitted).item() for batch in batches)


def _fit(
    model: Model,
    images: Sequence[LabelledImage],
    batches: Iterator[Batch],
    steps: range,
    n_steps: int,
    rate: float,
    device: str,
    rng: Random,
) -> Model:
    network = unpacked(model)
    for step, _ in enumerate(fit_network(network, batches, len(steps), rate, device, _UNFITTED), 1):
        progress.report("learning", (steps.start + step) / n_steps)
    with progress.only("fitting the merge rule"):
        inputs = calibration_inputs(batches, 2)
        new = packed(network, inputs, model.name, "objects", "", model.thresholds)
        new = replace(new, object_size=model.object_size, n_bands=model.n_bands)
        return _with_rule(new, [each for each in images if each.n_objects], rng)


def _with_rule(model: Model, images: Sequence[LabelledImage], rng: Random) -> Model:
    least_area = _SPECK * np.quantile(np.concatenate([each.areas for each in images]), 0.1)
    count = np.cumsum([each.labels.size for each in images]).searchsorted(_RULE_PIXELS) + 1
    images = images[: int(count)]
    seen = [each.superpixels(model, workers=available_cores()) for each in images]
    cases = [
        Case.of(superpixels, [each.labels])
        for superpixels, each in zip(seen, images, strict=True)
        if each.sparse_axis is None  # Its objects go on beyond their labels.
    ]
    fit = partial(fit_rule, cases, "objects", rng, steps=_RULE_STEPS, pairs_per_count=400)
    rule = fitted_with_floor(fit, shipped("objects").rule, float(least_area))
    return replace(model, rule=rule, thresholds=choose_stop(rule, seen, images))
