"""The steps of GeNCut: contours, the links that genes may name, and the search."""

from typing import TYPE_CHECKING

import numpy as np

from gcut.cuts.locus import Affinities, Evolution, evolve
from gcut.graph.labels import relabel
from gcut.graph.offsets import ends, offsets_within
from gcut.graph.rag import distinct_pairs
from gcut.hierarchy.from_labels import scales_of_classes
from gcut.hierarchy.small_regions import without_specks
from gcut.methods.genetic.strongest_links import linked_cells, strongest_links
from gcut.preprocess.contours import contours, intervening_contour
from gcut.preprocess.lab import brightness, lab
from gcut.preprocess.neighbours import usual_step
from gcut.preprocess.texture import roughness
from gcut.runtime import progress
from gcut.types.arrays import Ints, Singles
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
    if job.levels[..., 0].size > _MOST_PIXELS:
        raise InputError(f"{settings.name} takes at most {_MOST_PIXELS:,} pixels: use gcut")
    progress.report("finding contours")
    colours, valid = lab(job.levels, job.is_rgb, job.workers), job.image.valid
    cues = brightness(colours, job.is_rgb)
    if settings.sees_colour_and_texture:
        cues = np.dstack([colours, _TEXTURE_GAIN * roughness(cues[..., 0], valid)])
    noise = max(usual_step(cues, valid) / _NOISE, 1)
    strengths = contours(cues / np.float32(noise), valid)
    cells, graph = linked_cells(strengths, valid, settings.most_genes)
    regions, cost = evolve(
        _affinities(cells, graph.n_regions, strengths),
        strongest_links(graph, settings.n_neighbours, keep_ties=True),
        Evolution(*(getattr(settings, name) for name in Evolution._fields)),
        np.random.default_rng(job.seed),
    )
    classes = without_specks(relabel(cells, regions), cues, valid, settings.least_area)
    derived = {"n_genes": graph.n_regions, "wncut": cost}
    return Outcome(scales_of_classes(classes, job), derived=derived)


def _affinities(cells: Ints, n_cells: int, strengths: Singles) -> Affinities:
    """The pixel graph's weights summed by cell, so that WNCut is still that of the pixels."""
    pairs, weights, volumes = [np.empty((0, 2), np.int32)], [np.empty(0)], np.zeros(n_cells)
    for offset in offsets_within(_RADIUS, cells.shape):
        near, far = ends(offset, cells.shape)
        links = np.exp(-np.square(intervening_contour(strengths, offset)[near] / _CONTOUR_WIDTH))
        for side in (near, far):
            volumes += np.bincount(cells[side].ravel() + 1, links.ravel(), n_cells + 1)[1:]
        is_between = (cells[near] != cells[far]) & (links > 0)
        pairs.append(np.column_stack([cells[near][is_between], cells[far][is_between]]))
        weights.append(links[is_between])
    edges, places = distinct_pairs(np.concatenate(pairs), n_cells)
    totals = np.bincount(places, np.concatenate(weights), len(edges))
    return Affinities(edges, totals.astype(np.float64), volumes)
