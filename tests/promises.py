"""Checks of what every result promises."""

import numpy as np
from skimage.measure import label

from tests import scenes


def assert_sound(result, valid):
    """Promises 1 and 2."""
    labels, classes = result.labels, result.classes
    assert labels.dtype == classes.dtype == np.int32
    assert labels.max() == result.n_regions
    np.testing.assert_array_equal(labels > 0, valid)
    # scikit-image numbers face-connected pieces from 1, without gaps and in raster order.
    np.testing.assert_array_equal(labels, label(labels, connectivity=1))
    np.testing.assert_array_equal(classes > 0, valid)
    np.testing.assert_array_equal(np.asarray(result), labels)


def assert_markers_are_apart(result, markers):
    is_marked = (markers > 0) & (result.labels > 0)
    pairs = np.unique([result.labels[is_marked], markers[is_marked]], axis=1)
    assert len(set(pairs[0])) == pairs.shape[1]


def is_nested(fine, coarse):
    return scenes.agreement(fine.labels, coarse.labels) == 1


def touching_pairs(labels):
    pairs = set()
    for axis in range(labels.ndim):
        turned = np.moveaxis(labels, axis, 0)
        pairs |= set(zip(turned[:-1].ravel().tolist(), turned[1:].ravel().tolist(), strict=True))
    return sorted((a, b) for a, b in pairs if a and b and a != b)
