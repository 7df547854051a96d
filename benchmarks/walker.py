"""gcut's random walker against scikit-image's three modes, on the same weights.

python -m benchmarks.walker BSDS500 [--quick]
"""

import warnings
from functools import partial
from pathlib import Path

import cyclopts
import numpy as np
from skimage.segmentation import random_walker

import gcut
from benchmarks.bsds import spread
from benchmarks.scribbles import scribbles
from benchmarks.timing import print_table, timed, with_progress
from gcut.evaluation.bsds import samples
from gcut.preprocess.lab import lab
from gcut.preprocess.normalise import normalise
from gcut.types.arrays import Array
from tests import scenes

MODES = ("bf", "cg_j", "cg_mg")


def same_weights(result: gcut.Segmentation) -> partial[Array]:
    """scikit-image's walker on the colours that gcut saw, with the beta that equals its sigma."""
    colours = lab(normalise(result.image).normalised, result.image.is_rgb).astype(np.float64)
    beta = 10 * colours.std() * np.sqrt(colours.shape[-1]) / result.derived["sigma"] ** 2
    return partial(random_walker, colours, beta=beta, channel_axis=-1)


def compare(name: str, pixels: Array, markers: Array, truth: Array, modes: tuple[str, ...]) -> dict:
    """One row. Agreement is with the first mode, and gcut's time is that of all of `segment`."""
    axis = -1 if pixels.ndim > truth.ndim else None
    ours = partial(gcut.segment, pixels, "random-walker", markers=markers, channel_axis=axis)
    theirs = same_weights(ours())
    result, seconds = timed(ours)
    values, numbered = np.unique(markers, return_inverse=True)
    with warnings.catch_warnings(action="ignore"):  # Its iterations often fail to converge.
        rivals = {mode: timed(theirs, numbered, mode=mode) for mode in modes}
    return {
        "Input": name,
        "Markers": str(len(values) - 1),
        "Right": f"{np.mean(result.classes == truth):.3f}",
        "Agreement": f"{np.mean(values[rivals[modes[0]].result] == result.classes):.4f}",
        "gcut, s": f"{seconds:.3f}",
        **{f"{mode}, s": f"{rivals[mode].seconds:.2f}" if mode in modes else "" for mode in MODES},
        "Fastest mode / gcut": f"{min(rival.seconds for rival in rivals.values()) / seconds:.1f}",
    }


def main(bsds: Path, *, quick: bool = False) -> None:
    """Time val photos with scribbles made by rule, and a volume of balls with one click each."""
    cases = []
    for index, sample in enumerate(spread(samples(bsds), 1 if quick else 5)):
        truth, kind = sample.truths()[0], ("scribble", "stroke")[index % 2]
        modes = MODES[:1] if quick else MODES
        cases.append(
            (f"{sample.name}, {kind}", sample.photo(), scribbles(truth)[kind], truth, modes)
        )
    pitch = 16 if quick else 40
    truth = scenes.balls((2, 2, 2), pitch, pitch * 0.35)
    clicks = scenes.balls((2, 2, 2), pitch, 2) > 1
    clicks[:3, :3, :3] = True
    volume = scenes.noisy(60 + 120 * (truth > 1), 15)
    cases.append((f"{2 * pitch}³ volume", volume, truth * clicks, truth, MODES[1:]))
    print_table([compare(*case) for case in with_progress(cases)])


if __name__ == "__main__":
    cyclopts.run(main)
