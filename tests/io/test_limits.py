"""Files that would cost time or memory out of all proportion, and others that are refused."""

import os
import subprocess
import sys
import tracemalloc

import numpy as np
import PIL.Image
import pytest
import tifffile
import zarr

import gcut


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_that_claims_more_than_it_holds(tmp_path, progressive):
    PIL.Image.new("RGB", (1600, 1600)).save(
        path := tmp_path / "a.jpg", progressive=progressive, optimize=True
    )
    assert gcut.read(path).shape == (1600, 1600)  # No picture has less data.
    path.write_bytes(path.read_bytes().replace(b"\x06\x40" * 2, b"\x17\x70" * 2))
    with pytest.raises(gcut.InputError, match="too little data"):
        gcut.read(path)


def test_a_tiff_of_thousands_of_separate_images(tmp_path, monkeypatch):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as tiff:
        for n in range(600):
            tiff.write(np.zeros((1 + n // 30, 1 + n % 30), np.uint8), metadata=None)
    monkeypatch.setattr(tifffile.TiffFile, "series", property(lambda _: pytest.fail("It is slow.")))
    with pytest.raises(gcut.InputError, match="pages have over 512 different sizes"):
        gcut.read(path)


def test_a_zarr_of_tiny_chunks(tmp_path):
    zarr.create_array(tmp_path / "a.zarr", shape=(400, 400), chunks=(2, 2), dtype="u1")
    with pytest.raises(gcut.InputError, match=r"40,000 chunks .* too small"):
        gcut.read(tmp_path / "a.zarr")


def test_too_many_bands():
    with pytest.raises(gcut.InputError, match="20,000 bands are over the limit of 4,096"):
        gcut.segment(np.zeros((32, 32, 20_000), np.uint8), channel_axis=-1)


@pytest.mark.parametrize("shape", [(1, 900_000), (900_000, 1)])
def test_reading_a_strip_takes_memory_in_step_with_its_pixels(tmp_path, shape):
    PIL.Image.fromarray(np.zeros(shape, np.uint8)).save(tmp_path / "a.png")
    read = gcut.read
    tracemalloc.start()
    read(tmp_path / "a.png")
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert peak < 20 * 900_000


@pytest.mark.parametrize("tags", [[], [(42113, "s", 0, "0")]])
def test_complex_values_are_named_as_the_cause(tmp_path, tags):
    tifffile.imwrite(tmp_path / "a.tif", np.ones((8, 8), np.complex64), extratags=tags)
    with pytest.raises(gcut.InputError, match="its values are complex"):
        gcut.read(tmp_path / "a.tif")


FORK = """
import os, signal, sys, threading, time
import gcut

class Slow:
    def find_spec(self, name, *_):
        if name.startswith(sys.argv[2]) and not loading.is_set():
            loading.set()
            time.sleep(0.3)

loading = threading.Event()
sys.meta_path.insert(0, Slow())
threading.Thread(target=lambda: gcut.read(sys.argv[1])).start()
assert loading.wait(60)
if not os.fork():
    signal.alarm(20)
    gcut.read(sys.argv[1])
    os._exit(0)
assert os.wait()[1] == 0
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("module", ["imagecodecs._j", "tifffile", "rasterio"])
def test_a_child_that_is_forked_while_a_library_loads_can_read(tmp_path, module):
    PIL.Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg")
    (tmp_path / "a.jgw").write_text("1 0 0 -1 5 5")
    subprocess.run([sys.executable, "-c", FORK, tmp_path / "a.jpg", module], check=True, timeout=60)
