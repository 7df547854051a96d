"""Squares or cubes of pixels, the units that Yang's agglomeration starts from."""

from collections.abc import Sequence

import numpy as np

from gcut.graph.labels import connected_pieces
from gcut.types.arrays import Bool, Float64, Int32, UInt8

_ENOUGH_PIECES = 250_000


def square_blocks(
    shape: tuple[int, ...], sides: int | Sequence[int], valid: Bool | None
) -> tuple[Int32, int]:
    """Number the blocks in raster order, and count them. A mask may part a block in two."""
    blocks = np.zeros((), np.int32)
    for size, side in zip(shape, np.broadcast_to(sides, len(shape)).tolist(), strict=True):
        blocks = blocks[..., None] * -(-size // side) + np.arange(size, dtype=np.int32) // side
    return (blocks, int(blocks.flat[-1]) + 1) if valid is None else connected_pieces(blocks, valid)


def diced(leaves: Int32, inside: Bool, n_parts: int) -> tuple[Int32, Int32]:
    """Cut the leaves that cover `inside` along blocks, finely enough to merge into `n_parts`.

    Return the pieces in raster order, and the leaf that each lies in.
    """
    volume = np.count_nonzero(inside) // max(_ENOUGH_PIECES, n_parts)
    blocks, n_blocks = square_blocks(leaves.shape, max(int(volume ** (1 / leaves.ndim)), 1), None)
    pieces, n_pieces = connected_pieces(leaves * np.int64(n_blocks) + blocks, inside)
    homes = np.empty(n_pieces + 1, np.int32)
    homes[pieces] = leaves
    return pieces, homes[:-1]


def block_medians(blocks: Int32, greys: UInt8) -> Float64:
    """Each block's median: unlike the mean, one side's grey if the block straddles a boundary."""
    is_used = blocks >= 0
    keys = np.sort(blocks[is_used].astype(np.int64) << 8 | greys[is_used])
    sizes = np.bincount(blocks[is_used])
    return np.asarray(keys[sizes.cumsum() - (sizes + 1) // 2] & 255, np.float64)
