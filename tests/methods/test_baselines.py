"""What is particular to the classic methods and to GeNCut. The contract suite does the rest."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from skimage import data
from skimage.filters import threshold_otsu
from skimage.segmentation import felzenszwalb

import gcut
from gcut.cuts.locus import Affinities, Evolution, decode, evolve, weighted_ncut
from gcut.hierarchy.small_regions import merge_small_regions
from gcut.methods.baselines.felzenszwalb import felzenszwalb_regions
from gcut.methods.baselines.mean_shift import _climb_rows, _scaled_lines, _Window
from gcut.methods.baselines.settings import KMeans, Threshold
from gcut.methods.genetic.settings import GenCut
from gcut.metrics import covering
from gcut.preprocess.gaussian import blurred
from gcut.preprocess.otsu import otsu_tables
from tests import scenes

OURS = ["threshold", "kmeans", "mean-shift", "felzenszwalb", "gencut", "c-gencut"]


@pytest.mark.parametrize("method", OURS)
def test_noise_is_one_region_and_stripes_are_counted(method):
    assert gcut.segment(scenes.noisy(np.full((64, 64), 128), 10), method).n_regions == 1
    assert gcut.segment(scenes.noisy(scenes.stripes(9), 5), method).n_regions == 9


@pytest.mark.parametrize("method", OURS)
def test_blurred_boundaries_leave_no_slivers(method):
    image, truth = scenes.random_scene(4, seed=1, shape=(256, 256), deviation=0)
    result = gcut.segment(scenes.noisy(gaussian_filter(1.0 * image, 0.7), 2), method)
    assert result.n_regions == 4
    assert covering(result, truth) > 0.97


@pytest.mark.parametrize("method", ["threshold", "kmeans"])
def test_a_line_drawing_keeps_its_lines(method):
    drawing = np.full((100, 100), 255)
    drawing[:, 40:42] = 0
    assert gcut.segment(drawing, method).n_regions == 3


def test_two_classes_are_otsus():
    image = data.camera()[::4, ::4].copy()
    image[:2, :2], image[:2, 2:4] = 0, 255  # The full range, so that nothing is stretched
    result = gcut.segment(image, Threshold(n_classes=2, least_area=0))
    np.testing.assert_array_equal(result.classes, 1 + (image > threshold_otsu(image)))


@given(st.lists(st.integers(0, 255), min_size=1, max_size=8))
def test_no_thresholds_leave_less_error_than_otsus(values):
    normalised = np.uint8(values)

    def error_of(classes):
        return sum(normalised[classes == c].var() * np.mean(classes == c) for c in set(classes))

    for n_thresholds, (table, error) in enumerate(otsu_tables(normalised)):
        choices = combinations(np.unique(normalised), n_thresholds)
        least = min(error_of(np.searchsorted(choice, normalised)) for choice in choices)
        assert (error, error_of(table[normalised])) == pytest.approx((least, least), abs=1e-6)
        assert set(table[normalised]) == set(range(n_thresholds + 1))


@pytest.mark.parametrize("scale", [20.0, 300.0])
def test_felzenszwalbs_regions_are_scikit_images(scale):
    smooth = gaussian_filter(np.float32(data.chelsea()[::4, ::4]), 0.8, axes=(0, 1))
    ours = felzenszwalb_regions(list(np.moveaxis(smooth, -1, 0)), None, scale)
    theirs = felzenszwalb(smooth / 255, scale, sigma=0, min_size=0)
    assert covering(ours, theirs) > 0.999


@given(st.lists(st.integers(1, 20), min_size=1, max_size=3), st.floats(0, 4))
def test_the_blur_is_scipys(shape, width):
    values, widths = np.random.default_rng(0).random(shape), [width, 0.6, 1.5][: len(shape)]
    np.testing.assert_allclose(blurred(values, widths), gaussian_filter(values, widths), atol=1e-5)


@pytest.mark.parametrize("method", ["threshold", "kmeans"])
def test_a_class_may_be_several_regions(method):
    result = gcut.segment(scenes.stripes(5), method)
    assert (result.n_regions, result.derived["n_classes"]) == (5, 2)
    np.testing.assert_array_equal(result.classes, 1 + (scenes.stripes(5) > 100))


def test_kmeans_gives_the_classes_asked_for():
    assert gcut.segment(data.astronaut()[::8, ::8], KMeans(n_classes=6)).classes.max() == 6


def test_a_speck_joins_the_neighbour_most_like_it():
    greys = scenes.stripes(2, height=40)
    greys[5:7, 19:21] = 170
    cleared = merge_small_regions(greys, greys[..., None], None, least_area=5)
    np.testing.assert_array_equal(cleared, np.where(greys == 170, 180, greys))


@pytest.mark.parametrize("radius", [3, 9])
def test_mean_shift_follows_its_definition(radius):
    colours = np.random.default_rng(0).normal(0, 0.8, (9, 21, 2)).astype(np.float32)
    scaled, window = _scaled_lines(colours, None, 1, 1), _Window.of(radius, (1, 1))
    modes, nobody = np.full_like(colours, np.nan), window.lines[:0].copy()
    _climb_rows(scaled, window, nobody, 0, 9, modes[None])
    places = np.moveaxis(np.indices((9, 21)), 0, -1)
    for start in np.ndindex(9, 21):
        place, colour, shift = np.array(start), colours[start], 1
        for _ in range(20):
            if shift >= 0.01:
                near = np.linalg.norm(places - place, axis=-1) <= radius
                near &= np.linalg.norm(colours - colour, axis=-1) <= 1
                centre, mean = places[near].mean(axis=0), colours[near].mean(axis=0)
                shift = np.sum((centre - place) ** 2) / radius**2 + np.sum((mean - colour) ** 2)
                place, colour = np.floor(centre + 0.5), mean
        np.testing.assert_allclose(modes[start], colour, atol=1e-5)


def random_graph(seed, size):
    upper = np.triu(np.random.default_rng(seed).random((size, size)))
    dense, edges = upper + upper.T, np.argwhere(np.triu(upper, 1)).astype(np.int32)
    return dense, Affinities(edges, dense[tuple(edges.T)], dense.sum(axis=1))


@given(st.integers(0, 999), st.lists(st.integers(0, 3), min_size=7, max_size=7))
def test_the_fitness_is_equation_7(seed, regions):
    (dense, graph), regions = random_graph(seed, 7), np.int32(regions)
    expected = 0
    for inside in (regions == region for region in np.unique(regions)):
        cut, inner = dense[inside][:, ~inside].sum(), dense[inside][:, inside].sum()
        expected += cut and cut / (inner + cut) + cut / (dense.sum() - inner + cut)
    assert weighted_ncut(graph, regions) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_what_brute_force_finds(seed):
    options = [[1], [0], [3], [2], [0, 2], [1, 4, 6], [3, 5, 7], [2, 4, 6], [0, 7]]
    allowed = np.int32([(node, other) for node, others in enumerate(options) for other in others])
    _, graph = random_graph(seed, 9)
    best = min(weighted_ncut(graph, decode(np.int32(genes))) for genes in product(*options))
    regions, cost = evolve(
        graph, allowed, Evolution(20, 30, 0.9, 0.5, 0.1), np.random.default_rng(0)
    )
    assert cost == weighted_ncut(graph, regions) == pytest.approx(best)


def test_gencut_works_with_every_pixels_gene_free():
    result = gcut.segment(scenes.stripes(3), GenCut(most_genes=10**6, generations=3))
    assert (result.derived["n_genes"], result.n_regions) == (64 * 60, 3)


def test_only_c_gencut_sees_colour_and_texture():
    right = np.indices((64, 96))[1] >= 48
    hues = scenes.noisy(np.where(right[..., None], (190, 90, 90), (60, 139, 60)), 3)
    hues[:2, :2], hues[:2, 2:4] = 0, 255
    grain = 128 + 40 * right * (np.indices(right.shape).sum(axis=0) % 2 * 2 - 1)
    for image in (hues, scenes.noisy(grain, 2)):
        assert covering(gcut.segment(image, "c-gencut"), right) > 0.9
        assert covering(gcut.segment(image, "gencut"), right) < 0.9
