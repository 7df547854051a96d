"""Volumes from every format that holds them."""

import numpy as np
import pytest
import tifffile
import zarr

import gcut
from gcut.io.masks import read_mask
from gcut.io.reading import as_image, read_labels
from tests.stores import save_ome_zarr

SERIES = np.random.default_rng(0).integers(0, 4096, (2, 5, 2, 16, 24), np.uint16)  # TZCYX
VOLUME = np.moveaxis(SERIES[1], 1, -1)
GREY = VOLUME[..., 0]
IMAGEJ = {"imagej": True, "resolution": (4, 2)}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_bare(name, array):
    if name.endswith(".npy"):
        np.save(name, array)
    elif name.endswith(".zarr"):
        zarr.create_array(name, data=array)
    else:
        tifffile.imwrite(name, array, metadata=None if name == "pages.tif" else {})
    return name


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_ome_tiff(compression):
    metadata = {"axes": "CZYX", "Channel": {"Name": ["DAPI", "GFP"]}, "PhysicalSizeZUnit": "nm"}
    metadata |= {"PhysicalSizeZ": 3000, "PhysicalSizeY": 0.5, "PhysicalSizeX": 0.25}
    stored = np.moveaxis(VOLUME, -1, 0)
    tifffile.imwrite("a.ome.tif", stored, metadata=metadata, compression=compression)
    image = gcut.read("a.ome.tif")
    assert np.array_equal(image.pixels, VOLUME)
    assert (image.spacing, image.unit, image.band_names) == ((3, 0.5, 0.25), "µm", ("DAPI", "GFP"))
    plane = gcut.read("a.ome.tif", plane=2, bands="gfp")
    assert np.array_equal(plane.pixels[..., 0], VOLUME[2, ..., 1])
    assert plane.spacing == (0.5, 0.25)


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({"unit": "um", "spacing": 3}, ((3, 0.5, 0.25), "µm")),
        ({"unit": "um", "spacing": -3}, ((3, 0.5, 0.25), "µm")),
        ({"unit": "um"}, ((1, 0.5, 0.25), "µm")),
        ({"unit": "um", "zunit": "mm", "spacing": 0.003}, ((3, 0.5, 0.25), "µm")),
        ({"spacing": 3}, ((3, 0.5, 0.25), None)),
        ({}, (None, None)),
    ],
)
def test_imagej_calibration(metadata, expected):
    tifffile.imwrite("a.tif", SERIES[1], metadata={"axes": "ZCYX", **metadata}, **IMAGEJ)
    image = gcut.read("a.tif")
    assert np.array_equal(image.pixels, VOLUME)
    assert (image.spacing, image.unit) == expected


def test_no_depth_is_made_up_for_an_ome_tiff():
    metadata = {"axes": "ZYX", "PhysicalSizeY": 0.5, "PhysicalSizeX": 0.5}
    tifffile.imwrite("a.ome.tif", GREY, metadata=metadata)
    assert gcut.read("a.ome.tif").spacing is None


@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_ome_zarr(version):
    stored = SERIES.swapaxes(1, 2)
    save_ome_zarr("a.zarr", stored, "tczyx", (9, 1, 3, 0.5, 0.25), version, ("DAPI", "GFP"))
    with pytest.raises(gcut.InputError, match=r"10 planes.*TCZYX.*--time N"):
        gcut.read("a.zarr")
    image = gcut.read("a.zarr", time=1)
    assert np.array_equal(image.pixels, VOLUME)
    assert (image.spacing, image.unit, image.band_names) == ((3, 0.5, 0.25), "µm", ("DAPI", "GFP"))
    assert np.array_equal(gcut.read("a.zarr", plane=7).pixels, VOLUME[2])
    assert np.array_equal(gcut.read("a.zarr", time=1, plane=2).pixels, VOLUME[2])
    with pytest.raises(gcut.InputError, match="no time 2"):
        gcut.read("a.zarr", time=2)


def test_the_images_of_a_zarr_group_are_series():
    zarr.create_group("plate.zarr")
    for number in (2, 10):
        save_ome_zarr(f"plate.zarr/{number}", GREY + number, "zyx")
    with pytest.raises(gcut.InputError, match=r"2 separate images.*--series"):
        gcut.read("plate.zarr")
    assert np.array_equal(gcut.read("plate.zarr", series=1).pixels[..., 0], GREY + 10)


@pytest.mark.parametrize(
    ("labels", "is_rgb"), [((), True), ("012", True), (["DAPI", *"ab"], False)]
)
def test_three_nameless_channels_of_8_bits_are_colours(labels, is_rgb):
    save_ome_zarr("a.zarr", GREY[:3].astype(np.uint8), "cyx", labels=labels)
    assert gcut.read("a.zarr").is_rgb == is_rgb


def test_a_zarr_arrays_own_names_tell_its_axes():
    array = zarr.create_array({}, data=SERIES[1], dimension_names=["z", "c", "y", "x"])
    assert np.array_equal(as_image(array, None, "auto").pixels, VOLUME)


@pytest.mark.parametrize("name", ["a.npy", "a.tif", "pages.tif", "a.zarr"])
def test_an_unnamed_stack_is_a_volume_only_if_one_says_so(name):
    with pytest.raises(gcut.InputError, match=r"--volume \(channel_axis=None\) or --spacing Z,Y,X"):
        gcut.read(save_bare(name, GREY))
    assert np.array_equal(gcut.read(name, channel_axis=None).pixels[..., 0], GREY)
    assert np.array_equal(read_labels(name), GREY)
    assert np.array_equal(read_mask(name), GREY != 0)


@pytest.mark.parametrize("name", ["a.npy", "a.tif", "a.zarr"])
def test_four_axes_and_a_channel_axis_are_a_volume(name):
    assert np.array_equal(gcut.read(save_bare(name, SERIES[1]), channel_axis=1).pixels, VOLUME)


@pytest.mark.parametrize("name", ["a.npy", "a.tif", "pages.tif"])
@pytest.mark.parametrize("axis", [None, -1])
def test_a_stack_of_colour_pictures(name, axis):
    colours = np.stack([GREY, GREY // 2, GREY // 3], axis=-1).astype(np.uint8)
    image = gcut.read(save_bare(name, colours), channel_axis=axis)
    assert image.is_rgb
    assert np.array_equal(image.pixels, colours)


def test_four_slices_that_tifffile_took_for_colours():
    tifffile.imwrite("a.tif", GREY[:4], photometric="rgb", planarconfig="separate")
    assert np.array_equal(gcut.read("a.tif", channel_axis=None).pixels[..., 0], GREY[:4])


@pytest.mark.parametrize(("axes", "channel_axis"), [("TYX", "auto"), ("TYX", None), ("TZYX", 1)])
def test_time_is_never_depth(axes, channel_axis):
    stored = GREY if axes == "TYX" else SERIES[1]
    tifffile.imwrite("a.tif", stored, metadata={"axes": axes}, **IMAGEJ)
    with pytest.raises(gcut.InputError, match=r"5 planes.*axes T"):
        gcut.read("a.tif", channel_axis=channel_axis)
    assert gcut.read("a.tif", channel_axis=channel_axis, time=4).shape == (16, 24)


def test_the_limit_counts_every_slice():
    with pytest.raises(gcut.InputError, match=r"24 x 16 x 5 pixels .* --max-pixels 1920"):
        gcut.read(save_bare("a.npy", GREY), channel_axis=None, max_pixels=1000)
