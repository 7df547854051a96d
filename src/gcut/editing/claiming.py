"""Which marker each atom goes to."""

import math
from typing import NamedTuple

import numpy as np

from gcut.graph.dijkstra import nearest_values
from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import first_pixels
from gcut.graph.rag import contract, counts_and_sums, find_borders
from gcut.hierarchy.agglomeration import merge_neighbours
from gcut.hierarchy.ward import squared_gap
from gcut.types.arrays import Bytes, Doubles, Ints
from gcut.types.graph import RegionGraph

# Chosen on BSDS500.
_FAINT = 0.07  # Across weaker boundaries than this, an atom goes to the nearest marker.
_HOP = 1e-4
_COLOUR_WEIGHT, _HUE_GAIN, _LEAST_GAP = 0.7, 3.3, 5.0
_OWNER_WEIGHT, _PIECE_WEIGHT = 0.4, 0.25
_USUAL_SHARE = 1 / 30

_SURE = 0.8
_SAMPLES_PER_ATOM = 16

# The columns of the region sums
_AREA, _N_SEEDS, _VALUES, _BANDS = range(4)


class _ClaimRule(NamedTuple):
    """Merge across weak borders between like colours, and never two different markers."""

    usual_area: float

    def merge_cost(self, graph: RegionGraph, edge: int) -> float:
        sums, (length, log_odds) = graph.region_sums, graph.border_sums[edge]
        first, second = graph.edges[edge, 0], graph.edges[edge, 1]
        if sums[second, _N_SEEDS]:
            first, second = second, first
        if sums[second, _N_SEEDS]:
            value = sums[first, _VALUES] / sums[first, _N_SEEDS]
            return -np.inf if value == sums[second, _VALUES] / sums[second, _N_SEEDS] else np.inf
        gap = squared_gap(graph, first, second, _BANDS) / (sums.shape[1] - _BANDS)
        cost = log_odds / length + _COLOUR_WEIGHT * np.log(gap + _LEAST_GAP**2) / 2
        if sums[first, _N_SEEDS]:  # What is large already is likelier to own what is left.
            cost -= _OWNER_WEIGHT * np.log(max(sums[first, _AREA] / self.usual_area, 0.25))
            cost += _PIECE_WEIGHT * np.log(sums[second, _AREA] / self.usual_area)
        return float(cost)


def atom_graph(atoms: Ints, n_atoms: int, levels: Bytes) -> RegionGraph:
    """Its areas and colours are those of an even sample that holds each atom's first pixel."""
    flat, step = atoms.reshape(-1), max(atoms.size // (_SAMPLES_PER_ATOM * n_atoms), 1)
    while math.gcd(step, atoms.size) > 1:  # Or the sample would keep to a few columns
        step += 1
    places = np.concatenate([np.arange(0, atoms.size, step), first_pixels(flat, n_atoms)])
    colours = levels.reshape(atoms.size, -1).take(places, axis=0)
    edges, _, edge_of_crack = find_borders(atoms, n_atoms)
    lengths = np.bincount(edge_of_crack).astype(np.float64)[:, None]
    return RegionGraph(edges, counts_and_sums(flat.take(places), n_atoms, colours), lengths)


def claimed(seeds: Ints, atoms: RegionGraph, strengths: Doubles) -> Ints:
    """The value of each atom, from those of the seeds: 0 where none can reach."""
    edges, is_faint = atoms.edges, strengths < _FAINT
    faint = edges[is_faint]
    values = nearest_values(seeds, faint, strengths[is_faint] ** 2 + _HOP)
    groups = connected_groups(len(seeds), faint[values[faint[:, 0]] == values[faint[:, 1]]])

    areas, bands = np.hsplit(atoms.region_sums, [1])
    greys = bands.mean(axis=1, keepdims=True)
    colours = greys + _HUE_GAIN * (bands - greys)  # Shade changes within a thing more than hue.
    region_sums = np.column_stack([areas, values > 0, values, colours])
    lengths, chances = atoms.border_sums[:, 0], strengths.clip(1e-4, _SURE)
    border_sums = np.column_stack([lengths, lengths * np.log(chances / (1 - chances))])
    graph = contract(RegionGraph(edges, region_sums, border_sums), groups)

    merges, costs = merge_neighbours(graph, _ClaimRule(_USUAL_SHARE * areas.sum()))
    regions = connected_groups(graph.n_regions, merges[costs < np.inf])[groups]
    region_values = np.zeros(graph.n_regions, np.int32)
    region_values[regions[values > 0]] = values[values > 0]
    return region_values[regions]
