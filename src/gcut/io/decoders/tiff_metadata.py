"""Band names and pixel sizes, as microscopes store them in a TIFF."""

import re
from xml.etree import ElementTree

from tifffile import RESUNIT, TiffFile, TiffPageSeries

from gcut.types.units import PixelSize, in_one_unit

_MICROSCOPE_PIXELS_PER_CM = 1000  # Coarser resolutions are settings for print.


def band_names(
    tiff: TiffFile, series: TiffPageSeries, count: int, gdals: tuple[str, ...]
) -> tuple[str, ...]:
    """A name for each band, empty where the file has none."""
    if (pixels := _ome_pixels(tiff, series)) is not None:
        names = [channel.get("Name", "") for channel in pixels.iterfind("{*}Channel")]
    elif tiff.imagej_metadata:
        labels = tiff.imagej_metadata.get("Labels", [])
        names = [label.partition("\n")[0] for label in labels] if isinstance(labels, list) else []
        if names == names[:count] * (len(names) // count):  # A stack repeats them for each slice.
            names = names[:count]
    else:
        names = list(gdals)
    return tuple(names) if len(names) == count else ("",) * count


def pixel_size(tiff: TiffFile, series: TiffPageSeries, axes: str) -> PixelSize:
    """The size of a pixel under the microscope along "YX" or "ZYX", and its unit."""
    page, imagej = series.keyframe, tiff.imagej_metadata
    across, down = page.resolution
    if (pixels := _ome_pixels(tiff, series)) is not None:
        sizes = [float(pixels.get(f"PhysicalSize{axis}", 0)) for axis in axes]
        return in_one_unit(sizes, [pixels.get(f"PhysicalSize{axis}Unit", "µm") for axis in axes])
    if stated := _makers_size(tiff, page.description, axes):
        return stated
    if min(across, down) <= 0:
        return None, None
    if imagej and (imagej.get("unit") or (axes == "ZYX" and "spacing" in imagej)):
        # ImageJ leaves out a depth of 1, and the units that are the same as the first.
        sides = {"Z": abs(float(imagej.get("spacing", 1))), "Y": 1 / down, "X": 1 / across}
        units = [str(imagej.get(f"{axis.lower()}unit", imagej.get("unit", ""))) for axis in axes]
        return in_one_unit([sides[axis] for axis in axes], units)
    is_fine = page.resolutionunit == RESUNIT.CENTIMETER and across >= _MICROSCOPE_PIXELS_PER_CM
    return ((1e4 / down, 1e4 / across), "µm") if is_fine and axes == "YX" else (None, None)


def _makers_size(tiff: TiffFile, description: str, axes: str) -> PixelSize | None:
    """As Zeiss's confocal microscopes, Aperio's scanners, and FEI's and Zeiss's SEMs state it."""
    if lsm := tiff.lsm_metadata:
        return in_one_unit([lsm[f"VoxelSize{axis}"] * 1e6 for axis in axes], ["µm"] * len(axes))
    if axes != "YX":
        return None
    if tiff.is_svs and (found := re.search(r"\|MPP = (\d+[.,]?\d*)", description)):
        return in_one_unit([float(found[1].replace(",", "."))] * 2, ["µm"] * 2)
    if (scan := (tiff.fei_metadata or {}).get("Scan", {})).get("PixelWidth"):
        metres = scan.get("PixelHeight", scan["PixelWidth"]), scan["PixelWidth"]
        return in_one_unit([float(f"{side * 1e9:.12g}") for side in metres], ["nm"] * 2)
    sem = tiff.sem_metadata or {}
    match sem.get("ap_image_pixel_size") or sem.get("ap_pixel_size"):
        case (_, int() | float() as side, str() as unit):
            return in_one_unit([side] * 2, [unit] * 2)
    return None


def _ome_pixels(tiff: TiffFile, series: TiffPageSeries) -> ElementTree.Element | None:
    if series.kind != "ome" or not tiff.ome_metadata:
        return None
    described = ElementTree.fromstring(tiff.ome_metadata).iterfind("{*}Image/{*}Pixels")
    stored = [pixels for pixels in described if pixels.find("{*}TiffData") is not None]
    pairs = zip(stored, tiff.series, strict=False)
    return next((pixels for pixels, other in pairs if other is series), None)
