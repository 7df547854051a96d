"""How many pixels scribbles label rightly, and what a correction costs beside a fresh run.

python -m benchmarks.steering accuracy BSDS500 [METHOD...]
python -m benchmarks.steering peers BSDS500
python -m benchmarks.steering cost
"""

import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import cyclopts
import numpy as np
import PIL.Image
from scipy import ndimage
from skimage import color, data, filters, segmentation

import gcut
from benchmarks.bsds import spread
from benchmarks.scribbles import KINDS, scribbles
from benchmarks.timing import print_table, timed, with_progress
from gcut.evaluation.bsds import Sample, samples
from gcut.methods import METHODS
from gcut.types.arrays import Array, Int32, UInt8

Rival = Mapping[str, Callable[[UInt8, Int32], Array]]  # For each kind of scribble

app = cyclopts.App()


def watershed(photo: UInt8, markers: Int32, sigma: float, compactness: float) -> Array:
    """scikit-image's watershed of the gradient in L*a*b*."""
    lab = color.rgb2lab(photo)
    slopes = ndimage.gaussian_gradient_magnitude(lab, sigma, axes=(0, 1))
    return segmentation.watershed(np.linalg.norm(slopes, axis=-1), markers, compactness=compactness)


def random_walker(photo: UInt8, markers: Int32, sigma: float, beta: float) -> Array:
    """scikit-image's random walker in L*a*b*, solved exactly."""
    lab = filters.gaussian(color.rgb2lab(photo) / 100, sigma, channel_axis=-1)
    values, numbers = np.unique(markers, return_inverse=True)
    with warnings.catch_warnings(action="ignore"):
        return values[segmentation.random_walker(lab, numbers, beta, "bf", channel_axis=-1)]


def _by_kind(peer: Callable[..., Array], *settings: tuple[float, float]) -> Rival:
    return {
        kind: lambda photo, markers, own=own: peer(photo, markers, *own)
        for kind, own in zip(KINDS, settings, strict=True)
    }


# For each kind of scribble, the best settings that `peers` found on train
PEERS = {
    "skimage watershed": _by_kind(watershed, (4, 1e-3), (1, 3e-4), (0.5, 1e-3), (0.5, 1e-2)),
    "skimage random_walker": _by_kind(random_walker, (2, 1e5), (0.5, 3e4), (0.5, 3e4), (2, 3e4)),
}


@app.command
def accuracy(folder: Path, *methods: str, photos: int = 12, quick: bool = False) -> None:
    """Score methods on val, by default all that take markers and need no extra, and the peers.

    Parameters
    ----------
    photos
        Use so many, spread over val's 100. Each takes about ten seconds.
    """
    usual = [n for n, m in METHODS.items() if m.markers != "refused" and not m.needs_extra]
    rivals = {name: dict.fromkeys(KINDS, partial(_classes, name)) for name in methods or usual}
    _score(rivals | PEERS, spread(samples(folder, "val"), 2 if quick else photos))


@app.command
def peers(folder: Path, *, photos: int = 8) -> None:
    """Try the peers' settings on train. Each photo takes about half a minute."""
    floods = product((0.5, 1, 2, 4), (0, 3e-4, 1e-3, 1e-2))
    walks = product((0.5, 2), (3e2, 3e3, 3e4, 1e5, 3e5))
    rivals = [
        *(partial(watershed, sigma=sigma, compactness=weight) for sigma, weight in floods),
        *(partial(random_walker, sigma=sigma, beta=beta) for sigma, beta in walks),
    ]
    named = {f"{r.func.__name__} {r.keywords}": dict.fromkeys(KINDS, r) for r in rivals}
    _score(named, spread(samples(folder, "train"), photos))


