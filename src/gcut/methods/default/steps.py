"""The steps of the default method: cues, cells, neighbour merging, the cut, the scales."""

from dataclasses import replace

import numpy as np

from gcut.hierarchy.guided_rule import guided, with_map
from gcut.methods.default.cut import choose_regions, merge_cells, recentred
from gcut.methods.default.hierarchy import full_size_scales, working_scales
from gcut.methods.default.model import Senses
from gcut.methods.default.orientation import WORKING_SIZES, with_depth_first
from gcut.methods.default.superpixel_graph import Cells, find_cells
from gcut.preprocess.noise import holds_only_noise
from gcut.preprocess.pca import Mixing
from gcut.preprocess.pyramid import build_pyramid
from gcut.preprocess.pyramid_level import Storey, filled
from gcut.runtime import progress
from gcut.types.arrays import Singles
from gcut.types.image import Image
from gcut.types.method import Job, Outcome

_SHARED_FROM = 20_000  # Fewer pixels are done before a second thread is of use.


def run(
    job: Job,
    senses: Senses,
    features: Singles | None = None,
    breeds: bool = True,
    alpha: float | None = None,
) -> Outcome:
    def steps(image: Image) -> Outcome:
        valid = None if image.valid is None else np.ascontiguousarray(image.valid)
        levels = np.ascontiguousarray(image.pixels)
        turned = replace(job, image=replace(image, valid=valid), levels=levels)
        return _run(turned, senses, features, breeds, alpha)

    return with_depth_first(steps, replace(job.image, pixels=job.levels))


def _run(
    job: Job, senses: Senses, features: Singles | None, breeds: bool, alpha: float | None
) -> Outcome:
    full = Storey(job.levels, job.image.valid)
    pyramid = build_pyramid(Mixing.of([full]).views(full), job.image.spacing, job.workers)
    spacing = _working_spacing(job.image, pyramid[-1].shape)
    workers = job.workers if job.levels[..., 0].size >= _SHARED_FROM else 1
    cells = _see_cells(pyramid[-1], spacing, senses, features, workers)

    graph, rule = cells.graph, senses.rule(cells.picture)
    if features is not None:
        graph, rule = guided(graph, rule, cells.labels, features)
    is_noise = features is None and holds_only_noise(pyramid[0])
    tree = recentred(merge_cells(graph, rule), is_noise)

    choice = choose_regions(cells, tree, senses, breeds, alpha, job.seed)
    scales = full_size_scales(working_scales(cells, choice, job.contrast), pyramid, workers)
    return Outcome(scales, derived=working_size(cells.labels.shape) | choice.derived)


def _working_spacing(image: Image, shape: tuple[int, ...]) -> list[float]:
    sizes: list[float] = (np.divide(image.shape, shape) * (image.spacing or 1)).tolist()
    return sizes


def working_size(shape: tuple[int, ...]) -> dict[str, float]:
    return dict(zip(WORKING_SIZES[-len(shape) :], shape, strict=True))


def _see_cells(
    working: Storey, spacing: list[float], senses: Senses, features: Singles | None, workers: int
) -> Cells:
    """See the picture with its brighter half on the right, so that mirroring changes nothing."""
    progress.report("finding edges")
    colours, valid = filled(*working), working.valid
    half = working.shape[-1] // 2
    left, right = (
        part.sum() for part in (colours[..., ::8, :half, :], colours[..., ::8, -half:, :])
    )
    facing = np.s_[..., :: -1 if left > right else 1]
    colours = np.stack([band[facing] for band in np.moveaxis(colours, -1, 0)], axis=-1)
    evidence = senses.see(colours, spacing, workers)
    if features is not None:
        evidence = with_map(evidence, features[*facing, :])
    cells = find_cells(colours, None if valid is None else valid[facing], evidence, workers)
    return cells._replace(labels=np.ascontiguousarray(cells.labels[facing]))
