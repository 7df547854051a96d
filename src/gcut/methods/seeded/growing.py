"""Seeded region growing and the Chan-Vese snake, from markers to an outcome."""

import numpy as np

from gcut.graph.labels import connected_pieces, joined_to, relabel
from gcut.methods.seeded.chan_vese import contour_around
from gcut.methods.seeded.colour_distance import gaps_to_marked, unlike
from gcut.methods.seeded.outcome import outcome_of_markers
from gcut.preprocess.pyramid_level import filled
from gcut.runtime import progress
from gcut.superpixels.region_growing import NOISE_TOLERANCE, grow
from gcut.types.arrays import Int32, UInt8
from gcut.types.markers import Marks
from gcut.types.method import Job, Outcome


def region_growing(job: Job, sigma: float) -> Outcome:
    assert job.markers is not None
    normalised, seeds, marks = _smoothed(job, sigma), job.markers, Marks.of(job.markers)
    if marks.has_one_value:  # The rest of the image grows from what is unlike the object.
        gaps = gaps_to_marked(_smoothed(job, max(sigma, 1)), marks.places)
        seeds = np.where(unlike(gaps, job.image.valid) & (seeds == 0), marks.unclaimed, seeds)
    return outcome_of_markers(_grown(seeds, normalised, job, tolerance=1), job)


def snake(job: Job, sigma: float) -> Outcome:
    """Each value has its own contour. Growing settles what none or several of them enclose."""
    assert job.markers is not None
    normalised, marks = _smoothed(job, sigma), Marks.of(job.markers)
    seeds, is_disputed = np.zeros(job.image.shape, np.int32), np.zeros(job.image.shape, bool)
    values = np.unique(marks.values)
    for done, value in enumerate(values):
        progress.report("moving contours", done / len(values))
        places = marks.places[marks.values == value]
        box, inside, outside = contour_around(places, normalised, job.image.valid)
        if marks.has_one_value:
            seeds[:] = marks.unclaimed
            seeds[box] *= outside
        is_disputed[box] |= inside & (seeds[box] > 0)
        seeds[box][inside] = value
    seeds[is_disputed] = 0
    seeds.put(marks.places, marks.values)
    seeds *= joined_to(marks.places, seeds) | (seeds == marks.unclaimed)
    return outcome_of_markers(_grown(seeds, normalised, job, NOISE_TOLERANCE), job)


def _grown(seeds: Int32, normalised: UInt8, job: Job, tolerance: float) -> Int32:
    """The value of the seeds that reach each pixel, or 0. Each patch of seeds has its own mean."""
    valid = np.ones(seeds.shape, bool) if job.image.valid is None else job.image.valid
    patches, count = connected_pieces(seeds, valid & (seeds > 0))
    places = np.flatnonzero(patches >= 0)
    values = np.zeros(1 + count, np.int32)
    values[1 + patches.take(places)] = seeds.take(places)
    owners = np.subtract(valid, 1, dtype=np.int32)
    grow(owners, 1, places, patches.take(places), normalised, tolerance)
    return relabel(owners, values, masked=0)


def _smoothed(job: Job, sigma: float) -> UInt8:
    if not sigma:
        return job.normalised
    from scipy.ndimage import gaussian_filter

    widths = [sigma / side for side in job.image.aspect]
    smooth = gaussian_filter(
        filled(job.normalised, job.image.valid), (*widths, 0), output=np.float32
    )
    return np.rint(smooth, out=smooth).astype(np.uint8, order="C")
