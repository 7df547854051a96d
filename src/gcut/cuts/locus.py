"""GeNCut's genetic algorithm, in the locus-based encoding: each node's gene names a neighbour."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from gcut.graph.disjoint_sets import connected_groups
from gcut.runtime import progress
from gcut.runtime.kernel import kernel
from gcut.types.arrays import Float64, Int32


class Affinities(NamedTuple):
    """Weights between pairs of nodes, and each node's volume: all its weights, inner ones twice."""

    edges: Int32
    weights: Float64
    volumes: Float64


class Evolution(NamedTuple):
    """The settings of the search."""

    population: int
    generations: int
    crossover_rate: float
    mutation_rate: float
    elite_share: float


def decode(genes: Int32) -> Int32:
    """Each node's region, numbered from 0."""
    links = np.column_stack([np.arange(len(genes), dtype=np.int32), genes])
    return connected_groups(len(genes), links)


def weighted_ncut(graph: Affinities, regions: Int32) -> float:
    """WNCut (Eq. 4-7 of Yang), with the inner and total weights summed over ordered pairs."""
    volumes = np.bincount(regions, graph.volumes)
    cuts = _cuts(graph.edges, graph.weights, regions, len(volumes))
    cuts, volumes, total = cuts[cuts > 0], volumes[cuts > 0], volumes.sum()
    return float(np.sum(cuts / volumes + cuts / (total - volumes + 2 * cuts)))


@kernel
def _cuts(edges: Int32, weights: Float64, regions: Int32, n_regions: int) -> Float64:
    """The weight of the edges that leave each region."""
    cuts = np.zeros(n_regions)
    for edge in range(len(edges)):
        first, second = regions[edges[edge, 0]], regions[edges[edge, 1]]
        if first != second:
            cuts[first] += weights[edge]
            cuts[second] += weights[edge]
    return cuts


def evolve(
    graph: Affinities, allowed: Int32, settings: Evolution, rng: np.random.Generator
) -> tuple[Int32, float]:
    """The regions of the best chromosome found, and their WNCut.

    `allowed` lists each node with a neighbour that its gene may name.
    """
    n_nodes, size = len(graph.volumes), settings.population
    stuck = np.flatnonzero(np.bincount(allowed[:, 0], minlength=n_nodes) == 0).astype(np.int32)
    pairs = np.concatenate([allowed, np.column_stack([stuck, stuck])])
    choices = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(n_nodes, n_nodes))

    def costs_of(chromosomes: Int32) -> Float64:
        return np.array([weighted_ncut(graph, decode(genes)) for genes in chromosomes])

    chromosomes = _random_forests(choices, size, rng)
    costs, n_elite = costs_of(chromosomes), max(round(settings.elite_share * size), 1)
    for generation in range(settings.generations):
        progress.report("evolving", generation / settings.generations)
        ranked = np.argsort(costs, kind="stable")
        # Each parent is the better of two.
        parents = ranked[rng.integers(size, size=(2, 2, size - n_elite)).min(axis=0)]
        children = _offspring(
            chromosomes[parents[0]], chromosomes[parents[1]], choices, settings, rng
        )
        chromosomes = np.concatenate([chromosomes[ranked[:n_elite]], children])
        costs = np.concatenate([costs[ranked[:n_elite]], costs_of(children)])
    return decode(chromosomes[costs.argmin()]), float(costs.min())


def _random_forests(
    choices: "sparse.csr_array[np.float64]", count: int, rng: np.random.Generator
) -> Int32:
    """Random chromosomes with no needless cycle. Each cycle would be one more region.

    A set of nodes that no allowed link leaves has one root, and all genes lead to some root.
    """
    n_sets, sets = csgraph.connected_components(choices, connection="strong")
    sources, targets = choices.nonzero()
    is_closed = np.ones(n_sets, bool)
    is_closed[sets[sources[sets[sources] != sets[targets]]]] = False
    roots = np.unique(sets, return_index=True)[1][is_closed]
    backward, chromosomes = choices.T.tocsr(), np.empty((count, len(sets)), np.int32)
    for genes in chromosomes:
        backward.data = rng.exponential(size=backward.nnz)
        _, genes[:], _ = csgraph.dijkstra(
            backward, indices=roots, return_predecessors=True, min_only=True
        )
        genes[roots] = choices.indices[choices.indptr[roots]]
    return chromosomes


def _offspring(
    mothers: Int32,
    fathers: Int32,
    choices: "sparse.csr_array[np.float64]",
    settings: Evolution,
    rng: np.random.Generator,
) -> Int32:
    """Uniform crossover, and a mutation that draws one gene anew."""
    count, n_nodes = mothers.shape
    is_crossed = rng.random((count, 1)) < settings.crossover_rate
    children = np.where(
        rng.integers(2, size=mothers.shape, dtype=bool) & is_crossed, fathers, mothers
    )
    mutants = np.flatnonzero(rng.random(count) < settings.mutation_rate)
    nodes = rng.integers(n_nodes, size=len(mutants))
    drawn = rng.integers(choices.indptr[nodes], choices.indptr[nodes + 1])
    children[mutants, nodes] = choices.indices[drawn]
    return children