@app.command
def cost(*, quick: bool = False, cpu: bool = False) -> None:
    """Time the first correction of a fresh result of one megapixel, as a share of the run.

    Parameters
    ----------
    cpu
        Run on one thread and count its time, which other load changes less.
    """
    clock = time.process_time if cpu else time.perf_counter
    images = {name: enlarged_photo(name) for name in ("astronaut", "coffee")}
    rows = []
    for name, image in (images | {"cells": cell_field()}).items():
        run = partial(gcut.segment, image, workers=1 if cpu else None)
        seconds = defaultdict(list)
        for kind, correct in _corrections(first := run()).items():
            correct(first)  # Loads the kernels
            for _ in range(2 if quick else 9):
                start, result, middle = clock(), run(), clock()
                correct(result)
                seconds[kind].append(clock() - middle)
                seconds["run"].append(middle - start)
        whole = np.median(seconds.pop("run"))
        row = {"Image": name, "Regions": str(first.n_regions), "Run, ms": f"{1000 * whole:.0f}"}
        rows.append(row | {kind: f"{np.median(s) / whole:.3f}" for kind, s in seconds.items()})
    print_table(rows)


def enlarged_photo(name: str) -> UInt8:
    """One of scikit-image's samples at a megapixel, with a sensor's noise."""
    photo = np.array(PIL.Image.fromarray(getattr(data, name)()).resize((1000, 1000)))
    noise = np.random.default_rng(0).normal(0.5, 3, photo.shape)
    return (photo + noise).clip(0, 255).astype(np.uint8)


def cell_field() -> UInt8:
    """2,500 noisy discs, 12 pixels across, in one megapixel."""
    disc = np.hypot(*np.indices((20, 20)) - 9.5) <= 6
    noise = np.random.default_rng(0).normal(0, 5, (1000, 1000))
    return (40 + 140 * np.tile(disc, (50, 50)) + noise).astype(np.uint8)


def _corrections(result: gcut.Segmentation) -> dict[str, Callable[[gcut.Segmentation], Any]]:
    labels, table = result.labels, result.table()
    smallest, largest = (int(pick(table["pixels"])) + 1 for pick in (np.argmin, np.argmax))
    strokes = np.zeros(labels.shape, np.int32)
    strokes[100:110, 100:900], strokes[300:900, 500:510], strokes[700:710, 50:400] = 1, 2, 3
    crossing = strokes.copy()
    crossing[50:950, 300:310] = 4
    each_region = labels * (ndimage.minimum_filter(labels, 7) == ndimage.maximum_filter(labels, 7))
    each_region[np.arange(len(labels)) % 20 != 9] = 0
    finest = result.scales.n_leaves
    return {
        "at": lambda r: r.at(r.n_regions + 5),
        "merge": lambda r: r.merge(smallest, table["neighbours"][smallest - 1][0]),
        "split": lambda r: r.split(largest),
        "at, then split an atom": lambda r: r.at(finest).split(finest // 2),
        "3 strokes": lambda r: r.with_markers(strokes),
        "crossing strokes": lambda r: r.with_markers(crossing),
        "lines in every region": lambda r: r.with_markers(each_region),
    }


def _classes(method: str, photo: UInt8, markers: Int32) -> Int32:
    return gcut.segment(photo, method, markers=markers).classes


def _score(rivals: Mapping[str, Rival], chosen: list[Sample]) -> None:
    """The mean share of pixels that get the label which the photo's first person gave them."""
    shares: dict[tuple[str, str], list[float]] = defaultdict(list)
    seconds = defaultdict(list)
    for sample in with_progress(chosen):
        photo, truth = sample.photo(), sample.truths()[0]
        for (kind, markers), name in product(scribbles(truth).items(), rivals):
            classes, taken = timed(rivals[name][kind], photo, markers)
            shares[name, kind].append(np.mean(classes == truth))
            seconds[name].append(taken)
    print(f"Pixels labelled rightly in {len(chosen)} photos")
    print_table(
        [
            {"Method": name}
            | {kind: f"{np.mean(shares[name, kind]):.3f}" for kind in KINDS}
            | {"Median ms": f"{1000 * np.median(seconds[name]):.0f}"}
            for name in rivals
        ]
    )


if __name__ == "__main__":
    app()
