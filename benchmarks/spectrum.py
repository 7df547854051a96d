"""`gcut.spectrum` against scikit-learn's AMG solver and a converged solve, and its growth.

python -m benchmarks.spectrum BSDS500
"""

import tracemalloc
import warnings
from pathlib import Path

import cyclopts
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh, splu
from sklearn.manifold import spectral_embedding

import gcut
from benchmarks.bsds import spread
from benchmarks.timing import print_table, timed, with_progress
from gcut.evaluation.bsds import samples
from gcut.types.arrays import Float64, UInt8

N_VECTORS = 8
CROP = np.s_[110:210, 100:220]  # Large enough to be solved as a whole photo is.


def main(folder: Path, *, quick: bool = False, workers: int | None = None) -> None:
    """Measure the speed, accuracy and growth of the eigensolver at radius 5.

    Parameters
    ----------
    folder
        Holds BSDS500's `images` and `groundTruth`.
    quick
        Use few photos.
    workers
        The number of threads for gcut.
    """
    photos = [sample.photo() for sample in samples(folder, "val")]
    gcut.spectrum(photos[0], workers=workers)
    print_table([against_amg(spread(photos, 1 if quick else 5), workers)])
    print_table([accuracy(spread(photos, 3 if quick else 20), workers)])
    print_table([growth(photos, 1 if quick else 3, threads) for threads in (1, workers)])


def against_amg(photos: list[UInt8], workers: int | None) -> dict[str, str]:
    """gcut's time includes building the graph, and scikit-learn is handed it."""
    ours, theirs, errors = [], [], []
    for photo in with_progress(photos):
        spectrum, seconds = timed(gcut.spectrum, photo, N_VECTORS, workers=workers)
        matrix = spectrum.affinity()
        with warnings.catch_warnings(action="ignore"):
            vectors, peer_seconds = timed(
                spectral_embedding,
                matrix,
                n_components=N_VECTORS,
                eigen_solver="amg",
                random_state=0,
            )
        ours.append(seconds)
        theirs.append(peer_seconds)
        errors.append(np.max(np.sort(rayleigh_quotients(matrix, vectors)) / spectrum.values - 1))
    return {
        "Photos": str(len(photos)),
        "gcut, ms": f"{1000 * np.median(ours):.0f}",
        "AMG, ms": f"{1000 * np.median(theirs):.0f}",
        "Times as fast (target 10)": f"{np.median(theirs) / np.median(ours):.1f}",
        "AMG's worst eigenvalue over gcut's, median": f"{np.median(errors):+.1%}",
    }


def accuracy(photos: list[UInt8], workers: int | None) -> dict[str, str]:
    """The worst error on crops against ARPACK, and on whole photos against a far longer search."""
    on_crops, on_wholes = [], []
    for photo in with_progress(photos):
        spectrum = gcut.spectrum(photo[CROP], N_VECTORS, workers=workers)
        on_crops.append(spectrum.values / converged_values(spectrum.affinity()) - 1)
        usual = gcut.spectrum(photo, N_VECTORS, workers=workers)
        longer = gcut.spectrum(photo, N_VECTORS + 4, tolerance=1e-4, workers=workers)
        on_wholes.append(usual.values / longer.values[:N_VECTORS] - 1)
    return {
        "Photos": str(len(photos)),
        "Worst error, crops (target 1%)": f"{np.abs(on_crops).max():.2%}",
        "Worst error, whole photos": f"{np.abs(on_wholes).max():.2%}",
    }


def growth(photos: list[UInt8], repeats: int, workers: int | None) -> dict[str, str]:
    """Ten photos one by one, against their mosaic."""
    ten = [photo for photo in photos if photo.shape == photos[0].shape][:10]
    mosaic = np.hstack([np.vstack(ten[column::2]) for column in range(2)])
    small, large = [], []
    for _ in range(repeats):
        small.append(np.mean([timed(gcut.spectrum, one, workers=workers).seconds for one in ten]))
        large.append(timed(gcut.spectrum, mosaic, workers=workers).seconds)
    small_peak, large_peak = (peak_bytes(image, workers) for image in (ten[0], mosaic))
    return {
        "Threads": str(workers or "all"),
        "Time at ten times the pixels (target 13)": f"{np.median(large) / np.median(small):.1f}",
        "Memory (target 13)": f"{large_peak / small_peak:.1f}",
        "Bytes a pixel": f"{large_peak / mosaic[..., 0].size:.0f}",
    }


def converged_values(matrix: sparse.csr_array) -> Float64:
    """ARPACK on the inverse, to machine precision."""
    degrees, shift = sparse.diags_array(matrix.sum(axis=1), format="csc"), -1e-6
    laplacian = (degrees - matrix).tocsc()
    factors = splu(laplacian - shift * degrees, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    inverse = LinearOperator(matrix.shape, factors.solve)
    values = eigsh(laplacian, N_VECTORS + 1, degrees, shift, OPinv=inverse)[0]
    return np.sort(values)[1:]


def rayleigh_quotients(matrix: sparse.csr_array, columns: Float64) -> Float64:
    masses = matrix.sum(axis=1) @ columns**2
    return 1 - (columns * (matrix @ columns)).sum(axis=0) / masses


def peak_bytes(image: UInt8, workers: int | None) -> int:
    tracemalloc.start()
    gcut.spectrum(image, workers=workers)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


if __name__ == "__main__":
    cyclopts.run(main)
