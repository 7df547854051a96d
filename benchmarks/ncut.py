"""`ncut-regions` against scikit-image's normalized cut of superpixels.

python -m benchmarks.ncut BSDS500
"""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cyclopts
import numpy as np

import gcut
from benchmarks.bsds import spread
from benchmarks.peers import cut_superpixels, slic_superpixels
from benchmarks.timing import interleaved, print_table
from gcut.evaluation.bsds import Sample, samples
from gcut.methods import NcutRegions
from gcut.metrics import RegionScores, region_scores


def main(
    folder: Path, *, photos: int = 20, quick: bool = False, workers: int | None = None
) -> None:
    """Score and time both on the same SLIC superpixels. The target is 30 times as fast.

    Parameters
    ----------
    folder
        Holds `images` and `groundTruth`.
    photos
        The number of photos, spread over the split.
    quick
        Use 4 photos.
    workers
        The number of threads for gcut.
    """
    chosen = spread(samples(folder, "val"), 4 if quick else photos)
    pictures = [sample.photo() for sample in chosen]
    on_superpixels = {
        "rag_mean_color, cut_normalized": lambda given: cut_superpixels(*given),
        "ncut-regions": lambda given: gcut.segment(
            given[0], NcutRegions(superpixels=given[1]), workers=workers
        ),
    }
    compare(on_superpixels, [(photo, slic_superpixels(photo)) for photo in pictures], chosen)


def compare(
    rivals: dict[str, Callable[[Any], Any]], inputs: list[Any], chosen: list[Sample]
) -> None:
    """Print each rival's scores, and its speed against the first."""
    scores, counts, seconds = defaultdict(list), defaultdict(list), defaultdict(list)
    for calls, sample in zip(interleaved(rivals, inputs), chosen, strict=True):
        for name, call in calls.items():
            scores[name].append(region_scores(call.result, sample.truths()))
            counts[name].append(len(np.unique(call.result)))
            seconds[name].append(call.seconds)
    peer = np.median(seconds[next(iter(rivals))])
    print_table(
        [
            {
                "Method": name,
                "Covering / PRI / VI": " / ".join(
                    f"{score:.3f}" for score in RegionScores.pooled(scores[name])[:3]
                ),
                "Regions": f"{np.median(counts[name]):g}",
                "Median ms": f"{1000 * np.median(seconds[name]):.1f}",
                "Times as fast": f"{peer / np.median(seconds[name]):.1f}",
            }
            for name in rivals
        ]
    )


if __name__ == "__main__":
    cyclopts.run(main)
