"""Segmenting a lazy image: tile by tile, unless it is small or the method cannot."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from gcut.graph.scales import without_small_regions
from gcut.io.limits import MAX_PIXELS
from gcut.methods.gcut import Gcut
from gcut.model.errors import OptionError
from gcut.model.image import Image
from gcut.model.method import Method
from gcut.segmentation import Segmentation
from gcut.tiled.grid import Grid
from gcut.tiled.result import TiledSegmentation, atom_areas
from gcut.tiled.steps import run_tiled

_SIDES = {2: (2048, 1024, 512), 3: (192, 128, 64)}  # By axes, for up to 4, 16 and more bands


def segment_lazily(
    image: Image,
    method: Method,
    settings: dict[str, Any],
    tile_size: int | None,
    workers: int | None,
    in_memory: Callable[[Image], Segmentation],
    has_markers: bool,
) -> Segmentation:
    size, n_axes, n_bands = math.prod(image.shape), len(image.shape), image.pixels.shape[-1]
    side = tile_size or _SIDES[n_axes][(n_bands > 4) + (n_bands > 16)]
    if not image.is_lazy:
        image = replace(image, pixels=Grid.of(image.shape, side).cut(image.pixels))
    can_tile = isinstance(method, Gcut) and method.features is None and not has_markers
    if not can_tile and (tile_size or size > MAX_PIXELS):
        why = "tile_size asks for tiles" if tile_size else f"{size:,} pixels need tiles"
        raise OptionError(
            f"{why}, and only the method gcut, with no markers or features, takes them"
        )
    if not can_tile or size <= side**n_axes:
        result = in_memory(image.loaded())
        return result if has_markers else TiledSegmentation.of(result, image, side)

    assert isinstance(method, Gcut)
    outcome = run_tiled(image, method, side, settings["n_regions"], int(settings["rng"]), workers)
    scales = outcome.scales
    if settings["min_size"] and scales.n_atoms:
        scales = without_small_regions(scales, atom_areas(scales.atoms), settings["min_size"])
    return TiledSegmentation(image, scales, scales.n_chosen, settings, outcome.derived)
