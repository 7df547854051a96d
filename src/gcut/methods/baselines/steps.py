"""The classic methods. Each labels the pixels, and then small regions are merged away."""

import numpy as np

from gcut.graph.labels import region_areas, relabel
from gcut.hierarchy.from_labels import hierarchy_of_classes
from gcut.hierarchy.small_regions import merge_small_regions
from gcut.methods.baselines.clustering import kmeans_classes, otsu_classes
from gcut.methods.baselines.felzenszwalb import felzenszwalb_regions
from gcut.methods.baselines.mean_shift import mean_shift_regions, usual_colour_radius
from gcut.preprocess.gaussian import blurred
from gcut.preprocess.lab import brightness, lab
from gcut.preprocess.pyramid_level import filled
from gcut.types.arrays import Array, Int32
from gcut.types.method import Job, Outcome


def threshold(job: Job, n_classes: int | None, least_area: int) -> Outcome:
    lightness = brightness(lab(job.normalised, job.is_rgb, job.workers), job.is_rgb)
    greys = np.rint(lightness * np.float32(2.55)).astype(np.uint8)
    classes = otsu_classes(greys[..., 0], job.image.valid, n_classes)
    return outcome_with_classes(classes, greys, least_area, job)


def kmeans(job: Job, n_classes: int | None, least_area: int) -> Outcome:
    colours = lab(job.normalised, job.is_rgb, job.workers)
    classes = kmeans_classes(colours, job.image.valid, n_classes, job.seed)
    return outcome_with_classes(classes, colours, least_area, job)


def mean_shift(
    job: Job, space_radius: float, colour_radius: float | None, least_area: int
) -> Outcome:
    colours, valid = lab(job.normalised, job.is_rgb, job.workers), job.image.valid
    radius = colour_radius or usual_colour_radius(colours, valid)
    regions, _ = mean_shift_regions(
        colours, job.image, space_radius, radius, least_area, job.workers
    )
    return Outcome(hierarchy_of_classes(regions, job), derived={"colour_radius": radius})


def felzenszwalb(job: Job, scale: float, sigma: float, least_area: int) -> Outcome:
    valid = job.image.valid
    bands = np.moveaxis(filled(job.normalised, valid), -1, 0)
    smooth = [blurred(band, (sigma,) * 2) for band in bands]
    classes = felzenszwalb_regions(smooth, valid, float(scale))
    classes = merge_small_regions(classes, job.normalised, valid, least_area)
    return Outcome(hierarchy_of_classes(classes, job))


def outcome_with_classes(classes: Int32, colours: Array, least_area: int, job: Job) -> Outcome:
    """Merge away a labelling's small regions, and take its connected components as the regions."""
    # With two classes a thin piece is a true line: there is no third for a blurred step to fall in.
    valid = job.image.valid
    keep_lines = bool(classes.max(where=True if valid is None else valid, initial=0) <= 1)
    classes = merge_small_regions(classes, colours, valid, least_area, keep_lines, job.image.aspect)
    is_present = region_areas(classes, int(classes.max()) + 1) > 0
    numbered = relabel(classes, np.cumsum(is_present, dtype=np.int32), masked=0)
    return Outcome(
        hierarchy_of_classes(classes, job), numbered, {"n_classes": int(is_present.sum())}
    )
