import io
import struct
import sys
import zlib

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageCms
import pytest
import tifffile

import gcut
from gcut.io.masks import read_mask
from gcut.io.reading import from_picture, read_labels
from tests.scenes import disc, quad, quadrants

STACK = np.random.default_rng(0).integers(0, 4096, (2, 3, 5, 16, 24), np.uint16)


@pytest.fixture
def saved(tmp_path):
    """Save pixels with tifffile, NumPy or Pillow, or bytes as they are."""

    def save(name, content, **options):
        path = tmp_path / name
        if isinstance(content, bytes):
            path.write_bytes(content)
        elif isinstance(content, PIL.Image.Image):
            content.save(path, **options)
        elif name.endswith(".tif"):
            tifffile.imwrite(path, content, **options)
        elif name.endswith(".npy"):
            np.save(path, content)
        else:
            PIL.Image.fromarray(content).save(path, **options)
        return path

    return save


@pytest.mark.parametrize(
    "options",
    [{"ome": True}, {"imagej": True}, {"imagej": True, "truncate": True}, {"compression": "zlib"}],
)
def test_a_plane_of_a_hyperstack_comes_with_its_channels(saved, options):
    path = saved("stack.tif", STACK, metadata={"axes": "TZCYX"}, **options)
    with pytest.raises(gcut.InputError, match=r"6 planes.*TZCYX.*--plane"):
        gcut.read(path)
    assert np.array_equal(gcut.read(path, plane=4).pixels, np.moveaxis(STACK[1, 1], 0, -1))
    with pytest.raises(gcut.InputError, match="no plane 6"):
        gcut.read(path, plane=6)


@pytest.mark.parametrize("name", ["bands.tif", "bands.npy"])
@pytest.mark.parametrize("axis", [0, -1])
def test_unnamed_axes_need_channel_axis_or_plane(saved, name, axis):
    stored = np.moveaxis(STACK[0, 0], 0, axis)
    path = saved(name, stored)
    with pytest.raises(gcut.InputError, match=r"--plane.*--channel-axis"):
        gcut.read(path)
    assert np.array_equal(gcut.read(path, channel_axis=axis).pixels, np.moveaxis(stored, axis, -1))
    assert np.array_equal(gcut.read(path, plane=2).pixels[..., 0], stored[2])


def test_a_files_own_axes_outrank_channel_axis(saved):
    for name in ("photo.png", "photo.tif"):
        assert np.array_equal(gcut.read(saved(name, quad()), channel_axis=0).pixels, quad())


def test_several_series(tmp_path):
    path = tmp_path / "wells.ome.tif"
    with tifffile.TiffWriter(path) as writer:
        for size, plane in ((0.5, STACK[0, 0, 0]), (2, STACK[0, 0, 1].T)):
            writer.write(plane, metadata={"PhysicalSizeX": size, "PhysicalSizeY": 3})
    with pytest.raises(gcut.InputError, match=r"2 separate images.*--series"):
        gcut.read(path)
    image = gcut.read(path, series=1)
    assert np.array_equal(image.pixels[..., 0], STACK[0, 0, 1].T)
    assert (image.spacing, image.unit) == ((3, 2), "µm")


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp", "a.avif"])
def test_animations(saved, name):
    frames = [PIL.Image.new("RGB", (16, 16), (red, 0, 0)) for red in (10, 120, 240)]
    path = saved(name, frames[0], save_all=True, append_images=frames[1:])
    with pytest.raises(gcut.InputError, match=r"3 frames.*--plane"):
        gcut.read(path)
    assert np.abs(gcut.read(path, plane=1).pixels - np.array([120, 0, 0])).max() < 5


def test_bands_by_name_or_number(saved):
    names = {"axes": "CYX", "Channel": {"Name": ["DAPI", "GFP", "GFP", "", "=1+1"]}}
    path = saved("cells.ome.tif", STACK[0, 0], metadata=names)
    assert gcut.read(path).band_names == ("DAPI", "GFP_1", "GFP_2", "band_3", "=1+1")
    image = gcut.read(path, bands=[3, "dapi"])
    assert image.band_names == ("band_3", "DAPI")
    assert np.array_equal(image.pixels, np.dstack(STACK[0, 0, [3, 0]]))
    with pytest.raises(gcut.OptionError, match=r"no band 5: choose from 0 \(DAPI\)"):
        gcut.read(path, bands=[5])


def test_imagej_calibration_is_read_and_print_resolution_is_not(saved):
    plane = STACK[0, 0, 0]
    path = saved("a.tif", plane, imagej=True, resolution=(4, 2), metadata={"unit": "micron"})
    assert (gcut.read(path).spacing, gcut.read(path).unit) == ((0.5, 0.25), "µm")
    assert gcut.read(saved("b.tif", plane, resolution=(300, 300))).spacing is None


