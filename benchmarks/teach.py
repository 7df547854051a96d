"""How well and how quickly `gcut.train` learns kinds of image that no shipped model has seen.

python -m benchmarks.teach LABELLED three one outlines fields
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import cyclopts
import numpy as np
from PIL import Image, ImageDraw

import gcut
from benchmarks import gallery
from benchmarks.bsds import spread
from benchmarks.labelled import LabelledSet, labelled_sets
from benchmarks.scoreboard import found
from benchmarks.timing import print_table, timed
from gcut.methods import Gcut
from gcut.metrics import instance_f1
from gcut.types.arrays import Array

Condition = Literal["three", "one", "outlines", "fields"]
Row = dict[str, str | float]

_N_OUTLINES, _N_STROKES = 20, 10


def main(
    folder: Path,
    *conditions: Condition,
    sets: str = "objects-unseen",
    limit: int | None = None,
    seed: int = 0,
    picture: Path | None = None,
) -> None:
    """Teach on a set's first images, and score the model on its others.

    Parameters
    ----------
    folder
        Holds KIND/SET/val/images and KIND/SET/val/labels.
    conditions
        Three images; one image; 20 outlines and some strokes of background on the first images;
        or the left half of gf2_fields, scored by the share of fields found in the right half.
    sets
        Names of sets or groups, separated by commas.
    limit
        Score only so many of each set's other images.
    seed
        For the training, and for which objects are outlined.
    picture
        Draw the gallery's before and after to this file, from naip_fields.
    """
    if picture:
        before_and_after(folder).save(picture, quality=75, subsampling=0, optimize=True)
    rows: list[Row] = []
    for condition in conditions:
        if condition == "fields":
            rows.append({"Labels": "left half", **fields(folder, seed)})
            continue
        chosen = labelled_sets(folder, sets.split(","))
        own = [{"Labels": condition, **objects(each, condition, limit, seed)} for each in chosen]
        means = {key: np.mean([row[key] for row in own]) for key in ("Before", "After", "Seconds")}
        rows += [*own, {"Labels": condition, "Set": "**mean**", **means}]
    if rows:
        print_table(
            [{k: v if isinstance(v, str) else f"{v:.3g}" for k, v in r.items()} for r in rows]
        )


def objects(labelled: LabelledSet, condition: Condition, limit: int | None, seed: int) -> Row:
    samples = labelled.samples()
    truths = [sample.truth() for sample in samples[: 1 if condition == "one" else 3]]
    if condition == "outlines":
        truths = list(outlined(truths, np.random.default_rng(seed)))
    images = [sample.image() for sample in samples[: len(truths)]]
    model, seconds = timed(gcut.train, images, truths, rng=seed)
    others = [(each.image(), each.truth()) for each in spread(samples[len(truths) :], limit)]
    before, after = (
        np.mean([instance_f1(gcut.segment(image, method), truth) for image, truth in others])
        for method in (Gcut(), Gcut(model=model))
    )
    return _row(labelled.name, before, after, model, seconds)


def fields(folder: Path, seed: int) -> Row:
    (sample,) = labelled_sets(folder, ["gf2_fields"])[0].samples()
    (left, right), truths = (
        np.split(each, 2, 1) for each in (sample.image().pixels, sample.truth())
    )
    model, seconds = timed(gcut.train, left, truths[0], channel_axis=-1, rng=seed)
    before, after = (
        found(gcut.segment(right, method, channel_axis=-1).labels, truths[1])
        for method in (Gcut(), Gcut(model=model))
    )
    return _row("gf2_fields", before, after, model, seconds)


def before_and_after(folder: Path) -> Image.Image:
    *taught, shown = labelled_sets(folder, ["naip_fields"])[0].samples()
    model = gcut.train([each.image_path for each in taught], [each.truth_path for each in taught])
    print(model.report)
    image = shown.image()
    results = [gcut.segment(image, method).objects() for method in (Gcut(), Gcut(model=model))]
    names = "Before", "After"
    headings = [f"{name}: {r.n_regions} objects" for name, r in zip(names, results, strict=True)]
    panels = [gallery.outlined(image.pixels, result) for result in results]
    return gallery.sheet(headings, panels, (420, 420))


def outlined(truths: list[Array], rng: np.random.Generator) -> Iterator[Array]:
    """Random objects of as few images as hold enough, and straight strokes over the background."""
    wanted = _N_OUTLINES
    for truth in truths:
        chosen = rng.permutation(np.unique(truth[truth > 0]))[:wanted]
        strokes = Image.new("1", truth.shape[::-1])
        for start in rng.uniform(0, strokes.size, (_N_STROKES, 2)):
            end = start + rng.normal(0, min(strokes.size) / 6, 2)
            ImageDraw.Draw(strokes).line([*start, *end], 1, 5)
        is_known = np.isin(truth, chosen) | np.asarray(strokes) & (truth == 0)
        yield np.where(is_known, truth.astype(np.int32), -1)
        if not (wanted := wanted - len(chosen)):
            return


def _row(name: str, before: float, after: float, model: gcut.Model, seconds: float) -> Row:
    report = model.report
    told = f"{report.before:.2f} to {report.after:.2f}, from {report.start}"
    return {"Set": name, "Before": before, "After": after, "Seconds": seconds, "Its report": told}


if __name__ == "__main__":
    cyclopts.run(main)
