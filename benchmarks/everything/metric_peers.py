"""What else computes each score, from labels, the truth and the pixels."""

from collections.abc import Callable

import numpy as np

from gcut.types.arrays import Array, Int32, UInt8


def _covering(labels: Int32, truth: Int32, _: UInt8) -> float:
    from skimage.metrics import contingency_table

    table = contingency_table(truth, labels).tocoo()
    true, found = (np.ravel(table.sum(axis=axis)) for axis in (1, 0))
    table.data = table.data / (true[table.row] + found[table.col] - table.data)
    return float(table.max(axis=1).toarray().ravel() @ true / labels.size)


def _pri(labels: Int32, truth: Int32, _: UInt8) -> float:
    from sklearn.metrics import rand_score

    return rand_score(truth.ravel(), labels.ravel())


def _vi(labels: Int32, truth: Int32, _: UInt8) -> float:
    from skimage.metrics import variation_of_information

    return variation_of_information(truth, labels).sum()


def _boundary_places(labels: Int32) -> Array:
    from skimage.morphology import thin

    marks = np.zeros(labels.shape, bool)
    marks[:-1] = labels[:-1] != labels[1:]
    marks[:, :-1] |= labels[:, :-1] != labels[:, 1:]
    marks[:-1, :-1] |= labels[:-1, :-1] != labels[1:, 1:]
    return np.argwhere(thin(marks))


def _boundary_f(labels: Int32, truth: Int32, _: UInt8) -> float:
    from scipy.sparse.csgraph import maximum_bipartite_matching
    from scipy.spatial import KDTree

    found, true = (KDTree(_boundary_places(each)) for each in (labels, truth))
    near = found.sparse_distance_matrix(
        true, 0.0075 * np.hypot(*labels.shape), output_type="coo_matrix"
    )
    near.data[:] = 1
    return 2 * (maximum_bipartite_matching(near.tocsr()) >= 0).sum() / max(found.n + true.n, 1)


def _sm(labels: Int32, _: Int32, pixels: UInt8) -> float:
    from scipy.ndimage import mean

    regions, squares = np.arange(1, labels.max() + 1), np.zeros(labels.shape)
    for band in np.moveaxis(np.atleast_3d(pixels), -1, 0):
        squares += (band - mean(band, labels, regions)[labels - 1]) ** 2
    return mean(np.sqrt(squares), labels, regions).mean()


METRICS: dict[str, dict[str, Callable[[Int32, Int32, UInt8], float]]] = {
    "covering": {"skimage contingency table": _covering},
    "pri": {"sklearn rand_score": _pri},
    "vi": {"skimage variation_of_information": _vi},
    "boundary_f": {"skimage thin, SciPy matching": _boundary_f},
    "sm": {"SciPy ndimage.mean": _sm},
}
