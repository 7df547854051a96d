"""Mosaics of real scenes and micrographs: against their parts, in tiles, and at a gigapixel.

python -m benchmarks.tiled LABELLED
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts
import numpy as np
import tifffile

import gcut
from benchmarks.labelled import labelled_sets
from benchmarks.peers import opencv_graph
from benchmarks.scoreboard import found
from benchmarks.timing import print_table, timed
from gcut.metrics import covering
from gcut.types.arrays import Array

SETS = {"Scenes": "naip_fields", "Micrographs": "monuseg_he"}
_PART = 992  # A multiple of 16, as a TIFF's tiles must be

Parts = list[tuple[Array, Array]]


def main(
    folder: Path, *, across: tuple[int, ...] = (2, 4, 8), huge: int = 32, kind: str | None = None
) -> None:
    """Measure on val images.

    Parameters
    ----------
    across
        The numbers of parts along the sides of the mosaics in memory, or 0 for none.
    huge
        That of the mosaic for the command, or 0 for none. 32 needs 4 GB of temporary files.
    kind
        Only Scenes, or only Micrographs.
    """
    for title, name in SETS.items():
        if kind not in (None, title):
            continue
        samples = labelled_sets(folder, [name])[0].samples()
        parts = [(s.image().pixels[:_PART, :_PART], s.truth()[:_PART, :_PART]) for s in samples]
        for count in filter(None, across):
            print_table([{title: f"{count * _PART:,}", **_in_memory(parts, count)}])
        if huge:
            print_table([{title: f"{huge * _PART:,}", **_command(parts, huge)}])


def _places(parts: Parts, count: int) -> Iterator[tuple[Array, Array]]:
    """In raster order, each part turned another way, so that no two neighbours are alike."""
    for row, column in product(range(count), repeat=2):
        pixels, truth = parts[(2 * row + column) % len(parts)]
        yield np.rot90(pixels, row + column // 2), np.rot90(truth, row + column // 2)


def _in_memory(parts: Parts, count: int) -> dict[str, str]:
    placed = list(_places(parts, count))
    truths = [np.where(t, t + np.int32(10_000 * n), 0) for n, (_, t) in enumerate(placed)]
    image, truth = (
        np.vstack([np.hstack(each[row * count : (row + 1) * count]) for row in range(count)])
        for each in ([pixels for pixels, _ in placed], truths)
    )
    alone = [(found(gcut.segment(p).labels, t), len(np.unique(t))) for p, t in placed[:16]]
    shares, counts = zip(*alone, strict=True)
    whole, seconds = timed(gcut.segment, image)
    row = {
        "Model": whole.derived["model"],
        "Found, parts": f"{np.average(shares, weights=counts):.3f}",
        "Found, mosaic": f"{found(whole.labels, truth):.3f}",
        "Seconds": f"{seconds:.2f}",
    }
    if count <= 4:  # The peer is slow, and small tiles are mostly halo.
        row["Time / OpenCV"] = f"{seconds / timed(opencv_graph, image, min_size=1000)[1]:.2f}"
    for side in (256, 1024) if count <= 2 else (512 * (count // 2),):
        tiled = np.asarray(gcut.segment(image, tile_size=side))
        both = covering(tiled, whole.labels), covering(whole.labels, tiled)
        row[f"Covering, tiles of {side}"] = f"{min(both):.3f}"
    return row


def _command(parts: Parts, count: int) -> dict[str, str]:
    with TemporaryDirectory() as scratch:
        path, side = Path(scratch, "mosaic.tif"), count * _PART
        layout = {"shape": (side, side, 3), "dtype": np.uint8, "tile": (_PART, _PART)}
        tiles = (np.ascontiguousarray(pixels) for pixels, _ in _places(parts, count))
        tifffile.imwrite(path, tiles, bigtiff=True, photometric="rgb", **layout)
        options = [
            "-o",
            Path(scratch, "out"),
            "--save",
            "labels,table,geopackage",
            "--tile-size",
            "2048",
        ]
        child = subprocess.Popen([sys.executable, "-m", "gcut", "segment", path, *options])
        (_, status, usage), seconds = timed(os.wait4, child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        record = json.loads(Path(scratch, "out", "mosaic.json").read_text())
    return {
        "Regions": f"{record['n_regions']:,}",
        "Seconds": f"{seconds:.1f}",
        "Seconds a gigapixel": f"{1e9 * seconds / side**2:.0f}",
        "Peak GB": f"{usage.ru_maxrss / 2**20:.2f}",
    }


if __name__ == "__main__":
    cyclopts.run(main)
