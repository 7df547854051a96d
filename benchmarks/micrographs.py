"""How steady the default method is on real micrographs, and what its choices are worth.

python -m benchmarks.micrographs LABELLED
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import cyclopts
import numpy as np

import gcut
from benchmarks.bsds import spread
from benchmarks.labelled import labelled_sets
from benchmarks.scoreboard import score
from benchmarks.timing import print_table
from gcut.methods import Gcut
from gcut.metrics import instance_f1
from gcut.types.arrays import Array
from gcut.types.model import Thresholds, shipped
from training.open_sets import zoomed

Change = Callable[[Array], Array]

CHANGES: dict[str, Change] = {
    "Turned": np.rot90,
    "Mirrored": np.fliplr,
    "Padded": lambda array: np.pad(array, [(37, 50), (21, 64), (0, 0)][: array.ndim]),
    "Cropped": lambda array: array[5:, 11:],
}
SIZES = (8, 16, 32, 64, 128)
_IN_RANGE = (6, 300)


def main(folder: Path, *, limit: int = 6) -> None:
    """Measure on up to `limit` val images of each set."""
    sets = {
        each: [(sample.image(), sample.truth()) for sample in spread(each.samples(), limit)]
        for each in labelled_sets(folder, ["objects", "overhead"])
    }
    objects = [pairs for each, pairs in sets.items() if each.has_objects]
    print_table(list(_steadiness([image.pixels for pairs in objects for image, _ in pairs])))

    def mean(pairs: list, method: Gcut, has_objects: bool = True) -> float:
        results = ((gcut.segment(image, method), truth) for image, truth in pairs)
        scores = (
            score(np.asarray(r.objects() if has_objects else r), t, has_objects) for r, t in results
        )
        return float(np.mean([next(iter(each.values())) for each in scores]))

    best = [
        max(mean(pairs, Gcut(model="objects", object_size=s)) for s in SIZES) for pairs in objects
    ]
    print_table([{"Mean F1 at each set's best size": f"{np.mean(best):.3f}"}])

    rows = []
    for model, groups in (("objects", objects), ("overhead", list(sets.values())[len(objects) :])):
        level = Thresholds(*[shipped(model).thresholds.merge] * 3)
        variants = {
            "The default": Gcut(model=model),
            "No evolution": Gcut(model=model, search="tree"),
            "α fixed at 1": Gcut(model=model, alpha=1),
            "A plain threshold": Gcut(model=replace(shipped(model), thresholds=level)),
        }
        scores = {
            k: np.mean([mean(g, v, model == "objects") for g in groups])
            for k, v in variants.items()
        }
        rows.append({"F1 or covering": model} | {k: f"{v:.3f}" for k, v in scores.items()})
    print_table(rows)


def _steadiness(images: list[Array]) -> Iterator[dict[str, str]]:
    """The F1 between the objects of a changed image and the changed objects of the image."""
    scores: dict[str, list[float]] = {name: [] for name in (*CHANGES, "Halved", "Doubled")}
    for pixels in images:
        result = gcut.segment(pixels, channel_axis=-1)
        labels, size = result.objects().labels, float(result.derived.get("object_size", 0))
        for name, change in CHANGES.items():
            scores[name].append(instance_f1(_objects(change(pixels)), change(labels)))
        if _IN_RANGE[0] <= size / 2:
            halved = _objects(zoomed(pixels, labels[::2, ::2].shape[::-1]))
            scores["Halved"].append(instance_f1(halved, labels[::2, ::2]))
        if size * 2 <= _IN_RANGE[1]:
            doubled = _objects(zoomed(pixels, (2 * labels.shape[1], 2 * len(labels))))
            scores["Doubled"].append(instance_f1(doubled[::2, ::2], labels))
    for name, own in scores.items():
        yield {"Change": name, "Images": str(len(own)), "Median F1": f"{np.median(own):.3f}"}


def _objects(pixels: Array) -> Array:
    return gcut.segment(pixels, channel_axis=-1).objects().labels


if __name__ == "__main__":
    cyclopts.run(main)
