"""Transposing a volume so that its depth comes first, and its regions back."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gcut.graph.labels import put_in_raster_order
from gcut.hierarchy.partitions import in_order
from gcut.types.arrays import Array
from gcut.types.image import Image
from gcut.types.method import Outcome

WORKING_SIZES = ("working_depth", "working_height", "working_width")
_THICK = 1.5  # A voxel's longest side over its shortest


def with_depth_first(
    run: Callable[[Image], Outcome],
    image: Image,
    find_order: Callable[[Any, int], Array] = lambda a, n: put_in_raster_order(a.flatten(), n),
) -> Outcome:
    """Texture and the embedding are taken within planes, so it matters which those are.

    `find_order` lists so many leaves by their first pixels.
    """
    if not image.is_volume:
        return run(image)
    axis = _depth_axis(image)
    axes = [axis, *(other for other in range(3) if other != axis)]
    aspect = tuple(image.aspect[old] for old in axes)
    # Taken as a volume's, the objects in a lone plane would seem too small to keep.
    is_picture = image.shape[axis] == 1 and bool(np.allclose(aspect[1:], 1))
    if not axis and not is_picture:
        return run(image)

    def turned(array: Any) -> Any:
        return None if array is None else np.moveaxis(array, axis, 0)[0 if is_picture else ...]

    spacing = None if is_picture else aspect
    pixels, valid = turned(image.pixels), turned(image.valid)
    outcome = run(replace(image, pixels=pixels, valid=valid, spacing=spacing))

    hierarchy, derived = outcome.hierarchy, outcome.derived
    leaves = np.moveaxis(hierarchy.leaves[None] if is_picture else hierarchy.leaves, 0, axis)
    if not hierarchy.n_leaves:
        return Outcome(replace(hierarchy, leaves=leaves))
    leaves = leaves.copy()  # In C order
    hierarchy = in_order(replace(hierarchy, leaves=leaves), find_order(leaves, hierarchy.n_leaves))
    sizes = {WORKING_SIZES[old]: derived.get(WORKING_SIZES[new], 1) for new, old in enumerate(axes)}
    return Outcome(hierarchy, derived={**derived, **sizes})


def _depth_axis(image: Image) -> int:
    """That of a lone plane, of thick slices, or one far shorter than the first; else the first."""
    shortest = int(np.argmin(image.shape))
    if image.shape[shortest] > 1 and max(image.aspect) >= _THICK:
        return int(np.argmax(image.aspect))
    return shortest if 2 * image.shape[shortest] <= image.shape[0] else 0
