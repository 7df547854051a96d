import os
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import dask
import dask.array as da
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data
from skimage.measure import label

import gcut
from gcut.methods import Gcut
from gcut.methods.default.steps import _sample
from gcut.models.network import Network
from gcut.preprocess.sample import FLAT_REACH, Sample
from gcut.tiling.dask_tiler import DaskTiler
from gcut.tiling.grid import Grid
from tests import scenes

pytestmark = pytest.mark.usefixtures("small_tiles")


def quad(size, deviation=6):
    return scenes.noisy(scenes.QUAD_COLOURS[scenes.quadrants(size) - 1], deviation)


def field():
    return scenes.noisy(60 + 120 * scenes.disc_field(10, 36, 18), 8)


def balls():
    ball = np.linalg.norm(np.indices((18, 18, 18)) - 8.5, axis=0) <= 5.5
    return scenes.noisy(60 + 120 * np.tile(ball, (3, 4, 4)), 10)


def fifth_band():
    bands = np.random.default_rng(0).normal(100, 5, (256, 256, 5))
    bands[:, 128:, 4] += 40
    return bands


def speck():
    picture = np.full((1400, 1400), 60)
    picture[1200:1216, 300:316] = 200
    return scenes.noisy(picture, 4)


def holed(size):
    mask = np.ones((size, size), bool)
    mask[: size // 3, : size * 3 // 5] = mask[size * 3 // 4] = False
    return mask


def adjusted_rand_index(first, second):
    def pairs(labels):
        counts = np.unique(labels, return_counts=True)[1].astype(float)
        return counts @ (counts - 1)

    both, one, other = map(pairs, (first.astype(np.int64) << 32 | second, first, second))
    chance = one * other / (first.size * (first.size - 1))
    return 1 if one == other == both else (both - chance) / ((one + other) / 2 - chance)


def sound_labels(result, valid=True):
    assert isinstance(result.labels, da.Array)
    labels = np.asarray(result)
    assert labels.dtype == np.int32
    assert labels.max() == result.n_regions
    assert ((labels > 0) == valid).all()
    np.testing.assert_array_equal(labels, label(labels, connectivity=1))
    return labels


SCENES = {
    "quadrants on the seams": (lambda: quad(256), {}, 4, (64, 96)),
    "flat quadrants": (lambda: quad(256, 0), {}, 4, (64, 96)),
    "shrunk quadrants": (lambda: quad(1024), {}, 4, (256, 608)),
    "cells": (lambda: scenes.random_scene(8, 1, (320, 384))[0], {}, 8, (64, 150)),
    "field": (field, {}, 101, (120, 160)),
    "speck": (speck, {}, 2, (700,)),
    "noise": (lambda: scenes.noisy(np.full((256, 256), 100), 10), {}, 1, (64, 96)),
    "blank": (lambda: np.full((256, 256), 7), {}, 1, (64,)),
    "masked tiles": (lambda: quad(256), {"mask": holed(256)}, 6, (64, 96)),
    "masked and shrunk": (lambda: quad(1024), {"mask": holed(1024)}, 6, (128, 608)),
    "fifth band": (fifth_band, {"channel_axis": -1}, 2, (64, 96)),
    "balls": (balls, {"spacing": (1.5, 1, 1)}, 49, (32,)),
    "plain cues": (lambda: quad(256), {"method": gcut.methods.Gcut(cues="plain")}, 4, (96,)),
}


@pytest.mark.parametrize("name", list(SCENES))
def test_tiles_give_the_regions_of_the_whole(name):
    draw, options, count, tile_sizes = SCENES[name]
    image = draw()
    whole = gcut.segment(image, **options).labels
    for tile_size in tile_sizes:
        result = gcut.segment(image, tile_size=tile_size, **options)
        assert result.labels.npartitions > 1
        assert result.n_regions == count
        assert adjusted_rand_index(sound_labels(result, whole > 0), whole) >= 0.99


def test_tiles_that_reduce_their_cells_give_the_same_regions(monkeypatch):
    method = Gcut(model="photo", object_size=18)
    kept = gcut.segment(field(), method, tile_size=128)
    monkeypatch.setattr("gcut.methods.default.oversegmentation._LEAST_KEPT", 0)
    reduced = gcut.segment(field(), method, tile_size=128)
    assert reduced.scales.n_leaves < kept.scales.n_leaves / 3
    assert adjusted_rand_index(sound_labels(reduced), np.asarray(kept)) > 0.999


@settings(max_examples=10)
@given(st.integers(1, 130), st.integers(33, 130), st.integers(0, 99))
def test_any_shape_and_mask_give_sound_labels(height, width, seed):
    rng = np.random.default_rng(seed)
    pixels = rng.integers(256, size=(10, 10, 3)).repeat(13, 0).repeat(13, 1)[:height, :width]
    mask = (rng.random((5, 5)) < 0.7).repeat(26, 0).repeat(26, 1)[:height, :width]
    result = gcut.segment(pixels, mask=mask, tile_size=32)
    labels = sound_labels(result, mask)
    other = np.where(mask[..., None], pixels / 255, np.nan)
    np.testing.assert_array_equal(gcut.segment(other, tile_size=32, workers=1), labels)


@pytest.mark.parametrize("shape", [(130, 227), (3, 900), (40, 70, 65)])
def test_tiles_give_the_very_sample_of_the_whole(shape):
    rng = np.random.default_rng(0)
    image = gcut.Image(rng.integers(3, size=(*shape, 1)), rng.random(shape) < 0.6)
    parts = DaskTiler(1, 32).map(partial(_sample, image.valid.sum()), image, "", FLAT_REACH)
    np.testing.assert_equal(Sample.joined(parts), Sample.of(image))


def test_a_wholly_masked_image_has_no_regions():
    result = gcut.segment(quad(128), mask=np.zeros((128, 128), bool), tile_size=32, min_size=5)
    assert not sound_labels(result, False).any()


@pytest.mark.parametrize(("model", "size"), [("photo", 1100), ("overhead", 800), ("objects", 800)])
def test_real_pictures_keep_their_regions_in_the_smallest_tiles(monkeypatch, model, size):
    monkeypatch.undo()
    monkeypatch.setattr("gcut.methods.default.oversegmentation._LEAST_KEPT", 3000)
    photo = data.hubble_deep_field() if model == "objects" else data.immunohistochemistry()
    image = np.asarray(PIL.Image.fromarray(photo).resize((size, size)))
    whole, tiled = (gcut.segment(image, Gcut(model=model), tile_size=side) for side in (None, 1))
    assert tiled.derived["tile_size"] == 256
    count = min(200, whole.scales.n_leaves)
    labels = sound_labels(tiled.at(count))
    assert gcut.metrics.covering(labels, whole.at(count).labels) > 0.95


def test_no_network_sees_the_glass_or_the_empty_tiles_of_a_slide(monkeypatch):
    slide = scenes.noisy(np.full((360, 2688), 180), 1)
    slide[:, :360], slide[:, 1920:] = 240 - field(), 0
    widths, run = [], Network.run
    monkeypatch.setattr(
        Network, "run", lambda *a, **k: widths.append(a[1].shape[1]) or run(*a, **k)
    )
    result = gcut.segment(slide, Gcut(model="objects"), tile_size=384)
    assert sound_labels(result)[:, 360:1500].max() == 1
    assert result.objects().n_regions == 100
    assert sum(width > 384 for width in widths) <= 4  # Of seven, those that see some edge


def test_a_dask_array_gives_lazy_labels_whatever_its_chunks():
    for method in ("gcut", "kmeans"):
        result = gcut.segment(da.from_array(quad(128), (50, 31, 1)), method)
        np.testing.assert_array_equal(sound_labels(result), gcut.segment(quad(128), method))
    first, second = (
        np.asarray(gcut.segment(da.from_array(field(), chunks), tile_size=128))
        for chunks in ((7, 360), (100, 100))
    )
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("tile_size", [None, 96])
def test_a_masked_dask_array_keeps_its_mask(tile_size):
    pixels = np.where(holed(256)[..., None], quad(256), 1e9)
    result = gcut.segment(da.ma.masked_equal(da.from_array(pixels, 100), 1e9), tile_size=tile_size)
    expected = gcut.segment(pixels, mask=holed(256), tile_size=tile_size)
    np.testing.assert_array_equal(sound_labels(result, holed(256)), expected)


def test_a_dask_array_of_unknown_shape_is_refused():
    pixels = da.from_array(quad(64))
    with pytest.raises(gcut.InputError, match="compute_chunk_sizes"):
        gcut.segment(pixels[pixels[:, 0, 0] > 0])


def test_an_executor_can_be_the_scheduler():
    with ThreadPoolExecutor(2) as executor, dask.config.set(scheduler=executor):
        assert gcut.segment(quad(128), tile_size=64).n_regions == 4


def test_small_and_large_regions_are_both_kept(monkeypatch):
    monkeypatch.undo()
    picture = np.full((1536, 1536), 60)
    picture[100:700, 100:1400] = picture[900:1450, 100:900] = 180
    picture[1300:1500, 1300:1500] += 120 * scenes.disc_field(10, 20, 8)
    result = gcut.segment(scenes.noisy(picture, 6), Gcut(model="overhead"), tile_size=512)
    assert gcut.metrics.instance_f1(np.asarray(result), label(picture)) > 0.98


def test_a_shrunk_volume_keeps_the_proportions_of_its_voxels():
    truth = np.pad(scenes.balls((2, 3, 3), 30, 5, (3, 1, 1)) > 1, [(0, 0), (180, 181), (180, 181)])
    volume = scenes.noisy(60 + 100 * truth, 26)
    assert gcut.segment(volume, spacing=(3, 1, 1), tile_size=96).n_regions == 19


def test_only_the_default_method_takes_tiles():
    with pytest.raises(gcut.OptionError, match="only the method gcut"):
        gcut.segment(quad(128), "kmeans", tile_size=64)
    with pytest.raises(gcut.OptionError, match="pixels need tiles"):
        gcut.segment(da.zeros((40_000, 40_000), dtype=np.uint8), "ncut")


def test_a_tiled_result_does_what_one_in_memory_does():
    tiled = gcut.segment(field(), tile_size=128, spacing=(2, 3))
    loaded = pickle.loads(pickle.dumps(tiled)).loaded()
    for change in (lambda r: r, lambda r: r.at(7), lambda r: r.merge(1, 5), lambda r: r.split(1)):
        np.testing.assert_array_equal(change(tiled), change(loaded).labels)
    table, expected = tiled.table(), loaded.table()
    assert table.pop("neighbours").tolist() == expected.pop("neighbours").tolist()
    for name, column in expected.items():
        np.testing.assert_allclose(table[name], column)
    np.testing.assert_array_equal(tiled.overlay(), loaded.overlay())
    np.testing.assert_array_equal(tiled.boundary_strength(), loaded.boundary_strength())
    assert tiled.polygons() == loaded.polygons()


def test_a_count_and_a_least_size_hold_across_tiles():
    assert sound_labels(gcut.segment(quad(1024), tile_size=608, n_regions=5000)).max() == 5000
    labels = sound_labels(gcut.segment(data.coins(), tile_size=96, min_size=1500))
    assert np.bincount(labels.ravel())[1:].min() >= 1500


def test_the_count_has_no_16_bit_limit():
    islands = np.tile([[True, False], [False, False]], (260, 260))
    result = gcut.segment(quad(520), Gcut(model="overhead"), mask=islands, tile_size=384)
    assert result.labels.npartitions > 1
    assert result.n_regions == result.labels.max().compute() == 260**2


@given(st.integers(1, 300), st.integers(1, 300), st.integers(8, 64), st.integers(0, 8))
def test_windows_are_tiles_with_their_halo(height, width, side, halo):
    places = np.arange(height * width).reshape(height, width)
    grid = Grid.of(places.shape, side * 4, halo)
    for window, tile in zip(da.compute(*grid.windows(places)), grid.tiles(), strict=True):
        spans = [(start, start + size) for start, size in zip(tile.origin, tile.shape, strict=True)]
        assert np.array_equal(window[tile.core], places[*(slice(*span) for span in spans)])
        assert np.array_equal(
            window, places[*(slice(max(a - halo, 0), b + halo) for a, b in spans)]
        )


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_cluster_gives_the_local_labels_even_if_a_worker_is_killed(tmp_path):
    from distributed import Client, LocalCluster

    def read(block, block_id=None):
        """A middle tile is read for the survey, and next for its components."""
        if block_id == (1, 1):
            with (tmp_path / "reads").open("a") as file:
                print(os.getpid(), file=file)
            if len((tmp_path / "reads").read_text().split()) == 3:
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return block

    images = field(), quad(1024)
    expected = [np.asarray(gcut.segment(image, tile_size=128)) for image in images]
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster):
        results = [gcut.segment(da.from_array(image, 128), tile_size=128) for image in images]
        fragile = da.from_array(field(), 128).map_blocks(read, meta=field()[:0, :0])
        results.append(gcut.segment(fragile, tile_size=128))
        np.testing.assert_array_equal(results[0], expected[0])
    assert (tmp_path / "killed").exists()
    assert str(os.getpid()) not in (tmp_path / "reads").read_text().split()
    for result, labels in zip(results, [*expected, expected[0]], strict=True):
        np.testing.assert_array_equal(result, labels)
