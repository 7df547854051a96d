"""A largest one-to-one matching between the nearby pixels of two maps.

The pairs within reach are never listed: in a large image they run to billions.
"""

import math
from typing import NamedTuple

import numpy as np

from gcut.graph.disjoint_sets import find, singletons
from gcut.runtime.kernel import kernel, kernel_part
from gcut.types.arrays import Bool, Int32, Int64

_GREEDY_RADIUS = 6


class _Matching(NamedTuple):
    """Seekers look for targets. Both are numbered in raster order, and -1 is nobody."""

    seekers: Int64  # Their rows and columns.
    targets_before: Int32  # For each flat index, how many targets precede it.
    height: int
    width: int
    target_of: Int32
    seeker_of: Int32


def match_pixels(found: Bool, true: Bool, radius: float) -> Bool:
    """For each pixel of `found` in raster order, whether it has a true one within `radius`.

    The nearest pairs are made first, and then moved only as far as making more pairs requires.
    """
    # A search that must fail goes through all that it can reach, so the scarcer side seeks.
    if np.count_nonzero(found) < np.count_nonzero(true):
        return _largest_matching(found, true, radius).target_of >= 0
    return _largest_matching(true, found, radius).seeker_of >= 0


def _largest_matching(seekers: Bool, targets: Bool, radius: float) -> _Matching:
    height, width = targets.shape
    before = np.zeros(targets.size + 1, np.int32)
    np.cumsum(targets, out=before[1:])
    places = np.column_stack(np.divmod(np.flatnonzero(seekers), width))
    target_of, seeker_of = np.full(len(places), -1, np.int32), np.full(before[-1], -1, np.int32)
    matching = _Matching(places, before, height, width, target_of, seeker_of)

    steps = range(-_GREEDY_RADIUS, _GREEDY_RADIUS + 1)
    for length, down, right in sorted((math.hypot(y, x), y, x) for y in steps for x in steps):
        if length <= min(radius, _GREEDY_RADIUS):
            _pair_at_offset(matching, down, right)
    half_widths = np.sqrt(radius**2 - np.arange(int(radius) + 1) ** 2).astype(np.int64)
    in_reach = np.ones(len(places), bool)
    while _augment(matching, half_widths, in_reach):
        pass
    return matching


@kernel
def _pair_at_offset(matching: _Matching, down: int, right: int) -> None:
    for seeker in range(len(matching.seekers)):
        if matching.target_of[seeker] < 0:
            row, column = matching.seekers[seeker, 0] + down, matching.seekers[seeker, 1] + right
            target, stop = _targets_in_row(matching, row, column, column)
            if target < stop and matching.seeker_of[target] < 0:
                matching.target_of[seeker], matching.seeker_of[target] = target, seeker


@kernel
def _augment(matching: _Matching, half_widths: Int64, in_reach: Bool) -> int:
    """Search breadth first from all single seekers at once. Return how many pairs were gained.

    A seeker that finds no target at all loses its mark in `in_reach`, and never searches again.
    """
    n_seekers, n_targets = len(matching.target_of), len(matching.seeker_of)
    queue, roots = np.empty(n_seekers, np.int32), singletons(n_seekers)
    reached_from = np.empty(n_targets, np.int32)
    unseen = singletons(n_targets + 1)  # Leads from any target to the next one not yet reached.
    head = tail = gained = 0
    for seeker in range(n_seekers):
        if matching.target_of[seeker] < 0 and in_reach[seeker]:
            queue[tail], in_reach[seeker] = seeker, False
            tail += 1
    while head < tail:
        seeker = queue[head]
        head += 1
        root, column = roots[seeker], matching.seekers[seeker, 1]
        for turn in range(2 * len(half_widths) - 1):
            if matching.target_of[root] >= 0:
                break
            gap = (turn + 1) // 2
            row = matching.seekers[seeker, 0] + (gap if turn % 2 else -gap)
            reach = half_widths[gap]
            target, stop = _targets_in_row(matching, row, column - reach, column + reach)
            in_reach[seeker] |= target < stop
            while find(unseen, target) < stop:
                target = find(unseen, target)
                unseen[target], reached_from[target] = target + 1, seeker
                if matching.seeker_of[target] < 0:
                    _shift_pairs(matching, reached_from, target)
                    gained += 1
                    break
                queue[tail] = matching.seeker_of[target]
                roots[queue[tail]] = root
                tail += 1
    return gained


@kernel_part
def _shift_pairs(matching: _Matching, reached_from: Int32, target: int) -> None:
    """Along the path to a free target, give each seeker the target that it reached."""
    while target >= 0:
        seeker = reached_from[target]
        matching.seeker_of[target] = seeker
        matching.target_of[seeker], target = target, matching.target_of[seeker]


@kernel_part
def _targets_in_row(matching: _Matching, row: int, first: int, last: int) -> tuple[int, int]:
    """The range of targets between two columns, which may lie outside the image."""
    first, last = max(first, 0), min(last, matching.width - 1)
    if not 0 <= row < matching.height or first > last:
        return 0, 0
    start = row * matching.width
    return matching.targets_before[start + first], matching.targets_before[start + last + 1]
