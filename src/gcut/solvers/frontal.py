"""Gaussian elimination in a frontal matrix: each pivot hands its links on to the rest.

The matrix is flat, with rows `stride` apart. It holds links above the diagonal, and then leaks.
"""

import numpy as np

from gcut.runtime.kernel import kernel_part
from gcut.runtime.simd import WIDTH, load, multiply_add, store
from gcut.types.arrays import Float32, Int32

NEGLIGIBLE = np.float32(1e-18)  # A smaller share counts as none.
_PANEL = 32  # Pivots at a time: their rows stay in the cache while the others pass.


@kernel_part
def reduce_front(
    matrix: Float32, stride: int, members: Int32, n_pivots: int, shares: Float32, degrees: Float32
) -> None:
    """Give each row what the pivots above hand to it. A pivot's row then becomes its shares."""
    size, filled = len(members), 0
    for first in range(0, n_pivots, _PANEL):
        last = min(first + _PANEL, n_pivots)
        row = first
        while row < size:
            above, n_rows = min(row, last), 4 if last <= row <= size - 4 else 1
            for own in range(row, row + n_rows):
                for pivot in range(first, above):  # The links to them go below the diagonal.
                    share = matrix[np.uint64(pivot * stride + own)]
                    degree = degrees[np.uint32(members[pivot])]
                    matrix[np.uint64(own * stride + pivot)] = share * degree
            if n_rows == 4:
                _hand_to_four(matrix, stride, first, above, row)
            else:
                _hand_to_one(matrix, stride, first, above, row)
            if row < last:
                line = matrix[row * stride :]
                degrees[members[row]] = _share_out(line, row, size, shares[filled:])
                filled += size - row - 1
            row += n_rows


@kernel_part
def _hand_to_one(matrix: Float32, stride: int, first: int, last: int, row: int) -> None:
    start = row * stride
    for column in range(stride - WIDTH, row + 1 - WIDTH, -WIDTH):
        sums = load(matrix, start + column)
        for pivot in range(first, last):
            link = matrix[np.uint64(start + pivot)]
            sums = multiply_add(link, load(matrix, pivot * stride + column), sums)
        store(matrix, start + column, sums)


@kernel_part
def _hand_to_four(matrix: Float32, stride: int, first: int, last: int, row: int) -> None:
    """Four rows read each pivot's shares once, and their sums do not wait for each other."""
    a, b, c, d = row * stride, (row + 1) * stride, (row + 2) * stride, (row + 3) * stride
    for column in range(stride - WIDTH, row + 1 - WIDTH, -WIDTH):
        to_a, to_b = load(matrix, a + column), load(matrix, b + column)
        to_c, to_d = load(matrix, c + column), load(matrix, d + column)
        for pivot in range(first, last):
            shares = load(matrix, pivot * stride + column)
            to_a = multiply_add(matrix[np.uint64(a + pivot)], shares, to_a)
            to_b = multiply_add(matrix[np.uint64(b + pivot)], shares, to_b)
            to_c = multiply_add(matrix[np.uint64(c + pivot)], shares, to_c)
            to_d = multiply_add(matrix[np.uint64(d + pivot)], shares, to_d)
        for start, sums in ((a, to_a), (b, to_b), (c, to_c), (d, to_d)):
            store(matrix, start + column, sums)


@kernel_part
def _share_out(line: Float32, row: int, size: int, shares: Float32) -> np.float32:
    """Divide a pivot's links and leak by their sum, and return that."""
    links, degree = line[row + 1 : size + 1], np.float32(0)
    for link in links:
        degree += link
    for place in range(len(links)):
        share = links[place] / degree
        links[place] = share if share > NEGLIGIBLE else 0
    for place in range(len(links) - 1):
        shares[place] = links[place]
    for place in range(row // WIDTH * WIDTH, row + 1):  # These are loaded with the shares.
        line[place] = 0
    return degree
