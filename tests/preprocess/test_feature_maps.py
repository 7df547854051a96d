import numpy as np
import pytest

from gcut import InputError
from gcut.preprocess.feature_maps import checked_features, resampled


def test_many_bands_keep_the_distances_of_their_principal_components():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(6, 5, 3)) @ rng.normal(size=(3, 100)) * 1e200
    reduced, _ = checked_features(features, most_bands=4)
    found, given = (
        np.linalg.norm(x - x[0, 0], axis=-1) for x in (reduced, features.astype(float) / 1e200)
    )
    assert reduced.shape == (6, 5, 4)
    assert np.square(reduced).sum(axis=-1).mean() == pytest.approx(1)
    np.testing.assert_allclose(found / found.max(), given / given.max(), atol=1e-5)


def test_places_are_repeated_to_upsample_and_averaged_to_downsample():
    features, is_used = np.float32([[[1], [3]]]), np.ones((1, 2), bool)
    assert resampled(features, is_used, (2, 4))[..., 0].tolist() == [[1, 1, 3, 3]] * 2
    assert resampled(features, is_used, (1, 1)).item() == 2


def test_places_under_the_mask_have_no_effect():
    valid = np.repeat([True, True, False], 4) & np.ones((4, 1), bool)
    reduced, is_used = checked_features([[1, 5, np.nan]], valid)
    assert (reduced[0, :, 0].tolist(), is_used.tolist()) == ([-1, 1, 0], [[True, True, False]])


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (np.ones(5), "shape"),
        (np.ones((1, 3, 3, 2)), "shape"),
        (np.ones((3, 0, 2)), "shape"),
        ([[1, 2], [3]], "array"),
        ([["a"]], "real numbers"),
        ([[1, np.inf]], "NaN or infinity"),
    ],
)
def test_bad_features_are_named(features, message):
    with pytest.raises(InputError, match=message):
        checked_features(features)
