"""The contingency table of two labellings, in sparse form."""

from typing import NamedTuple

import numpy as np

from gcut.types.arrays import Array, Float64
from gcut.types.runs import find_runs


class Contingency(NamedTuple):
    """A row for each found label and a column for each true one. Only filled cells are listed."""

    found_labels: Array
    true_labels: Array
    rows: Array
    columns: Array
    shared: Float64

    @property
    def found_areas(self) -> Array:
        return np.bincount(self.rows, self.shared)

    @property
    def true_areas(self) -> Array:
        return np.bincount(self.columns, self.shared)

    @property
    def ious(self) -> Array:
        """Each cell's intersection over union."""
        unions = self.found_areas[self.rows] + self.true_areas[self.columns] - self.shared
        return np.asarray(self.shared / unions)


def contingency(found: Array, true: Array) -> Contingency:
    """Count the pixels of each pair of labels, in two flat arrays."""
    starts, lengths = find_runs(found, true)
    found_labels, rows = np.unique(found[starts], return_inverse=True)
    true_labels, columns = np.unique(true[starts], return_inverse=True)
    cells, cell_of_run = np.unique(rows * len(true_labels) + columns, return_inverse=True)
    shared = np.bincount(cell_of_run, lengths).astype(np.float64, copy=False)
    rows, columns = np.divmod(cells, len(true_labels))
    return Contingency(found_labels, true_labels, rows, columns, shared)
