"""The default method: pyramid, prediction, superpixels, agglomeration, cut and upsampling."""

from dataclasses import replace

import numpy as np

from gcut.hierarchy.guided_rule import guided, with_map
from gcut.methods.default.cut import choose_regions, merge_superpixels, recentred
from gcut.methods.default.hierarchy import full_size_hierarchy, working_hierarchy
from gcut.methods.default.model import Model
from gcut.methods.default.orientation import WORKING_SIZES, with_depth_first
from gcut.methods.default.superpixel_graph import Superpixels, find_superpixels
from gcut.preprocess.noise import holds_only_noise
from gcut.preprocess.pca import PCA
from gcut.preprocess.pyramid import build_pyramid
from gcut.preprocess.pyramid_level import PyramidLevel, filled
from gcut.runtime import progress
from gcut.types.arrays import Float32
from gcut.types.image import Image
from gcut.types.method import Job, Outcome

_SHARED_FROM = 20_000  # Fewer pixels are done before a second thread is of use.


def run(
    job: Job,
    model: Model,
    features: Float32 | None = None,
    evolves: bool = True,
    alpha: float | None = None,
) -> Outcome:
    def steps(image: Image) -> Outcome:
        valid = None if image.valid is None else np.ascontiguousarray(image.valid)
        normalised = np.ascontiguousarray(image.pixels)
        turned = replace(job, image=replace(image, valid=valid), normalised=normalised)
        return _run(turned, model, features, evolves, alpha)

    return with_depth_first(steps, replace(job.image, pixels=job.normalised))


def _run(
    job: Job, model: Model, features: Float32 | None, evolves: bool, alpha: float | None
) -> Outcome:
    full = PyramidLevel(job.normalised, job.image.valid)
    pyramid = build_pyramid(PCA.of([full]).views(full), job.image.spacing, job.workers)
    spacing = _working_spacing(job.image, pyramid[-1].shape)
    workers = job.workers if job.normalised[..., 0].size >= _SHARED_FROM else 1
    superpixels = _oversegment(pyramid[-1], spacing, model, features, workers)

    graph, rule = superpixels.graph, model.rule(superpixels.statistics)
    if features is not None:
        graph, rule = guided(graph, rule, superpixels.labels, features)
    is_noise = features is None and holds_only_noise(pyramid[0])
    tree = recentred(merge_superpixels(graph, rule), is_noise)

    choice = choose_regions(superpixels, tree, model, evolves, alpha, job.seed)
    hierarchy = full_size_hierarchy(
        working_hierarchy(superpixels, choice, job.contrast), pyramid, workers
    )
    return Outcome(hierarchy, derived=working_size(superpixels.labels.shape) | choice.derived)


def _working_spacing(image: Image, shape: tuple[int, ...]) -> list[float]:
    sizes: list[float] = (np.divide(image.shape, shape) * (image.spacing or 1)).tolist()
    return sizes


def working_size(shape: tuple[int, ...]) -> dict[str, float]:
    return dict(zip(WORKING_SIZES[-len(shape) :], shape, strict=True))


def _oversegment(
    working: PyramidLevel,
    spacing: list[float],
    model: Model,
    features: Float32 | None,
    workers: int,
) -> Superpixels:
    """Predict with the image's brighter half on the right, so that mirroring changes nothing."""
    progress.report("finding edges")
    colours, valid = filled(*working), working.valid
    half = working.shape[-1] // 2
    left, right = (
        part.sum() for part in (colours[..., ::8, :half, :], colours[..., ::8, -half:, :])
    )
    facing = np.s_[..., :: -1 if left > right else 1]
    colours = np.stack([band[facing] for band in np.moveaxis(colours, -1, 0)], axis=-1)
    prediction = model.predict(colours, spacing, workers)
    if features is not None:
        prediction = with_map(prediction, features[*facing, :])
    superpixels = find_superpixels(
        colours, None if valid is None else valid[facing], prediction, workers
    )
    return superpixels._replace(labels=np.ascontiguousarray(superpixels.labels[facing]))
