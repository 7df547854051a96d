from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcut.tracking.linking import Linker, best_pairs

AREA = 400  # So that an object is 20 wide


def linked(*frames, divides=True):
    """The tracks of frames whose objects are each a row, a column and perhaps an area."""
    linker, found = Linker(2, divides), []
    for objects in frames:
        rows = np.array([(*each, AREA)[:3] for each in objects], float).reshape(-1, 3)
        found.append(linker.link(rows[:, :2], rows[:, 2], np.zeros(len(rows))))
    return found


def numbers(*frames):
    return [tracks.numbers.tolist() for tracks in linked(*frames)]


@given(st.dictionaries(st.tuples(*[st.integers(0, 3)] * 2), st.integers(-3, 9), max_size=8))
def test_the_best_pairs_gain_as_much_as_any(offers):
    def is_matching(pairs):
        return all(len(set(side)) == len(pairs) for side in zip(*pairs, strict=True))

    pairs = np.array(list(offers), int).reshape(-1, 2)
    chosen = pairs[best_pairs(*pairs.T, np.array(list(offers.values()), float))].tolist()
    subsets = (some for count in range(5) for some in combinations(offers, count))
    assert is_matching(chosen)
    assert sum(offers[*pair] for pair in chosen) == max(
        sum(map(offers.get, some)) for some in subsets if is_matching(some)
    )


@pytest.mark.parametrize(("gap", "number"), [(1, 2), (2, 2), (3, 3)])
def test_an_object_is_picked_up_after_a_short_gap(gap, number):
    both, one = [(0, 0), (0, 100)], [(0, 0)]
    assert numbers(both, *[one] * gap, both)[-1] == [1, number]


def test_a_missed_object_does_not_take_a_far_daughter():
    still = [(0, 0), (0, 60)]
    assert numbers(still, still, [(-14, 0, 200), (14, 0, 200)])[-1] == [3, 4]


def test_empty_frames_are_gaps():
    assert numbers([], [(0, 0)], [], [], [(3, 3)]) == [[], [1], [], [], [1]]


def test_daughters_name_their_mother_for_life():
    daughters = [(0, -15, 190), (2, 14, 210), (0, 60)]
    _, born, later = linked([(0, 0), (0, 60)], daughters, daughters)
    assert born.numbers.tolist() == later.numbers.tolist() == [3, 4, 2]
    assert born.parents.tolist() == later.parents.tolist() == [1, 1, 0]


@pytest.mark.parametrize("newcomer", [(0, 22), (0, 14, 30), (0, 90, 200)])
def test_an_object_that_appears_beside_another_is_no_daughter(newcomer):
    _, tracks = linked([(0, 0)], [(0, 0), newcomer])
    assert (tracks.numbers.tolist(), tracks.parents.tolist()) == ([1, 2], [0, 0])


def test_objects_that_cross_keep_their_course():
    frames = [[(0, 12 * time), (6, 84 - 12 * time)] for time in range(8)]
    assert numbers(*frames) == [[1, 2]] * 8
    assert linked(*frames)[-1].steps.tolist() == [[0, 12], [0, -12]]


def test_small_objects_may_move_by_more_than_their_width():
    frames = [[(0, 15 * time, 50), (80 + 15 * time, 0, 50)] for time in range(4)]
    assert numbers(*frames) == [[1, 2]] * 4


def test_a_jump_of_the_stage_loses_nothing():
    rng = np.random.default_rng(0)
    places = 50 * np.indices((6, 6)).reshape(2, -1).T + rng.uniform(-15, 15, (36, 2))
    assert numbers(places, places + np.array([38, -27]), places) == [list(range(1, 37))] * 3
