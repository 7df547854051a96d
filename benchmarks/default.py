"""The default method's time by stage, what its cut adds, and how steady it is on photos.

python -m benchmarks.default BSDS500
"""

import io
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import cyclopts
import numpy as np
import PIL.Image
from numpy.typing import ArrayLike
from sklearn.metrics import adjusted_rand_score

import gcut
from benchmarks.timing import print_table, timed
from gcut.evaluation.bsds import samples
from gcut.methods import Gcut
from gcut.methods.default import backend, oversegmentation, steps
from gcut.metrics import RegionScores, region_scores
from gcut.models.network import Network
from gcut.types.arrays import Int32, UInt8
from gcut.types.model import Thresholds, shipped

STAGES = {
    "Choosing the model": (backend, "choose_kind"),
    "Network": (Network, "run"),
    "Superpixels and their statistics": (oversegmentation, "find_superpixels"),
    "Agglomeration": (steps, "merge_superpixels"),
    "Search and stable range": (steps, "choose_regions"),
    "Hierarchy": (steps, "hierarchy_through"),
}


def main(folder: Path, *, quick: bool = False) -> None:
    """Measure on the val photos in `folder`."""
    chosen = samples(folder)[:: 12 if quick else 1]
    photos = [sample.photo() for sample in chosen]
    gcut.segment(photos[0])
    one, two = (_median_milliseconds(photos, workers) for workers in (1, 2))
    print_table([{"Stage": s, "One thread, ms": one[s], "Two threads, ms": two[s]} for s in one])

    model, truths = shipped("photo"), [sample.truths() for sample in chosen]
    level = Thresholds(*[model.thresholds.merge] * 3)
    cuts = {
        "The default": Gcut(model=model),
        "No evolution": Gcut(model=model, search="tree"),
        "α fixed at 1": Gcut(model=model, alpha=1),
        "A plain threshold": Gcut(model=replace(model, thresholds=level)),
    }
    print_table([{name: _covering(cut, photos, truths) for name, cut in cuts.items()}])

    agreements = defaultdict(list)
    for photo in photos:
        for change, pair in _changed(photo).items():
            agreements[change].append(adjusted_rand_score(*(each.ravel() for each in pair)))
    print_table(
        [
            {
                "Change": change,
                "Median ARI": f"{np.median(scores):.2f}",
                "Photos under 0.8": f"{np.mean(np.less(scores, 0.8)):.0%}",
            }
            for change, scores in agreements.items()
        ]
    )


def _covering(method: Gcut, photos: list[UInt8], truths: list) -> str:
    results = (gcut.segment(photo, method) for photo in photos)
    return f"{RegionScores.pooled(list(map(region_scores, results, truths))).covering:.3f}"


def _changed(photo: UInt8) -> dict[str, tuple[Int32, Int32]]:
    """For each change, the photo's labels and those after it, on one grid."""

    def labels(pixels: ArrayLike, rng: int = 0) -> Int32:
        return gcut.segment(np.asarray(pixels), rng=rng).labels

    picture, own = PIL.Image.fromarray(photo), labels(photo)
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=90)
    enlarged = labels(picture.resize([round(1.5 * side) for side in picture.size]))
    reduced = PIL.Image.fromarray(enlarged).resize(picture.size, PIL.Image.Resampling.NEAREST)
    return {
        "JPEG at quality 90": (own, labels(PIL.Image.open(jpeg))),
        "3 rows and columns cropped": (own[3:, 3:], labels(photo[3:, 3:])),
        "Enlarged 1.5 times": (own, np.asarray(reduced)),
        "Mirrored": (own, labels(photo[:, ::-1])[:, ::-1]),
        "Another seed": (own, labels(photo, rng=1)),
    }


def _median_milliseconds(photos: list[UInt8], workers: int) -> dict[str, str]:
    seconds = defaultdict(list)

    def clocked(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            result, taken = timed(function, *arguments, **options)
            seconds[stage].append(taken)
            return result

        return call

    with ExitStack() as patches:
        for stage, (owner, name) in STAGES.items():
            patches.enter_context(
                mock.patch.object(owner, name, clocked(stage, getattr(owner, name)))
            )
        for photo in photos:
            clocked("In all", gcut.segment)(photo, workers=workers)
    return {stage: f"{1000 * np.median(taken):.1f}" for stage, taken in seconds.items()}


if __name__ == "__main__":
    cyclopts.run(main)
