"""The choice of scale (section 5): the partition that lasts over the widest range of alpha."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from gcut.cuts.genetic.components import Components
from gcut.cuts.genetic.search import Search
from gcut.graph.rag import counts_and_sums
from gcut.types.arrays import Array, Float64, Int32
from gcut.types.hierarchy import StableRange


def spread(regions: Int32, means: Float64, areas: Float64) -> float:
    """D (Eq. 23-25): the mean over regions of their components' distance from the region's mean."""
    region_areas = np.bincount(regions, areas)
    totals = counts_and_sums(regions, len(region_areas), means * areas[:, None])[:, 1:]
    distances = np.linalg.norm(means - (totals / region_areas[:, None])[regions], axis=1)
    return float(np.mean(np.bincount(regions, areas * distances) / region_areas))


def bisect(spread_at: Callable[[float], float], low: float, high: float, resolution: float) -> None:
    """Halve the subrange over which D rises by the largest ratio, until it is narrow enough."""
    spreads = {alpha: spread_at(alpha) for alpha in (low, high)}
    while high - low > resolution + 1e-9:
        middle = (low + high) / 2
        spreads[middle] = spread_at(middle)
        subranges = pairwise(sorted(spreads))
        low, high = max(subranges, key=lambda ends: _ratio(*map(spreads.__getitem__, ends)))


def stable_ranges(search: Search, components: Components, means: Float64) -> list[StableRange]:
    """The runs of alpha over which the best partition keeps its number of regions."""
    counts = search.partitions.max(axis=1) + 1 + components.n_settled
    return _runs(
        search.alphas, counts, lambda at: spread(search.partitions[at], means, components.areas)
    )


def pooled(ranges: list[list[StableRange]], alphas: Float64, n_regions: int) -> list[StableRange]:
    """The ranges of a whole image, if its neighbourhoods shared one alpha.

    Each neighbourhood's own ranges count the others' regions as they are among `n_regions`.
    """
    at_alphas = np.array(
        [np.array(own)[np.searchsorted([r.alpha_high for r in own], alphas)] for own in ranges]
    )
    counts = n_regions + (at_alphas[..., 2] - n_regions).sum(axis=0)
    return _runs(alphas, counts, lambda at: float(at_alphas[:, at, 3].mean()))


def _runs(alphas: Float64, counts: Array, spread_at: Callable[[int], float]) -> list[StableRange]:
    limits = [0, *(np.flatnonzero(np.diff(counts)) + 1), len(counts)]
    bounds = np.concatenate([alphas[:1], np.sqrt(alphas[:-1] * alphas[1:]), alphas[-1:]]).tolist()
    return [
        StableRange(bounds[start], bounds[stop], int(counts[start]), spread_at((start + stop) // 2))
        for start, stop in pairwise(limits)
    ]


def widest(ranges: list[StableRange]) -> StableRange:
    """The widest range in log alpha. One region wins only if nothing else is on offer."""
    return max(ranges, key=lambda r: (r.n_regions > 1, r.alpha_high / r.alpha_low))


def partition_of(stable: StableRange, search: Search) -> Int32:
    """The best partition in the middle of a range."""
    partition: Int32 = search.partitions[search.index_of(stable.alpha)]
    return partition


def _ratio(before: float, after: float) -> float:
    return (after + 1e-9) / (before + 1e-9)
