"""Tells a field of small objects, such as cells on a slide, from a photo's fine texture."""

from typing import NamedTuple, Self

import numpy as np

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.labels import connected_pieces
from gcut.measure.intensity import image_intensities
from gcut.measure.tally import tally_image
from gcut.preprocess.value_range import over_patches
from gcut.types.arrays import Bool, Float64, Int32, Int64, UInt8

_CLEAR_OF_NOISE = 2.5  # Times the median step
_FAINTEST = 1 / 8  # Of the steepest step
_DISTINCT = 2.0  # A thing's steepest step, over the step at which its outline fades out
_LEAST_PIXELS = 10  # The outline of anything smaller may be a hot pixel's.
_BARE = 0.03  # With a smaller share of steep places, a picture shows little but its ground.
_LONGEST = 4  # A thin thing may be so many times as long as a small one is wide.


class _Islands(NamedTuple):
    """The connected pieces of the steep places, and those of the flat ones."""

    is_steep: Bool
    areas: Int64
    core_areas: Float64  # Of the distinct steps
    lengths: Int64  # The longer side of the box
    touching: Int32

    @classmethod
    def of(cls, steps: UInt8, used: Bool, threshold: float) -> Self:
        is_steep, is_distinct = steps > int(threshold), steps > int(_DISTINCT * threshold)
        pieces, count = connected_pieces(is_steep, used)
        pieces += 1
        tally = tally_image(pieces, count)
        found = image_intensities(pieces, count, (is_steep.view(np.uint8) + is_distinct)[..., None])
        grades, areas = found.firsts[:, 0], tally.pixels
        core_areas = (found.sums[:, 0] + (grades - 1) * areas) * (grades > 0)
        lengths = (tally.stops - tally.starts).max(axis=1)
        return cls(grades > 0, areas, core_areas, lengths, tally.pairs.astype(np.int32) - 1)

    def thicknesses(self, longest: float) -> Float64:
        """The mean width of each island with all that it encloses, or inf if it is too long."""
        is_short = self.lengths < longest
        joined = self.touching[is_short[self.touching].all(axis=1)]
        objects = connected_groups(len(is_short), joined)
        return np.where(is_short, np.bincount(objects, self.areas)[objects] / self.lengths, np.inf)


def width_of_small_objects(colours: UInt8, valid: Bool | None, narrower_than: float) -> float:
    """The usual width of the things that make up most of a picture, or 0 if they are not small.

    In a photo the steep places run together into a web, and so do the flat ones. In a field the
    steep places are islands, or else, if the things touch, the flat ones are. On a bare ground,
    things that are thin, such as worms, count as small.
    """
    steps, used = _steps(colours, valid)
    if not used.any():
        return 0.0
    sample = steps[used][:: max(steps.size // 100_000, 1)]
    threshold = max(_FAINTEST * int(steps.max()), _CLEAR_OF_NOISE * float(np.median(sample)), 4)
    islands = _Islands.of(steps, used, threshold)
    areas, has_core = islands.areas, islands.core_areas > 0
    n_used, n_steep = areas.sum(), areas[islands.is_steep].sum()
    # In a drawing, whose steps are all sharp, a few small objects are enough. No BSDS500 train
    # photo is that sharp, or reaches any of the larger shares at its own size.
    is_drawing = islands.core_areas.sum() > 0.7 * n_steep
    is_bare = n_steep < _BARE * n_used
    for may_count, widths, enough in (
        (has_core, islands.lengths, (0.02 if is_drawing else 0.6) * n_steep),
        (~islands.is_steep, islands.lengths, 0.35 * n_used),
        (has_core & is_bare, islands.thicknesses(_LONGEST * narrower_than), 0.75 * n_steep),
    ):
        is_small = may_count & (widths < narrower_than) & (areas >= _LEAST_PIXELS)
        if areas[is_small].sum() > enough:
            return float(np.quantile(widths[is_small], 0.25))
    return 0.0


def _steps(colours: UInt8, valid: Bool | None) -> tuple[UInt8, Bool]:
    """The greatest difference within each 2 x 2 patch, and which patches are whole."""
    ranges = over_patches(np.maximum, colours) - over_patches(np.minimum, colours)
    steps = ranges[..., 0].copy()
    for band in range(1, ranges.shape[2]):
        np.maximum(steps, ranges[..., band], out=steps)
    used = np.ones(steps.shape, bool) if valid is None else over_patches(np.minimum, valid)
    return steps * used, used