def test_an_imagej_look_up_table_does_not_change_the_values(saved):
    green = np.outer([0, 257, 0], np.arange(256)).astype(np.uint16)
    path = saved("a.tif", quad()[..., 0], imagej=True, colormap=green)
    assert np.array_equal(gcut.read(path).pixels, quad()[..., :1])


@pytest.mark.parametrize("name", ["a.tif", "a.npy"])
@pytest.mark.parametrize("shape", [(1, 16, 24), (16, 24, 1), (1, 1, 16, 24, 1)])
def test_axes_of_length_one_are_no_stack(saved, name, shape):
    plane = STACK[0, 0, 0]
    assert np.array_equal(gcut.read(saved(name, plane.reshape(shape))).pixels[..., 0], plane)


def test_tiles_that_a_sparse_map_leaves_out_are_nodata(tmp_path):
    tiles = iter([np.ones((16, 16), np.float32), None])
    options = {"tile": (16, 16), "extratags": [(42113, "s", 0, "-3.402823e+38")]}
    tifffile.imwrite(
        tmp_path / "a.tif", tiles, shape=(16, 32), dtype="f4", compression="zlib", **options
    )
    assert gcut.read(tmp_path / "a.tif").valid[0].tolist() == [True] * 16 + [False] * 16


def test_a_fourth_band_tagged_as_alpha_is_kept_if_it_was_measured(saved):
    infrared = np.where(disc(64), 0, quad(1)[..., 0])
    image = gcut.read(saved("a.tif", np.dstack([quad(), infrared]), extrasamples=["unassalpha"]))
    assert np.array_equal(image.pixels[..., 3], infrared)
    assert image.valid is None


def test_premultiplied_colours_are_restored(saved):
    stored = np.array([[(0, 0, 0, 0), (20, 10, 0, 51), (100, 50, 0, 255)]], np.uint8)
    image = gcut.read(saved("a.tif", stored, photometric="rgb", extrasamples=["assocalpha"]))
    assert image.pixels[image.valid].tolist() == [[100, 50, 0]] * 2


@pytest.mark.parametrize(("nodata", "expected"), [(0, [0, 1, 1]), (-9999, [0, 0, 1])])
def test_nodata_in_only_one_band(saved, nodata, expected):
    stored = np.array([[[nodata] * 3, [nodata, 5, 5], [5, 5, 5]]], np.int16)
    path = saved("a.tif", stored, photometric="rgb", extratags=[(42113, "s", 0, str(nodata))])
    assert gcut.read(path).valid[0].tolist() == expected


@pytest.mark.parametrize("mode", ["CMYK", "LAB", "YCbCr"])
def test_colour_models_of_tiff_and_of_pillow(saved, mode):
    picture = PIL.Image.fromarray(quad()).convert(mode)
    for image in (gcut.read(saved("a.tif", picture)), from_picture(picture)):
        assert image.is_rgb
        assert np.abs(image.pixels - quad().astype(int)).mean() < 2


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_profiles(saved, dtype):
    white = np.iinfo(dtype).max
    pixels = quad().astype(dtype) * (white // 255)
    srgb, adobe = map(imagecodecs.cms_profile, ("srgb", "adobergb"))
    wide = imagecodecs.cms_transform(pixels, srgb, adobe, colorspace="rgb", outcolorspace="rgb")
    found = gcut.read(saved("wide.tif", wide, iccprofile=adobe)).pixels
    assert np.abs(found / white - pixels / white).mean() < 0.004
    for harmless in (srgb, b"not a profile"):
        assert np.array_equal(gcut.read(saved("a.tif", pixels, iccprofile=harmless)).pixels, pixels)


def test_deep_pnm_and_avif_keep_their_values(saved):
    pixels = np.dstack(STACK[0, 0, :3]) // 4
    for content in (
        b"P6\n# remark\n24 16\n1023\n" + pixels.astype(">u2").tobytes(),
        b"P3\n24 16\n1023\n" + " ".join(map(str, pixels.flat)).encode(),
        bytes(imagecodecs.avif_encode(pixels, level=100, bitspersample=10)),
    ):
        assert np.array_equal(gcut.read(saved("deep", content)).pixels, pixels)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "I", "F", "I;16", "HSV"])
def test_pillow_images_are_segmented(mode):
    picture = PIL.Image.fromarray(disc().astype(np.uint8) * 255).convert(mode)
    assert np.array_equal(gcut.segment(picture, "gcut-paper").labels[48, [0, 48]], [1, 2])


