"""What xarray and OME-Zarr mean by their metadata."""

import base64
import struct

import numpy as np
import pytest
import zarr

import gcut
from tests.results import result_of, tangle
from tests.stores import save_ome_zarr

CLASSES = tangle((20, 300))


@pytest.mark.parametrize(
    ("dtype", "zarr_format", "options"),
    [
        ("i2", 2, {"fill_value": -9999, "attributes": {"_ARRAY_DIMENSIONS": ["y", "x"]}}),
        ("i2", 3, {"attributes": {"_FillValue": -9999}}),
        (
            "f4",
            3,
            {"attributes": {"_FillValue": base64.b64encode(struct.pack("<d", -9999)).decode()}},
        ),
    ],
)
def test_a_data_set_of_xarray(tmp_path, dtype, zarr_format, options):
    group = zarr.create_group(tmp_path / "a.zarr", zarr_format=zarr_format)
    group.create_array("x", data=np.arange(300))
    group.create_array("height", data=np.where(CLASSES, CLASSES, -9999).astype(dtype), **options)
    for lazy in (False, True):
        assert np.array_equal(gcut.read(tmp_path / "a.zarr", lazy=lazy).loaded().valid, CLASSES > 0)


@pytest.mark.parametrize(
    ("zarr_format", "attributes"),
    [(3, {}), (2, {"_ARRAY_DIMENSIONS": ["y", "x"]}), (3, {"_FillValue": "NaN"})],
)
def test_a_fill_value_of_zero_masks_nothing(tmp_path, zarr_format, attributes):
    options = {"fill_value": 0, "zarr_format": zarr_format, "attributes": attributes}
    zarr.create_array(tmp_path / "a.zarr", data=CLASSES, **options)
    assert gcut.read(tmp_path / "a.zarr").valid is None


@pytest.mark.parametrize("has_units", [False, True])
def test_labels_lie_over_a_translated_image(tmp_path, has_units):
    group = zarr.open_group(save_ome_zarr(tmp_path / "a.zarr", CLASSES[None], "cyx", (1, 2, 4)))
    ome = group.attrs["ome"]
    multiscale = ome["multiscales"][0]
    steps = multiscale["datasets"][0]["coordinateTransformations"]
    steps.append({"type": "translation", "translation": [0, 10, -6]})
    multiscale["coordinateTransformations"] = [
        {"type": "scale", "scale": [1, 0.5, 0.5]},
        {"type": "translation", "translation": [0, 100, 0]},
    ]
    for axis in () if has_units else multiscale["axes"]:
        axis.pop("unit", None)
    group.attrs["ome"] = ome

    gcut.write(result_of(CLASSES, gcut.read(tmp_path / "a.zarr")), tmp_path / "a.gcut.npz")
    gcut.write(gcut.load(tmp_path / "a.gcut.npz"), tmp_path / "labels.zarr")
    levels = zarr.open_group(tmp_path / "labels.zarr").attrs["ome"]["multiscales"][0]["datasets"]
    assert [level["coordinateTransformations"] for level in levels] == [
        [{"type": "scale", "scale": scale}, {"type": "translation", "translation": [105, -3]}]
        for scale in ([1, 2], [2, 4])
    ]
