"""What else reads and writes each kind of file. A peer imports its library when it is called."""

import json
import zipfile
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gcut.types.arrays import Array, Int32, UInt8

Reader = Callable[[Path], Array]
Writer = Callable[[Path, Int32, UInt8], object]


class Format(NamedTuple):
    """How a sample is made, and who else reads it."""

    suffix: str
    save: Callable[[Path, UInt8], object]
    readers: dict[str, Reader]
    takes_bands: bool = False


def _pillow(path: Path) -> Array:
    import PIL.Image

    picture = PIL.Image.open(path)
    return np.asarray(picture.convert("RGB") if picture.mode == "P" else picture)


def _opencv(path: Path) -> Array:
    import cv2

    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def _rasterio(path: Path) -> Array:
    import rasterio

    with rasterio.open(path) as raster:
        return np.ascontiguousarray(np.moveaxis(raster.read(), 0, -1))


def _library(module: str, function: str) -> Callable[..., Any]:
    return lambda *given, **options: getattr(import_module(module), function)(*given, **options)


def _save_picture(path: Path, pixels: UInt8, **options: Any) -> None:
    import PIL.Image

    picture = PIL.Image.fromarray(pixels)
    if path.suffix == ".gif":
        picture = picture.quantize(method=PIL.Image.Quantize.FASTOCTREE)
    picture.save(path, **options)


def _save_tiff(path: Path, pixels: UInt8, **options: Any) -> None:
    import tifffile

    is_rgb = pixels.shape[2:] == (3,)
    layout = {"photometric": "rgb" if is_rgb else "minisblack", "planarconfig": "contig"}
    tifffile.imwrite(path, pixels, metadata=None, **layout, **options)


def _save_geotiff(path: Path, pixels: UInt8) -> None:
    utm_keys = (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633)
    tags = [(33550, "d", 3, (10, 10, 0)), (33922, "d", 6, (0, 0, 0, 5e5, 5e6, 0))]
    tags.append((34735, "H", len(utm_keys), utm_keys))
    _save_tiff(path, pixels, tile=(256, 256), compression="zlib", extratags=tags)


def _save_heic(path: Path, pixels: UInt8) -> None:
    import PIL.Image
    import pillow_heif

    picture = pillow_heif.from_pillow(PIL.Image.fromarray(pixels))
    picture.save(path, quality=40, enc_params={"preset": "ultrafast"})


def _save_zarr(path: Path, pixels: UInt8) -> None:
    import zarr

    names = ("y", "x", "c")[: pixels.ndim]
    zarr.create_array(
        path, data=pixels, chunks=(1024, 1024, 8)[: pixels.ndim], dimension_names=names
    )


_PICTURES = {"OpenCV": _opencv, "Pillow": _pillow}
_TIFFS = {"tifffile": _library("tifffile", "imread")}

FORMATS = {
    "JPEG": Format(".jpg", partial(_save_picture, quality=90), _PICTURES),
    "PNG": Format(".png", partial(_save_picture, compress_level=1), _PICTURES),
    "WEBP": Format(".webp", partial(_save_picture, method=0), _PICTURES),
    "AVIF": Format(".avif", partial(_save_picture, speed=10), {"Pillow": _pillow}),
    "BMP": Format(".bmp", _save_picture, _PICTURES),
    "GIF": Format(".gif", _save_picture, _PICTURES),
    "PPM": Format(".pnm", _save_picture, _PICTURES),
    "HEIC": Format(
        ".heic",
        _save_heic,
        {"pillow-heif": lambda path: np.asarray(_library("pillow_heif", "open_heif")(path))},
    ),
    "TIFF": Format(".tif", _save_tiff, _TIFFS, takes_bands=True),
    "GeoTIFF": Format(".tif", _save_geotiff, _TIFFS | {"rasterio": _rasterio}, takes_bands=True),
    "NPY": Format(".npy", np.save, {"NumPy": np.load}, takes_bands=True),
    "Zarr": Format(".zarr", _save_zarr, {"Zarr": _library("zarr", "load")}, takes_bands=True),
}


def _tiff(path: Path, labels: Int32, _: UInt8) -> None:
    _save_tiff(path, labels.astype(np.uint16), compression="zlib", compressionargs={"level": 1})


def _zarr_pyramid(path: Path, labels: Int32, _: UInt8) -> None:
    import zarr

    group = zarr.create_group(path, overwrite=True)
    for level in range(max(int(np.ceil(np.log2(max(labels.shape) / 256))), 0) + 1):
        shrunk = labels[:: 2**level, :: 2**level].astype(np.uint16)
        group.create_array(
            str(level), data=shrunk, chunks=tuple(np.minimum(shrunk.shape, 1024).tolist())
        )


def _png(picture: Array) -> bytes:
    import cv2

    return cv2.imencode(".png", picture)[1].tobytes()


def _shown(pixels: UInt8) -> UInt8:
    """Many bands are each stretched, and then mixed to three."""
    if pixels.shape[2:] in ((), (3,)):
        return np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels.copy()
    low, high = np.percentile(pixels[::4, ::4], (0.1, 99.9), axis=(0, 1)).astype(np.float32)
    tints = np.eye(3, dtype=np.float32)[np.arange(pixels.shape[-1]) % 3]
    shares = ((pixels - low) / (high - low)).clip(0, 1)
    return (shares @ (255 * tints / tints.sum(axis=0))).astype(np.uint8)


def _outlined(labels: Int32, pixels: UInt8) -> bytes:
    picture = _shown(pixels)
    picture[1:][labels[1:] != labels[:-1]] = 255
    picture[:, 1:][labels[:, 1:] != labels[:, :-1]] = 255
    return _png(picture)