def test_a_photo_with_broken_exif_is_read(saved):
    for exif in (b"Exif\0\0nonsense", b"Exif\0\0II*\0\x08\0\0\0\x05\0\x12\x01"):
        assert gcut.read(saved("a.jpg", quad(), exif=exif)).shape == (64, 64)


def test_masks(saved):
    inside = disc(64)
    painted = np.dstack([np.zeros((64, 64, 3)), inside * 255]).astype(np.uint8)
    for name, pixels in {
        "bits.png": inside,
        "bits.tif": inside,
        "ones.tif": inside.astype(np.uint8),
        "lossy.jpg": inside.astype(np.uint8) * 255,
        "painted.png": painted,
        "bools.npy": inside,
    }.items():
        assert np.array_equal(read_mask(saved(name, pixels)), inside), name
    labels = gcut.segment(quad(), "gcut-paper", mask=saved("mask.png", inside)).labels
    assert np.array_equal(labels > 0, inside)


def test_labels_are_read_as_stored(saved):
    labels = quadrants().astype(np.uint8)
    indexed = PIL.Image.fromarray(labels)
    indexed.putpalette(bytes(range(255, 0, -1)))
    for name, content in (("a.png", indexed), ("a.tif", indexed), ("a.npy", labels * 1.0)):
        assert np.array_equal(read_labels(saved(name, content)), labels)
    for name, content, cause in (("b.png", quad(), "colours"), ("b.npy", labels / 3, "fractions")):
        with pytest.raises(gcut.InputError, match=cause):
            read_labels(saved(name, content))


