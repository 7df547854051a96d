"""The steps of GeNCut: contours, the links that genes may name, and the search."""

from typing import TYPE_CHECKING

import numpy as np

from gcut.cuts.locus import Affinities, Evolution, evolve
from gcut.graph.labels import relabel
from gcut.graph.offsets import ends, offsets_within
from gcut.graph.rag import distinct_pairs
from gcut.hierarchy.from_labels import hierarchy_of_classes
from gcut.hierarchy.small_regions import without_small_regions
from gcut.methods.genetic.strongest_links import linked_superpixels, strongest_links
from gcut.preprocess.contours import contours, intervening_contour
from gcut.preprocess.lab import brightness, lab
from gcut.preprocess.neighbours import usual_step
from gcut.preprocess.texture import roughness
from gcut.runtime import progress
from gcut.types.arrays import Float32, Int32
from gcut.types.errors import InputError
from gcut.types.method import Job, Outcome

if TYPE_CHECKING:
    from gcut.methods.genetic.gencut_settings import GenCut

_MOST_PIXELS = 2**25
_RADIUS = 3
_CONTOUR_WIDTH = 0.3
_TEXTURE_GAIN = 2
_NOISE = 0.45  # Cues are turned down to this much noise, in which there is no contour.


def run(settings: "GenCut", job: Job) -> Outcome:
    if job.normalised[..., 0].size > _MOST_PIXELS:
        raise InputError(f"{settings.name} takes at most {_MOST_PIXELS:,} pixels: use gcut")
    progress.report("finding contours")
    colours, valid = lab(job.normalised, job.is_rgb, job.workers), job.image.valid
    cues = brightness(colours, job.is_rgb)
    if settings.sees_colour_and_texture:
        cues = np.dstack([colours, _TEXTURE_GAIN * roughness(cues[..., 0], valid)])
    noise = max(usual_step(cues, valid) / _NOISE, 1)
    strengths = contours(cues / np.float32(noise), valid)
    superpixels, graph = linked_superpixels(strengths, valid, settings.most_genes)
    regions, cost = evolve(
        _affinities(superpixels, graph.n_regions, strengths),
        strongest_links(graph, settings.n_neighbours, keep_ties=True),
        Evolution(*(getattr(settings, name) for name in Evolution._fields)),
        np.random.default_rng(job.seed),
    )
    classes = without_small_regions(relabel(superpixels, regions), cues, valid, settings.least_area)
    derived = {"n_genes": graph.n_regions, "wncut": cost}
    return Outcome(hierarchy_of_classes(classes, job), derived=derived)


def _affinities(superpixels: Int32, n_superpixels: int, strengths: Float32) -> Affinities:
    """The pixel graph's weights summed by superpixel, so that WNCut is still that of the pixels."""
    pairs, weights, volumes = [np.empty((0, 2), np.int32)], [np.empty(0)], np.zeros(n_superpixels)
    for offset in offsets_within(_RADIUS, superpixels.shape):
        near, far = ends(offset, superpixels.shape)
        links = np.exp(-np.square(intervening_contour(strengths, offset)[near] / _CONTOUR_WIDTH))
        for side in (near, far):
            volumes += np.bincount(superpixels[side].ravel() + 1, links.ravel(), n_superpixels + 1)[
                1:
            ]
        is_between = (superpixels[near] != superpixels[far]) & (links > 0)
        pairs.append(np.column_stack([superpixels[near][is_between], superpixels[far][is_between]]))
        weights.append(links[is_between])
    edges, places = distinct_pairs(np.concatenate(pairs), n_superpixels)
    totals = np.bincount(places, np.concatenate(weights), len(edges))
    return Affinities(edges, totals.astype(np.float64), volumes)
