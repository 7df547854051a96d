"""The steps of region growing and of the snake."""

from typing import TYPE_CHECKING

import numpy as np

from gcut.components.growing import grow
from gcut.components.snakes import contour_around
from gcut.cues.likeness import gaps_to_marked, unlike
from gcut.cues.pyramid import filled
from gcut.graph.labels import relabel
from gcut.methods.seeded_outcome import outcome_of_markers
from gcut.model.arrays import Bytes, Ints
from gcut.model.markers import Marks
from gcut.model.method import Job, Outcome
from gcut.runtime import progress

if TYPE_CHECKING:
    from gcut.methods.growing import RegionGrowing, Snake


def region_growing(settings: "RegionGrowing", job: Job) -> Outcome:
    assert job.markers is not None
    levels, seeds, marks = _smoothed(job, settings.sigma), job.markers, Marks.of(job.markers)
    if marks.has_one_value:  # The rest of the image grows from what is unlike the object.
        gaps = gaps_to_marked(_smoothed(job, max(settings.sigma, 1)), marks.places)
        seeds = np.where(unlike(gaps, job.image.valid) & (seeds == 0), marks.unclaimed, seeds)
    return outcome_of_markers(_grown(seeds, levels, job), job)


def snake(settings: "Snake", job: Job) -> Outcome:
    """Each value has its own contour. Growing settles what none or several of them enclose."""
    assert job.markers is not None
    levels, marks = _smoothed(job, settings.sigma), Marks.of(job.markers)
    seeds, is_disputed = np.zeros(job.image.shape, np.int32), np.zeros(job.image.shape, bool)
    values = np.unique(marks.values)
    for done, value in enumerate(values):
        progress.report("moving contours", done / len(values))
        places = marks.places[marks.values == value]
        box, inside, outside = contour_around(places, levels, job.image.valid)
        if marks.has_one_value:
            seeds[:] = marks.unclaimed
            seeds[box] *= outside
        is_disputed[box] |= inside & (seeds[box] > 0)
        seeds[box][inside] = value
    seeds[is_disputed] = 0
    seeds.put(marks.places, marks.values)
    return outcome_of_markers(_grown(seeds, levels, job), job)


def _grown(seeds: Ints, levels: Bytes, job: Job) -> Ints:
    """The value of the seeds that reach each pixel, or 0."""
    valid = job.image.valid
    owners = np.zeros(seeds.shape, np.int32) if valid is None else valid.astype(np.int32) - 1
    places, values = Marks.of(seeds if valid is None else seeds * valid)
    distinct = np.unique(values)
    grow(owners, 1, places, distinct.searchsorted(values).astype(np.int32), levels)
    return relabel(owners, np.append(np.int32(0), distinct), masked=0)


def _smoothed(job: Job, sigma: float) -> Bytes:
    if not sigma:
        return job.levels
    from scipy.ndimage import gaussian_filter

    spacing = np.array(job.image.spacing if job.image.is_volume and job.image.spacing else 1.0)
    widths = np.broadcast_to(sigma * spacing.min() / spacing, len(job.image.shape))
    smooth = gaussian_filter(filled(job.levels, job.image.valid), (*widths, 0), output=np.float32)
    return np.rint(smooth, out=smooth).astype(np.uint8, order="C")
