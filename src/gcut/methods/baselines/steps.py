"""The steps of the classic methods. Each labels the pixels, and then specks are cleared."""

from typing import TYPE_CHECKING

import numpy as np

from gcut.graph.labels import region_areas, relabel
from gcut.hierarchy.from_labels import hierarchy_of_classes
from gcut.hierarchy.small_regions import without_small_regions
from gcut.methods.baselines.clustering import kmeans_classes, otsu_classes
from gcut.methods.baselines.felzenszwalb import felzenszwalb_regions
from gcut.methods.baselines.mean_shift import mean_shift_regions, usual_colour_radius
from gcut.preprocess.gaussian import blurred
from gcut.preprocess.lab import brightness, lab
from gcut.preprocess.pyramid_level import filled
from gcut.types.arrays import Array, Int32
from gcut.types.method import Job, Outcome

if TYPE_CHECKING:
    from gcut.methods.baselines.settings import Felzenszwalb, KMeans, MeanShift, Threshold


def threshold(settings: "Threshold", job: Job) -> Outcome:
    lightness = brightness(lab(job.normalised, job.is_rgb, job.workers), job.is_rgb)
    greys = np.rint(lightness * np.float32(2.55)).astype(np.uint8)
    classes = otsu_classes(greys[..., 0], job.image.valid, settings.n_classes)
    return outcome_with_classes(classes, greys, settings.least_area, job)


def kmeans(settings: "KMeans", job: Job) -> Outcome:
    colours = lab(job.normalised, job.is_rgb, job.workers)
    classes = kmeans_classes(colours, job.image.valid, settings.n_classes, job.seed)
    return outcome_with_classes(classes, colours, settings.least_area, job)


def mean_shift(settings: "MeanShift", job: Job) -> Outcome:
    colours, valid = lab(job.normalised, job.is_rgb, job.workers), job.image.valid
    radius = settings.colour_radius or usual_colour_radius(colours, valid)
    regions, _ = mean_shift_regions(
        colours, job.image, settings.space_radius, radius, settings.least_area, job.workers
    )
    return Outcome(hierarchy_of_classes(regions, job), derived={"colour_radius": radius})


def felzenszwalb(settings: "Felzenszwalb", job: Job) -> Outcome:
    valid = job.image.valid
    bands = np.moveaxis(filled(job.normalised, valid), -1, 0)
    smooth = [blurred(band, (settings.sigma,) * 2) for band in bands]
    classes = felzenszwalb_regions(smooth, valid, float(settings.scale))
    classes = without_small_regions(classes, job.normalised, valid, settings.least_area)
    return Outcome(hierarchy_of_classes(classes, job))


def outcome_with_classes(classes: Int32, colours: Array, least_area: int, job: Job) -> Outcome:
    """Clear a labelling of specks, and take its pieces as the regions."""
    # With two classes a thin piece is a true line: there is no third for a blurred step to fall in.
    valid = job.image.valid
    keep_lines = bool(classes.max(where=True if valid is None else valid, initial=0) <= 1)
    classes = without_small_regions(
        classes, colours, valid, least_area, keep_lines, job.image.aspect
    )
    is_present = region_areas(classes, int(classes.max()) + 1) > 0
    numbered = relabel(classes, np.cumsum(is_present, dtype=np.int32), masked=0)
    return Outcome(
        hierarchy_of_classes(classes, job), numbered, {"n_classes": int(is_present.sum())}
    )
