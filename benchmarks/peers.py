"""The tools that people use today, each as a function from an 8-bit photo to labels."""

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


def opencv_graph(photo: UInt8) -> Array:
    """OpenCV's graph segmentation, the fastest peer."""
    import cv2

    return cv2.ximgproc.segmentation.createGraphSegmentation(0.8, 500, 500).processImage(photo)


def as_rgb(photo: UInt8) -> UInt8:
    return photo if photo.ndim == 3 else np.dstack([photo] * 3)


PEERS: dict[str, Callable[[UInt8], Array]] = {
    "opencv": opencv_graph,
    "skimage-felzenszwalb": skimage_felzenszwalb,
    "skimage-ncut": skimage_ncut,
}
