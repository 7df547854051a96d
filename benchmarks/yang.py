"""The experiments of Yang's paper: Table 1, the D(alpha) plots, and SM at equal region counts.

python -m benchmarks.yang BSDS500 --out yang
"""

import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

import cyclopts
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import gcut
from benchmarks.bsds import QUICK_PHOTOS, spread
from benchmarks.timing import print_table, with_progress
from gcut.evaluation.bsds import Sample, samples
from gcut.methods.genetic.settings import GcutPaper
from gcut.metrics import RegionScores, covering, region_scores, sm
from gcut.runtime import progress
from tests.scenes import random_scene

PAPER, RIVALS, GENETIC = "gcut-paper", ("ncut", "tao", "gencut", "c-gencut"), ("gencut", "c-gencut")
UNMERGED = 1024  # The search holds a table of all pairs, so its images without merging are small.
PLOTTED = ("3096", "21077", "102061")  # An aeroplane, cars and a castle

Part = Literal["table", "alpha", "sm"]


class Contest(NamedTuple):
    """On one photo: SM and scores at the genetic cut's count, and who wins at a rival's own."""

    sms: dict[str, float]
    scores: dict[str, RegionScores]
    wins_at_own_count: dict[str, bool]


def main(
    folder: Path,
    *,
    out: Path = Path("yang"),
    only: Part | None = None,
    photos: int | None = None,
    quick: bool = False,
    workers: int | None = None,
) -> None:
    """Repeat Yang's experiments, on BSDS500 val in place of his unpublished photos.

    Parameters
    ----------
    folder
        Holds `images` and `groundTruth`.
    out
        A folder for the plots.
    only
        Run one of the experiments.
    photos
        Compare SM on so many photos only.
    quick
        Use 8 photos, and smaller images without merging.
    workers
        The number of processes that compare SM.
    """
    val = samples(folder, "val")
    if only in (None, "table"):
        merging_table(UNMERGED // 4 if quick else UNMERGED)
    if only in (None, "alpha"):
        plot_alphas([sample for sample in val if sample.name in PLOTTED], out / "alpha.png")
    if only in (None, "sm"):
        compare_sm(spread(val, QUICK_PHOTOS if quick else photos), workers)


def merging_table(n_unmerged: int) -> None:
    """Table 1: five regions at alpha 1, with agglomeration and with each unit a component."""
    _time_stages(64, "blocks", 10)  # Warms the kernels.
    side = int(n_unmerged**0.5)
    cases = [(256, units, count) for units in ("pixels", "blocks") for count in (10, 20)]
    for size, units in ((side, "pixels"), (4 * side, "blocks")):
        cases += [(size, units, 20), (size, units, n_unmerged)]
    print(f"Table 1. With {n_unmerged} components there is no neighbour merging.")
    print_table([_time_stages(*case) for case in with_progress(cases)])


def _time_stages(size: int, units: Literal["blocks", "pixels"], count: int) -> dict[str, str]:
    image, truth = random_scene(5, seed=0, shape=(size, size))
    searching: list[float] = []

    def note_search(stage: str, done: float | None) -> None:
        if stage.startswith("searching"):
            searching.append(time.perf_counter())

    with progress.listening(note_search):
        start = time.perf_counter()
        result = gcut.segment(image, GcutPaper(units=units, n_components=count, alpha=1))
        stop = time.perf_counter()
    return {
        "Image": f"{size} x {size}",
        "Units": units,
        "Components": str(count),
        "Before the search, ms": f"{1000 * (searching[0] - start):.0f}",
        "Search, ms": f"{1000 * (stop - searching[0]):.0f}",
        "Regions": str(result.n_regions),
        "Covering": f"{covering(result, truth):.3f}",
    }


def plot_alphas(chosen: list[Sample], path: Path) -> None:
    """Fig. 7-9, and the counts that the criterion as printed gives."""
    figure, rows = Figure(figsize=(4.5 * len(chosen), 6), layout="constrained"), []
    for sample, (above, below) in zip(chosen, figure.subplots(2, len(chosen)).T, strict=True):
        photo = sample.photo(grey=True)
        result = gcut.segment(photo, PAPER)
        above.imshow(result.overlay())
        above.set_title(f"{sample.name}: {result.n_regions} regions")
        above.set_axis_off()
        _plot_ranges(below, result)
        printed = [GcutPaper(criterion="printed", alpha=alpha) for alpha in (0.2, 1, 5)]
        repaired = [GcutPaper(alpha=method.alpha) for method in printed]
        rows.append({"Photo": sample.name, "Chosen": str(result.n_regions)})
        for heading, methods in (("Repaired", repaired), ("As printed", printed)):
            counts = (gcut.segment(photo, method).n_regions for method in methods)
            rows[-1][heading] = " / ".join(map(str, counts))
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)
    print(f"Regions at alpha 0.2 / 1 / 5. D(alpha) is plotted in {path}")
    print_table(rows)


