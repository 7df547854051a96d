"""Draw the manual's pictures: python -m benchmarks.gallery docs/pictures DATA [NAME...]"""

from collections.abc import Sequence
from pathlib import Path

import cyclopts
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont, ImageOps
from scipy.ndimage import maximum_filter
from skimage import data
from skimage.segmentation import find_boundaries

import gcut
from benchmarks.labelled import labelled_sets
from benchmarks.peers import opencv_graph

PHOTOS = (data.coffee, data.astronaut, data.camera)  # CC0 or public domain, and not fitted to
METHODS = {
    "OpenCV": opencv_graph,
    "gcut": gcut.segment,
    "gcut-deep": lambda photo: gcut.segment(photo, "gcut-deep"),
}
_GAP, _HEADING = 6, 28


def main(folder: Path, data: Path, *names: str) -> None:
    """`data` holds image-files and labelled. With no `names`, all the pictures are drawn."""
    files, sentinel = data / "image-files", data / "image-files" / "sentinel-2"
    nuclei = files / "microscopy/AS_09125_050116030001_D03f00d0.tif"
    bands = sorted(sentinel.glob("*.jp2"))

    def first_of(name: str) -> Path:
        return labelled_sets(data / "labelled", [name])[0].samples()[0].image_path

    folder.mkdir(exist_ok=True)
    sheets = {
        "overview": lambda: overview(nuclei, bands),
        "methods": methods,
        "cutouts": cutouts,
        "micrograph": lambda: before_and_after(nuclei),
        "tissue": lambda: before_and_after(first_of("dsb_histology")),
        "particles": lambda: before_and_after(files / "hard/6-1.jpg"),
        "map": lambda: before_and_after(files / "remote-sensing/cogeo.tif"),
        "parcels": lambda: before_and_after(bands, sentinel / "area.geojson"),
        "volume": lambda: volume(first_of("plant_cells")),
        "markers": markers,
    }
    for name in names or sheets:
        sheets[name]().save(folder / f"{name}.jpg", quality=75, subsampling=0, optimize=True)


def overview(nuclei: Path, bands: list[Path]) -> PIL.Image.Image:
    """The middle of each whole result, so that small regions can be seen."""
    panels = []
    for image, side in ((data.coffee(), 400), (nuclei, 280), (bands, 280)):
        result = gcut.segment(image)
        picks = np.arange(280) * side // 280
        middle = np.ix_(*((length - side) // 2 + picks for length in result.labels.shape))
        panels.append(outlined(result.at(1).overlay()[middle], result.labels[middle]))
    return sheet(["A photo", "A micrograph", "A map"], panels, (280, 280))


def methods() -> PIL.Image.Image:
    panels = []
    for load in PHOTOS:
        photo = np.array(PIL.Image.fromarray(load()).convert("RGB"))
        row = [photo, *(outlined(photo, segment(photo.copy())) for segment in METHODS.values())]
        panels += [panel[: photo.shape[1] * 2 // 3] for panel in row]
    return sheet(["Photo", *METHODS], panels, (300, 200))


def cutouts() -> PIL.Image.Image:
    photos = data.coffee()[:, 80:520], data.camera()
    panels = [panel for photo in photos for panel in (photo, gcut.segment(photo).cutout())]
    return sheet(["Photo", "Subject"] * 2, panels, (240, 240))


def before_and_after(files: Path | list[Path], mask: Path | None = None) -> PIL.Image.Image:
    result = gcut.segment(files, mask=mask)
    plain = result.at(1).overlay()
    panels = [plain, outlined(plain, result)]
    return sheet(["Image", f"{result.n_regions} regions"], panels, (420, 420))


def volume(path: Path) -> PIL.Image.Image:
    result = gcut.segment(path).objects()
    return sheet([f"{result.n_regions} cells"], [result.overlay()], (846, 400))


def markers() -> PIL.Image.Image:
    photo = data.coffee()
    strokes = PIL.Image.new("L", photo.shape[1::-1])
    draw = ImageDraw.Draw(strokes)
    draw.line([(30, 30), (30, 370), (130, 385)], 1, 8)
    draw.line([(560, 30), (560, 340), (450, 345), (410, 385)], 1, 8)
    draw.line(
        [(280, 35), (290, 150), (290, 260), (130, 230), (230, 355), (370, 345), (455, 220)], 2, 8
    )
    values, painted = np.asarray(strokes), photo.copy()
    painted[values == 1], painted[values == 2] = (0, 120, 255), (0, 220, 80)
    result = gcut.segment(photo)
    panels = [outlined(photo, result), painted, outlined(photo, result.with_markers(values))]
    return sheet(["Unsteered", "Scribbles", "Steered"], panels, (300, 200))


def outlined(photo: np.ndarray, labels: object) -> np.ndarray:
    """Bolder than an overlay, since the panels are small."""
    lines = maximum_filter(find_boundaries(np.asarray(labels)), -(-len(photo) // 512))
    return np.where(lines[..., None], np.uint8([255, 230, 0]), photo)


def sheet(
    headings: Sequence[str], panels: Sequence[np.ndarray], size: tuple[int, int]
) -> PIL.Image.Image:
    """Panels in rows, under one row of headings."""
    step_x, step_y, n_rows = size[0] + _GAP, size[1] + _GAP, len(panels) // len(headings)
    extent = len(headings) * step_x - _GAP, _HEADING + n_rows * step_y - _GAP
    page = PIL.Image.new("RGB", extent, "white")
    for column, text in enumerate(headings):
        ImageDraw.Draw(page).text((column * step_x, 4), text, "black", ImageFont.load_default(17))
    for place, pixels in enumerate(panels):
        row, column = divmod(place, len(headings))
        panel = ImageOps.contain(PIL.Image.fromarray(pixels).convert("RGBA"), size)
        page.paste(panel, (column * step_x, _HEADING + row * step_y), panel)
    return page


if __name__ == "__main__":
    cyclopts.run(main)
