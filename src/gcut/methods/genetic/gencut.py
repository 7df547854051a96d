"""GeNCut: contours, the links that genes may name, and the genetic search.

References
----------
A. Amelio and C. Pizzuti, "An evolutionary approach for image segmentation", Evolutionary
Computation 22(4), 2014.
"""

import numpy as np

from gcut.cuts.locus import Affinities, Evolution, evolve
from gcut.graph.labels import relabel
from gcut.graph.offsets import ends, offsets_within
from gcut.graph.rag import distinct_pairs
from gcut.hierarchy.from_labels import hierarchy_of_classes
from gcut.hierarchy.small_regions import merge_small_regions
from gcut.methods.genetic.strongest_links import linked_superpixels, strongest_links
from gcut.preprocess.contours import contours, intervening_contour
from gcut.preprocess.lab import brightness, lab
from gcut.preprocess.neighbours import usual_step
from gcut.preprocess.texture import roughness
from gcut.runtime import progress
from gcut.types.arrays import Float32, Int32
from gcut.types.method import Job, Outcome

_RADIUS = 3
_CONTOUR_WIDTH = 0.3
_TEXTURE_GAIN = 2
_NOISE = 0.45  # Cues are turned down to this much noise, in which there is no contour.


def gencut(
    job: Job,
    is_colour: bool,
    most_genes: int,
    n_neighbours: int,
    evolution: Evolution,
    least_area: int,
) -> Outcome:
    progress.report("finding contours")
    colours, valid = lab(job.normalised, job.is_rgb, job.workers), job.image.valid
    cues = brightness(colours, job.is_rgb)
    if is_colour:
        cues = np.dstack([colours, _TEXTURE_GAIN * roughness(cues[..., 0], valid)])
    noise = max(usual_step(cues, valid) / _NOISE, 1)
    strengths = contours(cues / np.float32(noise), valid)
    superpixels, graph = linked_superpixels(strengths, valid, most_genes)
    regions, cost = evolve(
        _affinities(superpixels, graph.n_regions, strengths),
        strongest_links(graph, n_neighbours, keep_ties=True),
        evolution,
        np.random.default_rng(job.seed),
    )
    classes = merge_small_regions(relabel(superpixels, regions), cues, valid, least_area)
    derived = {"n_genes": graph.n_regions, "wncut": cost}
    return Outcome(hierarchy_of_classes(classes, job), derived=derived)


def _affinities(labels: Int32, count: int, strengths: Float32) -> Affinities:
    """The pixel graph's weights summed by superpixel, so that WNCut is still that of the pixels."""
    pairs, weights, volumes = [np.empty((0, 2), np.int32)], [np.empty(0)], np.zeros(count)
    for offset in offsets_within(_RADIUS, labels.shape):
        near, far = ends(offset, labels.shape)
        links = np.exp(-np.square(intervening_contour(strengths, offset)[near] / _CONTOUR_WIDTH))
        for side in (near, far):
            volumes += np.bincount(labels[side].ravel() + 1, links.ravel(), count + 1)[1:]
        is_between = (labels[near] != labels[far]) & (links > 0)
        pairs.append(np.column_stack([labels[near][is_between], labels[far][is_between]]))
        weights.append(links[is_between])
    edges, places = distinct_pairs(np.concatenate(pairs), count)
    totals = np.bincount(places, np.concatenate(weights), len(edges))
    return Affinities(edges, totals.astype(np.float64), volumes)
