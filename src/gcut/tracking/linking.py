"""Which object of one frame is which of the next, as two linear assignments.

The first links frame to frame. The second gives what is left to a track that was missed, or to a
mother that has divided.

References
----------
Jaqaman et al., "Robust single-particle tracking in live-cell time-lapse sequences", Nature
Methods 5, 2008.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from gcut.types.arrays import Array, Float64, Int64

LONGEST_GAP = 2  # In frames

# A cost is a sum of squares, each in units of its usual size. Chosen on Fluo-N2DL-HeLa.
_USUAL_STEP, _LONGEST_USUAL_STEP = 0.5, 1.5  # In widths of the object
_USUAL_GROWTH = 0.5  # In log size
_LOSS, _BIRTH = 16.0, 2.0  # What it costs to end a track, and to start one beside another
_N_CANDIDATES, _N_REMEMBERED = 6, 32
_LEAST_FOR_DRIFT = 5  # Fewer objects cannot tell the stage's movement from their own.


class Tracks(NamedTuple):
    """Where each track was last seen, how large it was, and how far it moved in a frame."""

    numbers: Array
    parents: Array
    times: Array
    places: Array
    sizes: Array
    steps: Array  # NaN in a track's first frame

    def taken(self, rows: Array) -> Self:
        return type(self)(*(column[rows] for column in self))


class Linker:
    """Numbers the objects of one frame after another. It remembers only the tracks still open."""

    def __init__(self, n_axes: int, divides: bool) -> None:
        whole, vectors = np.empty(0, np.int64), np.empty((0, n_axes))
        self._open = Tracks(whole, whole, whole, vectors, np.empty(0), vectors)
        self._divides, self._time, self._n_tracks = divides, 0, 0
        self._moments = np.array([0, 1e-9])  # Of a regression of each step on the one before
        self._misses = np.empty(0)

    def link(self, places: Float64, sizes: Float64, known: Array) -> Tracks:
        """The track of each object in the next frame. `known` has its number, or else 0."""
        old = self._open
        ages = self._time - old.times
        continued, mothers = np.full((2, len(places)), -1)
        order = old.numbers.argsort()
        continued[known > 0] = order[old.numbers.searchsorted(known[known > 0], sorter=order)]
        drift = np.zeros(places.shape[1])
        if len(ages) and not known.all():
            costs, drift = self._costs(ages, KDTree(places), sizes)
            self._assign(costs, ages, continued, mothers)
        new = self._continue(places, sizes, continued, mothers)

        products = new.steps[continued >= 0], old.steps[continued[continued >= 0]]
        self._moments += np.nansum(products[0] * products[1]), np.nansum(products[1] ** 2)
        waits = ages <= LONGEST_GAP
        waits[continued[continued >= 0]] = waits[mothers[mothers >= 0]] = False
        waiting = old._replace(places=old.places + drift).taken(waits)
        self._open = Tracks(*map(np.concatenate, zip(new, waiting, strict=True)))
        self._time += 1
        return new

    def _costs(self, ages: Int64, found: KDTree, sizes: Float64) -> tuple["Costs", Float64]:
        """Also the drift. The usual step is longer where objects have been far from expected."""
        old, is_fresh = self._open, ages == ages.min()
        persistence = np.clip(self._moments[0] / self._moments[1], 0, 1)
        expected = old.places + persistence * ages[:, None] * np.nan_to_num(old.steps)
        widths = old.sizes ** (1 / found.m)
        drift = _drift(expected[is_fresh], found, _USUAL_STEP * float(np.median(widths)))
        expected += drift
        misses = _mutual_distances(expected[is_fresh], found)
        self._misses = np.append(self._misses[-_N_REMEMBERED:], misses)
        usual = widths * (np.median(self._misses) / widths).clip(_USUAL_STEP, _LONGEST_USUAL_STEP)
        return Costs(expected, old.sizes, usual, found, sizes), drift

    def _assign(self, costs: "Costs", ages: Int64, continued: Int64, mothers: Int64) -> None:
        """Fill in, for each object, the track that it continues or is a daughter of."""
        tracks, objects = costs.candidates()
        gains = _LOSS - costs.of_links(tracks, objects)
        is_free = (continued[objects] < 0) & ~np.isin(tracks, continued)
        is_next = is_free & (ages[tracks] == ages.min())
        chosen = best_pairs(tracks, objects, gains * is_next)
        continued[objects[chosen]] = tracks[chosen]

        heirs = np.full(len(ages), -1)
        heirs[continued[continued >= 0]] = np.flatnonzero(continued >= 0)
        sisters = heirs[tracks]
        as_mother = costs.of_links(tracks, sisters) - costs.of_divisions(tracks, sisters, objects)
        gains = np.where(sisters < 0, gains, (_BIRTH + as_mother) * self._divides)
        chosen = best_pairs(tracks, objects, gains * (continued[objects] < 0))
        tracks, objects, sisters = tracks[chosen], objects[chosen], sisters[chosen]
        continued[objects] = tracks
        for daughters in (objects[sisters >= 0], sisters[sisters >= 0]):
            mothers[daughters], continued[daughters] = tracks[sisters >= 0], -1

    def _continue(
        self, places: Float64, sizes: Float64, continued: Int64, mothers: Int64
    ) -> Tracks:
        is_new, old = continued < 0, self._open.taken(continued[continued >= 0])
        numbers, steps = self._n_tracks + is_new.cumsum(), np.full_like(places, np.nan)
        parents = np.append(self._open.numbers, 0)[mothers]
        numbers[~is_new], parents[~is_new] = old.numbers, old.parents
        steps[~is_new] = (places[~is_new] - old.places) / (self._time - old.times)[:, None]
        self._n_tracks += int(is_new.sum())
        return Tracks(numbers, parents, np.full_like(numbers, self._time), places, sizes, steps)


class Costs(NamedTuple):
    """How unlike a frame's objects are to what the open tracks lead one to expect."""

    expected: Float64
    former_sizes: Float64
    usual_steps: Float64
    found: KDTree
    sizes: Float64

    def candidates(self) -> tuple[Array, Array]:
        """Each track, with each of the objects that are nearest to it."""
        _, objects = self.found.query(self.expected, min(_N_CANDIDATES, self.found.n))
        objects = np.reshape(objects, (len(self.expected), -1))
        return np.indices(objects.shape)[0].ravel(), objects.ravel()

    def of_links(self, tracks: Array, objects: Array) -> Float64:
        return self._of(tracks, self.found.data[objects], self.sizes[objects])

    def of_divisions(self, tracks: Array, first: Array, second: Array) -> Float64:
        """Daughters are alike, lie on either side of their mother, and share out her size."""
        places, sizes = self.found.data, self.sizes
        whole = self._of(tracks, (places[first] + places[second]) / 2, sizes[first] + sizes[second])
        return whole + _growth_costs(sizes[first], sizes[second])

    def _of(self, tracks: Array, places: Float64, sizes: Float64) -> Float64:
        misses = (places - self.expected[tracks]) / self.usual_steps[tracks, None]
        distances: Float64 = np.square(misses).sum(axis=1)
        return distances + _growth_costs(self.former_sizes[tracks], sizes)


