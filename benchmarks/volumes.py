"""The default method on 256³ volumes of balls, against scikit-image's 3-D SLIC alone.

python -m benchmarks.volumes
"""

import cyclopts
import numpy as np
from skimage.segmentation import slic

import gcut
from benchmarks.timing import print_table, timed
from gcut.metrics import covering
from gcut.types.arrays import Int32
from tests import scenes


def main(*, quick: bool = False) -> None:
    """Balls of contrast 120 under noise of deviation 15. SLIC has its default settings."""
    side, rows = 96 if quick else 256, []
    gcut.segment(
        scenes.noisy(60 + 120 * (random_balls(170, 1, 60, (1, 1, 1)) > 1), 15), spacing=(1, 1, 1)
    )
    for count, radius, spacing in ((1, 80, (1, 1, 1)), (50, 12, (1, 1, 1)), (50, 12, (3, 1, 1))):
        truth = random_balls(side, count, radius * side / 256, spacing)
        volume = scenes.noisy(60 + 120 * (truth > 1), 15)
        result, seconds = timed(gcut.segment, volume, spacing=spacing)
        theirs, their_seconds = timed(slic, volume, spacing=spacing, channel_axis=None)
        rows.append(
            {
                "Balls": str(count),
                "Spacing": str(spacing),
                "Regions": str(result.n_regions),
                "Covering": f"{covering(result, truth):.3f}",
                "SLIC's covering": f"{covering(theirs, truth):.3f}",
                "Seconds": f"{seconds:.1f}",
                "Time / SLIC": f"{seconds / their_seconds:.2f}",
            }
        )
    print_table(rows)


def random_balls(side: int, count: int, radius: float, spacing: tuple[int, ...]) -> Int32:
    """A cube of labels: 1 for the background, and from 2 for balls that do not touch."""
    rng, labels = np.random.default_rng(0), np.ones((side,) * 3, np.int32)
    axes = [np.arange(side) * step for step in spacing]
    centres = np.empty((0, 3))
    while len(centres) < count:
        centre = rng.uniform(radius + 2, np.multiply(spacing, side) - radius - 4)
        if (np.linalg.norm(centres - centre, axis=1) > 2 * radius + 3 * max(spacing)).all():
            centres = np.vstack([centres, centre])
            z, y, x = np.ix_(*((axis - at) ** 2 for axis, at in zip(axes, centre, strict=True)))
            labels[z + y <= radius**2 - x] = len(centres) + 1
    return labels


if __name__ == "__main__":
    cyclopts.run(main)
