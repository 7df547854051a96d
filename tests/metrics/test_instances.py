import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import gcut
from gcut.io.reading import read_labels
from gcut.metrics import instance_f1
from tests.results import result_of

small_labels = arrays(int, (2, 3), elements=st.integers(0, 2), fill=st.nothing())


@given(small_labels, small_labels, st.sampled_from([0.5, 0.75]))
def test_f1_follows_its_definition(found, true, iou):
    ours, theirs = ([each == n for n in np.unique(each) if n] for each in (found, true))
    matches = sum((a & b).sum() / (a | b).sum() > iou for a in ours for b in theirs)
    expected = 2 * matches / (len(ours) + len(theirs)) if ours or theirs else 1
    assert instance_f1(found, true, iou=iou) == pytest.approx(expected)


def test_a_result_is_scored_by_its_objects():
    truth = np.pad([[1, 1, 0, 2]], 2)
    result = result_of(truth + 1)
    assert (instance_f1(result, truth), instance_f1(result.labels, truth)) == (1, 0.8)


def test_an_overlap_that_would_allow_two_matches_is_refused():
    with pytest.raises(gcut.OptionError, match=r"from 0\.5 to 1"):
        instance_f1([[1]], [[1]], iou=0.3)


def test_f1_agrees_with_the_data_sets_own_scorer(shared):
    reference = runpy.run_path(str(shared / "tools/score_objects.py"))["f1"]
    paths = sorted(shared.glob("data/labelled/objects/dsb_*/val/labels/*"))[::7]
    scores = []
    for truth in map(read_labels, paths):
        moved = np.roll(truth, (3, 4), (0, 1))
        scores.append(instance_f1(moved, truth))
        assert scores[-1] == pytest.approx(reference(moved, truth))
    assert len(set(scores)) > 5
