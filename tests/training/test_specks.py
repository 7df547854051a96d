from dataclasses import replace

import numpy as np
import pytest

import gcut
from gcut.methods import Gcut
from gcut.training.specks import fitted_with_floor
from tests.training.scenes import SPOTS, blobs


@pytest.mark.parametrize("least_area", [20, 300])
def test_what_is_well_under_the_floor_is_merged_and_what_is_over_it_stays(least_area):
    model, (image, labels) = gcut.Model.load(SPOTS), blobs(100)
    rule = fitted_with_floor(lambda start: start, model.rule, least_area)
    found = gcut.segment(image, Gcut(model=replace(model, rule=rule))).objects().labels
    areas, kept = np.bincount(labels.ravel())[1:], np.unique(labels[found > 0])
    assert set(np.flatnonzero(areas > 1.1 * least_area) + 1) <= set(kept)
    assert not set(np.flatnonzero(areas < 0.55 * least_area) + 1) & set(kept)
