"""From chromosomes to partitions. A chromosome marks the seeds of regions (Eq. 14).

Decoders fill a row of regions, numbered from 0, for each chromosome. A part of the graph that has
no seed becomes one region.
"""

import numpy as np

from gcut.graph.disjoint_sets import find, number_sets, union
from gcut.graph.rag import chained_ends
from gcut.runtime.kernel import in_place_kernel, kernel
from gcut.types.arrays import Bool, Float64, Int32


def split_tree(merges: Int32, chromosomes: Bool) -> Int32:
    """Make a tree's merges in order, except those that would bring two seeds together."""
    regions = np.empty(chromosomes.shape, np.int32)
    regions[:] = np.arange(chromosomes.shape[1])
    _split_tree(merges, chromosomes.copy(), regions)
    return regions


@in_place_kernel
def _split_tree(merges: Int32, seeds: Bool, regions: Int32) -> None:
    for chromosome in range(len(seeds)):
        parents, has_seed = regions[chromosome], seeds[chromosome]
        for step in range(len(merges)):
            first, second = find(parents, merges[step, 0]), find(parents, merges[step, 1])
            if not (has_seed[first] and has_seed[second]):
                has_seed[min(first, second)] = has_seed[first] or has_seed[second]
                union(parents, first, second)
        number_sets(parents)


@kernel
def grow_regions(edges: Int32, greys: Float64, sizes: Float64, chromosomes: Bool) -> Int32:
    """Give regions, one at a time, the free neighbour nearest to their mean grey (Eq. 15-21)."""
    n_components = len(greys)
    first_end, next_end = chained_ends(edges, n_components)
    all_regions = np.empty(chromosomes.shape, np.int32)
    means, totals = np.empty(n_components), np.empty(n_components)
    offers = np.empty((edges.size, 2), np.uint32)  # A region, and a component beside it.
    for chromosome in range(len(chromosomes)):
        regions, seeds = all_regions[chromosome], chromosomes[chromosome]
        for component in range(n_components):
            regions[component] = -1
        n_regions = n_offers = next_seed = 0
        for _ in range(n_components):
            while next_seed < n_components and not seeds[next_seed]:
                next_seed += 1
            region, taken, least_gap, kept = n_regions, next_seed, np.inf, 0
            next_seed += 1
            if taken >= n_components:
                for offer in range(n_offers):
                    taker, component = offers[offer, 0], offers[offer, 1]
                    offers[kept, 0], offers[kept, 1] = taker, component
                    is_free = regions[component] < 0
                    kept += is_free
                    gap = abs(means[taker] - greys[component]) if is_free else np.inf
                    if gap < least_gap:
                        region, taken, least_gap = taker, component, gap
                n_offers = kept
                if kept == 0:
                    taken = 0
                    while regions[taken] >= 0:
                        taken += 1
            if region == n_regions:
                n_regions += 1
                means[region] = totals[region] = 0
            regions[taken] = region
            totals[region] += sizes[taken]
            means[region] += (greys[taken] - means[region]) * sizes[taken] / totals[region]
            end = first_end[taken]
            while end >= 0:
                neighbour = edges[end >> 1, 1 - (end & 1)]
                offers[n_offers, 0], offers[n_offers, 1] = region, neighbour
                n_offers += regions[neighbour] < 0 and not seeds[neighbour]
                end = next_end[end]
    return all_regions
