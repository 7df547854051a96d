"""Tiled runs from the command, on this machine's threads and on a cluster."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import dask
import distributed
import numpy as np
import PIL.Image
import pytest
import tifffile

import gcut as library
from gcut.io.decoders.part import Part
from gcut.io.outputs import OUTPUTS
from gcut.io.reading import read_labels
from gcut.types.model import shipped
from tests.commands import contents, gcut, save_stripes
from tests.scenes import quadrants


@pytest.fixture(autouse=True)
def _with_one_image(tmp_path, monkeypatch, small_tiles):
    monkeypatch.chdir(tmp_path)
    save_stripes("a.png", 5)


@pytest.fixture
def mosaic():
    """Four quadrants with a collar of nodata along the top, and their labels."""
    labels = np.kron(quadrants(), np.ones((5, 5), int))
    labels[:9] = 0
    colours = np.array([(0, 0, 0), (200, 40, 40), (40, 200, 40), (40, 40, 200), (220, 220, 60)])
    noise = np.random.default_rng(0).normal(0, 3, (*labels.shape, 3)) * (labels > 0)[..., None]
    pixels = (colours[labels] + noise).astype(np.uint8)
    options = {"tile": (64, 64), "compression": "zlib", "extratags": [(42113, "s", 0, "0")]}
    tifffile.imwrite("mosaic.tif", pixels, **options)
    return labels


def test_a_tiled_run_gives_every_output(mosaic):
    ran = gcut(
        "segment", "mosaic.tif", "-o", "out", "--tile-size", 100, "--save", ",".join(OUTPUTS)
    )
    assert (ran.status, ran.out.partition(" (model ")[0]) == (0, "mosaic.tif: 4 regions")
    for ending in ("tif", "ome.zarr", "npy", "png"):
        assert np.array_equal(read_labels(f"out/mosaic.labels.{ending}"), mosaic)
    assert json.loads(Path("out/mosaic.json").read_text())["image"]["masked_pixels"] == 9 * 320
    assert np.array_equal(library.load("out/mosaic.gcut.npz").labels, mosaic)


@pytest.mark.parametrize(("memory", "is_tiled"), [(10**6, True), (10**8, False)])
def test_a_picture_is_tiled_if_segmenting_it_would_not_fit(mosaic, monkeypatch, memory, is_tiled):
    PIL.Image.fromarray(tifffile.imread("mosaic.tif")).save("mosaic.png")
    monkeypatch.setattr("gcut.io.limits._FITS_ANYWHERE", 0)
    monkeypatch.setattr("distributed.system.MEMORY_LIMIT", memory)
    monkeypatch.setattr("gcut.tiling.choice._SIDES", {2: [256]})
    PIL.Image.fromarray(mosaic > 0).save("mask.png")
    assert gcut("segment", "mosaic.png", "-o", "out", "--mask", "mask.png").status == 0
    assert ("tile_size" in json.loads(Path("out/mosaic.json").read_text())["derived"]) == is_tiled
    assert np.array_equal(read_labels("out/mosaic.labels.tif") > 0, mosaic > 0)


@pytest.mark.usefixtures("mosaic")
def test_one_worker_is_one_thread(monkeypatch):
    threads, read = set(), Part.__getitem__

    def watch(part, window):
        threads.add(threading.get_ident())
        time.sleep(0.002)
        return read(part, window)

    monkeypatch.setattr("gcut.io.decoders.lazy._CHUNK_PIXELS", 64 * 64)
    monkeypatch.setattr(Part, "__getitem__", watch)
    options = ["--tile-size", 128, "--workers", 1, "--save", "table,overlay"]
    assert gcut("segment", "mosaic.tif", "-o", "out", *options).status == 0
    assert len(threads) == 1


@pytest.mark.usefixtures("mosaic")
def test_a_cluster_gives_the_same_files(monkeypatch):
    shipped("objects").save("mine.gcut-model")
    options = ["mosaic.tif", "--tile-size", 128, "--save", "labels,zarr,table,overlay"]
    options += ["--model", "mine.gcut-model"]
    gcut("segment", *options, "-o", "local")
    monkeypatch.setattr("gcut.cli.progress._SECONDS_BETWEEN_LINES", 0)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster,
        dask.config.set({"distributed.admin.large-graph-warning-threshold": 1}),
    ):
        ran = gcut("segment", *options, "-o", "out", "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 9
    assert (ran.status, contents("out")) == (0, contents("local"))
    assert "surveying 100%" in ran.err


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_run_stopped_while_it_writes_leaves_nothing_finished(mosaic, stop):
    arguments = ["segment", "mosaic.tif", "-o", "out", "--tile-size", "128", "--save", "zarr"]
    for_ever = (
        "import gcut.cli, gcut.io.encoders.ome_zarr as z; write = z._write_block\n"
        "z._write_block = lambda *given: [write(*given) for _ in range(10**6)]; gcut.cli.main()"
    )
    with subprocess.Popen([sys.executable, "-c", for_ever, *arguments]) as process:
        while process.poll() is None and not any(Path("out").glob(".*/*/zarr/0/c")):
            time.sleep(0.01)
        process.send_signal(getattr(signal, stop))
    assert process.returncode == -getattr(signal, stop)
    assert [path.name[0] for path in Path("out").iterdir()] == ["."] * (stop == "SIGKILL")
    assert gcut(*arguments).status == 0
    assert len(list(Path("out").iterdir())) == 2
    assert np.array_equal(read_labels("out/mosaic.labels.ome.zarr"), mosaic)


@pytest.mark.parametrize("is_listening", [False, True])
def test_a_scheduler_that_does_not_answer(monkeypatch, is_listening):
    monkeypatch.setattr("gcut.cli.cluster._SECONDS_TO_ANSWER", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if is_listening:
            silent.listen()
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        ran = gcut("segment", "a.png", "-o", "out", "--scheduler", address)
    assert (ran.status, ran.err) == (1, f"gcut: no Dask scheduler answers at {address}\n")
    assert not contents("out")


@pytest.mark.parametrize("address", ["", "tcp://", "no-such-scheme://127.0.0.1:0"])
def test_what_is_no_address(address):
    ran = gcut("segment", "a.png", "-o", "out", f"--scheduler={address}")
    assert (ran.status, "--scheduler must be an address" in ran.problems[0]) == (2, True)
