"""Any number of bands as one or two pictures, grey or colour, for cues that know only those."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from gcut.cues.storey import Storey
from gcut.model.arrays import Bools, Bytes, Doubles, Longs
from gcut.model.strips import row_strips

# Orthonormal. The leading component becomes lightness, and the next two become hue.
_TO_RGB = np.array([[1, 1, 1], [1, 0, -1], [-1, 2, -1]]) / np.sqrt([[3], [2], [6]])
_SAMPLED_VALUES = 1 << 23
_FAINT = 0.25  # A second picture is not worth its time if its range is below this share.


class Mixing(NamedTuple):
    """Makes 1, 3 or 6 bands that show what differs from place to place."""

    weights: Doubles | None = None  # None leaves the bands as they are.
    shift: Doubles | float = 0.0

    @classmethod
    def of(cls, samples: Sequence[Storey]) -> Self:
        if samples[0].colours.shape[-1] in (1, 3):
            return cls()
        diagonals = [_diagonals(*sample.flat()) for sample in samples]
        falling, rising = (np.concatenate(each) for each in zip(*diagonals, strict=True))
        # Noise is not shared between the diagonals, so this is the covariance of the scene alone.
        covariance = (falling - falling.mean(axis=0)).T @ (rising - rising.mean(axis=0))
        patches, axes = (falling + rising) / 2, np.linalg.eigh(covariance + covariance.T)[1]
        axes *= np.where(axes.sum(axis=0) < 0, -1, 1)
        # Ordering by range and not by variance keeps a band that shows only a few small things.
        ranges = np.ptp(patches @ axes, axis=0)
        order = np.argsort(-ranges, kind="stable")[:6]
        n_views = 2 if len(order) > 3 and ranges[order[3]] > _FAINT * ranges[order[0]] else 1
        leading = np.pad(axes[:, order], [(0, 0), (0, 6 - len(order))])
        mix = np.hstack([leading[:, 3 * view : 3 * view + 3] @ _TO_RGB for view in range(n_views)])
        mixed = patches @ mix
        gain = 220 / max(np.ptp(mixed, axis=0).max(), 1)
        return cls(gain * mix, 128 - gain * (mixed.min(axis=0) + mixed.max(axis=0)) / 2)

    def views(self, storey: Storey) -> Storey:
        if self.weights is None:
            return storey
        levels = storey.colours.reshape(-1, len(self.weights))
        mixed = np.empty((len(levels), self.weights.shape[1]), np.uint8)
        for run in row_strips(*levels.shape, most=1 << 17):
            mixed[run] = (levels[run] @ self.weights + self.shift).clip(0, 255)
        views = mixed.reshape(*storey.shape, -1)
        if storey.valid is not None:
            views *= storey.valid[..., None]
        return Storey(views, storey.valid)


def _diagonals(levels: Bytes, valid: Bools | None) -> tuple[Doubles, Doubles]:
    """The means along the two diagonals of a sample of 2 x 2 patches."""
    used = np.ones(levels.shape[:2], bool) if valid is None else valid
    step = int(np.sqrt(used.sum() * levels.shape[2] / _SAMPLED_VALUES * 4)) + 1
    rows, columns = np.divmod(np.flatnonzero(used)[:: step * step + (step > 1)], used.shape[1])
    below, right = np.minimum(rows + 1, len(used) - 1), np.minimum(columns + 1, used.shape[1] - 1)
    own = levels[rows, columns].astype(np.float64)

    def neighbour(y: Longs, x: Longs) -> Doubles:
        return np.where(used[y, x, None], levels[y, x], own)

    falling = (own + neighbour(below, right)) / 2
    rising = (neighbour(below, columns) + neighbour(rows, right)) / 2
    return falling, rising
