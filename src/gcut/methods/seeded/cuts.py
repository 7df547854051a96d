"""The random walker and the biased normalized cut, on an image's pixel graph."""

from dataclasses import replace
from functools import partial

import numpy as np

from gcut.cuts.biased_ncut import BiasedCut
from gcut.cuts.random_walker import likeliest_markers
from gcut.methods.seeded.outcome import outcome_of_markers
from gcut.methods.spectral.affinity import least_sigma, pixel_graph, refuse_if_too_large
from gcut.methods.spectral.graph_settings import OnFeatures, OnPixels
from gcut.methods.spectral.pixel_cuts import link
from gcut.methods.spectral.shared import colours_or_features
from gcut.types.arrays import Int32
from gcut.types.markers import Marks
from gcut.types.method import Job, Outcome

_LEAST_LINK = 1e-10  # As in scikit-image


def random_walker(method: OnFeatures, job: Job, sigma: float | None) -> Outcome:
    assert job.markers is not None
    image = job.image
    refuse_if_too_large(image, radius=1, n_vectors=5)  # Its solvers need as much room.
    colours = colours_or_features(method, job)
    sigma = sigma or least_sigma(colours, image.valid, n_steps=1)
    # One value alone is parted from the rest by a cut, which needs the cuts' usual floor.
    floor = None if Marks.of(job.markers).has_one_value else _LEAST_LINK
    graph, _ = pixel_graph(colours, image.valid, None, 1, sigma, job.workers, image.aspect, floor)
    # A link follows its face's area, as a cut's cost should. A walk also minds its length.
    for links, offset in zip(graph.weights, graph.offsets, strict=True):
        links /= np.float32(np.dot(offset, image.aspect))
    classes = likeliest_markers(graph, job.markers.reshape(-1))
    return outcome_of_markers(classes.reshape(image.shape), job, {"sigma": sigma})


def biased_ncut(method: OnPixels, job: Job, n_vectors: int) -> Outcome:
    assert job.markers is not None
    linked = link(method, job, n_vectors)
    return _answer(BiasedCut(linked.graph, n_vectors), linked.sigma, job, job.markers)


def _answer(cut: BiasedCut, sigma: float, job: Job, markers: Int32) -> Outcome:
    """The outcome for these markers. It keeps the eigenvectors, for the next ones."""
    classes = cut.classes(markers.reshape(-1)).reshape(markers.shape)
    outcome = outcome_of_markers(classes, replace(job, markers=markers), {"sigma": sigma})
    return replace(outcome, answer=partial(_answer, cut, sigma, job))
