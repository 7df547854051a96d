"""Draw the manual's pictures: python -m benchmarks.gallery docs/pictures MICROGRAPH MAP SENTINEL"""

from collections.abc import Sequence
from pathlib import Path

import cyclopts
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont, ImageOps
from scipy.ndimage import gaussian_filter, maximum_filter
from skimage import data
from skimage.segmentation import find_boundaries

import gcut
from benchmarks.peers import skimage_ncut

PHOTOS = (data.coffee, data.astronaut, data.camera)  # CC0 or public domain, and not fitted to
METHODS = {
    "scikit-image Ncut": skimage_ncut,
    "gcut": gcut.segment,
    "gcut-deep": lambda photo: gcut.segment(photo, "gcut-deep"),
}
_GAP, _HEADING = 6, 28


def main(folder: Path, micrograph: Path, scene: Path, sentinel: Path) -> None:
    folder.mkdir(exist_ok=True)
    sheets = {
        "methods": methods(),
        "cutouts": cutouts(),
        "micrograph": before_and_after(micrograph),
        "map": before_and_after(scene),
        "parcels": before_and_after(sorted(sentinel.glob("*.jp2")), sentinel / "area.geojson"),
        "volume": volume(),
        "markers": markers(),
    }
    for name, picture in sheets.items():
        picture.save(folder / f"{name}.jpg", quality=75, subsampling=0, optimize=True)


def methods() -> PIL.Image.Image:
    panels = []
    for load in PHOTOS:
        photo = np.array(PIL.Image.fromarray(load()).convert("RGB"))
        row = [photo, *(outlined(photo, segment(photo.copy())) for segment in METHODS.values())]
        panels += [panel[: photo.shape[1] * 2 // 3] for panel in row]
    return sheet(["Photo", *METHODS], panels, (300, 200))


def cutouts() -> PIL.Image.Image:
    result = gcut.segment(photo := data.coffee())
    pieces, largest = list(result.cutouts()), result.table()["pixels"].argsort()[::-1][:3]
    headings = [f"{result.n_regions} regions", *(f"Cut-out {row + 1}" for row in largest)]
    return sheet(headings, [outlined(photo, result), *(pieces[row] for row in largest)], (240, 160))


def before_and_after(files: Path | list[Path], mask: Path | None = None) -> PIL.Image.Image:
    result = gcut.segment(files, mask=mask)
    plain = result.at(1).overlay()
    panels = [plain, outlined(plain, result)]
    return sheet(["Image", f"{result.n_regions} regions"], panels, (420, 420))


def volume() -> PIL.Image.Image:
    """Blurred and noisy balls, in slices three times as thick as a pixel is wide."""
    rng = np.random.default_rng(0)
    planes, rows, columns = np.ogrid[0:96:3, :160, :160]
    stack = np.zeros((32, 160, 160))
    for cell in np.ndindex(2, 4, 4):
        z, y, x = (np.add(cell, 0.5) * (48, 40, 40)) + rng.uniform(-4, 4, 3)
        squares = (planes - z) ** 2 + (rows - y) ** 2 + (columns - x) ** 2
        stack[squares < rng.uniform(9, 15) ** 2] = rng.uniform(60, 120)
    stack = rng.normal(gaussian_filter(stack, (0.3, 1, 1)), 10)
    result = gcut.segment(stack, spacing=(3, 1, 1))
    return sheet([f"32 balls, {result.n_regions} regions"], [result.overlay()], (846, 400))


def markers() -> PIL.Image.Image:
    photo = data.coffee()
    strokes = PIL.Image.new("L", photo.shape[1::-1])
    draw = ImageDraw.Draw(strokes)
    draw.line([(30, 30), (30, 370), (130, 385)], 1, 8)
    draw.line([(560, 30), (560, 370), (460, 385)], 1, 8)
    draw.line(
        [(280, 35), (290, 150), (290, 260), (130, 230), (230, 355), (390, 345), (455, 220)], 2, 8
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
