"""Tiled runs: a gigapixel through the command, agreement with whole runs, and seams.

python -m benchmarks.tiled BSDS500
"""

import json
import os
import pickle
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts
import numpy as np
import PIL.Image
import tifffile
from sklearn.metrics import adjusted_rand_score

import gcut
from benchmarks.timing import print_table, timed
from gcut.evaluation.bsds import samples
from gcut.runtime import progress
from gcut.types.arrays import UInt8
from tests import scenes

_STORED_TILE, _PITCH = 512, 100


def main(folder: Path, *, quick: bool = False) -> None:
    """Measure, with the val photos in `folder`. The gigapixel needs 4 GB of temporary files."""
    print_table(list(_agreements()))
    photos = [sample.photo() for sample in samples(folder)]
    photos = [
        photo if photo.shape[0] < photo.shape[1] else photo.swapaxes(0, 1) for photo in photos
    ]
    print_table(list(_seams(photos[: 16 if quick else 96])))
    with TemporaryDirectory() as scratch:
        _command(Path(scratch), 4200)  # Compiles
        sides = (4200, 8192) if quick else (10_362, 32_768)
        print_table([_command(Path(scratch), side) for side in sides])
        print_table(_stages(Path(scratch) / f"{sides[-1]}.tif"))


def write_field(path: Path, side: int) -> int:
    """A noisy tiled TIFF with a coloured disc in each square of the grid. Return their number."""
    rng, per_side = np.random.default_rng(0), side // _PITCH
    radii = rng.uniform(5, 12, (per_side, per_side))
    centres = rng.uniform(24, _PITCH - 24, (per_side, per_side, 2))
    colours = rng.integers(110, 230, (per_side, per_side, 3), np.uint8)
    noise = rng.normal(16, 4, (2 * _STORED_TILE, 2 * _STORED_TILE, 3)).clip(0, 25).astype(np.uint8)

    def tiles() -> Iterator[UInt8]:
        for top in range(0, side, _STORED_TILE):
            strip = np.full((_STORED_TILE + 2 * _PITCH, side + _STORED_TILE, 3), 40, np.uint8)
            for row in range(top // _PITCH, min((top + _STORED_TILE) // _PITCH + 1, per_side)):
                y = (row - top // _PITCH) * _PITCH
                for column in range(per_side):
                    down, across = (np.arange(_PITCH) - centres[row, column, :, None]) ** 2
                    square = strip[y : y + _PITCH, column * _PITCH : (column + 1) * _PITCH]
                    square[down[:, None] + across <= radii[row, column] ** 2] = colours[row, column]
            for left in range(0, side, _STORED_TILE):
                y, x = rng.integers(_STORED_TILE, size=2)
                clean = strip[top % _PITCH :, left:][:_STORED_TILE, :_STORED_TILE]
                yield clean + noise[y : y + _STORED_TILE, x : x + _STORED_TILE]

    layout = {"shape": (side, side, 3), "dtype": np.uint8, "tile": (_STORED_TILE, _STORED_TILE)}
    tifffile.imwrite(path, tiles(), bigtiff=True, photometric="rgb", **layout)
    return per_side**2


def _command(scratch: Path, side: int) -> dict[str, str]:
    path, out = scratch / f"{side}.tif", scratch / "out"
    n_discs = write_field(path, side)
    options = ["-o", out, "--save", "labels,table", "--tile-size", "2048", "--overwrite"]
    child = subprocess.Popen([sys.executable, "-m", "gcut", "segment", path, *options])
    (_, status, usage), seconds = timed(os.wait4, child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return {
        "Image": f"{side:,} x {side:,}",
        "True regions": f"{n_discs + 1:,}",
        "Regions": f"{json.loads((out / f'{side}.json').read_text())['n_regions']:,}",
        "Seconds": f"{seconds:.1f}",
        "Seconds a gigapixel": f"{1e9 * seconds / side**2:.0f}",
        "CPU seconds a gigapixel": f"{1e9 * (usage.ru_utime + usage.ru_stime) / side**2:.0f}",
        "Peak GB": f"{usage.ru_maxrss / 2**20:.2f}",
    }


def _stages(path: Path) -> list[dict[str, str]]:
    """The time of each stage from Python, and the size of what the calling process keeps."""
    marks = []
    with progress.listening(lambda stage, _: marks.append((stage, time.perf_counter()))):
        result = gcut.segment(path, tile_size=2048)
        gcut.write(result, path.with_suffix(".labels.tif"))
        result.table()
        progress.report("done")
    seconds: Counter[str] = Counter()
    for (stage, start), (_, stop) in pairwise(marks):
        seconds[stage] += stop - start
    kept = f"{result.scales.n_leaves:,} leaves, {len(pickle.dumps(result.scales)) / 1e6:.0f} MB"
    rows = [{"Stage": stage, "Seconds": f"{total:.1f}"} for stage, total in seconds.items()]
    return [*rows, {"Stage": f"The result: {kept}"}]


def _agreements() -> Iterator[dict[str, str]]:
    drawn = {
        "Quadrants": scenes.noisy(scenes.QUAD_COLOURS[scenes.quadrants(2048) - 1], 8),
        "Eight cells": scenes.random_scene(8, 3, (1024, 1536))[0],
        "1,024 small discs": scenes.noisy(60 + 120 * scenes.disc_field(32, 48, 20), 10),
        "64 large discs": scenes.noisy(60 + 60 * scenes.disc_field(8, 256, 150), 10),
    }
    for name, image in drawn.items():
        whole, row = gcut.segment(image), {"Scene": name}
        for tile_size in (256, 352, 512, 800):
            tiled = gcut.segment(image, tile_size=tile_size)
            index = adjusted_rand_score(whole.labels.ravel(), np.asarray(tiled).ravel())
            row[f"Tiles of {tile_size}"] = f"{index:.4f} ({tiled.n_regions}/{whole.n_regions})"
        yield row


def _seams(photos: list[UInt8]) -> Iterator[dict[str, str]]:
    """The share of a seam that is boundary, over that of the other rows and columns."""

    def enlarged(photo: UInt8, width: int, height: int) -> UInt8:
        return np.asarray(PIL.Image.fromarray(photo).resize((width, height)))

    def mosaic(four: list[UInt8]) -> UInt8:
        parts = [enlarged(photo, 1163, 787) for photo in four]
        return np.vstack([np.hstack(parts[:2]), np.hstack(parts[2:])])

    kinds = {
        "Photos": [enlarged(photo, 2311, 1567) for photo in photos[::4]],
        "Mosaics": [mosaic(photos[first : first + 4]) for first in range(0, len(photos), 4)],
    }
    for (name, images), tile_size in (
        (kind, size) for kind in kinds.items() for size in (192, 640)
    ):
        shares = {"Tiled": ([], []), "Whole": ([], [])}
        for image in images:
            for size, (on, off) in zip((tile_size, None), shares.values(), strict=True):
                result = gcut.segment(image, tile_size=size)
                labels = np.asarray(result.at(100))
                for side in (labels, labels.T):
                    lines = (side[1:] != side[:-1]).mean(axis=1)
                    is_seam = np.arange(1, len(side)) % tile_size == 0
                    on.extend(lines[is_seam]), off.extend(lines[~is_seam])
        ratios = {run: f"{np.mean(on) / np.mean(off):.2f}" for run, (on, off) in shares.items()}
        yield {"Images, at 100 regions": f"{name}, tiles of {tile_size}", **ratios}


if __name__ == "__main__":
    cyclopts.run(main)
