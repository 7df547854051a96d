import numpy as np
import pytest
import rasterio.warp
from hypothesis import example, given
from scipy.ndimage import binary_dilation
from shapely.geometry import shape
from skimage.measure import regionprops

import gcut
from tests.results import result_of, tangle, tangled_volumes, tangles, tiled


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


_AS_IN_SKIMAGE = ("axis_major_length", "axis_minor_length", "solidity")
_STATISTICS = ("mean", "std", "min", "max", "median")


@given(tangles)
@example(np.kron(tangle((9, 12)), np.ones((3, 2), int)))
@example(tangle((40, 50)))
def test_shapes_and_values_agree_with_regionprops(classes):
    pixels = np.random.default_rng(0).integers(-99, 4000, classes.shape, np.int16)
    result = result_of(classes, gcut.Image.from_array(pixels))
    table = result.table(extra=["median", "solidity"])
    for row, region in enumerate(regionprops(result.labels, pixels)):
        for name in (*_AS_IN_SKIMAGE, "eccentricity", "perimeter_crofton"):
            assert table[name][row] == pytest.approx(region[name], abs=1e-6), name
        values = pixels[result.labels == region.label]
        for name in (*_STATISTICS, "sum"):
            assert table[f"{name}_grey"][row] == pytest.approx(getattr(np, name)(values)), name


def test_a_volumes_shapes_agree_with_regionprops():
    planes, rows, columns = np.ogrid[-6:7, -12:13, -15:16]
    classes = 1 + (9 * planes**2 + (rows - columns / 2) ** 2 + columns**2 / 2 < 100)
    classes[6, 12:, 15] = 1
    result = result_of(classes, gcut.Image.from_array(classes, None).with_spacing((3, 1, 0.5)))
    table = result.table(extra="solidity")
    for row, region in enumerate(regionprops(result.labels, spacing=(3, 1, 0.5))):
        for name in _AS_IN_SKIMAGE:
            assert table[name][row] == pytest.approx(region[name]), name


@pytest.mark.parametrize("spacing", [(1, 1), (0.5, 0.2)])
def test_a_disc_has_a_circularity_of_1(spacing):
    rows, columns = np.ogrid[-200:200, -200:200]
    classes = 1 + (np.hypot(rows * spacing[0], columns * spacing[1]) < 35)
    table = result_of(classes, gcut.Image.from_array(classes).with_spacing(spacing)).table()
    assert table["circularity"][1] == pytest.approx(1, abs=0.015)
    assert table["perimeter_crofton"][1] == pytest.approx(70 * np.pi, rel=0.01)
    assert table["axis_minor_length"][1] == pytest.approx(70, rel=0.01)


def test_another_image_is_measured_where_it_has_values(tmp_path):
    result = result_of(np.repeat([[1, 1, 1, 2, 3]], 2, axis=0))
    other = np.repeat([[1, 5, np.nan, np.nan, 7]], 2, axis=0)
    np.save(tmp_path / "other.npy", other)
    forms = {"grey": [other, tmp_path / "other.npy"]}
    forms["band_1"] = [np.stack([-other, other] * 2, axis) for axis in (0, -1)]
    for band, given_as in forms.items():
        for table in (result.table(each, extra="median") for each in given_as):
            for name, expected in {"mean": 3, "median": 3, "min": 1, "sum": 12}.items():
                np.testing.assert_equal(table[f"{name}_{band}"][:2], [expected, np.nan])
            assert table["pixels"].tolist() == [6, 2, 2]
    with pytest.raises(gcut.InputError, match=r"\(2, 4\)"):
        result.table(other[:, 1:])
    with pytest.raises(gcut.OptionError, match="median, solidity"):
        result.table(extra="mode")


def test_a_region_that_touches_the_mask_is_on_the_edge():
    classes = np.pad(np.ones((12, 12), int), 2)
    classes[2:5, 4:7], classes[8:11, 8:11] = 2, 3
    result = result_of(classes)
    for each in (result, tiled(result, 4)):
        assert each.table()["on_edge"].tolist() == [True, True, False]
        assert each.objects().table()["on_edge"].tolist() == [True, False]


@pytest.mark.parametrize("wrap", [np.asarray, np.transpose, gcut.Image.from_array])
@pytest.mark.parametrize("tile_size", [None, 64])
def test_a_result_outlasts_changes_to_the_callers_array(wrap, tile_size, tmp_path, small_tiles):
    pixels = np.uint8(np.pad(np.full((20, 20), 100), 10) + 50)
    result = gcut.segment(wrap(pixels), tile_size=tile_size)
    pixels[:] = 0
    gcut.write(result, tmp_path / "a.gcut.npz")
    for each in (result, gcut.load(tmp_path / "a.gcut.npz")):
        assert each.table()["mean_grey"].tolist() == [50, 150]


@pytest.mark.parametrize(
    ("system", "box"),
    [
        ("EPSG:4326", (10, 50, 10.01, 50.01)),
        ("EPSG:4326", (-180, -90, 180, 90)),
        ("EPSG:3857", (1e6, 6e6, 1.001e6, 6.001e6)),
        ("EPSG:3857", (0, 0, 4e6, 1e7)),
    ],
)
def test_areas_are_those_on_the_ground(system, box, tmp_path):
    classes = np.repeat([1, 2, 2, 3], 30)[:, None].repeat(60, axis=1).astype(np.uint8)
    place = {"crs": system, "transform": rasterio.transform.from_bounds(*box, 60, 120)}
    with rasterio.open(
        tmp_path / "a.tif", "w", "GTiff", 60, 120, 1, dtype="uint8", **place
    ) as file:
        file.write(classes, 1)
    result = result_of(classes, gcut.read(tmp_path / "a.tif"))
    equal_area = "+proj=cea +ellps=WGS84 +over"
    shapes = (feature["geometry"] for feature in result.polygons()["features"])
    corners = (
        rasterio.warp.transform(system, equal_area, *np.transpose(s["coordinates"][0]))
        for s in shapes
    )
    expected = [np.ptp(x) * np.ptp(y) for x, y in corners]
    assert result.image.unit == "m"
    assert result.table()["area"] == pytest.approx(expected, rel=0.003)
