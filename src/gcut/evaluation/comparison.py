"""Several methods on one image."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from gcut.methods import find_method
from gcut.metrics import RegionScores, boundary_f, region_scores, sm
from gcut.metrics.inputs import Truth, checked_truths
from gcut.pipeline import segment
from gcut.runtime import progress
from gcut.segmentation import Segmentation
from gcut.types.errors import GcutError
from gcut.types.image import Image
from gcut.types.method import Method

_WARM_UP_SIDES = {2: 96, 3: 24}  # By the number of axes


class Trial(NamedTuple):
    """One method's result and figures. Without ground truth, the last two are None.

    A volume has no boundary F.
    """

    method: str
    result: Segmentation
    seconds: float
    sm: float
    regions: RegionScores | None
    boundary_f: float | None


class Refusal(NamedTuple):
    """A method that could not give what was asked, and why."""

    method: str
    reason: str


def compare(
    image: Image, methods: Iterable[str | Method], truth: Truth | None = None, **options: Any
) -> Iterator[Trial | Refusal]:
    """Run each method in turn, with the `options` of `segment`.

    Each first runs on a thumbnail, so that its time leaves out loading and compiling.
    """
    chosen = [find_method(method) for method in methods]
    truths = None if truth is None else checked_truths(truth, image.shape)
    step = -(-max(image.shape) // _WARM_UP_SIDES[len(image.shape)])
    sample = (slice(None, None, step),) * len(image.shape)
    valid = None if image.valid is None else image.valid[sample].copy()
    thumbnail = replace(image, pixels=image.pixels[sample], valid=valid)
    for done, method in enumerate(chosen):
        progress.report(method.name, done / len(chosen))
        with suppress(GcutError):  # The real run will say what is wrong.
            segment(thumbnail, method)
        start = time.perf_counter()
        try:
            result = segment(image, method, **options)
        except GcutError as error:
            yield Refusal(method.name, str(error))
            continue
        yield Trial(
            method.name,
            result,
            time.perf_counter() - start,
            sm(result, result.image),
            region_scores(result, truths) if truths else None,
            boundary_f(result, truths) if truths and not image.is_volume else None,
        )
