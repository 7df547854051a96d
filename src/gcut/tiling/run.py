"""Segmenting a lazy image: tile by tile, unless it is small or the method cannot."""

import math
from dataclasses import replace
from functools import partial

from gcut.hierarchy.partitions import without_small_regions
from gcut.io.limits import MAX_PIXELS
from gcut.methods.default.orientation import with_depth_first
from gcut.methods.default.settings import Gcut
from gcut.segmentation import Segmentation
from gcut.tiling.grid import Grid
from gcut.tiling.result import TiledSegmentation, leaf_areas
from gcut.tiling.steps import run_tiled
from gcut.tiling.stitching import raster_order
from gcut.types.errors import OptionError
from gcut.types.image import Image
from gcut.types.method import Outcome
from gcut.types.options import Options

_SIDES = {2: (2048, 1024, 512), 3: (192, 128, 64)}  # By axes, for up to 4, 16 and more bands


def needs_tiles(image: Image, options: Options, has_markers: bool) -> bool:
    """Whether to go tile by tile, and not load the image. Raise an error if neither will do."""
    size, method = math.prod(image.shape), options.method
    if isinstance(method, Gcut) and method.features is None and not has_markers:
        return bool(size > _side(image, options) ** len(image.shape))
    if options.tile_size or size > MAX_PIXELS:
        why = "tile_size asks for tiles" if options.tile_size else f"{size:,} pixels need tiles"
        raise OptionError(
            f"{why}, and only the method gcut, with no markers or features, takes them"
        )
    return False


def segment_in_tiles(image: Image, options: Options) -> TiledSegmentation:
    def steps(turned: Image) -> Outcome:
        assert isinstance(options.method, Gcut)
        side, seed = _side(turned, options), int(options.rng)
        return run_tiled(turned, options.method, side, options.n_regions, seed, options.workers)

    image = _as_lazy(image, _side(image, options))
    outcome = with_depth_first(steps, image, partial(raster_order, workers=options.workers))
    hierarchy = outcome.hierarchy
    if options.min_size and hierarchy.n_leaves:
        hierarchy = without_small_regions(hierarchy, leaf_areas(hierarchy.leaves), options.min_size)
    settings, derived = options.settings, outcome.derived
    return TiledSegmentation(
        image, hierarchy, hierarchy.n_chosen, settings, derived, foreground=outcome.foreground
    )


def with_lazy_labels(result: Segmentation, image: Image, options: Options) -> TiledSegmentation:
    side = _side(image, options)
    return TiledSegmentation.of(result, _as_lazy(image, side), side)


def _side(image: Image, options: Options) -> int:
    n_bands = image.pixels.shape[-1]
    return options.tile_size or _SIDES[len(image.shape)][(n_bands > 4) + (n_bands > 16)]


def _as_lazy(image: Image, side: int) -> Image:
    return (
        image
        if image.is_lazy
        else replace(image, pixels=Grid.of(image.shape, side).cut(image.pixels))
    )
