from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gcut
from gcut.measure.table import table_of
from gcut.measure.tally import combine, tally_tile
from tests.results import result_of, tangled_volumes, tangles


def tile_tallies(result, side):
    rimmed = np.pad(result.labels, 1)
    for origin in product(*(range(0, size, side) for size in result.labels.shape)):
        tile, with_rim = (tuple(slice(at, at + side + more) for at in origin) for more in (0, 2))
        yield tally_tile(rimmed[with_rim], result.image.pixels[tile], None, origin)


@given(tangles | tangled_volumes, st.integers(1, 7))
def test_tiles_add_up_to_the_whole_table_in_any_grouping(classes, side):
    pixels = 1e9 + np.random.default_rng(0).normal(0, 0.01, (*classes.shape, 2))
    image = gcut.Image.from_array(pixels, -1).with_spacing((3, 1, 0.5)[-classes.ndim :])
    result = result_of(classes, image)
    first, *others = tile_tallies(result, side)
    tiled = table_of(combine([combine([first]), *others][::-1]), image)
    whole = result.table()
    assert list(tiled) == list(whole)
    for name, column in whole.items():
        if name.startswith(("mean", "std")):
            assert tiled[name] == pytest.approx(column, rel=1e-12)
        else:
            assert tiled[name].tolist() == column.tolist()


def test_a_tile_holds_only_its_own_regions():
    rimmed = np.array([[0, 7, 7, 0], [5, 2_000_000_000, 9, 9], [0, 0, 9, 0]], np.int32)
    tally = tally_tile(rimmed, None, None, (40, 50))
    assert tally.labels.tolist() == [9, 2_000_000_000]
    assert tally.starts.tolist() == [[40, 51], [40, 50]]
    assert tally.faces.tolist() == [[1, 1], [2, 2]]