def _plot_ranges(axes: Axes, result: gcut.Segmentation) -> None:
    ranges = result.scales.ranges
    limits = [ranges[0].alpha_low, *(stable.alpha_high for stable in ranges)]
    axes.stairs([stable.spread for stable in ranges], limits, baseline=None, linewidth=1.5)
    for stable in ranges:
        if stable.alpha == result.derived["alpha"]:
            axes.axvspan(stable.alpha_low, stable.alpha_high, alpha=0.15, label="stable range")
        if stable.alpha_high > 1.2 * stable.alpha_low:
            axes.text(stable.alpha, stable.spread, stable.n_regions, ha="center", va="bottom")
    axes.set(xscale="log", xlabel="alpha", ylabel="D(alpha), with the number of regions")
    axes.set_xticks([0.2, 0.5, 1, 2, 5], ["0.2", "0.5", "1", "2", "5"])
    axes.minorticks_off()
    axes.margins(y=0.1)
    axes.legend(loc="upper left", frameon=False)


def compare_sm(chosen: list[Sample], workers: int | None) -> None:
    """Fig. 10-11: which method has the least SM, when all give the genetic cut's count."""
    with ProcessPoolExecutor(workers) as pool:
        futures = [pool.submit(_hold_contest, sample) for sample in chosen]
        contests = [future.result() for future in with_progress(futures)]
    rows = []
    for name in (PAPER, *RIVALS):
        row = {
            "Method": name,
            "Mean SM": f"{np.mean([c.sms[name] for c in contests]):.2f}",
            "Least SM": str(sum(c.sms[name] == min(c.sms.values()) for c in contests)),
            f"{PAPER} is lower": _tally(
                [c.sms[PAPER] < c.sms[name] for c in contests if name != PAPER]
            ),
            "The same at its own count": _tally(
                [c.wins_at_own_count[name] for c in contests if name in c.wins_at_own_count]
            ),
            "Covering": f"{RegionScores.pooled([c.scores[name] for c in contests]).covering:.3f}",
        }
        rows.append(row)
    print(f"SM of the grey levels at {PAPER}'s number of regions, on {len(chosen)} photos")
    print_table(rows)


def _tally(wins: list[bool]) -> str:
    return f"{sum(wins)} of {len(wins)}" if wins else ""


def _hold_contest(sample: Sample) -> Contest:
    photo, grey, truths = sample.photo(), sample.photo(grey=True), sample.truths()
    paper = gcut.segment(photo, PAPER, workers=1)
    results = {PAPER: paper} | {
        name: gcut.segment(photo, name, n_regions=paper.n_regions, workers=1) for name in RIVALS
    }
    own_counts = {name: results[name].scales.n_chosen for name in GENETIC}
    return Contest(
        {name: sm(result, grey) for name, result in results.items()},
        {name: region_scores(result, truths) for name, result in results.items()},
        {
            name: sm(paper.at(count), grey) < sm(results[name].at(count), grey)
            for name, count in own_counts.items()
            if count in paper.scales.counts
        },
    )


if __name__ == "__main__":
    cyclopts.run(main)
