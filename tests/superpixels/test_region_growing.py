import heapq
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from skimage import data

import gcut
from gcut.superpixels.region_growing import grow
from tests import scenes


def plain_growing(seeds, normalised):
    """Adams and Bischof's algorithm, from seeds numbered from 1."""
    regions, waiting, queued, ticks = seeds.copy(), [], set(), count()

    def neighbours(pixel):
        for axis, step in np.ndindex(seeds.ndim, 2):
            other = (*pixel[:axis], pixel[axis] + 2 * step - 1, *pixel[axis + 1 :])
            if 0 <= other[axis] < seeds.shape[axis]:
                yield other

    def distance(pixel, region):
        members = normalised[regions == region]
        mean = members.sum(axis=0) * (1 / len(members))
        return int(np.sqrt(np.mean((normalised[pixel] - mean) ** 2)))

    def queue_around(pixel):
        for other in neighbours(pixel):
            if not regions[other] and other not in queued:
                queued.add(other)
                entry = distance(other, regions[pixel]), next(ticks), other, regions[pixel]
                heapq.heappush(waiting, entry)

    for pixel in np.argwhere(seeds):
        queue_around(tuple(pixel))
    while waiting:
        *_, pixel, region = heapq.heappop(waiting)
        rivals = [region, *(regions[other] for other in neighbours(pixel) if regions[other])]
        regions[pixel] = min(rivals, key=lambda rival: distance(pixel, rival))
        queue_around(pixel)
    return regions


@settings(max_examples=40)
@given(array_shapes(min_dims=2, max_dims=3, max_side=7), st.integers(1, 3), st.integers(0, 2**31))
def test_growing_agrees_with_a_plain_reference(shape, n_bands, seed):
    rng = np.random.default_rng(seed)
    normalised = rng.integers(0, 256, (*shape, n_bands), np.uint8)
    seeds, owners = np.zeros((2, *shape), np.int32)
    places = np.unique(rng.integers(seeds.size, size=5))
    seeds.put(places, np.arange(len(places)) % 3 + 1)
    grow(owners, 1, places, seeds.take(places) - 1, normalised, tolerance=1)
    np.testing.assert_array_equal(owners, plain_growing(seeds, normalised))


@pytest.mark.parametrize("method", ["region-growing", "snake"])
@pytest.mark.parametrize("size", [100, 700])
def test_a_faint_disc_is_found_from_one_dot(method, size):
    disc = scenes.disc(size, size / 3)
    result = gcut.segment(scenes.noisy(90 + 50 * disc, 15), method, markers=scenes.dots(disc) == 2)
    assert np.mean((result.classes == 1) == disc) > 0.99


def test_a_snake_finds_one_coin_among_many_in_any_thread():
    markers = np.zeros(data.coins().shape, int)
    markers[120:128, 150:160] = 1
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(
            lambda _: gcut.segment(data.coins(), "snake", markers=markers).classes, range(3)
        )
    rows, columns = np.nonzero(first == 1)
    radius = np.hypot(rows - rows.mean(), columns - columns.mean()).max()
    assert 17 < radius < 22
    assert len(rows) > 0.8 * np.pi * radius**2
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize("method", ["gcut", "snake"])
def test_touching_cells_are_parted_at_their_neck(method):
    rows, columns = np.indices((64, 96))
    truth = (np.hypot(rows - 32, np.abs(columns - 47.5) - 15) < 17) * (1 + (columns > 47)) + 1
    image = scenes.noisy(50 + 120 * (truth > 1), 10)
    classes = gcut.segment(image, method, markers=scenes.dots(truth)).classes
    assert np.mean((classes == truth)[truth > 1]) > 0.95
