"""Pictures whose colour space is named by codes read as the same picture in sRGB does."""

import imagecodecs
import numpy as np
import PIL.Image
import PIL.PngImagePlugin
import pillow_heif
import pytest

import gcut

SRGB, BT2020, P3 = 1, 9, 12
LINEAR, SRGB_CURVE, PQ, HLG = 8, 13, 16, 18
FROM_SRGB = {
    SRGB: np.eye(3),
    BT2020: [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]],
    P3: [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]],
}
COLOURS = np.array([(200, 40, 40), (40, 200, 40), (40, 40, 200), (220, 220, 60)])


def signal_of(light, transfer):
    """The standards' own direction, from light to signal. White is 1, or 203 nits."""
    if transfer == PQ:
        power = (light * 203 / 10_000) ** (2610 / 16384)
        return ((3424 + 77216 * power) / (4096 + 76544 * power)) ** (2523 / 32)
    if transfer == HLG:
        scene = (light * 203 / 1000) ** (1 / 1.2)
        upper = 0.17883277 * np.log((12 * scene).clip(1) - 0.28466892) + 0.55991073
        return np.where(scene > 1 / 12, upper, np.sqrt(3 * scene))
    return light if transfer == LINEAR else 1.055 * light ** (1 / 2.4) - 0.055


def save(path, colours, primaries, transfer, bits):
    """Stripes of 16 pixels. PNG has 8 bits whatever is asked."""
    signal = np.tile(colours.repeat(16, axis=0), (64, 1, 1))
    if path.suffix == ".png":
        chunks = PIL.PngImagePlugin.PngInfo()
        chunks.add(b"cICP", bytes([primaries, transfer, 0, 1]))
        PIL.Image.fromarray(np.rint(signal * 255).astype(np.uint8)).save(path, pnginfo=chunks)
    elif path.suffix == ".avif":
        samples = np.rint(signal * (2**bits - 1)).astype(np.uint16)
        content = imagecodecs.avif_encode(samples, 100, speed=10, bitspersample=bits)
        at = content.index(b"nclx") + 4
        path.write_bytes(content[:at] + bytes([0, primaries, 0, transfer]) + content[at + 4 :])
    else:
        samples = np.rint(signal * 65535).astype(np.uint16)
        codes = {"color_primaries": primaries, "transfer_characteristics": transfer}
        pillow_heif.from_bytes("RGB;16", signal.shape[1::-1], samples.tobytes()).save(
            path, quality=95, **codes
        )
    return path


def stripes_of(path):
    pixels = gcut.read(path).pixels
    return pixels[32, 8::16] / np.iinfo(pixels.dtype).max * 255


@pytest.mark.parametrize(
    ("name", "bits"), [("a.png", 8), ("a.avif", 10), ("a.avif", 12), ("a.heic", 10)]
)
@pytest.mark.parametrize(
    ("primaries", "transfer"), [(P3, SRGB_CURVE), (BT2020, PQ), (BT2020, HLG), (SRGB, LINEAR)]
)
def test_colours_come_back_as_srgb(tmp_path, name, bits, primaries, transfer):
    light = ((COLOURS / 255 + 0.055) / 1.055) ** 2.4 @ np.transpose(FROM_SRGB[primaries])
    path = save(tmp_path / name, signal_of(light, transfer), primaries, transfer, bits)
    assert np.abs(stripes_of(path) - COLOURS).max() < 5


def test_highlights_stay_apart(tmp_path):
    greys = np.outer([0.5, 1, 2, 8], [1, 1, 1])
    shown = stripes_of(save(tmp_path / "a.avif", signal_of(greys, PQ), BT2020, PQ, 10))
    assert np.diff(shown[:, 1]).min() > 2


@pytest.mark.parametrize("codes", [(SRGB, SRGB_CURVE), (SRGB, 1), (2, 2)])
def test_srgb_and_unspecified_codes_change_nothing(tmp_path, codes):
    assert np.allclose(stripes_of(save(tmp_path / "a.png", COLOURS / 255, *codes, 8)), COLOURS)
