"""Classes of pixels by value alone: Otsu's thresholds, and Lloyd's k-means.

References
----------
D. Arthur and S. Vassilvitskii, "k-means++: The advantages of careful seeding", SODA, 2007.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from gcut.preprocess.neighbours import touching_pairs
from gcut.preprocess.otsu import otsu_tables
from gcut.runtime.kernel import kernel
from gcut.types.arrays import Array, Bool, Float32, Int32, UInt8
from gcut.types.strips import row_strips

_MOST_THRESHOLD_CLASSES = 8
_MOST_MEANS = 12
_CANDIDATES, _JUDGES = 8, 256  # Colours that may be the next centre, and that choose among them
_MOST_FITTED, _MOST_MOVES, _SETTLED = 3000, 20, 0.3  # Colours, Lloyd's steps, and a step in L*
_BORDER_COST = 6.0
_LEAST_ERROR = 4.0  # Squared differences below this are not seen.
_PATIENCE = 3  # Further classes that are tried without a gain


class _Fit(NamedTuple):
    """A model, its classes for a sample of touching pairs, and its mean squared error."""

    model: Array
    classes: Int32
    error: float

    @property
    def code_length(self) -> float:
        """A class that only splits noise or texture costs more in borders than it explains."""
        first, second = self.classes.reshape(2, -1)
        borders = np.count_nonzero(first != second) / max(len(first), 1)
        return math.log(self.error + _LEAST_ERROR) / 2 + _BORDER_COST * borders


def otsu_classes(greys: UInt8, valid: Bool | None, n_classes: int | None) -> Int32:
    """Otsu's classes, from 0 for the darkest."""
    pairs = touching_pairs(greys[..., None], valid).astype(np.intp)
    tables = otsu_tables(greys if valid is None else greys[valid])
    fits = (_Fit(table, table.take(pairs), error) for table, error in tables)
    table: Int32 = _choose(fits, n_classes, _MOST_THRESHOLD_CLASSES)
    return table.take(greys)


def kmeans_classes(colours: Float32, valid: Bool | None, n_classes: int | None, seed: int) -> Int32:
    """Each pixel's nearest centre, from 0 for the one lowest in the first band."""
    pairs, flat = touching_pairs(colours, valid), colours.reshape(-1, colours.shape[-1])
    sample = (pairs if pairs.size else colours[valid].repeat(2, axis=0)).reshape(-1, flat.shape[1])
    fits = _growing_centres(sample.T.copy(), np.random.default_rng(seed))
    centres = _choose(fits, n_classes, _MOST_MEANS)
    centres = centres[np.argsort(centres[:, 0], kind="stable")]
    classes = np.empty(len(flat), np.int32)
    for strip in row_strips(len(flat), 1, most=1 << 14):
        _nearest(flat[strip].T.copy(), centres, classes[strip])
    return classes.reshape(colours.shape[:-1])


def _choose(fits: Iterable[_Fit], n_classes: int | None, most: int) -> Array:
    """From the fits of 1, 2, ... classes, the one asked for, or that with the shortest code."""
    tried, lengths = [], []
    for fit in islice(fits, n_classes or most):
        tried.append(fit.model)
        lengths.append(fit.code_length)
        if not n_classes and min(lengths) < min(lengths[-_PATIENCE:]):
            break
    return tried[-1 if n_classes else lengths.index(min(lengths))]


def _growing_centres(bands: Float32, rng: np.random.Generator) -> Iterator[_Fit]:
    """Lloyd's centres for 1, 2, ... classes, each time with the best of a few k-means++ draws."""
    centres = bands.mean(axis=1, dtype=np.float64).astype(np.float32)[None]
    fitted = bands[:, :: -(-bands.shape[1] // _MOST_FITTED)].copy()
    while True:
        errors = _nearest(bands, centres, classes := np.empty(bands.shape[1], np.int32))
        totals = errors.astype(np.float64).cumsum()
        yield _Fit(centres, classes, totals[-1] / len(errors))
        if errors.max() < _LEAST_ERROR:
            return
        # Colours are drawn by their errors, so a gain counts as a share of the colour's error.
        drawn = totals.searchsorted(totals[-1] * (1 - rng.random(_JUDGES)))
        judges = bands.take(drawn, axis=1)
        gaps = np.square(judges[:, None] - judges[:, :_CANDIDATES, None]).sum(axis=0)
        left = np.minimum(gaps / errors[drawn], 1).sum(axis=1)
        centres = np.vstack([centres, judges[:, left.argmin()]])
        _move_to_means(fitted, centres)


@kernel
def _move_to_means(bands: Float32, centres: Float32) -> None:
    """Lloyd's algorithm. A centre that is nearest to nothing stays."""
    classes = np.empty(bands.shape[1], np.int32)
    for _ in range(_MOST_MOVES):
        _nearest(bands, centres, classes)
        sums, counts, longest = np.zeros(centres.shape), np.zeros(len(centres)), 0.0
        for pixel in range(len(classes)):
            counts[classes[pixel]] += 1
            for band in range(len(bands)):
                sums[classes[pixel], band] += bands[band, pixel]
        for centre in range(len(centres)):
            for band in range(len(bands) if counts[centre] else 0):
                mean = sums[centre, band] / counts[centre]
                longest = max(longest, abs(mean - centres[centre, band]))
                centres[centre, band] = mean
        if longest < _SETTLED:
            return


@kernel
def _nearest(bands: Float32, centres: Float32, classes: Int32) -> Float32:
    """Fill `classes` with each column's nearest centre, and return the squared distances."""
    least = _squared_gaps(bands, centres[0])
    for pixel in range(len(classes)):
        classes[pixel] = 0
    for centre in range(1, len(centres)):
        gaps = _squared_gaps(bands, centres[centre])
        for pixel in range(len(classes)):
            classes[pixel] = centre if gaps[pixel] < least[pixel] else classes[pixel]
            least[pixel] = min(gaps[pixel], least[pixel])
    return least


@kernel
def _squared_gaps(bands: Float32, colour: Float32) -> Float32:
    gaps = np.zeros(bands.shape[1], np.float32)
    for band in range(len(bands)):
        values, level = bands[band], colour[band]
        for pixel in range(len(gaps)):
            gaps[pixel] += (values[pixel] - level) ** 2
    return gaps
