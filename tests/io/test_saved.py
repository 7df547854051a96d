from pathlib import Path
from zipfile import ZipFile

import numpy as np
import rasterio

import gcut
from tests import scenes


def test_a_file_of_version_1_opens_whole():
    """It holds `segment(..., "kmeans", mask=..., spacing=(2, 1)).at(3)` of clean quadrants."""
    result = gcut.load(Path(__file__).parent / "saved" / "version-1.gcut.npz")
    quadrants = scenes.quadrants(32)
    quadrants[:4, :4] = 0
    np.testing.assert_array_equal(result.labels, np.array([0, 1, 2, 3, 2])[quadrants])
    np.testing.assert_array_equal(result.classes, np.array([0, 2, 3, 1, 4])[quadrants])
    np.testing.assert_array_equal(result.at(4), quadrants)
    colours = np.vstack([(0, 0, 0), scenes.QUAD_COLOURS])
    np.testing.assert_array_equal(result.image.pixels, colours[quadrants])
    assert (result.image.spacing, result.settings["method"]) == ((2, 1), "kmeans")
    assert (result.derived["n_classes"], result.edits) == (4, ())
    np.testing.assert_array_equal(result.split(2), quadrants)


def test_a_file_of_version_2_opens_whole():
    """It holds the octants of a volume, of which two were merged before two dots steered them."""
    result = gcut.load(Path(__file__).parent / "saved" / "version-2.gcut.npz")
    octants = np.stack([scenes.quadrants(16), scenes.quadrants(16) + 4]).repeat(4, axis=0)
    np.testing.assert_array_equal(result.image.pixels[..., 0], 30 * octants)
    np.testing.assert_array_equal(result.classes, np.where(octants > 4, 9, 3))
    np.testing.assert_array_equal(result.at(8), octants)
    np.testing.assert_array_equal(result.with_markers(None), np.maximum(octants - 1, 1))
    assert (result.n_regions, result.scales.counts) == (2, range(2, 9))
    assert result.edits == (("merge", (1, 2), 7), ("markers", (), 2))
    assert (result.image.spacing, result.derived["n_classes"]) == ((2, 1, 1), 8)


def test_a_file_of_version_3_opens_whole():
    """It holds the objects of masked quadrants, of which the first was not foreground."""
    result = gcut.load(Path(__file__).parent / "saved" / "version-3.gcut.npz")
    quadrants = scenes.quadrants(32)
    np.testing.assert_array_equal(result.foreground, quadrants > 1)
    np.testing.assert_array_equal(result.labels, quadrants - 1)
    quadrants[:4, :4] = 0
    np.testing.assert_array_equal(result.image.valid, quadrants > 0)
    colours = np.vstack([(0, 0, 0), scenes.QUAD_COLOURS])
    np.testing.assert_array_equal(result.image.pixels, colours[quadrants])
    assert (result.derived["model"], result.settings["objects"]) == ("objects", True)


def test_maps_of_version_2_keep_their_place(tmp_path):
    """One has a projection that is spelled out, and the other only control points."""
    for name in ("map", "points"):
        result = gcut.load(Path(__file__).parent / "saved" / f"version-2-{name}.gcut.npz")
        gcut.write(result, tmp_path / "again.gcut.npz")
        gcut.write(gcut.load(tmp_path / "again.gcut.npz"), tmp_path / f"{name}.tif")
    with rasterio.open(tmp_path / "map.tif") as labels:
        assert labels.transform[:6] == (2, 0, 100, 0, -2, 900)
        assert labels.crs.to_dict().items() >= {"proj": "laea", "lat_0": 50, "lon_0": 12}.items()
    with rasterio.open(tmp_path / "points.tif") as labels:
        points, system = labels.gcps
        assert ([(p.col, p.x) for p in points], system) == (
            [(0, 10), (16, 11), (0, 10)],
            "EPSG:4326",
        )


def test_an_altered_byte_is_noticed_or_does_no_harm(tmp_path):
    result = gcut.load(original := Path(__file__).parent / "saved" / "version-2.gcut.npz")
    content, n_refused = original.read_bytes(), 0
    for place in range(0, content.index(b"PK\1\2"), 7):
        altered = bytearray(content)
        altered[place] ^= 0x10
        (path := tmp_path / "a.gcut.npz").write_bytes(altered)
        try:
            reopened = gcut.load(path)
        except gcut.InputError:
            n_refused += 1
            continue
        np.testing.assert_array_equal(reopened.image.pixels, result.image.pixels)
        np.testing.assert_array_equal(reopened.classes, result.classes)
    assert n_refused > 200


def test_arrays_are_not_read_through_one_zip_file(monkeypatch):
    """They are read on threads, between which a ZipFile of Python 3.12.3 loses its place."""
    archives, open_member = {}, ZipFile.open

    def noting(archive, name, *others):
        archives[name] = archive
        return open_member(archive, name, *others)

    monkeypatch.setattr(ZipFile, "open", noting)
    gcut.load(Path(__file__).parent / "saved" / "version-2.gcut.npz")
    assert len(set(archives.values())) == len(archives) > 2
