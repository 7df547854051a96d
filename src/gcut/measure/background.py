"""Which regions are background, and which may be cut off."""

from typing import Any

import numpy as np

from gcut.graph.offsets import beside_another
from gcut.measure.intensity import Intensities
from gcut.measure.tally import Tally
from gcut.types.arrays import Bool, is_lazy

_NEARER = 0.25


@np.errstate(all="ignore")  # Values near the type's end
def surrounds_the_others(tally: Tally, intensities: Intensities) -> Bool:
    """The region of the largest box and its pockets, if together they span all the others.

    A pocket has that region's mean to within its deviation in every band. One that touches it
    could be a faint object, and must be nearer.
    """
    if not len(tally.labels):
        return np.zeros(0, np.bool_)
    statistics = intensities.statistics()
    widest = np.lexsort((tally.pixels, (tally.stops - tally.starts).prod(axis=1)))[-1]
    leeway = np.ones((len(tally.labels), 1))
    leeway[tally.pairs[(tally.pairs == widest + 1).any(axis=1)] - 1] = _NEARER
    gaps = abs(statistics["mean"] - statistics["mean"][widest])
    is_like: Bool = np.all(gaps <= leeway * statistics["std"][widest], axis=1)
    is_like[widest] = True
    ends = np.hstack([-tally.starts, tally.stops])
    return is_like & np.array_equal(ends[is_like].max(axis=0), ends.max(axis=0))


def reaches_the_frame(tally: Tally, shape: tuple[int, ...]) -> Bool:
    at_ends = (tally.starts == 0) | (tally.stops == shape)
    return np.asarray((at_ends & np.greater(shape, 1)).any(axis=1))


def beside_the_mask(valid: Any) -> Any:
    """The pixels on either side of a mask's edge. A lazy mask gives a lazy array."""
    if is_lazy(valid):
        return valid.map_overlap(beside_the_mask, 1, "none", meta=np.empty((0,) * valid.ndim, bool))
    return beside_another(valid)
