"""Selecting the subject of the GrabCut photos that are not from BSDS, beside OpenCV's GrabCut.

python -m benchmarks.select DATA/labelled/subjects/grabcut/val [gcut gcut-deep grabcut]
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cyclopts
import numpy as np
import PIL.Image
from scipy import ndimage

import gcut
from benchmarks.timing import print_table, with_progress
from gcut.graph.labels import bounding_box
from gcut.types.arrays import Array, Bool, UInt8

_MOST_CLICKS, _GOAL, _HARM = 20, 0.9, 0.1
_MIXED, _SUBJECT = 0, 2

Select = Callable[..., Bool]  # With the arguments of `Segmentation.select`


class Trial(NamedTuple):
    """One photo: IoUs with no hint, with a box and after each click, and the CPU seconds."""

    no_hint: float
    boxed: float
    clicked: list[float]
    run_seconds: float
    click_seconds: list[float]


def iou(mask: Bool, truth: Array) -> float:
    subject = truth == _SUBJECT
    return float((mask & subject).sum() / ((mask | subject) & (truth != _MIXED)).sum())


def next_click(mask: Bool, truth: Array) -> tuple[Any, ...]:
    """The deepest pixel of the largest connected error."""
    subject = truth == _SUBJECT
    (missed, count), (extra, _) = map(ndimage.label, (subject & ~mask, mask & (truth == 1)))
    errors = np.where(extra, extra + count, missed)
    largest = errors == 1 + np.bincount(errors.ravel())[1:].argmax()
    depths = ndimage.distance_transform_edt(np.pad(largest, 1))[1:-1, 1:-1]
    return np.unravel_index(depths.argmax(), truth.shape)


def clicks(select: Select, truth: Array) -> Iterator[tuple[float, float]]:
    """The IoU after each click and its seconds, until the goal is reached."""
    mask, inside, outside = np.zeros((3, *truth.shape), bool)
    for _ in range(_MOST_CLICKS):
        pixel = next_click(mask, truth)
        (inside if truth[pixel] == _SUBJECT else outside)[pixel] = True
        mask, seconds = _cpu_timed(partial(select, inside, outside))
        yield (score := iou(mask, truth)), seconds
        if score >= _GOAL:
            return


class GrabCut:
    """Each click is a disc, and one more iteration. With no box, the frame is the background."""

    def __init__(self, photo: UInt8) -> None:
        self._photo, self._state = photo, self._started(photo, None)

    def __call__(self, inside: Any = None, outside: Any = None, box: Any = None) -> Bool:
        import cv2

        mask, *models = self._state if inside is not None else self._started(self._photo, box)
        if inside is not None:
            for marked, value in ((inside, cv2.GC_FGD), (outside, cv2.GC_BGD)):
                for row, column in np.argwhere(marked).tolist():
                    cv2.circle(mask, (column, row), 5, [value], -1)
            cv2.grabCut(self._photo, mask, None, *models, 1, cv2.GC_EVAL)  # type: ignore[call-overload]
        return np.asarray(mask % 2 == 1)

    @staticmethod
    def _started(photo: UInt8, box: Any) -> Any:
        import cv2

        cv2.setNumThreads(1)
        cv2.setRNGSeed(0)
        top, left, bottom, right = box or (1, 1, photo.shape[0] - 1, photo.shape[1] - 1)
        rectangle = left, top, right - left, bottom - top
        return cv2.grabCut(photo, None, rectangle, None, None, 3, cv2.GC_INIT_WITH_RECT)  # type: ignore[call-overload]


def try_on(name: str, photo: UInt8, truth: Array) -> Trial:
    select, run_seconds = _cpu_timed(
        lambda: GrabCut(photo) if name == "grabcut" else gcut.segment(photo, name, workers=1).select
    )
    scores, seconds = map(list, zip(*clicks(select, truth), strict=True))
    rows, columns = bounding_box(truth != 1)
    boxed = select(box=tuple(map(int, (rows.start, columns.start, rows.stop, columns.stop))))
    return Trial(iou(select(), truth), iou(boxed, truth), scores, run_seconds, seconds)


def summary(name: str, trials: list[Trial]) -> dict[str, str]:
    changes = np.concatenate([np.diff(trial.clicked) for trial in trials])
    shares = [np.divide(trial.click_seconds, trial.run_seconds) for trial in trials]
    return {
        "Method": name,
        "IoU, no hint": f"{np.mean([trial.no_hint for trial in trials]):.3f}",
        "A box": f"{np.mean([trial.boxed for trial in trials]):.3f}",
        "One click": f"{np.mean([trial.clicked[0] for trial in trials]):.3f}",
        f"Clicks to {_GOAL}": f"{np.mean([len(trial.clicked) for trial in trials]):.2f}",
        "Harmful clicks": f"{np.sum(changes < -_HARM)} of {len(changes)}",
        "First click / run": f"{np.median([each[0] for each in shares]):.2f}",
        "Slowest click / run": f"{np.concatenate(shares).max():.2f}",
    }


def main(folder: Path, *names: str) -> None:
    """Score each of `names` on the `images` and `labels` in a folder."""
    paths = sorted((folder / "images").glob("[a-z]*"))
    photos = [np.array(PIL.Image.open(path).convert("RGB")) for path in paths]
    truths = [np.array(PIL.Image.open(folder / "labels" / f"{path.stem}.png")) for path in paths]
    rows = []
    for name in names or ("gcut", "gcut-deep", "grabcut"):
        cases = list(zip(photos, truths, strict=True))
        for case in cases * (name == "gcut") or cases[:1]:  # Warms each model and kernel.
            try_on(name, *case)
        rows.append(summary(name, [try_on(name, *case) for case in with_progress(cases)]))
    print_table(rows)


def _cpu_timed(function: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return function(), time.process_time() - start


if __name__ == "__main__":
    cyclopts.run(main)