def best_pairs(rows: Array, columns: Array, gains: Float64) -> Int64:
    """Which pairs together gain most, with no row or column in two. No pair is listed twice."""
    offered = np.flatnonzero(gains > 0)
    if not len(offered):
        return offered
    rows, columns, n_rows, n_columns = rows[offered], columns[offered], rows.max(), columns.max()
    # Each row may take a column of its own, which gains nothing. A weight of 0 would be no edge.
    own = np.arange(n_rows + 1)
    edges = np.append(rows, own), np.append(columns, n_columns + 1 + own)
    weights = csr_array((np.append(1 + gains[offered], np.ones(len(own))), edges))
    _, matches = min_weight_full_bipartite_matching(weights, maximize=True)
    return offered.compress(matches[rows] == columns)


def _growth_costs(former: Float64, sizes: Float64) -> Float64:
    return np.asarray(np.square(np.log(sizes / former) / _USUAL_GROWTH))


def _mutual_distances(expected: Float64, found: KDTree) -> Float64:
    """How far apart those places and objects are that are each other's nearest."""
    distances, nearest = found.query(expected)
    _, back = KDTree(expected).query(found.data[nearest])
    return np.asarray(distances).compress(back == np.arange(len(expected)))


def _drift(expected: Float64, found: KDTree, tolerance: float) -> Float64:
    """The shift of the whole field, if one explains far more than standing still does."""
    sample, still = expected[:: len(expected) // 32 + 1], np.zeros(found.m)
    miss = np.median(found.query(sample)[0])
    if miss < tolerance or min(len(sample), found.n) < _LEAST_FOR_DRIFT:
        return still
    anchors = sample[:: len(sample) // 4]
    _, near = found.query(anchors, min(4 * _N_CANDIDATES, found.n))
    shifts = (found.data[near] - anchors[:, None]).reshape(-1, found.m)
    misses = np.median(found.query(sample + shifts[:, None])[0], axis=1)
    fitting = shifts[misses < min(miss / 3, tolerance)]
    return min(fitting, key=np.linalg.norm, default=still)  # Many shifts fit a lattice.
