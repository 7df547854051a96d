"""What else segments an image, as functions of pixels and markers.

A method's peers are the fastest installable forms of that same method or, where there is none,
the fastest of its family. Each gives connected regions, with no specks where gcut clears them.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from benchmarks import peers
from gcut.types.arrays import Array, Int32, UInt8

Kind = Literal["grey", "RGB", "bands", "volume"]

_N_CLASSES = 6  # gcut must find its own count, which is about this.


class Peer(NamedTuple):
    name: str
    segment: Callable[[UInt8, Int32], Array]
    kinds: tuple[Kind, ...] = ("grey", "RGB", "bands", "volume")


def kind_of(pixels: UInt8) -> Kind:
    return {(): "grey", (3,): "RGB", (8,): "bands"}.get(pixels.shape[2:], "volume")


def _bands_last(pixels: UInt8) -> UInt8:
    return pixels if kind_of(pixels) in ("RGB", "bands") else pixels[..., None]


def _regions(classes: Array, least_area: int = 50) -> Array:
    """GDAL's sieve clears the specks. It takes no volumes."""
    from rasterio.features import sieve

    classes = classes.astype(np.int32)
    return _pieces(sieve(classes, least_area) if classes.ndim == 2 else classes)


def _pieces(classes: Array) -> Array:
    from skimage.measure import label

    return label(classes, background=-1, connectivity=1)


def _multiotsu(pixels: UInt8, _: Int32) -> Array:
    import cv2
    from skimage.filters import threshold_multiotsu

    if kind_of(pixels) == "RGB":
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    elif kind_of(pixels) == "bands":
        pixels = pixels.mean(axis=-1, dtype=np.float32).astype(np.uint8)
    return _regions(np.digitize(np.arange(256), threshold_multiotsu(pixels))[pixels])


def _kmeans(pixels: UInt8, _: Int32) -> Array:
    import cv2

    bands = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab) if kind_of(pixels) == "RGB" else pixels
    bands = _bands_last(bands).astype(np.float32)
    stop = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 10, 1.0)
    rows = bands.reshape(-1, bands.shape[-1])
    classes = cv2.kmeans(rows, _N_CLASSES, None, stop, 1, cv2.KMEANS_PP_CENTERS)[1]
    return _regions(classes.reshape(bands.shape[:-1]))


