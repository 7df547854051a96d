"""Microscopes' own formats, and the pixel sizes that their makers put in TIFFs."""

import struct
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

import gcut
from gcut.types.extras import has_extra
from tests.scenes import quad

STACK = np.random.default_rng(0).integers(0, 4000, (2, 3, 20, 30), np.uint16)  # CZYX
needs_bioio = pytest.mark.skipif(not has_extra("microscopy"), reason="needs the microscopy extra")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_czi(name):
    """By Zeiss's own library."""
    from pylibCZIrw.czi import create_czi

    with create_czi(name) as file:
        for c, z in np.ndindex(STACK.shape[:2]):
            file.write(STACK[c, z, ..., None], plane={"C": c, "Z": z})
        file.write_metadata("", {0: "Blue", 1: "Gray"}, scale_x=2e-7, scale_y=2e-7, scale_z=1e-6)


def save_lif(name):
    def text(string):
        return struct.pack("<BI", 0x2A, len(string)) + string.encode("utf-16-le")

    channels = "".join(
        f'<ChannelDescription DataType="0" ChannelTag="0" Resolution="16" Min="0" Max="65535" '
        f'Unit="" NameOfMeasuredQuantity="" LUTName="{colour}" IsLUTInverted="0" '
        f'BytesInc="{n * STACK.strides[0]}" BitInc="0"/>'
        for n, colour in enumerate(["Blue", "Gray"])
    )
    axes = "".join(
        f'<DimensionDescription DimID="{n}" NumberOfElements="{STACK.shape[-n]}" Origin="0" '
        f'Unit="m" Length="{side * (STACK.shape[-n] - 1)}" '
        f'BytesInc="{STACK.strides[-n]}" BitInc="0"/>'
        for n, side in enumerate([2e-7, 2e-7, 1e-6], 1)
    )
    header = text(
        '<LMSDataContainerHeader Version="2"><Element Name="all"><Children><Element Name="a">'
        f"<Data><Image><ImageDescription><Channels>{channels}</Channels><Dimensions>{axes}"
        f'</Dimensions></ImageDescription></Image></Data><Memory Size="{STACK.nbytes}" '
        'MemoryBlockID="MemBlock_1"/></Element></Children></Element></LMSDataContainerHeader>'
    )
    block = struct.pack("<BQ", 0x2A, STACK.nbytes) + text("MemBlock_1")
    parts = (struct.pack("<II", 0x70, len(part)) + part for part in (header, block))
    Path(name).write_bytes(b"".join(parts) + STACK.tobytes())


def nd2_entry(name, value):
    """A named value, in the binary form that NIS-Elements gives its metadata."""
    head = bytes([len(name) + 1]) + f"{name}\0".encode("utf-16-le")
    if isinstance(value, dict):
        inner = b"".join(nd2_entry(*item) for item in value.items())
        sizes = struct.pack("<IQ", len(value), 13 + len(head) + len(inner))
        return b"\x0b" + head + sizes + inner + bytes(8 * len(value))
    if isinstance(value, str):
        return b"\x08" + head + f"{value}\0".encode("utf-16-le")
    kind, form = (b"\x06", "<d") if isinstance(value, float) else (b"\x03", "<I")
    return kind + head + struct.pack(form, value)


def save_nd2(name, stack=STACK, channels=("Blue", "Gray"), side=0.2):
    n, depth, height, width = stack.shape
    spectra = {"pFluorescentProbe": {"m_sName": ""}, "uiCompCount": n // len(channels)}
    planes = {f"a{at}": {"sDescription": each} | spectra for at, each in enumerate(channels)}
    sizes = {"uiWidth": width, "uiWidthBytes": 2 * n * width, "uiHeight": height, "uiComp": n}
    sizes |= {"uiBpcInMemory": 16, "uiBpcSignificant": 12, "uiSequenceCount": depth}
    picture = {"bCalibrated": int(side > 0), "dCalibration": side}
    picture["sPicturePlanes"] = {"uiCount": len(planes), "sPlaneNew": planes}
    loop = {"eType": 4, "uLoopPars": {"uiCount": depth, "dZStep": 1.0}}
    chunks = {
        "ImageAttributesLV!": nd2_entry("SLxImageAttributes", sizes),
        "ImageMetadataSeqLV|0!": nd2_entry("SLxPictureMetadata", picture),
        "ImageMetadataLV!": nd2_entry("SLxExperiment", loop),
        "CustomData|AcqTimesCache!": bytes(8 * depth),
    }
    for z, plane in enumerate(np.moveaxis(stack, 0, -1)):
        chunks[f"ImageDataSeq|{z}!"] = bytes(8) + plane.tobytes()

    def chunk(key, data, room=4072):
        return struct.pack(f"<IIQ{room}s", 0x0ABECEDA, room, len(data), key.encode()) + data

    content, index = chunk("ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0"), 32), b""
    for key, data in chunks.items():
        index += key.encode() + struct.pack("<QQ", len(content), len(data))
        content += chunk(key, data)
    index += b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", len(content))
    Path(name).write_bytes(content + chunk("ND2 FILEMAP SIGNATURE NAME 0001!", index))


