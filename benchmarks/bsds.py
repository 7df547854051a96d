"""Quality and time of any methods and peers on BSDS500.

python -m benchmarks.bsds BSDS500 gcut "kmeans:n_classes=4" opencv --scales
"""

import json
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import cyclopts
import numpy as np
import PIL.Image
from skimage.segmentation import mark_boundaries

import gcut
from benchmarks.peers import PEERS
from benchmarks.timing import interleaved, print_table
from gcut.evaluation.bsds import samples
from gcut.methods import METHODS, find_method
from gcut.metrics import BoundaryScores, RegionScores, boundary_scores, region_scores
from gcut.types.arrays import Array, UInt8

THRESHOLDS = np.arange(100) / 100
QUICK_PHOTOS = 8


def main(
    folder: Path,
    *rivals: str,
    split: str = "val",
    photos: int | None = None,
    quick: bool = False,
    grey: bool = False,
    scales: bool = False,
    boundaries: bool = False,
    workers: int | None = None,
    save: Path | None = None,
) -> None:
    """Score methods and peers on BSDS500, and time them in turn on each photo.

    Parameters
    ----------
    folder
        Holds `images` and `groundTruth`.
    rivals
        Methods, as NAME or NAME:SETTING=VALUE,... or `all`, and the peers `opencv`,
        `skimage-felzenszwalb` and `skimage-ncut`. By default, gcut and opencv.
    split
        train, val or test.
    photos
        Use only so many photos, spread over the split.
    quick
        Use 8 photos.
    grey
        Turn the photos to grey first.
    scales
        Add the scores at the best threshold for all photos (ODS) and for each (OIS).
    boundaries
        Add the boundary F measure.
    workers
        The number of threads for gcut's methods.
    save
        A folder for each rival's labels and overlays.
    """
    unaided = [name for name, method in METHODS.items() if method.markers != "needed"]
    names = [name for rival in rivals for name in (unaided if rival == "all" else [rival])]
    runs = {name: parse_rival(name, workers) for name in names or ["gcut", "opencv"]}
    chosen = spread(samples(folder, split), QUICK_PHOTOS if quick else photos)
    pictures = [sample.photo(grey) for sample in chosen]

    found: dict[str, dict[str, list[Any]]] = {name: defaultdict(list) for name in runs}
    for calls, sample, picture in zip(interleaved(runs, pictures), chosen, pictures, strict=True):
        truths = sample.truths()
        for name, (result, seconds) in calls.items():
            found[name]["seconds"].append(seconds)
            found[name]["counts"].append(len(np.unique(result)))
            found[name]["regions"].append(region_scores(result, truths))
            if boundaries:
                found[name]["boundaries"].append(boundary_scores(result, truths))
            if scales and isinstance(result, gcut.Segmentation):
                found[name]["scales"].append(score_scales(result, truths))
            if save:
                _save(save / name.replace(":", "_"), sample.name, picture, np.asarray(result))

    peers = {name: np.median(found[name]["seconds"]) for name in runs if name in PEERS}
    print(f"BSDS500 {split}, {len(chosen)} photos in {'grey' if grey else 'colour'}")
    print_table([_row(name, lists, peers, scales) for name, lists in found.items()])


def parse_rival(text: str, workers: int | None = None) -> Callable[[UInt8], Any]:
    """A peer, or a method with settings such as `kmeans:n_classes=4,n_regions=10`."""
    if text in PEERS:
        return PEERS[text]
    name, _, listed = text.partition(":")
    settings: dict[str, Any] = {}
    for assignment in filter(None, listed.split(",")):
        key, _, value = assignment.partition("=")
        settings[key] = value
        with suppress(ValueError):  # What is not JSON is a word.
            settings[key] = json.loads(value.lower())
    options = {
        key: settings.pop(key) for key in ("n_regions", "min_size", "rng") if key in settings
    }
    method = type(find_method(name))(**settings)
    return partial(gcut.segment, method=method, workers=workers, **options)


def spread(items: list[Any], count: int | None) -> list[Any]:
    """`count` evenly spaced items, or all of them."""
    count = min(count or len(items), len(items))
    return [items[index * len(items) // count] for index in range(count)]


def score_scales(result: gcut.Segmentation, truths: list[Array]) -> list[RegionScores]:
    """The scores at each threshold on the strength of boundaries."""
    n_merged = np.searchsorted(result.scales.tree.heights, THRESHOLDS)
    counts = (result.scales.n_leaves - n_merged).tolist()
    scores = {count: region_scores(result.at(count), truths) for count in set(counts)}
    return [scores[count] for count in counts]


def best_scales(photos: list[list[RegionScores]]) -> tuple[list[float], list[float]]:
    """ODS and OIS, from the scores of each photo at each threshold. Each measure picks its own."""
    at_each = [RegionScores.pooled(scores) for scores in zip(*photos, strict=True)]
    ods, ois = [], []
    for measure, best in enumerate((max, max, min)):
        pick = partial(best, key=lambda scores, measure=measure: scores[measure])
        ods.append(pick(at_each)[measure])
        ois.append(RegionScores.pooled([pick(photo) for photo in photos])[measure])
    return ods, ois


def _row(
    name: str, lists: dict[str, list[Any]], peers: dict[str, float], scales: bool
) -> dict[str, str]:
    pooled, seconds = RegionScores.pooled(lists["regions"]), np.median(lists["seconds"])
    row = {"Method": name}
    row |= {key: f"{pooled[index]:.3f}" for index, key in enumerate(("Covering", "PRI", "VI"))}
    if lists["boundaries"]:
        row["Boundary F"] = f"{BoundaryScores.pooled(lists['boundaries']).f:.3f}"
    if scales:
        bests = best_scales(lists["scales"]) if lists["scales"] else ([], [])
        for key, scores in zip(("ODS", "OIS"), bests, strict=True):
            row[key] = " / ".join(f"{score:.3f}" for score in scores)
    row |= {"Regions": f"{np.median(lists['counts']):g}", "Median ms": f"{1000 * seconds:.1f}"}
    return row | {f"Time / {peer}": f"{seconds / theirs:.3f}" for peer, theirs in peers.items()}


def _save(folder: Path, name: str, picture: UInt8, labels: Array) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / f"{name}.npy", labels)
    overlay = mark_boundaries(picture, labels.astype(np.int32), mode="thick")
    PIL.Image.fromarray(np.uint8(255 * overlay)).save(folder / f"{name}.jpg", quality=90)


if __name__ == "__main__":
    cyclopts.run(main)
