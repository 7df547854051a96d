"""How good a partition is. Its cost is a line in alpha: `alpha * slope - offset`, least is best."""

from typing import NamedTuple

import numpy as np

from gcut.runtime.kernel import in_place_kernel
from gcut.types.arrays import Array, Float32, Float64, Int32


class Criterion(NamedTuple):
    """The sum over components of size * (alpha * inter cut - intra cut).

    If `is_ratio`, it is Eq. 10 as printed, the sum of alpha * inter cut / intra cut.

    Attributes
    ----------
    affinities : (n_components, n_components) array
        w(u, v), from 0 to 1, and 1 on the diagonal.
    sizes : (n_components,) array
        How much each component counts in every mean.
    edges : (n_edges, 2) array
        The components that touch.
    region_penalty : float
        What each region adds to the inter cut, as a share of the total size. Without it, cutting
        off a speck costs nothing.
    """

    affinities: Float32
    sizes: Float64
    edges: Int32
    region_penalty: float = 0.0
    is_ratio: bool = False

    def lines(self, partitions: Int32) -> Float64:
        """The slope and offset of each row of regions."""
        n, lines = len(self.sizes), np.empty((len(partitions), 2))
        squares = (np.empty((n, n), kind) for kind in (np.float32, np.uint32, np.bool_))
        room = *squares, np.empty(n), np.empty(n, np.int32)
        _lines(self.affinities, self.sizes, self.edges, self.is_ratio, partitions, room, lines)
        lines[:, 0] += self.region_penalty * self.sizes.sum() * partitions.max(axis=1)
        return lines


@in_place_kernel
def _lines(
    affinities: Float32,
    sizes: Float64,
    edges: Int32,
    is_ratio: bool,
    partitions: Int32,
    room: tuple[Array, ...],
    lines: Float64,
) -> None:
    """A region's pull on a component is the sum of size * w over the region's components."""
    n, (pulls, neighbours, touches, region_sizes, n_neighbours) = len(sizes), room
    for row in range(len(partitions)):
        regions, n_regions = partitions[row], 0
        for component in range(n):
            n_regions = max(n_regions, regions[component] + 1)
        for region in range(n_regions):
            region_sizes[region] = n_neighbours[region] = 0
            for other in range(n):
                pulls[region, other], touches[region, other] = 0, False
            touches[region, region] = True
        for component in range(n):
            region, size = regions[component], np.float32(sizes[component])
            region_sizes[region] += size
            pull, affinity = pulls[region], affinities[component]
            for other in range(n):
                pull[other] += size * affinity[other]
        for edge in range(len(edges)):
            first, second = regions[edges[edge, 0]], regions[edges[edge, 1]]
            if not touches[first, second]:
                for here, there in ((first, second), (second, first)):
                    touches[here, there], neighbours[here, n_neighbours[here]] = True, there
                    n_neighbours[here] += 1

        slope = offset = 0.0
        for component in range(n):
            region, pull_beside, size_beside = regions[component], 0.0, 0.0
            for place in range(n_neighbours[region]):
                pull_beside += pulls[neighbours[region, place], component]
                size_beside += region_sizes[neighbours[region, place]]
            intra = pulls[region, component] / region_sizes[region]  # Eq. 8
            inter = pull_beside / size_beside if size_beside else 0.0  # Eq. 9
            slope += inter / intra if is_ratio else sizes[component] * inter
            offset += 0.0 if is_ratio else sizes[component] * intra
        # Eq. 9 is undefined for one region, which would otherwise always have the least ratio.
        lines[row, 0], lines[row, 1] = np.inf if is_ratio and n_regions == 1 else slope, offset
