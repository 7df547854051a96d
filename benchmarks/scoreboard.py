"""Quality and time of any methods on sets of real, labelled images, beside the classic peers.

python -m benchmarks.scoreboard LABELLED gcut gcut:cues=plain --sets dsb_fluo,overhead --sheets out
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import cyclopts
import numpy as np

import gcut
from benchmarks.bsds import parse_rival, spread
from benchmarks.labelled import LabelledSet, Sample, labelled_sets
from benchmarks.peers import as_rgb, opencv_graph, otsu_watershed
from benchmarks.timing import print_table
from benchmarks.worst import draw_worst
from gcut import metrics
from gcut.metrics.contingency import contingency
from gcut.render.display import display
from gcut.types.arrays import Array

PEER = "peer"
LEAST_AREA = 50  # A smaller true region need not be found.
_MEASURES = ("F1", "Covering", "Found")


class Trial(NamedTuple):
    """One rival on one image. A refusal scores 0, and has no time."""

    sample: Sample
    labels: Array
    scores: dict[str, float]
    seconds: float
    model: str | None


def main(
    folder: Path,
    *rivals: str,
    sets: str = "",
    split: str = "val",
    limit: int | None = None,
    peer: bool = True,
    cpu: bool = False,
    workers: int | None = None,
    sheets: Path | None = None,
    worst: int = 4,
) -> None:
    """Score methods on labelled sets, and time them in turn with the peer on each image.

    Objects and volumes get instance F1, beside scikit-image's Gaussian, Otsu and distance
    watershed. The others get covering and the share found, beside OpenCV's graph segmentation.

    Parameters
    ----------
    folder
        Holds KIND/SET/SPLIT/images and KIND/SET/SPLIT/labels.
    rivals
        Methods, as NAME or NAME:SETTING=VALUE,... By default, gcut.
    sets
        Names of sets, separated by commas, or of the groups objects, objects-fitted (which have a
        train split), objects-unseen, volumes, overhead and photos. By default, all.
    split
        train or val.
    limit
        Use only so many images of each set, spread over it.
    peer
        Run the peer too.
    cpu
        Count CPU time, which other load changes less.
    workers
        The number of threads for gcut and OpenCV.
    sheets
        A folder for a sheet of the worst overlays of each set and method.
    worst
        The number of images on a sheet.
    """
    methods = {name: parse_rival(name, workers) for name in rivals or ["gcut"]}
    clock = time.process_time if cpu else time.perf_counter
    cv2.setNumThreads(workers or -1)
    chosen = labelled_sets(folder, [name for name in sets.split(",") if name], split)
    rows = []
    for group, members in groupby(chosen, lambda each: each.group):
        figures: dict[str, list[dict[str, float]]] = {}
        for each in members:
            samples = spread(each.samples(split), limit)
            trials = run_set(each, samples, methods, peer, clock)
            for name, own in trials.items():
                figures.setdefault(name, []).append(_figures(own, trials.get(PEER)))
                rows.append(_row(each.name, name, len(own), figures[name][-1], _models(own)))
                if sheets and name != PEER:
                    _save_sheet(sheets, f"{each.name}-{name}", own, worst)
        for name, own in figures.items():
            means = {key: float(np.mean([figure[key] for figure in own])) for key in own[0]}
            rows.append(_row(f"**mean of {len(own)} {group}**", name, "", means, ""))
    print_table([{key: row[key] for key in row if any(r[key] for r in rows)} for row in rows])


def run_set(
    labelled: LabelledSet,
    samples: Sequence[Sample],
    methods: dict[str, Callable[[Any], Any]],
    with_peer: bool = True,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, list[Trial]]:
    """Each rival's trials. Reading is not timed, nor is making the peer's input."""
    trials: dict[str, list[Trial]] = {}
    for sample in samples:
        image, truth = sample.image(), sample.truth()
        for name, call, given in _calls(labelled, image, methods, with_peer):
            try:
                if name not in trials:  # Load and compile.
                    _labels_of(call(given), labelled)
                start = clock()
                labels = _labels_of(result := call(given), labelled)
                seconds, model = clock() - start, getattr(result, "derived", {}).get("model")
            except gcut.GcutError:
                labels, seconds, model = np.zeros_like(truth), np.nan, "refused"
            scores = score(labels, truth, labelled.has_objects)
            if model == "refused":
                scores = dict.fromkeys(scores, 0.0)
            trials.setdefault(name, []).append(Trial(sample, labels, scores, seconds, model))
    return trials


def score(labels: Array, truth: Array, has_objects: bool) -> dict[str, float]:
    if has_objects:
        return {"F1": metrics.instance_f1(labels, truth)}
    return {"Covering": metrics.covering(labels, truth, truth > 0), "Found": found(labels, truth)}


def found(labels: Array, truth: Array) -> float:
    """The share of true regions that some region matches at an IoU over 0.5.

    Unlike covering over the labelled pixels, it sees a region that spills into unlabelled ones.
    """
    table = contingency(labels.ravel(), truth.ravel())
    counts = (table.true_areas >= LEAST_AREA) & (table.true_labels != 0)
    return float(counts[table.columns[table.ious > 0.5]].sum() / counts.sum())


def _calls(
    labelled: LabelledSet, image: gcut.Image, methods: dict[str, Any], with_peer: bool
) -> Iterator[tuple[str, Callable[[Any], Any], Any]]:
    yield from ((name, method, image) for name, method in methods.items())
    if with_peer and labelled.has_objects:
        yield PEER, otsu_watershed, image.pixels.mean(axis=-1, dtype=np.float32)
    elif with_peer:
        yield PEER, lambda photo: opencv_graph(as_rgb(photo), min_size=1000), display(image)


def _labels_of(result: Any, labelled: LabelledSet) -> Array:
    has_background = labelled.has_objects and isinstance(result, gcut.Segmentation)
    return np.asarray(result.objects() if has_background else result)


def _figures(trials: list[Trial], peers: list[Trial] | None) -> dict[str, float]:
    figures = {key: np.mean([trial.scores[key] for trial in trials]) for key in trials[0].scores}
    figures["ms"] = 1000 * np.median([trial.seconds for trial in trials])
    if peers:
        pairs = zip(trials, peers, strict=True)
        figures["Time / peer"] = np.median(
            [ours.seconds / theirs.seconds for ours, theirs in pairs]
        )
    return figures


def _models(trials: list[Trial]) -> str:
    counts = Counter(trial.model for trial in trials if trial.model)
    return ", ".join(f"{model} {count}" for model, count in counts.most_common())


def _row(
    title: str, rival: str, count: int | str, figures: dict[str, float], models: str
) -> dict[str, str]:
    formats = dict.fromkeys(_MEASURES, ".3f") | {"ms": ",.0f", "Time / peer": ".2f"}
    cells = {key: format(figures[key], f) if key in figures else "" for key, f in formats.items()}
    return {"Set": title, "Method": rival, "Images": str(count), **cells, "Model": models}


def _save_sheet(folder: Path, name: str, trials: list[Trial], count: int) -> None:
    ranked = sorted(trials, key=lambda trial: sum(trial.scores.values()))[:count]
    captions = (
        "  ".join([t.sample.name, *(f"{k} {v:.2f}" for k, v in t.scores.items()), t.model or ""])
        for t in ranked
    )
    sheet = draw_worst([(t.sample, t.labels, c) for t, c in zip(ranked, captions, strict=True)])
    folder.mkdir(parents=True, exist_ok=True)
    sheet.save(folder / f"{name.translate(str.maketrans(':/', '__'))}.png")


if __name__ == "__main__":
    cyclopts.run(main)
