"""The steps of the classic methods. Each labels the pixels, and then specks are cleared."""

import warnings
from typing import TYPE_CHECKING

import numpy as np

from gcut.components.clusters import kmeans_classes, otsu_classes
from gcut.components.flat_scales import scales_of_classes
from gcut.components.mean_shift import mean_shift_regions, usual_colour_radius
from gcut.components.specks import without_specks
from gcut.cues.colour import brightness, lab
from gcut.cues.storey import filled
from gcut.graph.labels import relabel
from gcut.model.arrays import Array, Ints
from gcut.model.method import Job, Outcome
from gcut.runtime import progress

if TYPE_CHECKING:
    from gcut.methods.baselines import Felzenszwalb, KMeans, MeanShift, Threshold

_FAR = 1e12


def threshold(settings: "Threshold", job: Job) -> Outcome:
    lightness = brightness(lab(job.levels, job.is_rgb, job.workers), job.is_rgb)
    greys = np.rint(lightness * np.float32(2.55)).astype(np.uint8)
    classes = otsu_classes(greys[..., 0], job.image.valid, settings.n_classes)
    return outcome_with_classes(classes, greys, settings.least_area, job)


def kmeans(settings: "KMeans", job: Job) -> Outcome:
    colours = lab(job.levels, job.is_rgb, job.workers)
    classes = kmeans_classes(colours, job.image.valid, settings.n_classes, job.seed)
    return outcome_with_classes(classes, colours, settings.least_area, job)


def mean_shift(settings: "MeanShift", job: Job) -> Outcome:
    colours, valid = lab(job.levels, job.is_rgb, job.workers), job.image.valid
    radius = settings.colour_radius or usual_colour_radius(colours, valid)
    regions, _ = mean_shift_regions(
        colours, job.image, settings.space_radius, radius, settings.least_area, job.workers
    )
    return Outcome(scales_of_classes(regions, job), derived={"colour_radius": radius})


def felzenszwalb(settings: "Felzenszwalb", job: Job) -> Outcome:
    from scipy.ndimage import gaussian_filter
    from skimage import segmentation

    progress.report("joining pixels")
    valid = job.image.valid
    smooth = gaussian_filter(filled(job.levels, valid) / 255, settings.sigma, axes=(0, 1))
    if valid is not None:
        smooth[~valid] = _FAR  # So unlike all valid pixels that no region grows into the mask
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Got image with third dimension")
        classes = segmentation.felzenszwalb(smooth, settings.scale, sigma=0, min_size=0)
    classes = without_specks(classes, job.levels, valid, settings.least_area)
    return Outcome(scales_of_classes(classes, job))


def outcome_with_classes(classes: Ints, colours: Array, least_area: int, job: Job) -> Outcome:
    """Clear a labelling of specks, and take its pieces as the regions."""
    # With two classes a thin piece is a true line: there is no third for a blurred step to fall in.
    valid = job.image.valid
    keep_lines = bool(classes.max(where=True if valid is None else valid, initial=0) <= 1)
    classes = without_specks(classes, colours, valid, least_area, keep_lines, job.image.aspect)
    is_present = np.bincount(classes.reshape(-1) + 1)[1:] > 0
    numbered = relabel(classes, np.cumsum(is_present, dtype=np.int32), masked=0)
    return Outcome(scales_of_classes(classes, job), numbered, {"n_classes": int(is_present.sum())})
