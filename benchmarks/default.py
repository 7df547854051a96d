"""The default method's time by stage, and how little seeds and mirroring change its regions.

python -m benchmarks.default BSDS500
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest import mock

import cyclopts
import numpy as np
from sklearn.metrics import adjusted_rand_score

import gcut
from benchmarks.timing import print_table, timed
from gcut.evaluation.bsds import samples
from gcut.methods.default import backend, oversegmentation, steps
from gcut.models.network import Network
from gcut.types.arrays import UInt8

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
    photos = [sample.photo() for sample in samples(folder)[:: 12 if quick else 1]]
    gcut.segment(photos[0])
    one, two = (_median_milliseconds(photos, workers) for workers in (1, 2))
    print_table([{"Stage": s, "One thread, ms": one[s], "Two threads, ms": two[s]} for s in one])

    agreements = defaultdict(list)
    for photo in photos:
        labels = gcut.segment(photo).labels
        others = {
            "Another seed": gcut.segment(photo, rng=1).labels,
            "The mirror image": gcut.segment(photo[:, ::-1]).labels[:, ::-1],
            "One column fewer": gcut.segment(photo[:, 1:]).labels,
        }
        for change, other in others.items():
            agreements[change].append(
                adjusted_rand_score(labels[:, 1:].ravel(), other[:, 1 - labels.shape[1] :].ravel())
            )
    print_table(
        [
            {"Change": change, "Median ARI": f"{np.median(aris):.3f}", "Least": f"{min(aris):.3f}"}
            for change, aris in agreements.items()
        ]
    )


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
