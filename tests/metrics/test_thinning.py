import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage.morphology import thin

from gcut.metrics.thinning import thinned


@given(st.integers(1, 20), st.integers(1, 20), st.floats(0, 1), st.integers(0, 99))
def test_thinning_is_scikit_images(height, width, share, seed):
    marks = np.random.default_rng(seed).random((height, width)) < share
    np.testing.assert_array_equal(thinned(marks), thin(marks))
