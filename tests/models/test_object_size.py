"""`object_size` in pixels and in the image's own unit."""

import numpy as np
import pytest

import gcut
from gcut.methods import Gcut
from gcut.types.units import Length
from tests.scenes import disc_field, noisy

DISCS = noisy(40 + 150 * disc_field(3, 64, 32), 3)[..., None]


@pytest.mark.parametrize(
    ("given", "spacing", "unit", "pixels"),
    [
        (30, None, None, 30),
        (np.float32(7.5), (2, 2), "µm", 7.5),
        ("30 px", (2, 2), "µm", 30),
        ("120m", (10, 10), "m", 12),
        (".12 km", (10, 10), "m", 12),
        ("8um", (250, 250), "nm", 32),
        ("8 µm", (0.25, 1), "µm", 16),
        ("8 microns", (2, 0.5, 0.5), "µm", 16),
        ("30.48m", (2, 2), "ft", 50),
    ],
)
def test_a_length_becomes_pixels(given, spacing, unit, pixels):
    image = gcut.Image(np.zeros((*[2] * len(spacing or "yx"), 1)), spacing=spacing, unit=unit)
    assert Length.of("object_size", given).in_pixels(image) == pytest.approx(pixels)


@pytest.mark.parametrize("given", [0, -3, np.nan, np.inf, True, "", "um", "8 furlongs", "3,5", [8]])
def test_what_is_no_length_is_refused_at_once(given):
    with pytest.raises(gcut.OptionError, match="object_size must be a positive number of pixels"):
        Gcut(object_size=given)


@pytest.mark.parametrize("spacing", [None, (2, 2)])
def test_a_unit_needs_an_image_that_has_one(spacing):
    with pytest.raises(gcut.OptionError, match="does not say how large its pixels are"):
        gcut.segment(gcut.Image(DISCS, spacing=spacing), Gcut(object_size="8um"))


@pytest.mark.parametrize(
    "settings", [*({"model": m} for m in ("objects", "photo")), {"cues": "plain"}]
)
def test_one_setting_carries_from_scene_to_scene(settings):
    for step in (1, 2):
        image = gcut.Image(DISCS[::step, ::step], spacing=(step / 4, step / 4), unit="µm")
        result = gcut.segment(image, Gcut(object_size="8um", **settings))
        assert result.derived["object_size"] == pytest.approx(32 / step)
        assert (result.settings["object_size"], result.n_regions) == ("8um", 10)


@pytest.mark.parametrize("size", [1e-6, 1e12])
@pytest.mark.parametrize("model", ["photo", "objects", "overhead"])
def test_an_absurd_size_still_gives_regions(model, size):
    labels = gcut.segment(gcut.Image(DISCS[:50, :70]), Gcut(model=model, object_size=size)).labels
    assert (labels.shape, labels.min()) == ((50, 70), 1)


@pytest.mark.parametrize("width", [16, 200])
def test_the_recorded_size_is_near_the_true_one(width):
    image = noisy(50 + 120 * disc_field(2, width * 3 // 2, width), 6)
    result = gcut.segment(image, Gcut(model="objects"))
    assert result.derived["object_size"] == pytest.approx(width, rel=0.2)