def _mean_shift(pixels: UInt8, _: Int32) -> Array:
    """OpenCV only filters. Its modes are grouped by coarse colour, the quickest way."""
    import cv2

    modes = cv2.pyrMeanShiftFiltering(peers.as_rgb(pixels), 8, 16)
    return _regions((modes // 16) @ np.int32([1, 16, 256]), 200)


def _sklearn_mean_shift(pixels: UInt8, _: Int32) -> Array:
    from sklearn.cluster import MeanShift

    bands = _bands_last(pixels)
    points = np.concatenate([np.moveaxis(np.indices(bands.shape[:-1]), 0, -1) / 8, bands / 16], -1)
    model = MeanShift(bandwidth=1, bin_seeding=True).fit(points.reshape(-1, points.shape[-1]))
    return model.labels_.reshape(bands.shape[:-1])


def _slic(pixels: UInt8, _: Int32) -> Array:
    from skimage.segmentation import slic

    return slic(_bands_last(pixels), 400, 30 if kind_of(pixels) == "RGB" else 0.3)


def _ncut(pixels: UInt8, markers: Int32) -> Array:
    """scikit-image's graph takes three bands."""
    return peers.cut_superpixels(
        np.broadcast_to(_bands_last(pixels)[..., :3], (*markers.shape, 3)), _slic(pixels, markers)
    )


def _pixel_graph(pixels: UInt8) -> object:
    """As in scikit-learn's example: touching pixels only, which is far less than gcut links."""
    from sklearn.feature_extraction.image import img_to_graph

    graph = img_to_graph(_bands_last(pixels).mean(axis=-1))
    graph.data = np.exp(-10 * graph.data / graph.data.std()) + 1e-6
    return graph


def _spectral_clustering(pixels: UInt8, markers: Int32) -> Array:
    from sklearn.cluster import spectral_clustering

    options = {"eigen_solver": "amg", "assign_labels": "discretize", "random_state": 0}
    classes = spectral_clustering(_pixel_graph(pixels), n_clusters=_N_CLASSES, **options)
    return _pieces(classes.reshape(markers.shape))


def _embedding(count: int, pixels: UInt8, _: Int32) -> Array:
    from sklearn.manifold import spectral_embedding

    graph = _pixel_graph(pixels)
    return spectral_embedding(graph, n_components=count, eigen_solver="amg", random_state=0)


def _ncut_pytorch(pixels: UInt8, markers: Int32) -> Array:
    from benchmarks.deep import ncut_pytorch
    from gcut.models import foundation

    model = foundation.load_model(foundation.MODEL_NAME, "cpu")
    features = foundation.patch_features(model, _bands_last(pixels)[..., :3])
    return ncut_pytorch(features, 3, markers.shape)


def _walker(mode: str, pixels: UInt8, markers: Int32) -> Array:
    from skimage.segmentation import random_walker

    return _pieces(random_walker(_bands_last(pixels), markers, mode=mode, channel_axis=-1))


def _opencv_watershed(pixels: UInt8, markers: Int32) -> Array:
    import cv2

    return _pieces(cv2.watershed(peers.as_rgb(pixels), markers.copy()))


def _watershed(pixels: UInt8, markers: Int32) -> Array:
    from skimage.filters import sobel
    from skimage.segmentation import watershed

    return _pieces(watershed(sobel(_bands_last(pixels).mean(axis=-1)), markers))


def _chan_vese(pixels: UInt8, markers: Int32) -> Array:
    from skimage.segmentation import morphological_chan_vese

    greys, classes = _bands_last(pixels).mean(axis=-1), np.zeros_like(markers)
    for value in range(1, markers.max() + 1):
        classes[morphological_chan_vese(greys, 35, markers == value) > 0] = value
    return _pieces(classes)


def _graph(pixels: UInt8, _: Int32) -> Array:
    return peers.opencv_graph(pixels)


_GRAPH = Peer("OpenCV graph segmentation", _graph, ("grey", "RGB", "bands"))
_NCUT = Peer("skimage SLIC and Ncut", _ncut)
_WATERSHEDS = (
    Peer("OpenCV watershed", _opencv_watershed, ("grey", "RGB")),
    Peer("skimage watershed", _watershed, ("bands", "volume")),
)

SAME_METHOD = {
    "ncut": (_NCUT,),
    "ncut-kway": (Peer("sklearn spectral clustering, AMG", _spectral_clustering),),
    "ncut-regions": (_NCUT,),
    "threshold": (Peer("skimage multi-Otsu, sieve", _multiotsu),),
    "kmeans": (Peer("OpenCV k-means, sieve", _kmeans),),
    "mean-shift": (
        Peer("OpenCV mean shift, sieve", _mean_shift, ("grey", "RGB")),
        Peer("sklearn mean shift", _sklearn_mean_shift, ("bands", "volume")),
    ),
    "felzenszwalb": (_GRAPH,),
    "random-walker": (
        Peer("skimage walker, direct", partial(_walker, "bf"), ("grey", "RGB", "bands")),
        Peer("skimage walker, CG", partial(_walker, "cg_j")),
    ),
    "snake": (Peer("skimage Chan-Vese", _chan_vese),),
    "spectrum": (Peer("sklearn embedding, AMG", partial(_embedding, 8)),),
}

SAME_FAMILY = {
    "gcut": (_GRAPH, Peer("skimage SLIC alone", _slic, ("volume",))),
    "gcut-deep": (Peer("ncut-pytorch", _ncut_pytorch),),
    **dict.fromkeys(
        ("gcut-paper", "tao", "gencut", "c-gencut", "min-cut", "isoperimetric"), (_NCUT,)
    ),
    "biased-ncut": (Peer("sklearn embedding alone, AMG", partial(_embedding, 25)),),
    "region-growing": _WATERSHEDS,
}


def peers_of(method: str, kind: Kind, is_steered: bool = False) -> list[Peer]:
    """A steered result also holds the regions that it had before, so both jobs are done."""
    if method not in SAME_METHOD | SAME_FAMILY:
        raise LookupError(f"give the method {method} a peer in {__name__}")
    found = [peer for peer in (SAME_METHOD | SAME_FAMILY)[method] if kind in peer.kinds]
    if is_steered:
        (flood,) = peers_of("region-growing", kind)
        return [Peer(f"{p.name}, then watershed", partial(_both, p, flood)) for p in found]
    return found


def _both(first: Peer, second: Peer, pixels: UInt8, markers: Int32) -> Array:
    first.segment(pixels, markers)
    return second.segment(pixels, markers)
