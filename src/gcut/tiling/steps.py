"""The steps of a tiled run: the survey, the regions at working size, and the full size."""

import math
from typing import Any

import numpy as np

from gcut.hierarchy.statistics import AREA, BANDS, SQUARES
from gcut.hierarchy.subdivision import down_to_count
from gcut.methods.default import steps
from gcut.methods.default.cut import choose_regions, merge_superpixels, recentred
from gcut.methods.default.hierarchy import working_hierarchy
from gcut.methods.default.model import named_model
from gcut.methods.default.settings import Gcut
from gcut.preprocess.pyramid_level import PyramidLevel
from gcut.runtime import progress
from gcut.runtime.threads import available_cores
from gcut.superpixels.refinement import colour_models, models_of_sums
from gcut.tiling.grid import Grid, Index, compute
from gcut.tiling.superpixels import tiled_superpixels
from gcut.tiling.survey import Plan, as_level, make_plan, revised
from gcut.tiling.upsampling import LEAST_HALO, padded, tiled_full_size
from gcut.types.hierarchy import Hierarchy
from gcut.types.image import Image
from gcut.types.method import Job, Outcome

_ALIGNMENT = 32  # The network's coarsest stride. Tiles that keep to it see their overlap alike.
_LEAST_KEPT = 100_000  # Leaves, for the finer scales
_SEEN_WHOLE = {2: 2048, 3: 192}  # By axes, the side of a shrunk image that is cheap to hold


def run_tiled(
    image: Image, method: Gcut, side: int, n_regions: int | None, seed: int, workers: int | None
) -> Outcome:
    """Scales whose leaves are a Dask array."""
    side = _rounded_up(side, _ALIGNMENT)
    if (plan := make_plan(image, side, workers)) is None:
        return Outcome(
            Hierarchy.empty(
                Grid.of(image.shape, side).cut(np.broadcast_to(np.int32(-1), image.shape))
            )
        )
    plan, downsampled = _second_look(image, plan, side, workers)
    colours = _working_colours(image, plan, side)
    shape = colours.shape[:-1]
    spacing = np.multiply(plan.sides(len(shape)), image.spacing or 1.0).tolist()
    n_leaves = 2 * (n_regions or 0)  # Some vanish as they are enlarged.

    if downsampled and _fits(image.shape, plan.sides(len(shape)), side):
        normalised, valid = downsampled
        small = Image(normalised, valid, spacing=tuple(spacing))
        n_leaves = min(n_leaves, math.prod(shape) if valid is None else int(valid.sum()))
        job = Job(
            small,
            normalised,
            plan.normalisation.contrast,
            n_leaves,
            seed,
            workers or available_cores(),
        )
        outcome = method.run(job)
        hierarchy = down_to_count(outcome.hierarchy, job)
        derived, models = (
            outcome.derived,
            colour_models(hierarchy.leaves, hierarchy.n_leaves, normalised),
        )
    else:
        superpixels = tiled_superpixels(
            colours, side, spacing, method.cues, max(n_leaves, _LEAST_KEPT), workers
        )
        progress.report("choosing regions")
        model = named_model(method.cues)
        tree = recentred(
            merge_superpixels(superpixels.graph, model.rule(superpixels.statistics)), plan.is_noise
        )
        choice = choose_regions(
            superpixels, tree, model, method.search == "genetic", method.alpha, seed
        )
        hierarchy = working_hierarchy(superpixels, choice, plan.normalisation.contrast)
        derived = steps.working_size(shape) | choice.derived
        columns = [AREA, SQUARES, *range(BANDS, BANDS + superpixels.statistics.n_bands)]
        models = models_of_sums(superpixels.graph.region_sums[:, columns])

    if plan.steps:
        hierarchy = tiled_full_size(
            hierarchy, models, image, plan, _full_side(image, plan, side), workers
        )
    low, high = plan.normalisation.widest
    return Outcome(
        hierarchy, derived={"value_low": low, "value_high": high, **derived, "tile_size": side}
    )


def _second_look(
    image: Image, plan: Plan, side: int, workers: int | None
) -> tuple[Plan, PyramidLevel | None]:
    """Look for small things in all of the shrunk image, and keep that image if the plan stands."""
    sides = plan.sides(len(image.shape))
    if not plan.steps or not _fits(image.shape, sides, max(side, _SEEN_WHOLE[len(sides)])):
        return plan, None
    downsampled = as_level(*compute([_working_colours(image, plan, side)], "shrinking", workers))
    better = revised(plan, downsampled)
    return better, downsampled if better.steps == plan.steps else None


def _working_colours(image: Image, plan: Plan, side: int) -> Any:
    source = padded(image) if plan.steps else image
    grid = Grid.of(source.shape, _full_side(image, plan, side))
    return plan.colours(source, grid, plan.sides(len(image.shape)))


def _full_side(image: Image, plan: Plan, side: int) -> int:
    """A tile's side at full size, which holds a whole number of halos."""
    return _rounded_up(side, LEAST_HALO * max(plan.sides(len(image.shape))))


def _fits(shape: Index, sides: Index, tile_side: int) -> bool:
    return bool(np.ceil(np.divide(shape, sides)).prod() <= tile_side ** len(shape))


def _rounded_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
