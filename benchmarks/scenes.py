"""Quality and time on what BSDS500 lacks: icons, noise, many bands, drawings and fields.

python -m benchmarks.scenes BSDS500
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cyclopts
import numpy as np
import PIL.Image
from training.scenes import draw_scene

import gcut
from benchmarks.peers import opencv_graph
from benchmarks.timing import interleaved, print_table
from gcut.evaluation.bsds import Sample, samples
from gcut.metrics import covering
from gcut.preprocess.pyramid import resized
from gcut.types.arrays import Array, UInt8
from tests import scenes

Scene = tuple[UInt8, list[Array]]
_FIRST_SEED = 90_000  # Training and the tests use lower ones.


def main(folder: Path, *, quick: bool = False) -> None:
    """Compare with OpenCV on 70 scenes of each kind. Photos are from val in `folder`."""
    photos = samples(folder)
    kinds: dict[str, Callable[[int], Scene]] = {
        "2 to 8 noisy regions": _regions,
        "The same in 8 bands": _bands,
        "Noise alone": _noise,
        "100 to 900 discs": _discs,
        "Drawings and drawn micrographs": _drawn,
        "Photos as 64-pixel icons": lambda index: _icon(photos[index]),
        "Photos with noise of deviation 20": lambda index: _noisy_photo(photos[index]),
    }
    print_table(
        [_row(name, list(map(draw, range(7 if quick else 70)))) for name, draw in kinds.items()]
    )


def _row(name: str, drawn: list[Scene]) -> dict[str, str]:
    rivals = {
        "gcut": partial(gcut.segment, channel_axis=-1),
        "gcut-paper": partial(gcut.segment, method="gcut-paper", channel_axis=-1),
        "OpenCV": opencv_graph,
    }
    calls = list(interleaved(rivals, [np.atleast_3d(image) for image, _ in drawn]))
    row = {"Scenes": name}
    for rival in rivals:
        pairs = [
            (call[rival].result, truths) for call, (_, truths) in zip(calls, drawn, strict=True)
        ]
        row[rival] = f"{np.mean([covering(labels, truths) for labels, truths in pairs]):.3f}"
        if len(drawn[0][1]) == 1:
            exact = [len(np.unique(labels)) == len(np.unique(truth)) for labels, (truth,) in pairs]
            row[rival] += f" ({np.mean(exact):.0%})"
    ours, theirs = (np.median([call[r].seconds for call in calls]) for r in ("gcut", "OpenCV"))
    return row | {"gcut's time / OpenCV's": f"{ours / theirs:.2f}"}


def _regions(index: int) -> Scene:
    image, truth = scenes.random_scene(2 + index % 7, _FIRST_SEED + index, deviation=2 + index % 9)
    return image, [truth]


def _bands(index: int) -> Scene:
    truth = scenes.voronoi(2 + index % 7, _FIRST_SEED + index)
    spectra = np.random.default_rng(index).uniform(60, 190, (9, 8))
    return scenes.noisy(spectra[truth], 2 + index % 9, index), [truth]


def _noise(index: int) -> Scene:
    shape = (32 + 4 * index, 200, 1 + 2 * (index % 2))
    return scenes.noisy(np.full(shape, 128), 1 + index, index), [np.ones(shape[:2], int)]


def _discs(index: int) -> Scene:
    from skimage.measure import label

    discs = scenes.disc_field(10 + index % 21, pitch=18 + index % 11, diameter=8 + index % 7)
    return scenes.noisy(50 + 120 * discs, index % 13, index), [label(discs)]


def _drawn(index: int) -> Scene:
    scene = draw_scene((256, 256), np.random.default_rng(_FIRST_SEED + index))
    return scene.normalised, list(scene.truths)


def _icon(sample: Sample) -> Scene:
    icon = PIL.Image.fromarray(sample.photo())
    icon.thumbnail((64, 64))
    nearest = PIL.Image.Resampling.NEAREST
    return np.array(icon), [
        resized(t.astype(np.int32), icon.size, nearest) for t in sample.truths()
    ]


def _noisy_photo(sample: Sample) -> Scene:
    return scenes.noisy(sample.photo(), 20), sample.truths()


if __name__ == "__main__":
    cyclopts.run(main)
