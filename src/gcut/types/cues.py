"""What a photo model tells of each patch, which a result keeps for selecting."""

from typing import NamedTuple

import numpy as np

from gcut.types.arrays import Array


class Cues(NamedTuple):
    """The patches of a `Prediction`, as float16. They hold whatever becomes of the leaves.

    Attributes
    ----------
    subject : (rows, columns, 1) array
    embedding, features : (rows, columns, n) array
        Only gcut-deep has any features.
    extent : (2,) array
        The image's height and width in patches. The last ones may reach past it.
    """

    subject: Array
    embedding: Array
    features: Array
    extent: Array

    @property
    def is_sound(self) -> bool:
        grid = self.subject.shape[:2]
        return (
            self.subject.shape == (*grid, 1)
            and self.embedding.shape[:-1] == self.features.shape[:-1] == grid
            and np.ceil(self.extent).tolist() == list(grid)
            and all(each.dtype.kind == "f" and np.isfinite(each).all() for each in self)
        )