@needs_bioio
@pytest.mark.parametrize(
    ("name", "save"), [("a.czi", save_czi), ("a.lif", save_lif), ("a.nd2", save_nd2)]
)
def test_a_stack_with_its_channels_and_voxel_size(name, save, capfd, caplog):
    save(name)
    for lazy in (False, True):
        image = gcut.read(name, lazy=lazy).loaded()
        assert np.array_equal(image.pixels, np.moveaxis(STACK, 0, -1))
    assert (image.spacing, image.unit) == (pytest.approx((1, 0.2, 0.2)), "µm")
    assert np.array_equal(gcut.read(name, plane=2, bands="Gray").pixels[..., 0], STACK[1, 2])
    Path(name).write_bytes(Path(name).read_bytes()[:-5000])
    with pytest.raises(gcut.InputError, match=rf"\A{name}: the file is damaged.*\Z"):
        gcut.read(name)
    assert (capfd.readouterr().err, caplog.text) == ("", "")


@needs_bioio
def test_an_uncalibrated_colour_nd2():
    colours = quad().astype(np.uint16)
    save_nd2("a.nd2", np.moveaxis(colours, -1, 0)[::-1, None], ["RGB"], side=0.0)
    image = gcut.read("a.nd2")
    assert (image.is_rgb, image.spacing) == (True, None)
    assert np.array_equal(image.pixels, colours)


@needs_bioio
def test_one_plane_of_a_lif_is_read_without_the_rest(monkeypatch):
    save_lif("a.lif")
    monkeypatch.setattr("bioio_lif.Reader._read_immediate", lambda _: pytest.fail("It reads all."))
    assert np.array_equal(gcut.read("a.lif", plane=1).pixels[..., 1], STACK[1, 1])


@needs_bioio
def test_a_colour_czi_in_two_tiles():
    from pylibCZIrw.czi import create_czi

    with create_czi("a.czi") as file:
        for left in (0, 32):
            file.write(quad()[:, left : left + 32, ::-1].astype(np.uint8, order="C"), (left, 0))
    image = gcut.read("a.czi")
    assert (image.is_rgb, image.spacing) == (True, None)
    assert np.array_equal(image.pixels, quad())


@pytest.mark.parametrize("start", [b"ZISRAWFILE", b"\xda\xce\xbe\x0a", b"p\0\0\0abcd*"])
def test_without_the_extra_the_message_names_it(start, monkeypatch):
    monkeypatch.setitem(sys.modules, "bioio", None)
    Path("a").write_bytes(start + bytes(100))
    with pytest.raises(gcut.InputError, match="needs the microscopy extra"):
        gcut.read("a")


@pytest.mark.parametrize(
    ("tag", "text"),
    [
        (34682, "[Scan]\r\nPixelWidth=2.5e-009\r\nPixelHeight=2.5e-009\r\n"),
        (34118, "0\r\nAP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 2.500 nm\r\n"),
        (34118, "0\r\nAP_PIXEL_SIZE\r\nPixel Size = 2.500 nm\r\n"),
    ],
)
def test_an_electron_microscopes_pixel_size(tag, text):
    tifffile.imwrite("a.tif", STACK[0, 0], extratags=[(tag, "s", 0, text)])
    image = gcut.read("a.tif")
    assert (image.spacing, image.unit) == ((2.5, 2.5), "nm")


def test_a_slides_pixel_size(shared):
    image = gcut.read(shared / "data/image-files/hard/small.svs")
    assert (image.spacing, image.unit) == ((0.499, 0.499), "µm")
