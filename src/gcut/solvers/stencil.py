"""Kernels on a banded graph, in which `weights[k, i]` links place i to place i + `steps[k]`."""

import numpy as np

from gcut.runtime.kernel import kernel, kernel_part
from gcut.types.arrays import Float32, Float64, Int32, Int64

_N_SLOTS = 4096  # Groups that share a slot only give a row more.
_RUN = 4096  # Places at a time: their weights stay in the cache while the vectors pass.


@kernel
def laplacian(
    weights: Float32, steps: Int64, vectors: Float32, out: Float32, start: int, stop: int
) -> None:
    """Sum w (x_i - x_j), which single precision gets right where d x_i - Σ w x_j would cancel."""
    size = weights.shape[1]
    for low in range(start, stop, _RUN):
        high = min(low + _RUN, stop)
        for row in range(len(vectors)):
            vector, result = vectors[row], out[row]
            for place in range(low, high):
                result[place] = 0
            for band in range(len(steps)):
                step, links = steps[band], weights[band]
                if step <= low and high + step <= size:
                    _pull_both_ways(links, vector, result, low, high, step)
                else:
                    _pull(links, vector, result, low, min(high, size - step), 0, step)
                    _pull(links, vector, result, max(low, step), high, -step, -step)


@kernel_part
def _pull_both_ways(
    links: Float32, vector: Float32, out: Float32, low: int, high: int, step: int
) -> None:
    # Unsigned indices cannot wrap around, which lets the loop use vector instructions.
    for index in range(high - low):
        here = np.uint64(low + index)
        ahead, behind = np.uint64(low + step + index), np.uint64(low - step + index)
        value = vector[here]
        out[here] += links[here] * (value - vector[ahead]) + links[behind] * (
            value - vector[behind]
        )


@kernel_part
def _pull(
    links: Float32, vector: Float32, out: Float32, low: int, high: int, to_link: int, step: int
) -> None:
    for index in range(high - low):
        here, there = np.uint64(low + index), np.uint64(low + step + index)
        out[here] += links[np.uint64(low + to_link + index)] * (vector[here] - vector[there])


@kernel
def gather_groups(
    weights: Float32, steps: Int64, needs: Float32, groups: Int32, start: int, stop: int, count: int
) -> int:
    """Let each free place found a group with the free places that it holds by their `needs`.

    A place that holds none stays free. Return the number of groups so far.
    """
    size = len(groups)
    for seed in range(start, stop):
        if groups[seed] >= 0:
            continue
        for band in range(len(steps)):
            for other in (seed + steps[band], seed - steps[band]):
                is_free = 0 <= other < size and groups[other] < 0
                if is_free and weights[band, min(seed, other)] > max(needs[seed], needs[other]):
                    groups[seed] = groups[other] = count
        count += groups[seed] >= 0
    return count


@kernel
def attach_strays(weights: Float32, steps: Int64, groups: Int32, strays: Int64, count: int) -> int:
    """Put each stray in its strongest neighbour's group. Return the number of groups."""
    for stray in strays:
        best, heaviest = stray, np.float32(0)
        for band in range(len(steps)):
            for other in (stray + steps[band], stray - steps[band]):
                if 0 <= other < len(groups) and weights[band, min(stray, other)] > heaviest:
                    best, heaviest = other, weights[band, min(stray, other)]
        if groups[best] < 0:
            groups[best] = count
            count += 1
        groups[stray] = groups[best]
    return count


@kernel
def links_between_groups(
    weights: Float32, steps: Int64, groups: Int32, members: Int64, pairs: Int32, sums: Float64
) -> int:
    """Sum the forward links of `members`, which are sorted by group. Return the number of rows."""
    latest, count = np.zeros(_N_SLOTS, np.uint32), 0
    pairs[0, 0] = -1
    for place in members:
        group = groups[place]
        for band in range(len(steps)):
            weight = weights[band, np.uint64(place)]
            if weight > 0:
                other = groups[np.uint64(place + steps[band])]
                row = latest[other & (_N_SLOTS - 1)]
                if pairs[row, 0] == group and pairs[row, 1] == other:
                    sums[row] += weight
                else:
                    pairs[count, 0], pairs[count, 1], sums[count] = group, other, weight
                    latest[other & (_N_SLOTS - 1)] = count
                    count += 1
    return count


@kernel
def cut_changes(
    weights: Float32, steps: Int64, ranks: Int32, out: Float64, start: int, stop: int
) -> None:
    """Add the weights to places of higher rank, and take away those to places of lower rank."""
    for band in range(len(steps)):
        step, links = steps[band], weights[band]
        _add_signed(links, ranks, out, start, min(stop, len(ranks) - step), 0, step)
        _add_signed(links, ranks, out, max(start, step), stop, -step, -step)


@kernel_part
def _add_signed(
    links: Float32, ranks: Int32, out: Float64, low: int, high: int, to_link: int, step: int
) -> None:
    for index in range(high - low):
        here, there = np.uint64(low + index), np.uint64(low + step + index)
        weight = links[np.uint64(low + to_link + index)]
        out[here] += weight if ranks[here] < ranks[there] else -weight
