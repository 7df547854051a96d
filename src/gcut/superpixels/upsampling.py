"""Upsampling superpixels to full size, with boundary refinement at each pyramid level."""

import numpy as np

from gcut.graph.labels import connected_pieces
from gcut.graph.offsets import beside_another
from gcut.preprocess.pyramid_level import PyramidLevel, filled
from gcut.runtime import progress
from gcut.superpixels.refinement import refine_boundaries
from gcut.types.arrays import Bool, Float64, Int32


def upsample(
    superpixels: Int32,
    n_superpixels: int,
    pyramid: list[PyramidLevel],
    workers: int = 1,
    whole: Float64 | None = None,
) -> Int32:
    """The labels at full size, arbitrary where masked. `whole` is as for `refine_boundaries`."""
    superpixels = filled(superpixels, pyramid[-1].valid)
    for step, level in enumerate(pyramid[-2::-1]):
        progress.report("placing boundaries", step / (len(pyramid) - 1))
        for axis in reversed(range(superpixels.ndim)):
            old, new = superpixels.shape[axis], level.shape[axis]
            # Blocks start at the first pixel, so the last one may be cut short.
            span = 2 * old if old == -(-new // 2) else new
            superpixels = superpixels.take((2 * np.arange(new) + 1) * old // (2 * span), axis)
        refine_boundaries(
            superpixels,
            n_superpixels,
            *level,
            beside_another(superpixels, reaches=(1, 3)),
            n_sweeps=4,
            workers=workers,
            whole=whole,
        )
    return superpixels


def pieces_of(superpixels: Int32, valid: Bool | None) -> tuple[Int32, Int32]:
    """The connected pieces of superpixels in raster order, and the superpixel of each."""
    pieces, n_pieces = connected_pieces(superpixels, valid)
    origins = np.empty(n_pieces + 1, np.int32)
    origins[pieces] = superpixels
    return pieces, origins[:-1]
