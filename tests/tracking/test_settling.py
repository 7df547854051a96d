"""Frames of one row, in which a letter is a leaf or an object and a dot is background."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcut.tracking.objects import Overlap, settled
from gcut.tracking.votes import majority


def row(text):
    return np.array([[".abcdefg".index(letter) for letter in text]], np.int32)


def settle(leaves, objects, before, after, is_established=True):
    leaves = row(leaves) - 1
    count = leaves.max() + 1
    merges = np.array([(leaf, leaf + 1) for leaf in range(count - 1)], np.int32)
    of_leaves, same = np.zeros(count, np.int32), np.arange(8)
    of_leaves[leaves] = row(objects)
    past, future = (Overlap.of(leaves, row(other)).with_objects(same) for other in (before, after))
    found = settled(of_leaves, merges, past, np.full(8, is_established), future)
    order = [0, *dict.fromkeys(found[found > 0])]
    return "".join(".abcdefg"[order.index(number)] for number in found[leaves[0]])


@pytest.mark.parametrize(
    ("leaves", "objects", "before", "after", "expected"),
    [
        ("abbbcccd", ".aaaaaa.", ".aaabbb.", ".aaaaaa.", ".aaabbb."),  # Run together
        ("abbbbbcd", ".aaaaaa.", ".aaabbb.", ".aaabbb.", ".aaaaaa."),  # No such cut on offer
        ("abbbcccd", ".aaabbb.", ".aaaaaa.", ".aaaaaa.", ".aaaaaa."),  # Split for a frame
        ("abbbcccd", ".aaabbb.", ".aaaaaa.", ".aaabbb.", ".aaabbb."),  # Divided
        ("abbbcccd", ".aaa....", ".aaabbb.", "........", ".aaabbb."),  # Faint, but outlined
        ("abbbcccc", ".aaa....", ".aaa.b..", ".aaa.b..", ".aaa...."),  # Gone
        ("aaaaaaab", "........", ".....aaa", "........", "........"),  # Only a speck is left
        ("abbccccc", "........", "........", ".aaaa...", ".aa....."),  # Born small, and missed
        (
            "aaaaaaabccccccc",
            "." * 15,
            "." * 15,
            "....aaaaaaa....",
            "." * 15,
        ),  # A speck begins none
        ("aabbcccc", "aa......", "........", "aaaa....", "aa......"),  # Nor is a neighbour's piece
    ],
)
def test_neighbouring_frames_choose_among_a_frames_own_leaves(
    leaves, objects, before, after, expected
):
    assert settle(leaves, objects, before, after) == expected


@pytest.mark.parametrize("after", [".aaaaaa.", ".aaabbb."])
def test_objects_that_were_new_are_kept_apart_only_if_the_next_frame_agrees(after):
    assert settle("abbbcccd", ".aaaaaa.", ".aaabbb.", after, is_established=False) == after


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3), st.integers(1, 4)), min_size=1))
def test_a_majority_is_over_half(votes):
    keys, values, weights = np.array(votes).T
    for key, winner in enumerate(majority(keys, values, weights, 3)):
        cast = np.repeat(values, weights * (keys == key)).tolist()
        assert winner == next((v for v in cast if 2 * cast.count(v) > len(cast)), 0)
