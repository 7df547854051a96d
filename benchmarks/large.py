"""Large images: a 24-megapixel photo, many small discs, and agglomeration by size.

python -m benchmarks.large
"""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import cyclopts
import numpy as np

import gcut
from benchmarks.everything.cases import enlarged_photo
from benchmarks.peers import opencv_graph
from benchmarks.timing import print_table, timed
from gcut.graph.rag import colour_graph
from gcut.hierarchy.agglomeration import agglomerate
from gcut.hierarchy.ward import MeanRule
from gcut.types.arrays import UInt8


def main(*, quick: bool = False) -> None:
    """Each image runs in a process of its own, whose peak memory includes the image."""
    shrink = 4 if quick else 1
    rows = []
    for name in ("astronaut", "coffee", "discs"):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            rows.append(pool.submit(_segment, name, shrink).result())
    print_table(rows)
    print_table([_merge(side // shrink) for side in (250, 500, 1000, 2000)])


def disc_field(side: int) -> UInt8:
    """Noisy discs 12 pixels across, each at a random place in its own 100 x 80 pixels."""
    rng = np.random.default_rng(0)
    field = (40 + 5 * rng.standard_normal((side, side), np.float32)).astype(np.uint8)
    disc = np.uint8(140) * (np.hypot(*np.indices((12, 12)) - 5.5) <= 6)
    for corner in np.ndindex(side // 100, side // 80):
        top, left = np.multiply(corner, (100, 80)) + rng.integers(3, (85, 65))
        field[top : top + 12, left : left + 12] += disc
    return field


def _segment(name: str, shrink: int) -> dict[str, str]:
    gcut.segment(enlarged_photo("chelsea", 900, 600))
    size = 6000 // shrink, 4000 // shrink
    image = disc_field(size[1]) if name == "discs" else enlarged_photo(name, *size)
    result, seconds = timed(gcut.segment, image)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    quarter = np.ascontiguousarray(image[::2, ::2])
    opencv_graph(quarter[:64, :64].copy())
    return {
        "Image": f"{name}, {image.shape[1]} x {image.shape[0]}",
        "Regions": str(result.n_regions),
        "Seconds": f"{seconds:.2f}",
        "Time / OpenCV on a quarter": f"{seconds / timed(opencv_graph, quarter).seconds:.2f}",
        "Peak GB": f"{peak:.2f}",
    }


def _merge(side: int) -> dict[str, str]:
    greys = enlarged_photo("camera", side, side)[..., None]
    graph = colour_graph(np.arange(side**2, dtype=np.int32).reshape(side, side), side**2, greys)
    seconds = min(timed(agglomerate, graph, MeanRule()).seconds for _ in range(2))
    return {
        "Pixels merged": f"{side**2:,}",
        "Microseconds a pixel": f"{1e6 * seconds / side**2:.2f}",
    }


if __name__ == "__main__":
    cyclopts.run(main)
