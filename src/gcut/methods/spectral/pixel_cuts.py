"""The normalized cut, its k-way form and the isoperimetric cut, on an image's pixel graph."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gcut.cuts.enclosures import enclosure_costs, or_enclosures
from gcut.cuts.kway_ncut import MOST_CLASSES, kway_cut
from gcut.cuts.recursion import split_recursively
from gcut.cuts.two_way import Bisect, isoperimetric_cut, normalized_cut
from gcut.graph.labels import region_areas
from gcut.graph.offsets import touching
from gcut.graph.rag import colour_graph
from gcut.methods.baselines.steps import outcome_with_classes
from gcut.methods.spectral.affinity import (
    MOST_BYTES,
    blank_sums,
    bytes_needed,
    pixel_graph,
    refuse_if_too_large,
)
from gcut.methods.spectral.graph_settings import OnPixels
from gcut.methods.spectral.shared import colours_or_features, hierarchy_of_splits, parts_to_force
from gcut.methods.spectral.superpixels import common_pieces, gradient_basins
from gcut.methods.spectral.watershed_contours import outlines
from gcut.preprocess.lab import brightness
from gcut.solvers.lobpcg import Eigenpairs
from gcut.solvers.pixel_graph import PixelGraph
from gcut.types.arrays import Bool, Float32, Int32, Int64
from gcut.types.image import Image
from gcut.types.method import Job, Outcome

_SPECK_SIZE = 8
_SECOND_LOOK = 8  # Eigenvectors. On a plain background, the first few may all be smooth waves.
_AT_ONCE = 0.1  # Of the limit. Costlier enclosures wait, which gives better coarse scales.
_ALL_BUT_WHOLE = 0.99
_STEPLIKE = 0.1  # Of what the same vector would cost on a blank picture.
_ENCLOSED = 0.1  # The k-way cut first sets aside enclosures this cheap, as a share of halving.


class Linked(NamedTuple):
    colours: Float32
    superpixels: Int32 | None  # The basins, if the links needed them
    graph: PixelGraph
    sigma: float


def ncut(method: OnPixels, job: Job, max_cut: float, stability: float) -> Outcome:
    bisect = partial(normalized_cut, stability=stability)
    has_room = bytes_needed(job.image, method.radius, _SECOND_LOOK) <= MOST_BYTES
    closer = [partial(bisect, n_vectors=_SECOND_LOOK)] if has_room else []
    return _cut_recursively(method, job, [bisect, *closer], max_cut * _halving(method, job))


def isoperimetric(method: OnPixels, job: Job, max_cut: float) -> Outcome:
    limit = max_cut * _halving(method, job) / 2
    return _cut_recursively(method, job, [isoperimetric_cut], limit)


def ncut_kway(method: OnPixels, job: Job, max_eigenvalue: float, most_classes: int) -> Outcome:
    most = min(job.n_regions or most_classes, MOST_CLASSES)
    linked = link(method, job, most)
    classes = np.full(job.image.shape, -1, np.int32)
    graph, enclosed = linked.graph, None
    if not job.n_regions:
        limit = _ENCLOSED * _halving(method, job)
        enclosed = enclosure_costs(graph, limit) < limit
    pieces = graph.pieces(enclosed)
    choice = partial(_stand_for_classes, method.radius, max_eigenvalue, job.image)
    classes[graph.valid] = kway_cut(graph, pieces, job.n_regions or choice, most, job.seed)
    outcome = outcome_with_classes(classes, linked.colours, _SPECK_SIZE + 1, job)
    return replace(outcome, derived={"sigma": linked.sigma, **outcome.derived})


def _stand_for_classes(
    radius: float, max_eigenvalue: float, image: Image, places: Int64, pairs: Eigenpairs
) -> Bool:
    """Which eigenvectors have low eigenvalues that they owe to contours, and not to the shape."""
    spreads, volumes = (blank_sums(radius, image.aspect, power) for power in (2, 0))
    # A blank picture's nth eigenvalue is about n times its first.
    blank_value = (spreads / volumes / 2 * (math.pi / np.array(image.shape)) ** 2).min()
    limits = max_eigenvalue * blank_value * np.arange(1, len(pairs.values) + 1)
    is_low = pairs.values <= pairs.values[pairs.values < limits].max(initial=-1)
    blank_energies = np.zeros(len(pairs.values))
    for ends, spread in zip(touching(places, image.shape), spreads, strict=True):
        changes = pairs.vectors.take(ends[:, 0], axis=1) - pairs.vectors.take(ends[:, 1], axis=1)
        blank_energies += spread * np.vecdot(changes, changes)
    chosen: Bool = is_low & (pairs.values < _STEPLIKE * blank_energies)
    return chosen


def _cut_recursively(method: OnPixels, job: Job, ways: list[Bisect], limit: float) -> Outcome:
    """Cut in the first of the `ways` that does not leave the image whole but for specks."""
    linked = link(method, job, 1)
    for way in ways:
        bisect = or_enclosures(way, limit, 1 if job.image.is_volume else _AT_ONCE)
        splits = split_recursively(linked.graph, bisect, limit, parts_to_force(job), _SPECK_SIZE)
        largest = region_areas(splits.leaves, len(splits.parents)).max()
        if splits.n_chosen > 1 and largest < _ALL_BUT_WHOLE * len(linked.graph.nodes):
            break
    # The leaves are the parts divided along the basins, which gives the finer scales.
    image, superpixels = job.image, linked.superpixels
    if superpixels is None:
        superpixels, _ = gradient_basins(linked.colours, image.valid, image.aspect)
    leaves, n_leaves = common_pieces(splits.leaves.reshape(image.shape), superpixels, image.valid)
    pixel_of_leaf = np.empty(n_leaves + 1, np.int32)
    pixel_of_leaf[leaves.reshape(-1)] = np.arange(leaves.size)
    graph = colour_graph(leaves, n_leaves, linked.colours)
    hierarchy = hierarchy_of_splits(splits, leaves, graph, pixel_of_leaf[graph.edges], job)
    return Outcome(hierarchy, derived={"sigma": linked.sigma, "cut_limit": limit})


def _halving(method: OnPixels, job: Job) -> float:
    """The Ncut of halving a blank picture of this size."""
    cuts, volumes = (blank_sums(method.radius, job.image.aspect, power) for power in (1, 0))
    return float((2 * cuts / volumes / job.image.shape).min())


def link(method: OnPixels, job: Job, n_vectors: int) -> Linked:
    """The pixel graph, unless it and a search for `n_vectors` would not fit."""
    refuse_if_too_large(job.image, method.radius, n_vectors)
    colours = colours_or_features(method, job)
    if method.affinity == "brightness":
        colours = brightness(colours, job.is_rgb and method.features is None)
    valid, aspect = job.image.valid, job.image.aspect
    superpixels = contours = None
    if method.affinity == "contour":
        superpixels, _ = gradient_basins(colours, valid, aspect)
        contours = outlines(colours, valid, superpixels, aspect)
    graph, sigma = pixel_graph(
        colours, valid, contours, method.radius, method.sigma, job.workers, aspect
    )
    return Linked(colours, superpixels, graph, sigma)
