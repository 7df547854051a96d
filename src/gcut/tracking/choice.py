"""What is chosen once for a series: the model, the scale, and whether it shows objects."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from statistics import median, mode

import numpy as np

from gcut.methods.default.settings import Gcut
from gcut.segmentation import Segmentation
from gcut.types.image import Image
from gcut.types.method import Method
from gcut.types.model import find_model

Segmenter = Callable[[Image, Method], Segmentation]

# The choice rests on the first frames that show anything, until there are enough of either.
_ENOUGH_FRAMES, _ENOUGH_REGIONS = 3, 10
_LEAST_SHARE = 2 / 3  # Of the usual width, so that debris does not set the scale
_WIDTH_PER_SIDE = 1.2  # A disc or ball is about so much wider than a square or cube of its size.


def is_blank(result: Segmentation) -> bool:
    return result.n_regions <= 1 and (result.foreground is None or not result.foreground.any())


def shows_objects(result: Segmentation) -> bool:
    """Whether the model says so, or else a background parts most of the other regions."""
    if result.foreground is not None:
        return True
    table = result.table()
    is_background = table["background"]
    is_alone = table["n_neighbours"][~is_background] == 1
    is_wide = 2 * table["pixels"][is_background].sum() > table["pixels"].sum()
    return bool(is_wide and 2 * is_alone.sum() > len(is_alone))


def segmented(
    frames: Iterable[Image], method: Method, segment: Segmenter
) -> Iterator[Segmentation]:
    images = iter(frames)
    if isinstance(method, Gcut) and method.cues == "learned":
        if method.model != "auto":
            method = replace(method, model=find_model(method.model))
        trials: list[Segmentation] = []
        for image in images:
            trial = segment(image, method)
            if is_blank(trial) and not trials:
                yield trial
                continue
            trials.append(trial)
            if len(trials) == _ENOUGH_FRAMES or sum(t.n_regions for t in trials) > _ENOUGH_REGIONS:
                break
        chosen = _chosen(method, [trial for trial in trials if not is_blank(trial)])
        while trials:
            trial = trials.pop(0)
            is_same = not chosen.object_size and chosen.model == trial.derived.get("model")
            yield trial if is_same or chosen == method else segment(trial.image, chosen)
        method = chosen
    for image in images:
        yield segment(image, method)


def _chosen(method: Gcut, trials: list[Segmentation]) -> Gcut:
    """The method with the model that most trials chose, and the median of their scales."""
    if not trials:
        return method
    name = mode(str(trial.derived["model"]) for trial in trials)
    method = replace(method, model=name) if method.model == "auto" else method
    if method.object_size or find_model(method.model).object_size:
        return method
    sized = [t for t in trials if t.derived["model"] == name and "object_size" in t.derived]
    return replace(method, object_size=round(median(map(_small_width, sized)))) if sized else method


def _small_width(result: Segmentation) -> float:
    """The lower quartile. Too coarse a scale loses daughters, and a fine one costs only time."""
    sizes = result.objects().table()["pixels"] * np.prod(result.image.aspect)
    sides = sizes ** (1 / result.labels.ndim) if len(sizes) else [1]
    lower, usual = np.percentile(sides, [25, 50])
    # The model's size is a mean over area, which a few large objects would raise.
    width = min(float(result.derived["object_size"]), _WIDTH_PER_SIDE * usual)
    return float(width * max(lower / usual, _LEAST_SHARE))
