"""Results with given labels, for testing what comes after a method."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.measure import label

import gcut
from gcut.types.graph import Dendrogram
from gcut.types.hierarchy import Hierarchy

# Few classes on a small grid give holes, islands, masked pixels and diagonal contacts.
tangles, tangled_volumes = (
    arrays(
        np.uint8,
        array_shapes(min_dims=n_axes, max_dims=n_axes, max_side=side),
        elements=st.integers(0, 2),
        fill=st.nothing(),
    )
    for n_axes, side in ((2, 12), (3, 5))
)


def result_of(classes, image=None):
    """The connected pieces of `classes` as regions. Class 0 is masked."""
    labels, count = label(classes, return_num=True, connectivity=1)
    image = (image or gcut.Image.from_array(classes, None)).masked(labels)
    no_merges = Dendrogram(np.empty((0, 2), np.int32), np.empty(0))
    scales = Hierarchy(labels.astype(np.int32, order="C") - 1, count, no_merges, count)
    return gcut.Segmentation(image, scales, count, {"method": "given"}, {})


def tangle(shape, seed=0):
    return np.random.default_rng(seed).choice(3, shape, p=(0.1, 0.6, 0.3))


def tiled(result, side=20):
    """The same result with lazy labels and pixels."""
    import dask.array as da

    from gcut.tiled_segmentation import TiledSegmentation

    image = replace(result.image, pixels=da.from_array(result.image.pixels, side))
    return TiledSegmentation.of(result, image, side)
