"""The default method: choose a model, predict, oversegment, agglomerate and cut."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from gcut.graph.labels import relabel
from gcut.hierarchy.guided_rule import guided
from gcut.hierarchy.subdivision import down_to_count
from gcut.methods.default.backend import Backend
from gcut.methods.default.cut import Cut, choose_regions
from gcut.methods.default.hierarchy import hierarchy_through
from gcut.methods.default.orientation import WORKING_SIZES, with_depth_first
from gcut.methods.default.oversegmentation import merge_superpixels, oversegment
from gcut.methods.default.working_size import Pyramid
from gcut.preprocess.sample import FLAT_REACH, Sample
from gcut.tiling.choice import tiler_for
from gcut.tiling.tile import Tile
from gcut.tiling.tiler import Tiler
from gcut.types.arrays import Float32
from gcut.types.image import Image
from gcut.types.method import Job, Outcome

ChooseBackend = Callable[[Job, Sample], Backend]


def run(job: Job, choose: ChooseBackend, cut: Cut, features: Float32 | None = None) -> Outcome:
    tiler = tiler_for(job.image, job.tile_size, job.workers)
    return with_depth_first(partial(_run, choose, cut, features, tiler), job, tiler)


def _run(
    choose: ChooseBackend, cut: Cut, features: Float32 | None, tiler: Tiler, job: Job
) -> Outcome:
    sample = Sample.joined(
        tiler.map(partial(_sample, job.n_valid), job.image, "surveying", FLAT_REACH)
    )
    backend = choose(job, sample)
    if backend.standardiser:
        return _segment(job, job.image, backend, cut, features, tiler)

    pyramid = Pyramid.of(job, sample, backend.object_size, tiler)
    working = pyramid.working
    outcome = _segment(
        job, working, backend, cut, features, tiler_for(working, job.tile_size, job.workers)
    )
    hierarchy = outcome.hierarchy
    if job.n_regions and job.image.is_lazy and not working.is_lazy:
        # Lazy leaves cannot be divided later. Some of these will vanish as they are upsampled.
        count = min(2 * job.n_regions, int(np.count_nonzero(hierarchy.leaves >= 0)))
        small = replace(job, normalised=pyramid.working.pixels, n_regions=count)
        hierarchy = down_to_count(hierarchy, small)
    return replace(outcome, hierarchy=pyramid.upsampled(hierarchy))


def _segment(
    job: Job, image: Image, backend: Backend, cut: Cut, features: Float32 | None, tiler: Tiler
) -> Outcome:
    superpixels = oversegment(image, backend, tiler, features, 2 * (job.n_regions or 0))
    graph, rule = superpixels.graph, backend.rule(superpixels.statistics)
    if features is not None:
        graph, rule = guided(graph, rule, superpixels.labels, features)
    tree = merge_superpixels(graph, rule, backend)
    choice = choose_regions(superpixels, tree, backend, cut, job.seed)

    derived = backend.record | choice.derived
    derived |= zip(WORKING_SIZES[-len(image.shape) :], image.shape, strict=True)
    foreground = None
    if choice.is_object is not None:
        foreground = relabel(superpixels.labels, choice.is_object.astype(np.int32)) > 0
    if backend.object_size:
        derived["object_size"] = backend.object_size
    elif superpixels.log_width is not None and np.any(choice.is_object):
        derived["object_size"] = round(float(2**superpixels.log_width))
    hierarchy = hierarchy_through(superpixels, choice, job.contrast)
    return Outcome(hierarchy, derived=derived, foreground=foreground, cues=superpixels.cues)


def _sample(n_valid: int, window: Image, tile: Tile) -> Sample:
    box = (*tile.core[:-2], *(slice(span.start, None) for span in tile.core[-2:]))
    image = Image(window.pixels[box], None if window.valid is None else window.valid[box])
    return Sample.of(image, tile.whole, tile.origin, n_valid)
