import numpy as np
import pytest

import gcut
from gcut.preprocess.noise import holds_only_noise
from gcut.preprocess.pyramid_level import PyramidLevel
from tests import scenes


@pytest.mark.parametrize("shape", [(257, 513), (1, 5000), (65, 65, 65), (3, 129, 200)])
def test_noise_of_any_distribution_has_no_spot(shape):
    rng = np.random.default_rng(0)
    for values in (
        rng.normal(128, 25, shape).clip(0, 255),
        40 * rng.poisson(0.3, shape),
        255 * (rng.random(shape) < 0.002),
    ):
        assert holds_only_noise(PyramidLevel(values.astype(np.uint8)[..., None], None))


@pytest.mark.parametrize("contrast", [70, -70])
def test_one_small_ball_in_much_noise_is_found(contrast):
    ball = np.linalg.norm(np.indices((112, 112, 112)) - 50, axis=0) <= 4
    result = gcut.segment(scenes.noisy(128 + contrast * ball, 20), channel_axis=None)
    assert result.n_regions == 2
    assert (result.labels[ball] == 2).mean() > 0.8
