from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gcut
from gcut.measure.tally import tally_tile
from tests.results import result_of, tangled_volumes, tangles, tiled


@settings(max_examples=12)
@given(tangles | tangled_volumes, st.integers(2, 7))
def test_tiles_add_up_to_the_whole_table(classes, side):
    rng = np.random.default_rng(0)
    pixels = 1e9 + rng.normal(0, 0.01, (*classes.shape, 2))
    image = gcut.Image.from_array(pixels, -1).with_spacing((3, 1, 0.5)[-classes.ndim :])
    result = replace(result_of(classes, image), foreground=rng.random(classes.shape) < 0.5)
    measured = image.masked(rng.random(classes.shape) < 0.7)
    found, whole = tiled(result, side).table(measured), result.table(measured)
    assert list(found) == list(whole)
    for name, column in whole.items():
        if name.startswith(("mean", "std", "sum")):
            assert found[name] == pytest.approx(column, rel=1e-12, nan_ok=True)
        elif name.startswith(("axis", "eccentricity")):  # Roots of sums that may be all but 0
            assert found[name] == pytest.approx(column, abs=1e-6)
        else:
            np.testing.assert_array_equal(found[name], column)


def test_a_tile_holds_only_its_own_regions():
    rimmed = np.array([[0, 7, 7, 0], [5, 2_000_000_000, 9, 9], [0, 0, 9, 0]], np.int32)
    tally = tally_tile(rimmed, (40, 50))
    assert tally.labels.tolist() == [9, 2_000_000_000]
    assert tally.starts.tolist() == [[40, 51], [40, 50]]
    assert tally.links.tolist() == [[1, 1, 0], [0, 0, 0]]
