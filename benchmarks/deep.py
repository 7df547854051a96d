"""gcut-deep against ncut-pytorch on the same DINOv2 features, at each fixed count.

python -m benchmarks.deep BSDS500
"""

from collections import defaultdict
from pathlib import Path

import cyclopts
import numpy as np
import torch
from ncut_pytorch import Ncut, kway_ncut
from skimage.measure import label
from torch.nn import functional

import gcut
from benchmarks.timing import Timed, print_table, timed, with_progress
from gcut.evaluation.bsds import samples
from gcut.metrics import RegionScores, region_scores
from gcut.models import foundation
from gcut.types.arrays import Array, Float32

COUNTS = (2, 3, 4, 5, 6, 8, 12)


def main(folder: Path, *, quick: bool = False) -> None:
    """Score on the val photos in `folder`. Every time includes the model's."""
    model = foundation.load_model(foundation.MODEL_NAME, "cpu")
    chosen = samples(folder)[:: 12 if quick else 1]
    gcut.segment(chosen[0].photo(), "gcut-deep")
    scores, seconds = defaultdict(list), defaultdict(list)
    for sample in with_progress(chosen):
        photo, truths = sample.photo(), sample.truths()
        calls = {"gcut-deep": timed(gcut.segment, photo, "gcut-deep")}
        features, model_seconds = timed(foundation.patch_features, model, photo)
        for count in COUNTS:
            classes, taken = timed(ncut_pytorch, features, count, photo.shape[:2])
            calls[f"ncut-pytorch, {count} classes"] = Timed(classes, model_seconds + taken)
            # People's regions are connected, so parting the classes may score better.
            pieces = label(classes + 1, connectivity=1)
            calls[f"ncut-pytorch, {count} classes, parted"] = Timed(pieces, model_seconds + taken)
        for name, call in calls.items():
            scores[name].append(region_scores(call.result, truths))
            seconds[name].append(call.seconds)
    ours = np.median(seconds["gcut-deep"])
    print_table(
        [
            {
                "Method": name,
                "Covering / PRI / VI": " / ".join(
                    f"{s:.3f}" for s in RegionScores.pooled(scores[name])[:3]
                ),
                "Time / gcut-deep": f"{np.median(seconds[name]) / ours:.2f}",
            }
            for name in scores
        ]
    )


def ncut_pytorch(features: Float32, count: int, shape: tuple[int, ...]) -> Array:
    """Its k-way cut of the patches, with the class scores enlarged smoothly to the pixels."""
    torch.manual_seed(0)
    tokens = torch.from_numpy(features[: foundation.N_FEATURES]).flatten(1).T.contiguous()
    class_scores = kway_ncut(Ncut(n_eig=count).fit_transform(tokens))
    maps = class_scores.T.reshape(1, count, *features.shape[1:])
    return functional.interpolate(maps, shape, mode="bilinear")[0].max(dim=0).indices.numpy()


if __name__ == "__main__":
    cyclopts.run(main)
