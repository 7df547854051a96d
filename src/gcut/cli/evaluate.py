"""`gcut evaluate`."""

from json import dumps
from pathlib import Path
from typing import Literal

from gcut.cli.progress import showing_progress
from gcut.cli.terminal import counted, note, print_scores


def evaluate(
    labels: Path,
    truth: Path,
    /,
    *,
    image: Path | None = None,
    zero: Literal["auto", "masked", "region"] = "auto",
    json: bool = False,
) -> None:
    """Score labels against ground truth.

    Parameters
    ----------
    labels
        A label image, or a folder of them.
    truth
        A label image or a BSDS500 .mat file, or a folder in which each is found by its name.
    image
        The image or a folder of them, for SM.
    zero
        What the label 0 is. By default it is masked in gcut's own files, and a region in others.
    json
        Print every figure as JSON.
    """
    from gcut.evaluation import label_files

    with showing_progress():
        found = label_files.evaluate(labels, truth, image, zero=zero)
    if found.unscored:
        note(f"No labels for {counted(len(found.unscored), 'truth')}, such as {found.unscored[0]}.")
    if masked := found.pooled.masked_share:
        note(f"{masked:.1%} of the pixels are masked, and were not scored.")
    rows, pooled = [scores.as_dict() for scores in found.images], found.pooled.as_dict()
    if json:
        print(dumps({"images": rows, "all": pooled, "unscored": found.unscored}, indent=2))
    else:
        pooled["n_regions"] = f"{found.pooled.n_regions:g}"
        print_scores([*rows, pooled] if len(rows) > 1 else rows)
