"""Transposing a volume so that its depth comes first, and its regions back."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gcut.hierarchy.partitions import in_order
from gcut.tiling.tiler import Tiler
from gcut.types.arrays import is_lazy
from gcut.types.image import Image
from gcut.types.method import Job, Outcome

WORKING_SIZES = ("working_depth", "working_height", "working_width")
_THICK = 1.5  # A voxel's longest side over its shortest


def with_depth_first(run: Callable[[Job], Outcome], job: Job, tiler: Tiler) -> Outcome:
    """Texture and the embedding are taken within planes, so it matters which those are."""
    image = job.image
    if not image.is_volume:
        return run(job)
    axis = _depth_axis(image)
    axes = [axis, *(other for other in range(3) if other != axis)]
    aspect = tuple(image.aspect[old] for old in axes)
    # Taken as a volume's, the objects in a lone plane would seem too small to keep.
    is_picture = image.shape[axis] == 1 and bool(np.allclose(aspect[1:], 1))
    if not axis and not is_picture:
        return run(job)

    def turned(array: Any) -> Any:
        if array is None:
            return None
        array = np.moveaxis(array, axis, 0)[0 if is_picture else ...]
        return array if is_lazy(array) else np.ascontiguousarray(array)

    def turned_back(array: Any) -> Any:  # The copy is in C order.
        return (
            None
            if array is None
            else np.moveaxis(array[None] if is_picture else array, 0, axis).copy()
        )

    pixels, valid, spacing = (
        turned(image.pixels),
        turned(image.valid),
        None if is_picture else aspect,
    )
    image = replace(image, pixels=pixels, valid=valid, spacing=spacing)
    outcome = run(replace(job, image=image, normalised=turned(job.normalised)))

    hierarchy = replace(outcome.hierarchy, leaves=turned_back(outcome.hierarchy.leaves))
    hierarchy = in_order(hierarchy, tiler.raster_order(hierarchy.leaves, hierarchy.n_leaves))
    derived = outcome.derived
    sizes = {WORKING_SIZES[old]: derived.get(WORKING_SIZES[new], 1) for new, old in enumerate(axes)}
    return Outcome(
        hierarchy, derived={**derived, **sizes}, foreground=turned_back(outcome.foreground)
    )


def _depth_axis(image: Image) -> int:
    """That of a lone plane, of thick slices, or one far shorter than the first; else the first."""
    shortest = int(np.argmin(image.shape))
    if image.shape[shortest] > 1 and max(image.aspect) >= _THICK:
        return int(np.argmax(image.aspect))
    return shortest if 2 * image.shape[shortest] <= image.shape[0] else 0
