from pathlib import Path

import numpy as np

import gcut
from tests import scenes


def test_a_file_of_version_1_opens_whole():
    """It holds `segment(..., "kmeans", mask=..., spacing=(2, 1)).at(3)` of clean quadrants."""
    result = gcut.load(Path(__file__).parent / "saved" / "version-1.gcut.npz")
    quadrants = scenes.quadrants(32)
    quadrants[:4, :4] = 0
    np.testing.assert_array_equal(result.labels, np.array([0, 1, 2, 3, 2])[quadrants])
    np.testing.assert_array_equal(result.classes, np.array([0, 2, 3, 1, 4])[quadrants])
    np.testing.assert_array_equal(result.at(4), quadrants)
    colours = np.vstack([(0, 0, 0), scenes.QUAD_COLOURS])
    np.testing.assert_array_equal(result.image.pixels, colours[quadrants])
    assert (result.image.spacing, result.settings["method"]) == ((2, 1), "kmeans")
    assert (result.derived["n_classes"], result.edits) == (4, ())
    np.testing.assert_array_equal(result.split(2), quadrants)
