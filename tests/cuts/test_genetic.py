from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcut.cuts.genetic.components import Components
from gcut.cuts.genetic.criterion import Criterion
from gcut.cuts.genetic.decoding import grow_regions, split_tree
from gcut.cuts.genetic.search import Evolution, Search
from gcut.cuts.genetic.stable_range import bisect, spread, widest
from gcut.graph.disjoint_sets import connected_groups
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.dendrogram import cut_tree
from gcut.hierarchy.ward import MeanRule
from gcut.types.hierarchy import StableRange
from tests.graphs import as_sets, random_graph

seeds = st.integers(0, 999)


def twelve_components(seed):
    graph = random_graph(seed, shape=(9, 9))
    tree = agglomerate(graph, MeanRule())
    components = Components.between(graph, tree, graph.n_regions - 12, len(tree.merges))
    greys = components.graph.region_sums[:, 1] / components.areas
    affinities = np.exp(-((greys[:, None] - greys) ** 2) / 4000).astype(np.float32)
    return components, greys, Criterion(affinities, components.areas, components.graph.edges)


def grow_slowly(edges, greys, sizes, chromosome):
    regions = np.where(chromosome, np.cumsum(chromosome) - 1, -1)
    while (regions < 0).any():
        offers = [
            (regions[u], v) for u, v in [*edges, *edges[:, ::-1]] if regions[u] >= 0 > regions[v]
        ]

        def gap(offer):
            members = regions == offer[0]
            return abs(np.average(greys[members], weights=sizes[members]) - greys[offer[1]])

        region, component = min(offers, key=gap)
        regions[component] = region
    return regions


def cuts_slowly(criterion, regions):
    """Each component's inter cut and intra cut."""
    touching = {(a, b) for a, b in regions[criterion.edges] if a != b}
    for region, affinities in zip(regions, criterion.affinities, strict=True):
        beside = np.array([(region, r) in touching or (r, region) in touching for r in regions])
        yield [
            np.average(affinities[others], weights=criterion.sizes[others]) if others.any() else 0
            for others in (beside, regions == region)
        ]


@given(seeds, st.lists(st.booleans(), min_size=12, max_size=12).filter(any))
def test_regions_grow_as_the_equations_say(seed, bits):
    components, greys, criterion = twelve_components(seed)
    problem = criterion.edges, greys, components.areas
    fast = grow_regions(*problem, np.array([bits]))[0]
    assert np.array_equal(fast, grow_slowly(*problem, np.array(bits)))


def test_a_part_without_a_seed_is_one_region():
    edges, chromosomes = (
        np.array([[0, 1], [2, 3]], np.int32),
        np.array([[1, 1, 0, 0], [0] * 4], bool),
    )
    expected = [[0, 1, 2, 2], [0, 0, 1, 1]]
    assert grow_regions(edges, np.arange(4.0), np.ones(4), chromosomes).tolist() == expected
    assert split_tree(edges, chromosomes).tolist() == expected


@given(seeds)
def test_chromosomes_reach_every_cut_of_the_tree(seed):
    components, *_ = twelve_components(seed)
    decoded = split_tree(components.tree.merges, components.tree_chromosomes())
    assert decoded.tolist() == [cut_tree(components.tree, 12, n).tolist() for n in range(12, 0, -1)]


@given(seeds)
def test_settled_components_keep_their_regions(seed):
    graph = random_graph(seed)
    tree = agglomerate(graph, MeanRule())
    components = Components.between(graph, tree, 10, 14)
    joined = connected_groups(components.graph.n_regions, components.tree.merges)
    assert components.graph.n_regions <= 8
    expected = connected_groups(graph.n_regions, tree.merges[:14])
    assert as_sets(components.regions_of_leaves(joined)) == as_sets(expected)


@given(seeds, st.integers(2, 12))
def test_the_criterion_is_its_definition(seed, n_regions):
    components, _, criterion = twelve_components(seed)
    regions = cut_tree(components.tree, 12, n_regions)
    inter, intra = np.array(list(cuts_slowly(criterion, regions))).T
    region_penalty = 0.01 * criterion.sizes.sum() * (n_regions - 1)
    expected = [criterion.sizes @ inter + region_penalty, criterion.sizes @ intra]
    assert criterion._replace(region_penalty=0.01).lines(regions[None])[0] == pytest.approx(
        expected, 1e-5
    )
    printed = criterion._replace(is_ratio=True).lines(regions[None])[0]
    assert printed == pytest.approx([np.sum(inter / intra), 0], 1e-5)


@pytest.mark.parametrize("alpha", [0.3, 1, 3])
@pytest.mark.parametrize("seed", range(8))
def test_the_search_finds_the_optimum_that_brute_force_finds(seed, alpha):
    components, greys, criterion = twelve_components(seed)
    decode = partial(grow_regions, criterion.edges, greys, components.areas)
    every_chromosome = np.array(list(product([False, True], repeat=12)))
    least = (criterion.lines(decode(every_chromosome)) @ [alpha, -1]).min()
    search = Search(criterion, decode, np.array([float(alpha)]), np.random.default_rng(seed))
    search.evolve(0, Evolution(), starts=every_chromosome[:0])
    assert search.costs[0] == pytest.approx(least, 1e-6)


def test_bisection_closes_in_on_the_jump():
    tried = []
    bisect(lambda alpha: tried.append(alpha) or (10 if alpha < 2.2 else 20), 1, 5, 0.5)
    assert tried == [1, 5, 3, 2, 2.5]


def test_spread_is_the_mean_distance_from_each_mean():
    regions, means = np.array([0, 0, 1], np.int32), np.array([[10.0], [40.0], [99.0]])
    assert spread(regions, means, np.array([2.0, 1.0, 5.0])) == pytest.approx((2 * 10 + 20) / 3 / 2)


def test_widths_count_in_log_alpha_and_one_region_does_not_compete():
    ranges = [StableRange(0.2, 0.6, 9, 0), StableRange(0.6, 1.2, 4, 0), StableRange(1.2, 5, 1, 0)]
    assert widest(ranges).n_regions == 9
