"""A plate to one table, and a table of many objects, against scikit-image.

python -m benchmarks.plate DNA.tif SECOND.tif THIRD.tif
"""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts
import numpy as np
import tifffile
from skimage.measure import regionprops_table

import gcut
from benchmarks.jobs import python
from benchmarks.scripts import PLANE_PROPERTIES
from benchmarks.timing import print_table, timed
from gcut.types.arrays import Array
from tests.results import result_of

_SIDE, _PITCH = 1024, 16


def main(*channels: Path, images: int = 384, objects: int = 100_000) -> None:
    """Time both sides from start to exit on a plate, and then the table alone.

    Parameters
    ----------
    channels
        One file for each channel of a field of nuclei, the nuclei's own first.
    images
        The plate's images, each of 1,024 x 1,024 pixels cut from mirror images of the field.
    objects
        About so many ellipses are measured for the table alone.
    """
    with TemporaryDirectory() as scratch:
        print_table(_plate(np.moveaxis(gcut.read(channels).pixels, -1, 0), Path(scratch), images))
    print_table(_tables(objects))


def _plate(field: Array, scratch: Path, n_images: int) -> list[dict[str, str]]:
    rng, plate = np.random.default_rng(0), scratch / "plate"
    mirrored = np.pad(field, [(0, 0), (0, 2 * _SIDE), (0, 2 * _SIDE)], "symmetric")
    plate.mkdir()
    for well in range(n_images):
        top, left = rng.integers(_SIDE, size=2)
        pixels = mirrored[:, top : top + _SIDE, left : left + _SIDE].astype(np.uint16)
        tifffile.imwrite(plate / f"{well:03}.tif", pixels, imagej=True, metadata={"axes": "CYX"})

    options = ["--bands", 0, "--measure", "all", "--objects", "--save", "table"]
    python("-m", "gcut", "segment", plate / "000.tif", "-o", scratch / "warm", *options)
    commands = {
        "scikit-image": ("benchmarks.scripts", "plate_table", plate, scratch / "peer"),
        "gcut": ("gcut", "segment", plate, "-o", scratch / "out", *options),
    }
    tables, rows = (scratch / "peer/regions.csv", scratch / "out/batch/regions.csv"), []
    for (name, command), table in zip(commands.items(), tables, strict=True):
        before, seconds = os.times(), timed(python, "-m", *command).seconds
        cpu_seconds = sum(os.times()[2:4]) - sum(before[2:4])
        n_objects = table.read_bytes().count(b"\n") - 1
        figures = {"Seconds": f"{seconds:.1f}", "CPU seconds": f"{cpu_seconds:.1f}"}
        rows.append({f"{n_images} images": name, **figures, "Objects": f"{n_objects:,}"})
    return rows


def _tables(n_objects: int) -> list[dict[str, str]]:
    rng, per_side = np.random.default_rng(0), round(n_objects**0.5)
    radii = rng.uniform(3, 7, (2, per_side, 1, per_side, 1))
    offsets = np.arange(_PITCH) - _PITCH / 2
    inside = (offsets[:, None, None] / radii[0]) ** 2 + (offsets / radii[1]) ** 2 < 1
    inside = inside.reshape(per_side * _PITCH, -1)
    pixels = rng.integers(4096, size=(*inside.shape, 3), dtype=np.uint16)
    result = result_of(inside, gcut.Image.from_array(pixels))
    result_of(inside[:_PITCH, :_PITCH]).table(extra=["median", "solidity"])  # Compiles

    rows = []
    for extra in ({}, {"median": "intensity_median", "solidity": "solidity"}):
        start = time.process_time()
        result.table(extra=list(extra))
        ours = time.process_time() - start
        regionprops_table(result.labels, pixels, (*PLANE_PROPERTIES, *extra.values()))
        theirs = time.process_time() - start - ours
        rows.append(
            {
                f"{result.n_regions:,} objects": " and ".join(extra) or "The usual columns",
                "CPU seconds": f"{ours:.2f}",
                "regionprops_table": f"{theirs:.1f}",
                "Times as fast": f"{theirs / ours:.0f}",
            }
        )
    return rows


if __name__ == "__main__":
    cyclopts.run(main)
