"""Segmenting every frame with one model, at one scale."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from statistics import median, mode

from gcut.methods.default.settings import Gcut
from gcut.segmentation import Segmentation
from gcut.types.image import Image
from gcut.types.method import Method
from gcut.types.model import find_model

Segmenter = Callable[[Image, Method], Segmentation]

# The choice rests on the first frames that show anything, until there are enough of either.
_ENOUGH_FRAMES, _ENOUGH_REGIONS = 3, 10


def is_blank(result: Segmentation) -> bool:
    return result.n_regions <= 1 and (result.foreground is None or not result.foreground.any())


def segmented(
    frames: Iterable[Image], method: Method, segment: Segmenter
) -> Iterator[Segmentation]:
    images = iter(frames)
    if isinstance(method, Gcut):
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
    """The method with the model that most trials chose, and the median of their object sizes."""
    if not trials or method.cues == "plain":
        return method
    name = mode(str(trial.derived.get("model", "auto")) for trial in trials)
    found = [trial.derived for trial in trials if trial.derived.get("model") == name]
    sizes = [float(derived["object_size"]) for derived in found if "object_size" in derived]
    return replace(
        method,
        model=name if method.model == "auto" else method.model,
        object_size=method.object_size or (median(sizes) if sizes else None),
    )