def _mean_colours(path: Path, labels: Int32, pixels: UInt8) -> None:
    flat = labels.ravel()
    sums = np.column_stack(
        [np.bincount(flat, band.ravel()) for band in _shown(pixels).transpose(2, 0, 1)]
    )
    means = (sums / np.maximum(np.bincount(flat), 1)[:, None]).astype(np.uint8)
    path.write_bytes(_png(means.take(labels, axis=0)))


def _cutouts(path: Path, labels: Int32, pixels: UInt8) -> None:
    from scipy.ndimage import find_objects

    picture = _shown(pixels)
    with zipfile.ZipFile(path, "w") as archive:
        for label, box in enumerate(find_objects(labels), 1):
            inside = (labels[box] == label)[..., None]
            archive.writestr(
                f"{label}.png", _png(np.dstack([picture[box] * inside, np.uint8(255) * inside]))
            )


def _subject(path: Path, _: Int32, pixels: UInt8) -> None:
    """One iteration from the frame, at gcut's working size."""
    import cv2

    picture = np.ascontiguousarray(_shown(pixels))
    mask = cv2.grabCut(  # type: ignore[call-overload]
        cv2.resize(picture, (400, 400)),
        None,
        (1, 1, 398, 398),
        None,
        None,
        1,
        cv2.GC_INIT_WITH_RECT,
    )[0]
    alpha = cv2.resize(mask % 2 * np.uint8(255), picture.shape[1::-1])
    path.write_bytes(_png(np.dstack([picture, cv2.ximgproc.guidedFilter(picture, alpha, 5, 30)])))


def _properties(labels: Int32, pixels: UInt8) -> dict[str, Array]:
    from skimage.measure import regionprops_table

    columns = ("label", "area", "centroid", "bbox", "perimeter", "intensity_mean", "intensity_std")
    return regionprops_table(labels, pixels, columns)


def _table(path: Path, labels: Int32, pixels: UInt8) -> None:
    import pandas as pd

    pd.DataFrame(_properties(labels, pixels)).to_csv(path)


def _features(labels: Int32, _: UInt8) -> dict[str, Any]:
    from rasterio.features import shapes

    features = [{"geometry": shape, "properties": {"label": n}} for shape, n in shapes(labels)]
    return {"type": "FeatureCollection", "features": features}


def _polygons(path: Path, labels: Int32, pixels: UInt8) -> None:
    path.write_text(json.dumps(_features(labels, pixels)))


def _geopackage(path: Path, labels: Int32, pixels: UInt8) -> None:
    import pyogrio
    from shapely.geometry import shape

    features, table = _features(labels, pixels)["features"], _properties(labels, pixels)
    rows = [int(feature["properties"]["label"]) - 1 for feature in features]
    shapes = np.array([shape(feature["geometry"]).wkb for feature in features], object)
    columns = [column[rows] for column in table.values()]
    pyogrio.raw.write(
        path.with_suffix(".gpkg"), shapes, columns, list(table), geometry_type="Polygon"
    )


def _rois(path: Path, labels: Int32, pixels: UInt8) -> None:
    from roifile import ImagejRoi, roiwrite

    rings = (each["geometry"]["coordinates"][0] for each in _features(labels, pixels)["features"])
    roiwrite(path.with_suffix(".zip"), map(ImagejRoi.frompoints, rings), mode="w")


def _scan(path: Path, labels: Int32, _: UInt8) -> None:
    import SimpleITK

    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(labels.astype(np.uint16)), path)


def _coco(path: Path, labels: Int32, _: UInt8) -> None:
    from pycocotools import mask

    by_column, annotations = np.asfortranarray(labels), []
    for label in range(1, labels.max() + 1):
        runs = mask.encode((by_column == label).view(np.uint8))
        box, area = mask.toBbox(runs).tolist(), int(mask.area(runs))
        annotations.append({"bbox": box, "area": area, "segmentation": runs["counts"].decode()})
    path.write_text(json.dumps({"annotations": annotations}))


def _page(path: Path, labels: Int32, pixels: UInt8) -> None:
    """A static page: the overlay and the table."""
    _table(path, labels, pixels)
    picture = b64encode(_outlined(labels, pixels)).decode()
    path.write_text(f'<img src="data:image/png;base64,{picture}"><pre>{path.read_text()}</pre>')


MEASURES = {
    "table": {"skimage regionprops": _properties},
    "polygons": {"rasterio shapes": _features},
}

WRITERS: dict[str, dict[str, Writer]] = {
    "labels": {"tifffile": _tiff},
    "zarr": {"Zarr, level by level": _zarr_pyramid},
    "png": {"OpenCV": lambda path, labels, _: path.write_bytes(_png(labels.astype(np.uint16)))},
    "npy": {"NumPy": lambda path, labels, _: np.save(path, labels)},
    **{name: {"SimpleITK": _scan} for name in ("nifti", "nii", "nrrd", "mrc")},
    "overlay": {"NumPy, OpenCV": lambda path, *given: path.write_bytes(_outlined(*given))},
    "mean": {"NumPy, OpenCV": _mean_colours},
    "cutouts": {"SciPy, OpenCV": _cutouts},
    "subject": {"OpenCV GrabCut, guided filter": _subject},
    "table": {"skimage regionprops, pandas": _table},
    "polygons": {"rasterio shapes": _polygons},
    "geopackage": {"rasterio shapes, regionprops, pyogrio": _geopackage},
    "rois": {"rasterio shapes, roifile": _rois},
    "record": {"json": lambda path, labels, _: path.write_text(json.dumps(int(labels.max())))},
    "coco": {"pycocotools": _coco},
    "result": {"NumPy savez_compressed": np.savez_compressed},
    "report": {"a page with the overlay and table": _page},
}
