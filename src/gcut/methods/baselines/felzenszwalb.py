"""Graph-based segmentation, with eight links to a pixel.

With scikit-image's `felzenszwalb` a job takes four times as long, and can have no mask.

References
----------
P. Felzenszwalb and D. Huttenlocher, "Efficient graph-based image segmentation", IJCV 59(2), 2004.
"""

from bisect import bisect_left

import numpy as np

from gcut.graph.disjoint_sets import find, number_sets, singletons
from gcut.graph.offsets import ends, strides
from gcut.runtime import progress
from gcut.runtime.kernel import as_int, kernel
from gcut.types.arrays import Array, Bool, Float32, Int32, Int64
from gcut.types.strips import row_strips

_OFFSETS = ((0, 1), (1, -1), (1, 0), (1, 1))
_LINK = np.dtype([("number", "<u4"), ("weight", "<f4")])


def felzenszwalb_regions(bands: list[Float32], valid: Bool | None, scale: float) -> Int32:
    """Each pixel's region, numbered from 0. A link joins two if both could hold it within them."""
    shape = bands[0].shape
    links, parents = _lightest_first(bands, valid), singletons(bands[0].size)
    states = np.empty((len(parents), 2), np.float32)
    states[:, 0], states[:, 1] = 1, scale  # A region's area, and the heaviest link that it takes
    for strip in row_strips(len(links), 1):
        progress.report("joining pixels", strip.start / len(links))
        _join(links[strip], _OFFSETS @ strides(shape), scale, parents, states)
    return _numbered(parents).reshape(shape)


def _lightest_first(bands: list[Float32], valid: Bool | None) -> Array:
    """Link 4p + i goes from pixel p by the ith offset."""
    links = np.empty((*bands[0].shape, len(_OFFSETS)), _LINK)
    links["number"] = np.arange(links.size, dtype=np.uint32).reshape(links.shape)
    links["weight"] = np.inf
    for way, offset in enumerate(_OFFSETS):
        near, far = ends(offset, bands[0].shape)
        squares = sum(np.square(band[near] - band[far]) for band in bands)
        is_linked = True if valid is None else valid[near] & valid[far]
        np.sqrt(squares, out=links["weight"][..., way][near], where=is_linked)
    links = links.reshape(-1)
    # Positive floats are in the order of their bits, and integers sort far faster than records.
    links.view("<u8").sort()
    return links[: bisect_left(links["weight"], np.inf)]


@kernel
def _join(links: Array, steps: Int64, scale: float, parents: Int32, states: Float32) -> None:
    for link in links:
        pixel, way = divmod(as_int(link.number), len(_OFFSETS))
        first, second = find(parents, pixel), find(parents, pixel + steps[way])
        if first != second and link.weight <= min(states[first, 1], states[second, 1]):
            root, area = min(first, second), states[first, 0] + states[second, 0]
            parents[max(first, second)] = root
            states[root, 0], states[root, 1] = area, link.weight + scale / area


@kernel
def _numbered(parents: Int32) -> Int32:
    number_sets(parents)
    return parents
