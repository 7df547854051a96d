"""The steps of a tiled run: the survey, the regions at working size, and the full size."""

import math
from typing import Any

import numpy as np

from gcut.hierarchy.statistics import AREA, BANDS, SQUARES
from gcut.hierarchy.subdivision import down_to_count
from gcut.methods.default import model, steps
from gcut.methods.default.cut import choose_regions, merge_cells, recentred
from gcut.methods.default.hierarchy import working_scales
from gcut.methods.default.settings import Gcut
from gcut.preprocess.pyramid_level import Storey
from gcut.runtime import progress
from gcut.runtime.threads import available_cores
from gcut.superpixels.refinement import colour_models, models_of_sums
from gcut.tiling.grid import Grid, Index, compute
from gcut.tiling.superpixels import tiled_cells
from gcut.tiling.survey import Plan, as_storey, make_plan, revised
from gcut.tiling.upsampling import LEAST_HALO, padded, tiled_full_size
from gcut.types.hierarchy import Scales
from gcut.types.image import Image
from gcut.types.method import Job, Outcome

_ALIGNMENT = 32  # The network's coarsest stride. Tiles that keep to it see their overlap alike.
_LEAST_KEPT = 100_000  # Atoms, for the finer scales
_SEEN_WHOLE = {2: 2048, 3: 192}  # By axes, the side of a shrunk image that is cheap to hold


def run_tiled(
    image: Image, method: Gcut, side: int, n_regions: int | None, seed: int, workers: int | None
) -> Outcome:
    """Scales whose atoms are a Dask array."""
    side = _rounded_up(side, _ALIGNMENT)
    if (plan := make_plan(image, side, workers)) is None:
        return Outcome(
            Scales.empty(Grid.of(image.shape, side).cut(np.broadcast_to(np.int32(-1), image.shape)))
        )
    plan, shrunk = _second_look(image, plan, side, workers)
    colours = _working_colours(image, plan, side)
    shape = colours.shape[:-1]
    spacing = np.multiply(plan.sides(len(shape)), image.spacing or 1.0).tolist()
    n_atoms = 2 * (n_regions or 0)  # Some vanish as they are enlarged.

    if shrunk and _fits(image.shape, plan.sides(len(shape)), side):
        levels, valid = shrunk
        small = Image(levels, valid, spacing=tuple(spacing))
        n_atoms = min(n_atoms, math.prod(shape) if valid is None else int(valid.sum()))
        job = Job(small, levels, plan.stretch.contrast, n_atoms, seed, workers or available_cores())
        outcome = method.run(job)
        scales = down_to_count(outcome.scales, job)
        derived, models = outcome.derived, colour_models(scales.atoms, scales.n_atoms, levels)
    else:
        cells = tiled_cells(colours, side, spacing, method.cues, max(n_atoms, _LEAST_KEPT), workers)
        progress.report("choosing regions")
        senses = model.named(method.cues)
        tree = recentred(merge_cells(cells.graph, senses.rule(cells.picture)), plan.is_noise)
        choice = choose_regions(cells, tree, senses, method.search == "genetic", method.alpha, seed)
        scales = working_scales(cells, choice, plan.stretch.contrast)
        derived = steps.working_size(shape) | choice.derived
        columns = [AREA, SQUARES, *range(BANDS, BANDS + cells.picture.n_bands)]
        models = models_of_sums(cells.graph.region_sums[:, columns])

    if plan.steps:
        scales = tiled_full_size(
            scales, models, image, plan, _full_side(image, plan, side), workers
        )
    low, high = plan.stretch.widest
    return Outcome(
        scales, derived={"value_low": low, "value_high": high, **derived, "tile_size": side}
    )


def _second_look(
    image: Image, plan: Plan, side: int, workers: int | None
) -> tuple[Plan, Storey | None]:
    """Look for small things in all of the shrunk image, and keep that image if the plan stands."""
    sides = plan.sides(len(image.shape))
    if not plan.steps or not _fits(image.shape, sides, max(side, _SEEN_WHOLE[len(sides)])):
        return plan, None
    shrunk = as_storey(*compute([_working_colours(image, plan, side)], "shrinking", workers))
    better = revised(plan, shrunk)
    return better, shrunk if better.steps == plan.steps else None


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
