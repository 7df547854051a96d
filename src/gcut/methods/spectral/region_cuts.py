"""The normalized and minimum cuts on a region adjacency graph (RAG).

References
----------
W. Tao, H. Jin and Y. Zhang, "Color image segmentation based on mean shift and normalized cuts",
IEEE Trans. SMC B 37(5), 2007.
"""

from dataclasses import replace

import numpy as np

from gcut.cuts.enclosures import enclosure_costs, or_enclosures
from gcut.cuts.kway_ncut import MOST_CLASSES, kway_cut
from gcut.cuts.min_cut import minimum_cut
from gcut.cuts.recursion import split_recursively
from gcut.cuts.two_way import Bisect, normalized_cut
from gcut.graph.labels import relabel
from gcut.graph.rag import colour_graph, squared_gaps
from gcut.methods.baselines.mean_shift import mean_shift_regions, usual_colour_radius
from gcut.methods.baselines.settings import MeanShift
from gcut.methods.baselines.steps import outcome_with_classes
from gcut.methods.spectral.affinity import gaussian_affinity, least_sigma, usual_floor
from gcut.methods.spectral.graph_settings import OnComponents
from gcut.methods.spectral.shared import colours_or_features, hierarchy_of_splits, parts_to_force
from gcut.methods.spectral.superpixels import given_components, ward_components
from gcut.preprocess.lab import lab
from gcut.solvers.lobpcg import Eigenpairs
from gcut.solvers.weighted_graph import SparseGraph
from gcut.types.arrays import Bool, Int64
from gcut.types.method import Job, Outcome

_ENCLOSED = 0.1  # Of the limit on eigenvalues
_GAPS_PER_WIDTH = 0.7
_PLAIN_GAP = 18  # In L*. A greater mean gap shows that most borders are real ones.


def ncut_regions(method: OnComponents, job: Job, max_cut: float) -> Outcome:
    aspect = np.array(job.image.aspect)
    limit = max_cut * 2 / float((1 / aspect).sum() * (aspect * job.image.shape).max())
    return _cut_recursively(method, job, or_enclosures(normalized_cut, limit), limit)


def min_cut(method: OnComponents, job: Job, max_cut: float) -> Outcome:
    return _cut_recursively(method, job, minimum_cut, max_cut)


def tao(
    method: MeanShift, job: Job, sigma: float, max_eigenvalue: float, most_classes: int
) -> Outcome:
    colours, valid = lab(job.normalised, job.is_rgb, job.workers), job.image.valid
    radius = method.colour_radius or usual_colour_radius(colours, valid)
    leaves, count = mean_shift_regions(
        colours, job.image, method.space_radius, radius, method.least_area, job.workers
    )
    regions = colour_graph(leaves, count, colours)
    weights = gaussian_affinity(
        squared_gaps(regions.region_sums, regions.edges), sigma, usual_floor(job.image.shape)
    )
    # Three child nodes for each region amount to a self-loop of 1.
    graph = SparseGraph.from_links(regions.edges, weights, loops=np.ones(count))
    most = min(job.n_regions or most_classes, MOST_CLASSES)

    def are_low(_: Int64, pairs: Eigenpairs) -> Bool:
        return pairs.values < max_eigenvalue

    enclosed = None
    if job.image.is_volume and not job.n_regions:  # It may hold more objects than classes.
        limit = _ENCLOSED * max_eigenvalue
        enclosed = enclosure_costs(graph, limit) < limit
    classes = kway_cut(graph, graph.pieces(enclosed), job.n_regions or are_low, most, job.seed)
    outcome = outcome_with_classes(relabel(leaves, classes), colours, 0, job)
    return replace(outcome, derived={"colour_radius": radius, **outcome.derived})


def _cut_recursively(method: OnComponents, job: Job, bisect: Bisect, limit: float) -> Outcome:
    colours, valid, aspect = colours_or_features(method, job), job.image.valid, job.image.aspect
    if method.superpixels is None:
        leaves, count = ward_components(
            colours, valid, max(method.n_components, parts_to_force(job)), aspect
        )
    else:
        leaves, count = given_components(method.superpixels, job.image.shape, valid)
    regions = colour_graph(leaves, count, colours, aspect)
    areas, lengths = regions.region_sums[:, 0], regions.border_sums[:, 0]
    gaps = squared_gaps(regions.region_sums, regions.edges)
    usual_gap = min(float(np.sqrt(gaps) @ lengths / max(lengths.sum(), 1)), _PLAIN_GAP)
    sigma = method.sigma or max(_GAPS_PER_WIDTH * usual_gap, least_sigma(colours, valid, 1))
    # As if each pixel had its component's mean colour, and a link across each face.
    inner_links = 2 * sum(1 / side for side in aspect) * areas - np.bincount(
        regions.edges.ravel(), lengths.repeat(2), count
    )
    weights = lengths * gaussian_affinity(gaps, sigma, usual_floor(job.image.shape))
    graph = SparseGraph.from_links(regions.edges, weights, inner_links)
    splits = split_recursively(graph, bisect, limit, parts_to_force(job))
    hierarchy = hierarchy_of_splits(splits, leaves, regions, regions.edges, job)
    return Outcome(hierarchy, derived={"sigma": sigma, "cut_limit": limit})