def with_claimed_size(file_format, width, height):
    """A small file whose header claims another size."""
    PIL.Image.new("L", (77, 77)).save(buffer := io.BytesIO(), file_format)
    content = buffer.getvalue()
    if file_format == "TIFF":
        with tifffile.TiffFile(buffer := io.BytesIO(content)) as tiff:
            for name, size in (("Width", width), ("Length", height)):
                tiff.pages[0].tags[f"Image{name}"].overwrite(size, dtype="I")
        return buffer.getvalue()
    if file_format == "PNG":
        chunk = b"IHDR" + struct.pack(">2I", width, height) + content[24:29]
        return content[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + content[33:]
    layout = {"JPEG": ">2H", "GIF": "<2H", "BMP": "<2I"}[file_format]
    return content.replace(struct.pack(layout, 77, 77), struct.pack(layout, width, height), 1)


@pytest.mark.parametrize("file_format", ["PNG", "JPEG", "GIF", "BMP"])
def test_an_enormous_header_is_refused_with_the_limit(saved, file_format):
    with pytest.raises(gcut.InputError, match=r"limit of 300,000,000 .* --max-pixels 3600000000"):
        gcut.read(saved("huge", with_claimed_size(file_format, 60000, 60000)))


def test_a_tiff_that_only_claims_to_be_enormous_is_refused(saved):
    with pytest.raises(gcut.InputError, match="ends before its pixels do"):
        gcut.read(saved("huge", with_claimed_size("TIFF", 60000, 60000)))


def test_the_limit_is_ours_and_pillows_is_left_alone(saved, monkeypatch):
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", 1 << 20)
    path = saved("a.jpg", np.zeros((1500, 1500), np.uint8))
    assert gcut.read(path, max_pixels=1500**2).shape == (1500, 1500)
    assert PIL.Image.MAX_IMAGE_PIXELS == 1 << 20
    with pytest.raises(gcut.InputError, match="over the limit"):
        gcut.read(path, max_pixels=1500**2 - 1)


def test_missing_files_folders_and_extras_are_named(saved, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    for path, cause in {
        tmp_path / "absent.png": "absent.png: No such file",
        tmp_path: "folder",
        saved("a.heic", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"): "needs the heif extra",
        saved("words.npy", np.array([["a"]])): "not an image",
    }.items():
        with pytest.raises(gcut.InputError, match=cause):
            gcut.segment(path, "gcut-paper")


def save_map(path, bands, names=(), **options):
    """A GeoTIFF as GDAL writes it."""
    rasterio = pytest.importorskip("rasterio")
    count, height, width = bands.shape
    place = ("EPSG:32633", rasterio.Affine(2, 0, 500_000, 0, -2, 4_000_000))
    with rasterio.open(
        path, "w", "GTiff", width, height, count, *place, bands.dtype, **options
    ) as f:
        f.write(bands)
        f.descriptions = names or f.descriptions
    return path


@pytest.mark.parametrize("compress", ["lerc", "lerc_zstd"])
@pytest.mark.parametrize("interleave", ["band", "pixel"])
@pytest.mark.parametrize("layout", [{}, {"tiled": True, "blockxsize": 16, "blockysize": 16}])
@pytest.mark.parametrize("bands_differ", [False, True])
def test_nan_survives_lerc_compression(tmp_path, compress, interleave, layout, bands_differ):
    if interleave == "pixel" and pytest.importorskip("rasterio").__gdal_version__.startswith("3.9"):
        pytest.skip("this GDAL writes a file that it cannot read itself")
    heights = np.tile(STACK[0, 0, :2], (1, 3, 1))[:, :40].astype(np.float32)
    heights[:, 10:37, :21] = np.nan
    heights[1, 34:, 20:] = np.nan if bands_differ else 1
    path = save_map(tmp_path / "a.tif", heights, compress=compress, interleave=interleave, **layout)
    np.testing.assert_array_equal(gcut.read(path).pixels, np.moveaxis(heights, 0, -1))


def test_jpeg_compression_band_by_band(tmp_path):
    path = save_map(
        tmp_path / "a.tif", np.moveaxis(quad(), -1, 0), compress="jpeg", interleave="band"
    )
    assert np.abs(gcut.read(path).pixels - quad().astype(int)).mean() < 3


def test_imagejs_signed_values(saved):
    signed = STACK[0, 0].astype(np.int16) - 1000
    calibration = {"axes": "ZYX", "cf": 0, "c0": -32768.0, "c1": 1.0}
    stored = (signed.astype(int) + 32768).astype(np.uint16)
    path = saved("a.tif", stored, imagej=True, metadata=calibration)
    for lazy in (False, True):
        assert np.array_equal(gcut.read(path, lazy=lazy).loaded().pixels[..., 0], signed)


def test_gdals_band_names_come_back_as_written(tmp_path):
    names = ("VV & VH", "<10 µm")
    assert gcut.read(save_map(tmp_path / "a.tif", STACK[0, 0, :2], names)).band_names == names


@pytest.mark.parametrize("ome", [False, True])
def test_a_16_bit_look_up_table_does_not_change_the_values(saved, ome):
    green = np.outer([0, 1, 0], np.arange(65536)).astype(np.uint16)
    path = saved("a.tif", STACK[0, 0, 0], colormap=green, photometric="palette", ome=ome)
    assert np.array_equal(gcut.read(path).pixels[..., 0], STACK[0, 0, 0])


def test_a_16_bit_palette_of_classes_gives_colours(saved):
    palette = np.zeros((3, 65536), np.uint16)
    palette[:, 1:4] = 65535 * np.eye(3)
    path = saved("a.tif", np.uint16([[1, 2, 3]]), colormap=palette, photometric="palette")
    assert np.array_equal(gcut.read(path).pixels[0], 255 * np.eye(3))


def test_rows_and_columns_in_different_units_give_no_pixel_size(saved):
    metadata = {"unit": "um", "yunit": "sec"}
    path = saved("a.tif", STACK[0, 0, 0], imagej=True, resolution=(4, 2), metadata=metadata)
    assert gcut.read(path).spacing is None


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32])
@pytest.mark.parametrize("nodata", ["-3.4028234663852886e+38", "1e20", "0.5", "nan"])
def test_nodata_that_the_type_cannot_hold_masks_nothing(saved, dtype, nodata):
    path = saved("a.tif", (quadrants() - 1).astype(dtype), extratags=[(42113, "s", 0, nodata)])
    assert gcut.read(path).valid is None


@pytest.mark.parametrize("width", [1, 62, 63, 64])
def test_a_bitmap_with_padded_rows_either_way_up(saved, width):
    pixels = quad()[:, :width]
    content = saved("a.bmp", pixels).read_bytes()
    top_down = content[:22] + struct.pack("<i", -len(pixels)) + content[26:]
    assert np.array_equal(gcut.read(saved("a.bmp", content)).pixels, pixels)
    assert np.array_equal(gcut.read(saved("b.bmp", top_down)).pixels, pixels[::-1])
    with pytest.raises(gcut.InputError, match="damaged"):
        gcut.read(saved("c.bmp", content[:-5]))


@pytest.mark.parametrize("place", [2, 34, 46], ids=["file size", "image size", "colours"])
def test_a_bitmap_whose_header_overstates_a_count(saved, place):
    content = saved("a.bmp", quad()).read_bytes()
    count = 256 if place == 46 else len(content) + 54
    careless = content[:place] + struct.pack("<I", count) + content[place + 4 :]
    assert np.array_equal(gcut.read(saved("b.bmp", careless)).pixels, quad())
