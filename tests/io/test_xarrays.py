import numpy as np
import pytest
from rasterio import CRS

import gcut
from gcut.io.reading import as_image
from tests.results import tangle

xarray = pytest.importorskip("xarray")
BANDS = np.random.default_rng(0).integers(1, 3000, (4, 20, 3)).astype(np.int16)


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("order", [("band", "y", "x"), ("x", "band", "y")])
def test_names_fill_value_packing_and_place(order, lazy):
    used = tangle((20, 3)) > 0
    system = ((), 0, {"crs_wkt": CRS.from_epsg(32633).to_wkt()})
    coords = {"band": list("abcd"), "y": -5 - 10 * np.arange(20), "x": [500_005, 500_015, 500_025]}
    array = xarray.DataArray(np.where(used, BANDS, -9999), coords, ("band", "y", "x"))
    array = array.assign_attrs(_FillValue=-9999, scale_factor=0.5).assign_coords(spatial_ref=system)
    array = array.transpose(*order).expand_dims("time")
    image = as_image(array.chunk() if lazy else array, None, "auto")
    assert (image.is_lazy, image.band_names, image.spacing) == (lazy, tuple("abcd"), (10, 10))
    assert image.georeference[:2] == ((10, 0, 500_000, 0, -10, 0), 32633)
    assert np.array_equal(image.loaded().valid, used)
    assert np.array_equal(image.loaded().pixels[used], BANDS[:, used].T / 2)


def test_packed_values_in_a_zarr(tmp_path):
    array = xarray.DataArray(BANDS[0] / 2, dims=("y", "x"), name="a")
    packing = {"a": {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1}}
    array.to_zarr(tmp_path / "a.zarr", encoding=packing, consolidated=False)
    assert np.array_equal(gcut.read(tmp_path / "a.zarr").pixels[..., 0], array)


def test_which_axis_holds_what():
    def shape(*dims, channel_axis="auto"):
        return as_image(xarray.DataArray(BANDS, dims=dims), None, channel_axis).pixels.shape

    assert shape("z", "y", "x") == (4, 20, 3, 1)
    assert shape("variable", "lat", "lon") == shape("channel", "north", "east") == (20, 3, 4)
    assert shape("a", "b", "d") == (4, 20, 3)
    assert shape("a", "y", "x", channel_axis=None) == (4, 20, 3, 1)
    with pytest.raises(gcut.InputError, match=r"isel\(time=0\)"):
        shape("time", "y", "x")
