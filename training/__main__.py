"""Rebuild a model that gcut ships: python -m training objects DATA"""

import logging
from pathlib import Path
from typing import Literal

import cyclopts
import torch

from training import objects, overhead, scout, selector
from training.photo import recipe

SHIPPED = Path(__file__).parents[1] / "src" / "gcut" / "models" / "shipped"


def main(
    model: Literal["photo", "deep", "objects", "overhead", "scout", "select"],
    data: Path,
    *,
    out: Path = SHIPPED,
    effort: float = 1.0,
    seed: int = 0,
) -> None:
    """Fit one model to `train` splits and drawn scenes, on one core.

    Parameters
    ----------
    model
        select fits the selectors to the shipped photo and deep models.
    data
        Holds bsds500 and labelled.
    out
        The folder for the model's file.
    effort
        The share of the images and steps to use. 0.002 makes a trial run.
    seed
        For photo and deep.
    """
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    out.mkdir(parents=True, exist_ok=True)
    bsds, labelled = data / "bsds500", data / "labelled"
    match model:
        case "scout":
            (out / "scout.onnx").write_bytes(scout.build(bsds, labelled, effort))
            return
        case "select":
            for name, weights in selector.build(bsds, effort):
                (out / f"select-{name}.npz").write_bytes(weights)
            return
        case "photo":
            built = recipe.build_photo(bsds, effort, seed)
        case "deep":
            built = recipe.build_deep(bsds, effort, seed)
        case "objects":
            built = objects.with_rule(objects.build_network(labelled, effort), labelled, effort)
        case "overhead":
            built = overhead.build(labelled, bsds, effort)
    built.save(out / f"{model}.gcut-model")


if __name__ == "__main__":
    cyclopts.run(main)
