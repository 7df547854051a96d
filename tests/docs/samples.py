"""The files that the manual's examples name."""

from pathlib import Path

import numpy as np
import PIL.Image
import shapely
import tifffile
import zarr
from PIL import ImageDraw
from skimage import data

from tests.scans import balls, save_series

_UTM_33N = [
    (33550, "d", 3, (10, 10, 0)),
    (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0)),
    (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633)),
]


def make_samples(folder: Path) -> None:
    for name in ("holiday", "photos", "plates/a", "truth", "frames", "cells", "sentinel-2"):
        (folder / name).mkdir(parents=True)
    rng = np.random.default_rng(0)

    photo = PIL.Image.fromarray(data.coffee()).reduce(3)
    for name in ("photo.jpg", "photos/a.jpg", "holiday/IMG_0001.JPG", "holiday/IMG_0002.JPG"):
        photo.save(folder / name)
    (folder / "holiday/IMG_0002.MOV").write_bytes(b"\0\0\0\x14ftypqt  ")
    strokes = PIL.Image.new("RGBA", photo.size)
    ImageDraw.Draw(strokes).line([(5, 5), (5, 120)], "blue", 4)
    ImageDraw.Draw(strokes).line([(95, 30), (95, 90)], "green", 4)
    strokes.save(folder / "scribbles.png")
    np.save(folder / "truth/photo.npy", np.asarray(photo.convert("L")) // 128)
    np.save(folder / "tokens.npy", np.asarray(photo.reduce(8), float))
    tifffile.imwrite(folder / "map.tif", np.asarray(photo), extratags=_UTM_33N)

    planes, rows, columns = np.ogrid[:12, :96, :96]
    is_ball = (3 * planes - 15) ** 2 + (rows % 32 - 16) ** 2 + (columns % 32 - 16) ** 2 < 100
    stack = rng.normal(200 + 900 * is_ball, 20).astype(np.uint16)
    np.save(folder / "scan.npy", stack)
    axes = {"axes": "CZYX", "Channel": {"Name": ["DAPI", "GFP"]}, "PhysicalSizeZ": 3}
    axes |= {"PhysicalSizeY": 1, "PhysicalSizeX": 1}
    tifffile.imwrite(folder / "stack.ome.tif", np.stack([stack, stack // 2]), metadata=axes)
    for name in ("nuclei.tif", "plates/a/1.tif", "mosaic.tif", "A01_w1.tif", "A01_w2.tif"):
        tifffile.imwrite(folder / name, stack[5])
    timelapse = np.stack([np.roll(stack[5], 2 * time, axis=1) for time in range(3)])
    tifffile.imwrite(folder / "timelapse.tif", timelapse, imagej=True, metadata={"axes": "TYX"})
    for time, frame in enumerate(timelapse):
        tifffile.imwrite(folder / f"frames/t{time}.tif", frame)
    zarr.save_array(folder / "mosaic.zarr", stack[5])
    PIL.Image.fromarray(np.hypot(rows - 48, columns - 48)[0] < 46).save(folder / "well.png")

    for band in range(3):
        tifffile.imwrite(folder / f"cells/f00d{band}.tif", stack[5] >> band)
        name = f"sentinel-2/T33SWV_B0{4 - band}_10m.tif"
        tifffile.imwrite(folder / name, np.asarray(photo)[..., band], extratags=_UTM_33N)
    area = shapely.box(15.002, 36.135, 15.02, 36.143)
    (folder / "sentinel-2/area.geojson").write_text(shapely.to_geojson(area))
    save_series(folder / "ct", balls())
