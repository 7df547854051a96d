"""Classes of pixels by value alone: thresholds and k-means."""

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from gcut.cues.neighbours import touching_pairs
from gcut.graph.adjacency import counts_and_sums
from gcut.model.arrays import Array, Bools, Bytes, Ints, Longs, Singles
from gcut.model.strips import row_strips

Model = TypeVar("Model")

_MOST_THRESHOLD_CLASSES = 8
_MOST_MEANS = 12
_MOST_TRIALS = 4_000_000  # scikit-image tries every set of thresholds.
_CANDIDATES = 8
_BORDER_COST = 6.0
_LEAST_ERROR = 4.0  # Squared differences below this are not seen.


def otsu_classes(greys: Bytes, valid: Bools | None, n_classes: int | None) -> Ints:
    """Otsu's classes, from 0 for the darkest."""
    counts = np.bincount((greys if valid is None else greys[valid]).ravel(), minlength=256)
    tried = [n_classes] if n_classes else range(1, _MOST_THRESHOLD_CLASSES + 1)
    tables = [_otsu_table(counts, count) for count in tried]
    pairs = touching_pairs(greys[..., None], valid)
    table = _most_telling(tables, lambda table, values: table[values[:, 0].astype(int)], pairs)
    return table.take(greys)


def kmeans_classes(colours: Singles, valid: Bools | None, n_classes: int | None, seed: int) -> Ints:
    """Each pixel's nearest centre, from 0 for the one lowest in the first band."""
    from scipy.cluster.vq import vq

    def classify(centres: Singles, values: Singles) -> Ints:
        return np.asarray(vq(values, centres, check_finite=False)[0], np.int32)

    pairs, n_bands = touching_pairs(colours, valid), colours.shape[-1]
    sample = pairs.reshape(-1, n_bands) if pairs.size else colours[valid].reshape(-1, n_bands)
    tried = list(_growing_centres(sample, n_classes or _MOST_MEANS, np.random.default_rng(seed)))
    centres = tried[-1] if n_classes else _most_telling(tried, classify, pairs)
    centres = centres[np.argsort(centres[:, 0], kind="stable")]
    flat = colours.reshape(-1, n_bands)
    classes = [classify(centres, flat[strip]) for strip in row_strips(len(flat), 1)]
    return np.concatenate(classes).reshape(colours.shape[:-1])


def _otsu_table(counts: Longs, n_classes: int) -> Ints:
    """The class of each level. Many classes get fewer, wider bins."""
    from skimage.filters import threshold_multiotsu

    step = next(s for s in (1, 2, 4, 8) if math.comb(256 // s, n_classes - 1) <= _MOST_TRIALS)
    bins = counts.reshape(-1, step).sum(axis=1)
    n_classes = min(n_classes, int(np.count_nonzero(bins)))
    if n_classes == 1:
        return np.zeros(256, np.int32)
    # scikit-image misjudges a class that holds the first bin, unless that bin is empty.
    shares = np.append(0, bins / bins.sum()).astype(np.float32)
    thresholds = threshold_multiotsu(hist=(shares, np.arange(-1, len(bins))), classes=n_classes)
    return np.searchsorted(thresholds, np.arange(256) // step).astype(np.int32)


def _growing_centres(sample: Singles, most: int, rng: np.random.Generator) -> Iterator[Singles]:
    """Lloyd's centres for 1, 2, ... classes, each time with the best of a few k-means++ draws."""
    from scipy.cluster.vq import kmeans, vq

    centres = sample.mean(axis=0, keepdims=True, dtype=np.float64).astype(np.float32)
    yield centres
    for _ in range(1, most):
        errors = np.square(sample - centres[vq(sample, centres)[0]]).sum(axis=1, dtype=np.float64)
        if errors.max() < _LEAST_ERROR:
            return
        drawn = sample[rng.choice(len(sample), _CANDIDATES, p=errors / errors.sum())]
        left = [np.minimum(errors, np.square(sample - new).sum(axis=1)).sum() for new in drawn]
        centres = kmeans(sample, np.vstack([centres, drawn[np.argmin(left)]]), thresh=1e-2)[0]
        yield centres


def _most_telling(
    models: list[Model], classify: Callable[[Model, Singles], Ints], pairs: Singles
) -> Model:
    """The model with the shortest code: for what it leaves unexplained, and for its borders.

    A class that only splits noise or texture costs more in borders than it explains.
    """
    values = pairs.reshape(-1, pairs.shape[-1])

    def code_length(model: Model) -> float:
        classes = classify(model, values)
        sums = counts_and_sums(classes, int(classes.max()) + 1, values)
        means: Array = sums[:, 1:] / np.maximum(sums[:, :1], 1)
        error = np.square(values - means[classes]).sum(axis=1).mean()
        first, second = classes.reshape(2, -1)
        return math.log(error + _LEAST_ERROR) / 2 + _BORDER_COST * float(np.mean(first != second))

    return min(models, key=code_length) if len(values) else models[0]
