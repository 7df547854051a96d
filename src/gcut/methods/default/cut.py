"""How the default method gets from its merge tree to its regions."""

from functools import partial
from typing import NamedTuple

import numpy as np

from gcut.cuts.genetic.components import Components
from gcut.cuts.genetic.criterion import Criterion
from gcut.cuts.genetic.decoding import split_tree
from gcut.cuts.genetic.search import Breeding, Search
from gcut.cuts.genetic.stable_range import partition_of, stable_ranges, widest
from gcut.graph.disjoint_sets import connected_groups
from gcut.hierarchy.agglomeration import merge_neighbours
from gcut.hierarchy.dendrogram import smaller_sides
from gcut.hierarchy.heap_agglomeration import MergeRule
from gcut.hierarchy.statistics import AREA, mean_colours
from gcut.methods.default.model import EVEN_ODDS, Senses
from gcut.methods.default.superpixel_graph import Cells
from gcut.types.arrays import Ints
from gcut.types.graph import MergeTree, RegionGraph
from gcut.types.hierarchy import StableRange

# Heights are log odds. Merges below the first are made, and those above the second are not.
_SURELY_ONE, SURELY_TWO = -2.0, 1.5
_LEAST_TOP = 1.0
NEVER_TWO = EVEN_ODDS - (_LEAST_TOP - _SURELY_ONE)  # Not even once the odds are recentred
_EXACT_DEGREE = 8
_MOST_IN_DOUBT = 16  # On each side of even odds
_FIELD_FROM = 32  # More regions than this at even odds make a field of things.
_BARE = 0.98  # So does a ground with this share of the image.
_ODD_SIZE = 10  # Times smaller or larger than the usual thing in a field
_ALPHAS = np.geomspace(1 / 2, 2, 33)
_TOLL = 0.001
_BREEDING = Breeding(population=32, generations=4)
_BRED_FROM = 20_000  # In fewer pixels, breeding would take a large share of the time for no gain.


class Choice(NamedTuple):
    """The merges by log odds, each cell's region, what each alpha gives, and values to record."""

    tree: MergeTree
    regions: Ints
    ranges: tuple[StableRange, ...]
    derived: dict[str, float]


def merge_cells(graph: RegionGraph, rule: MergeRule) -> MergeTree:
    return merge_neighbours(graph, rule, _EXACT_DEGREE, NEVER_TWO)


def recentred(tree: MergeTree, is_noise: bool) -> MergeTree:
    """Shift the odds so that noise has no boundary, and a faint scene keeps its best ones."""
    top = tree.heights.max(initial=-np.inf)
    if top < _SURELY_ONE:
        return tree
    wanted_top = _SURELY_ONE - 1 if is_noise else max(top, _LEAST_TOP)
    return tree._replace(heights=tree.heights + (wanted_top - top))


def choose_regions(
    cells: Cells, tree: MergeTree, senses: Senses, breeds: bool, alpha: float | None, seed: int
) -> Choice:
    start, even, stop = tree.heights.searchsorted([_SURELY_ONE, EVEN_ODDS, SURELY_TWO])
    start, stop = max(start, even - _MOST_IN_DOUBT), min(stop, even + _MOST_IN_DOUBT)
    if start == stop:
        return Choice(tree, connected_groups(cells.graph.n_regions, tree.merges[:even]), (), {})
    if alpha is None and _is_field(cells.graph, tree, even):
        return Choice(tree, _things_of_field(cells, tree, even), (), {})

    components = Components.between(cells.graph, tree, start, stop)
    search = Search(
        Criterion(
            senses.affinities(components, cells.picture),
            cells.picture.sections(components.areas),
            components.graph.edges,
            _TOLL,
        ),
        partial(split_tree, components.tree.merges),
        _ALPHAS if alpha is None else np.array([float(alpha)]),
        np.random.default_rng(seed),
    )
    tree_cuts = components.tree_strings()
    middle = len(search.alphas) // 2
    ranking = search.offer(tree_cuts)[:, middle].argsort(kind="stable")
    if breeds and cells.labels.size >= _BRED_FROM:
        search.evolve(middle, _BREEDING, starts=tree_cuts[ranking])
        search.polish(middle, most_steps=8)
    means = mean_colours(components.graph.region_sums, cells.picture.n_bands)
    ranges = stable_ranges(search, components, means)
    chosen = widest(ranges)
    regions = components.regions_of_leaves(partition_of(chosen, search))
    return Choice(tree, regions, tuple(ranges), {"alpha": chosen.alpha, "spread": chosen.spread})


def _is_field(graph: RegionGraph, tree: MergeTree, even: int) -> bool:
    """Whether there are many things, or else a nearly bare ground with some that are sure."""
    areas = np.bincount(
        connected_groups(graph.n_regions, tree.merges[:even]), graph.region_sums[:, AREA]
    )
    is_bare = areas.max() > _BARE * areas.sum() and tree.heights[-1] > SURELY_TWO
    return bool(is_bare) or len(areas) > _FIELD_FROM


def _things_of_field(cells: Cells, tree: MergeTree, even: int) -> Ints:
    """Go by the odds, but take in doubtful specks, and doubtful pieces of the ground.

    Beside one large ground, the criterion would take in every small thing that is in doubt.
    """
    graph, boundaries = cells.graph, tree.merges[even:]
    # Between the cells that touch, since light may vary over the ground.
    first, second = mean_colours(graph.region_sums, cells.picture.n_bands)[boundaries.T]
    gaps = np.linalg.norm(first - second, axis=1)
    sizes = smaller_sides(tree.merges, graph.region_sums[:, AREA].copy())[even:]
    is_speck = sizes < np.median(sizes) / _ODD_SIZE
    is_large = sizes > np.median(sizes) * _ODD_SIZE
    is_ground = gaps < np.median(gaps) / np.where(is_large, 2, 5)
    is_made = (is_speck | is_ground) & (tree.heights[even:] < SURELY_TWO)
    return connected_groups(graph.n_regions, np.vstack([tree.merges[:even], boundaries[is_made]]))
