"""What a user would write with the classic tools, for each of the jobs in `jobs`.

python -m benchmarks.scripts NAME INPUT OUT

Each imports only what it needs, and names its labels as gcut does.
"""

import os
import sys
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import tifffile

from benchmarks.peers import by_laptrack, opencv_graph, otsu_watershed

# Those of gcut's table that regionprops has
PROPERTIES = (
    *("label", "area", "centroid", "bbox", "axis_major_length", "axis_minor_length"),
    *("intensity_mean", "intensity_std", "intensity_min", "intensity_max"),
)
PLANE_PROPERTIES = (*PROPERTIES, "perimeter_crofton", "eccentricity")


def photo(path: Path, out: Path) -> None:
    import cv2

    pixels = cv2.imread(path)
    labels = _saved(opencv_graph(pixels, min_size=pixels.size // 900) + 1, path, out)
    pixels[cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((2, 2))) > 0] = 48, 232, 255
    cv2.imwrite(out / f"{path.stem}.overlay.png", pixels)


def photos(folder: Path, out: Path) -> None:
    _on_every_core(partial(photo, out=out), folder)


def plate(folder: Path, out: Path, saves_labels: bool = True) -> None:
    import pandas as pd

    tables = _on_every_core(partial(_well, out=saves_labels and out), folder)
    pd.concat(tables).to_csv(out / "regions.csv")


plate_table = partial(plate, saves_labels=False)


def slide(path: Path, out: Path) -> None:
    pixels = tifffile.imread(path)
    labels = _saved(otsu_watershed(pixels.mean(axis=-1)), path, out)
    _table(labels, pixels).to_csv(out / "regions.csv")


def volume(path: Path, out: Path) -> None:
    voxels = tifffile.imread(path)
    _table(_saved(otsu_watershed(voxels), path, out), voxels).to_csv(out / "regions.csv")


def parcels(path: Path, out: Path) -> None:
    import pyogrio.raw
    import rasterio.features
    import shapely
    from scipy import ndimage

    pixels = tifffile.imread(path)
    low, high = np.percentile(pixels[::4, ::4, :3], (0.1, 99.9), axis=(0, 1))
    picture = ((pixels[..., :3] - low) * (255 / (high - low))).clip(0, 255).astype(np.uint8)
    labels = _saved(opencv_graph(picture, min_size=1000) + 1, path, out)
    outlines, numbers = zip(*rasterio.features.shapes(labels), strict=True)
    shapes = shapely.to_wkb(list(map(shapely.geometry.shape, outlines)))
    means = [ndimage.mean(band, labels, np.int32(numbers)) for band in np.moveaxis(pixels, -1, 0)]
    names = [f"mean_{band}" for band in range(len(means))]
    pyogrio.raw.write(out / "parcels.gpkg", shapes, means, names, geometry_type="Polygon")


def series(folder: Path, out: Path) -> None:
    frames = [otsu_watershed(tifffile.imread(path)) for path in sorted(folder.iterdir())]
    labels, _ = by_laptrack(frames, cutoff=20)
    tifffile.imwrite(out / f"{folder.name}.tif", np.uint16(labels), compression="zlib")


def training(folder: Path, out: Path) -> None:
    """A random forest on filter responses, as in ilastik, for background, inside and rim."""
    from skimage.feature import multiscale_basic_features
    from skimage.io import imread
    from skimage.measure import label
    from skimage.morphology import remove_small_objects
    from skimage.segmentation import expand_labels, find_boundaries
    from sklearn.ensemble import RandomForestClassifier

    def features(path: Path) -> np.ndarray:
        responses = multiscale_basic_features(imread(path), sigma_min=1)
        return responses.reshape(-1, responses.shape[-1])

    examples, classes = [], []
    for path in folder.glob("images/*"):
        truth = imread(folder / "labels" / path.name)
        examples.append(features(path))
        classes.append(np.where(find_boundaries(truth), 2, truth > 0).ravel())
    forest = RandomForestClassifier(
        30, max_depth=10, max_samples=0.05, class_weight="balanced", n_jobs=-1, random_state=0
    ).fit(np.concatenate(examples), np.concatenate(classes))
    for path in folder.glob("others/*"):
        inside = forest.predict(features(path)).reshape(imread(path).shape) == 1
        _saved(expand_labels(label(remove_small_objects(inside)), 2), path, out)


def _on_every_core(function, folder: Path) -> list:
    with Pool(len(os.sched_getaffinity(0))) as pool:
        return pool.map(function, sorted(folder.iterdir()), chunksize=1)


def _well(path: Path, out: Path | bool):
    channels = tifffile.imread(path)
    labels = otsu_watershed(channels[0])
    labels = _saved(labels, path, out) if out else labels
    return _table(labels, np.moveaxis(channels, 0, -1)).assign(file=path.name)


def _table(labels: np.ndarray, pixels: np.ndarray):
    import pandas as pd
    from skimage.measure import regionprops_table

    properties = PLANE_PROPERTIES if labels.ndim == 2 else PROPERTIES
    return pd.DataFrame(regionprops_table(labels, pixels, properties))


def _saved(labels: np.ndarray, path: Path, out: Path) -> np.ndarray:
    labels, quickly = labels.astype(np.uint16), {"level": 1}
    name = out / f"{path.stem}.labels.tif"
    tifffile.imwrite(name, labels, compression="zlib", compressionargs=quickly)
    return labels


if __name__ == "__main__":
    name, source, out = sys.argv[1], *map(Path, sys.argv[2:])
    out.mkdir()
    globals()[name](source, out)
