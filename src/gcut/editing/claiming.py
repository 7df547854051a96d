"""Which marker each leaf goes to: the geodesically nearest, and then by seeded agglomeration."""

import math
from typing import NamedTuple

import numpy as np

from gcut.graph.dijkstra import nearest_values
from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import first_pixels
from gcut.graph.rag import contract, counts_and_sums, find_borders
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.ward import squared_gap
from gcut.runtime.kernel import kernel_method
from gcut.types.arrays import Float64, Int32, UInt8
from gcut.types.graph import RegionGraph

# Chosen on BSDS500.
_FAINT = 0.07  # Across weaker boundaries than this, a leaf goes to the nearest marker.
_HOP = 1e-4
_COLOUR_WEIGHT, _HUE_GAIN, _LEAST_GAP = 0.7, 3.3, 5.0
_OWNER_WEIGHT, _PIECE_WEIGHT = 0.4, 0.25
_USUAL_SHARE = 1 / 30

_SURE = 0.8
_SAMPLES_PER_LEAF = 16

# The columns of the region sums
_AREA, _N_SEEDS, _VALUES, _BANDS = range(4)


class _ClaimRule(NamedTuple):
    """Merge across weak borders between like colours, and never two different markers."""

    usual_area: float

    @kernel_method
    def merge_cost(self, graph: RegionGraph, edge: int) -> float:
        sums, (length, logits) = graph.region_sums, graph.border_sums[edge]
        first, second = graph.edges[edge, 0], graph.edges[edge, 1]
        if sums[second, _N_SEEDS]:
            first, second = second, first
        if sums[second, _N_SEEDS]:
            value = sums[first, _VALUES] / sums[first, _N_SEEDS]
            return -np.inf if value == sums[second, _VALUES] / sums[second, _N_SEEDS] else np.inf
        gap = squared_gap(graph, first, second, _BANDS) / (sums.shape[1] - _BANDS)
        cost = logits / length + _COLOUR_WEIGHT * np.log(gap + _LEAST_GAP**2) / 2
        if sums[first, _N_SEEDS]:  # What is large already is likelier to own what is left.
            cost -= _OWNER_WEIGHT * np.log(max(sums[first, _AREA] / self.usual_area, 0.25))
            cost += _PIECE_WEIGHT * np.log(sums[second, _AREA] / self.usual_area)
        return float(cost)


def leaf_graph(leaves: Int32, n_leaves: int, normalised: UInt8) -> RegionGraph:
    """Its areas and colours are those of an even sample that holds each leaf's first pixel."""
    flat, step = leaves.reshape(-1), max(leaves.size // (_SAMPLES_PER_LEAF * n_leaves), 1)
    while math.gcd(step, leaves.size) > 1:  # Or the sample would keep to a few columns
        step += 1
    places = np.concatenate([np.arange(0, leaves.size, step), first_pixels(flat, n_leaves)])
    colours = normalised.reshape(leaves.size, -1).take(places, axis=0)
    edges, _, edge_of_crack = find_borders(leaves, n_leaves)
    lengths = np.bincount(edge_of_crack).astype(np.float64)[:, None]
    return RegionGraph(edges, counts_and_sums(flat.take(places), n_leaves, colours), lengths)


def claimed(seeds: Int32, leaves: RegionGraph, strengths: Float64) -> Int32:
    """The value of each leaf, from those of the seeds: 0 where none can reach."""
    edges, is_faint = leaves.edges, strengths < _FAINT
    faint = edges[is_faint]
    values = nearest_values(seeds, faint, strengths[is_faint] ** 2 + _HOP)
    groups = connected_groups(len(seeds), faint[values[faint[:, 0]] == values[faint[:, 1]]])

    areas, bands = np.hsplit(leaves.region_sums, [1])
    greys = bands.mean(axis=1, keepdims=True)
    colours = greys + _HUE_GAIN * (bands - greys)  # Shade changes within an object more than hue.
    region_sums = np.column_stack([areas, values > 0, values, colours])
    lengths, probabilities = leaves.border_sums[:, 0], strengths.clip(1e-4, _SURE)
    border_sums = np.column_stack([lengths, lengths * np.log(probabilities / (1 - probabilities))])
    graph = contract(RegionGraph(edges, region_sums, border_sums), groups)

    merges, costs = agglomerate(graph, _ClaimRule(_USUAL_SHARE * areas.sum()))
    regions = connected_groups(graph.n_regions, merges[costs < np.inf])[groups]
    region_values = np.zeros(graph.n_regions, np.int32)
    region_values[regions[values > 0]] = values[values > 0]
    return region_values[regions]
