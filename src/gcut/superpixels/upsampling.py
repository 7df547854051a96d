"""Carry cells from the working size up to the full size, where their borders must be exact."""

import numpy as np

from gcut.graph.labels import connected_pieces
from gcut.preprocess.pyramid_level import Storey, filled
from gcut.runtime import progress
from gcut.superpixels.refinement import snap
from gcut.types.arrays import Bools, Doubles, Ints


def enlarge(
    cells: Ints, n_cells: int, pyramid: list[Storey], workers: int = 1, whole: Doubles | None = None
) -> Ints:
    """The cells at full size. What masked pixels hold is arbitrary. `whole` is as for `snap`."""
    cells = filled(cells, pyramid[-1].valid)
    for step, storey in enumerate(pyramid[-2::-1]):
        progress.report("placing boundaries", step / (len(pyramid) - 1))
        for axis in reversed(range(cells.ndim)):
            old, new = cells.shape[axis], storey.shape[axis]
            cells = cells.take((2 * np.arange(new) + 1) * old // (2 * new), axis)
        snap(
            cells, n_cells, *storey, _near_borders(cells), n_sweeps=4, workers=workers, whole=whole
        )
    return cells


def pieces_of(cells: Ints, valid: Bools | None) -> tuple[Ints, Ints]:
    """The connected pieces of cells in raster order, and the cell that each is a piece of."""
    pieces, n_pieces = connected_pieces(cells, valid)
    origins = np.empty(n_pieces + 1, np.int32)
    origins[pieces] = cells
    return pieces, origins[:-1]


def _near_borders(cells: Ints) -> Bools:
    """The pixels within three of another cell, along some axis."""
    is_near = np.zeros(cells.shape, bool)
    for axis in range(cells.ndim):
        near, labels = is_near.swapaxes(0, axis), cells.swapaxes(0, axis)
        for reach in (1, 3):
            differs = labels[reach:] != labels[:-reach]
            near[reach:] |= differs
            near[:-reach] |= differs
    return is_near
