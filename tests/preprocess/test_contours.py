import numpy as np
import pytest

from gcut.graph.offsets import ends, offsets_within
from gcut.preprocess.contours import contours, intervening_contour
from tests import scenes


def test_every_line_across_an_outline_is_stronger_than_any_other():
    disc = scenes.disc(48, 14)
    strengths = contours(np.float32(20 + 50 * disc)[..., None])
    for offset in offsets_within(3, disc.shape):
        near, far = ends(offset, disc.shape)
        strongest, crosses = intervening_contour(strengths, offset)[near], disc[near] != disc[far]
        assert strongest[crosses].min() > 0.4
        assert np.quantile(strongest[~crosses], 0.99) < strongest[crosses].min()


def test_a_line_meets_only_the_cracks_on_its_way():
    strengths = np.zeros((2, 5, 5), np.float32)
    strengths[1, 1, 2] = 0.5  # Between (1, 2) and (1, 3).
    for offset, starts in {(0, 2): [[1, 1], [1, 2]], (2, -1): [[0, 3]], (1, 0): []}.items():
        assert np.argwhere(intervening_contour(strengths, offset) == 0.5).tolist() == starts


def test_a_mask_makes_no_contour_beside_it_and_blocks_lines():
    valid = ~scenes.disc(32, 6)
    strengths = contours(np.float32(np.where(valid, 60, 0))[..., None], valid)
    assert strengths[np.isfinite(strengths)].max() < 0.01
    assert np.isinf(intervening_contour(strengths, (0, 20))[16, 5])


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1)])
def test_thin_pictures(shape):
    strengths = contours(np.ones((*shape, 3), np.float32))
    assert np.isfinite(strengths).sum() == max(shape) - 1
    assert np.isinf(intervening_contour(strengths, (3, -2))).all()
