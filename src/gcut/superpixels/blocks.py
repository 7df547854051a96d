"""Squares or cubes of pixels, the units that Yang's neighbour merging starts from."""

from collections.abc import Sequence

import numpy as np

from gcut.graph.labels import connected_pieces
from gcut.types.arrays import Bools, Bytes, Doubles, Ints

_ENOUGH_PIECES = 250_000


def square_blocks(
    shape: tuple[int, ...], sides: int | Sequence[int], valid: Bools | None
) -> tuple[Ints, int]:
    """Number the blocks in raster order, and count them. A mask may part a block in two."""
    blocks = np.zeros((), np.int32)
    for size, side in zip(shape, np.broadcast_to(sides, len(shape)).tolist(), strict=True):
        blocks = blocks[..., None] * -(-size // side) + np.arange(size, dtype=np.int32) // side
    return (blocks, int(blocks.flat[-1]) + 1) if valid is None else connected_pieces(blocks, valid)


def diced(atoms: Ints, inside: Bools, n_parts: int) -> tuple[Ints, Ints]:
    """Cut the atoms that cover `inside` along blocks, finely enough to merge into `n_parts`.

    Return the pieces in raster order, and the atom that each lies in.
    """
    volume = np.count_nonzero(inside) // max(_ENOUGH_PIECES, n_parts)
    blocks, n_blocks = square_blocks(atoms.shape, max(int(volume ** (1 / atoms.ndim)), 1), None)
    pieces, n_pieces = connected_pieces(atoms * np.int64(n_blocks) + blocks, inside)
    homes = np.empty(n_pieces + 1, np.int32)
    homes[pieces] = atoms
    return pieces, homes[:-1]


def block_medians(blocks: Ints, greys: Bytes) -> Doubles:
    """Each block's median: unlike the mean, one side's grey if the block straddles a boundary."""
    is_used = blocks >= 0
    keys = np.sort(blocks[is_used].astype(np.int64) << 8 | greys[is_used])
    sizes = np.bincount(blocks[is_used])
    return np.asarray(keys[sizes.cumsum() - (sizes + 1) // 2] & 255, np.float64)
