"""Writing lazy labels, against the plain way with the same libraries."""

from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import cyclopts
import dask.array
import numpy as np
import tifffile

import gcut
from benchmarks.timing import print_table, timed
from gcut.io.folders import files_in

TILE, CELL = 2048, 64


def discs(side: int) -> dask.array.Array:
    """A disc with a label of its own in every cell of a grid."""
    rows, columns = np.indices((TILE, TILE), np.int32)
    inside = np.hypot(rows % CELL - CELL / 2, columns % CELL - CELL / 2) < CELL / 3
    numbers = rows // CELL * (side // CELL) + columns // CELL + 2

    def paint(block_id: tuple[int, int]) -> np.ndarray:
        first = (block_id[0] * (side // CELL) + block_id[1]) * (TILE // CELL)
        return np.where(inside, numbers + first, 1)

    return dask.array.map_blocks(paint, chunks=((TILE,) * (side // TILE),) * 2, meta=numbers)


def plain_tiff(labels: dask.array.Array, path: Path) -> None:
    tiles = (block.compute() for block in labels.blocks.ravel())
    layout = {"shape": labels.shape, "dtype": labels.dtype, "tile": (TILE, TILE), "bigtiff": True}
    tifffile.imwrite(path, tiles, compression="zlib", **layout)


def main(*, quick: bool = False) -> None:
    """Give the time and size of each format. gcut's Zarr has a pyramid, and the plain one none.

    Parameters
    ----------
    quick
        Write 8,192 pixels a side and not 32,768.
    """
    labels = discs(8192 if quick else 32_768)
    n_regions = labels.size // CELL**2 + 1
    result = SimpleNamespace(
        labels=labels, n_regions=n_regions, image=gcut.Image(labels[..., None])
    )
    warm_up = gcut.segment(np.eye(8), "threshold")
    peers = {".tif": plain_tiff, ".zarr": lambda labels, path: labels.to_zarr(str(path))}
    rows = []
    with TemporaryDirectory() as folder:
        for suffix, peer in peers.items():
            ours, theirs = (Path(folder, name + suffix) for name in ("gcut", "plain"))
            gcut.write(warm_up, ours)
            seconds = timed(gcut.write, result, ours).seconds
            ratio = seconds / timed(peer, labels, theirs).seconds
            sizes = [sum(file.stat().st_size for file in files_in(p)) for p in (ours, theirs)]
            last = np.s_[-TILE:, -TILE:]
            stored = gcut.read(ours, lazy=True).pixels[..., 0]
            rows.append(
                {
                    "Format": suffix,
                    "Seconds": f"{seconds:.2f}",
                    "Time / plain": f"{ratio:.2f}",
                    "Size / plain": f"{sizes[0] / sizes[1]:.2f}",
                    "Reads back": str(bool((stored[last] == labels[last]).all())),
                }
            )
    print_table(rows)


if __name__ == "__main__":
    cyclopts.run(main)
