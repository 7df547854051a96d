"""The tools that people use today, each as a function from pixels to labels."""

from collections.abc import Callable

import numpy as np

from gcut.types.arrays import Array, UInt8


def slic_superpixels(photo: UInt8) -> Array:
    """The superpixels that `skimage_ncut` starts from."""
    from skimage.segmentation import slic

    return slic(as_rgb(photo), n_segments=400, compactness=30)


def cut_superpixels(photo: UInt8, superpixels: Array) -> Array:
    """scikit-image's normalized cut of given superpixels."""
    from skimage.graph import cut_normalized, rag_mean_color

    graph = rag_mean_color(as_rgb(photo), superpixels, mode="similarity")
    return cut_normalized(superpixels, graph, rng=0)


def skimage_ncut(photo: UInt8) -> Array:
    """SLIC and then the normalized cut, as in scikit-image's gallery."""
    return cut_superpixels(photo, slic_superpixels(photo))


def skimage_felzenszwalb(photo: UInt8) -> Array:
    """scikit-image's graph segmentation."""
    from skimage.segmentation import felzenszwalb

    return felzenszwalb(photo, scale=500, sigma=0.8, min_size=200)


def opencv_graph(photo: UInt8, min_size: int = 500) -> Array:
    """OpenCV's graph segmentation, the fastest peer."""
    import cv2

    return cv2.ximgproc.segmentation.createGraphSegmentation(0.8, 500, min_size).processImage(photo)


def otsu_watershed(grey: Array) -> Array:
    """scikit-image's Gaussian, Otsu and distance watershed, with 0 as the background.

    The background is the side of the threshold that holds most of the image's frame.
    """
    from scipy.ndimage import distance_transform_edt
    from skimage.feature import peak_local_max
    from skimage.filters import gaussian, threshold_otsu
    from skimage.segmentation import watershed

    smooth = gaussian(grey, sigma=2)
    inside = smooth > threshold_otsu(smooth)
    frame = np.concatenate([inside.take([0, -1], axis).ravel() for axis in range(grey.ndim)])
    if frame.mean() > 0.5:
        inside = ~inside
    distances = distance_transform_edt(inside)
    peaks = peak_local_max(distances, min_distance=7, exclude_border=False)
    markers = np.zeros(grey.shape, np.int32)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return watershed(-distances, markers, mask=inside)


def by_laptrack(labels: list[Array], cutoff: float) -> tuple[list[Array], dict[int, int]]:
    """Tracks and their parents, from centroids, with splitting and gap closing up to `cutoff`."""
    import pandas as pd
    from laptrack import LapTrack
    from skimage.measure import regionprops

    rows = [(t, r.label, *r.centroid) for t, frame in enumerate(labels) for r in regionprops(frame)]
    cutoffs = dict.fromkeys(("cutoff", "gap_closing_cutoff", "splitting_cutoff"), cutoff**2)
    tracks, splits, _ = LapTrack(**cutoffs, gap_closing_max_frame_count=3).predict_dataframe(
        pd.DataFrame(rows, columns=["frame", "label", "y", "x"]), ["y", "x"]
    )
    numbers = np.zeros((len(labels), np.max(labels) + 1), int)
    numbers[tracks["frame"], tracks["label"]] = tracks["track_id"] + 1
    parents = {row.child_track_id + 1: row.parent_track_id + 1 for row in splits.itertuples()}
    return [own[frame] for own, frame in zip(numbers, labels, strict=True)], parents


def as_rgb(photo: UInt8) -> UInt8:
    return photo if photo.ndim == 3 else np.dstack([photo] * 3)


PEERS: dict[str, Callable[[UInt8], Array]] = {
    "opencv": opencv_graph,
    "skimage-felzenszwalb": skimage_felzenszwalb,
    "skimage-ncut": skimage_ncut,
}
