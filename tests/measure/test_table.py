import numpy as np
import pytest
from hypothesis import given
from scipy.ndimage import binary_dilation
from shapely.geometry import shape
from skimage.measure import regionprops

import gcut
from tests.results import result_of, tangle, tangled_volumes, tangles


@given(tangles)
def test_every_column_matches_a_slow_reference(classes):
    pixels = np.random.default_rng(0).integers(0, 4000, (*classes.shape, 2), np.uint16)
    result = result_of(classes, gcut.Image.from_array(pixels, -1))
    table, labels = result.table(), result.labels
    assert {len(column) for column in table.values()} == {result.n_regions}
    for row, region in enumerate(regionprops(labels, pixels)):
        found = {name: column[row] for name, column in table.items()}
        inside = labels == region.label
        touched = set(labels[binary_dilation(inside)]) - {0, region.label}
        assert (found["label"], found["pixels"], found["area"]) == (
            row + 1,
            region.area,
            region.area,
        )
        assert (found["centroid_row"], found["centroid_column"]) == pytest.approx(region.centroid)
        assert tuple(found[f"box_{s}"] for s in ("top", "left", "bottom", "right")) == region.bbox
        assert found["perimeter"] == sum(np.diff(np.pad(inside, 1), axis=a).sum() for a in (0, 1))
        assert found["mean_band_1"] == pytest.approx(pixels[inside, 1].mean())
        assert found["std_band_0"] == pytest.approx(pixels[inside, 0].std())
        assert (found["n_neighbours"], found["neighbours"]) == (len(touched), (*sorted(touched),))


@given(tangled_volumes)
def test_a_volumes_columns_match_a_slow_reference(classes):
    spacing = np.array([3, 1, 0.5])
    result = result_of(classes, gcut.Image.from_array(classes, None).with_spacing(spacing))
    table, labels = result.table(), result.labels
    assert not {"area", "perimeter"} & set(table)
    for row, region in enumerate(regionprops(labels)):
        found = {name: column[row] for name, column in table.items()}
        inside = labels == region.label
        faces = [np.diff(np.pad(inside, 1), axis=axis).sum() for axis in range(3)]
        sides = ("front", "top", "left", "back", "bottom", "right")
        assert found["volume"] == 1.5 * region.area
        assert found["surface"] == np.dot(faces, (0.5, 1.5, 3))
        assert tuple(found[f"box_{side}"] for side in sides) == region.bbox
        centroid = np.array([found[f"centroid_{axis}"] for axis in ("plane", "row", "column")])
        assert centroid == pytest.approx(region.centroid)
        assert [found[f"centroid_{a}"] for a in "zyx"] == pytest.approx((centroid + 0.5) * spacing)
        assert set(found["neighbours"]) == set(labels[binary_dilation(inside)]) - {0, region.label}


def test_the_background_is_the_ground_and_its_pockets_however_small():
    classes = np.ones((40, 40), int)
    classes[2:38, 2:30] = 2  # Larger than the ground
    classes[5:9, 5:9] = 1  # A pocket
    classes[15:19, 5:9] = 3  # A nucleus
    classes[:3, 33:36] = 2
    table = result_of(classes).table()
    assert table["background"].tolist() == [True, False, False, True, False]
    assert table["on_edge"].tolist() == [True, True, False, False, False]


def test_an_object_fainter_than_the_noise_is_no_background():
    classes = np.pad(np.full((10, 10), 2), 10, constant_values=1)
    pixels = classes + np.random.default_rng(0).normal(0, 2, classes.shape)
    table = result_of(classes, gcut.Image.from_array(pixels)).table()
    assert table["background"].tolist() == [True, False]


def test_a_ground_that_was_cut_in_two_is_all_background():
    classes = np.repeat([[1, 1, 2]], 20, axis=0).repeat(10, axis=1)
    classes[5:9, 5:9] = 3
    pixels = 20 * (classes == 3) + np.random.default_rng(0).normal(0, 1, classes.shape)
    table = result_of(classes, gcut.Image.from_array(pixels)).table()
    assert table["background"].tolist() == [True, True, False]


def test_regions_side_by_side_have_no_background():
    assert not result_of(np.repeat([[1, 2, 2, 3]], 4, axis=0)).table()["background"].any()


def test_lengths_and_areas_follow_the_spacing():
    classes = np.ones((10, 20), int)
    classes[2:4, 5:10] = 2
    table = result_of(classes, gcut.Image.from_array(classes).with_spacing((3, 0.5))).table()
    found = [table[name][1] for name in ("pixels", "area", "perimeter", "centroid_x", "centroid_y")]
    assert found == [10, 15, 2 * (6 + 2.5), 3.75, 9]


def test_table_agrees_with_polygons_across_strips():
    result = result_of(np.kron(tangle((30, 40)), np.ones((11, 9), int)))
    table = result.table()
    shapes = [shape(feature["geometry"]) for feature in result.polygons()["features"]]
    assert table["area"].tolist() == [polygon.area for polygon in shapes]
    assert table["perimeter"].tolist() == [polygon.length for polygon in shapes]
    assert table["centroid_row"] + 0.5 == pytest.approx([polygon.centroid.y for polygon in shapes])


def test_a_large_offset_and_masked_junk_leave_the_deviation_exact():
    pixels = 1e9 + np.random.default_rng(0).normal(0, 0.01, (40, 40))
    pixels[0] = np.nan
    table = result_of(np.isfinite(pixels), gcut.Image.from_array(pixels)).table()
    assert table["std_grey"] == pytest.approx([pixels[1:].std()], rel=1e-6)
