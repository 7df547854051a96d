"""The kinds of output, listed once. Importing this loads neither Numba nor a codec."""

import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gcut.io.atomic import write_atomically
from gcut.io.encoders import labels, rasters, regions
from gcut.io.encoders.record import record_json
from gcut.io.folders import is_as_gcut_wrote_it
from gcut.io.limits import MAX_PIXELS
from gcut.io.saved import saved_result
from gcut.model.errors import OptionError, OutputError
from gcut.model.extras import require_extra
from gcut.model.image import Image
from gcut.report import report_html

if TYPE_CHECKING:
    from gcut.segmentation import Segmentation


class Output(NamedTuple):
    """A kind of output.

    Attributes
    ----------
    name, suffix : str
        Its name in `--save`, and how its file's name ends.
    write : function of a result and a path
        Makes the file or folder, where there is none yet.
    needs_whole_image : bool
        Whether `write` must be given a result in memory.
    """

    name: str
    suffix: str
    write: Callable[["Segmentation", Path], object]
    takes_volumes: bool = True
    needs_whole_image: bool = False
    is_folder: bool = False

    def check(self, image: Image) -> None:
        """Refuse an image whose result could not be saved so, before it is segmented."""
        if self.is_folder:
            require_extra("dask", "writing Zarr", OutputError)
        if reason := self._obstacle(image):
            able = ", ".join(other.name for other in _LISTED if not other._obstacle(image))
            raise OutputError(f"cannot save {self.name} of {reason}: choose from {able}")

    def _obstacle(self, image: Image) -> str | None:
        if image.is_volume and not self.takes_volumes:
            return "a volume"
        is_too_large = image.is_lazy and math.prod(image.shape) > MAX_PIXELS
        return f"over {MAX_PIXELS:,} pixels" if is_too_large and self.needs_whole_image else None


def _as_file(encode: Callable[["Segmentation"], bytes]) -> Callable[["Segmentation", Path], int]:
    return lambda result, path: path.write_bytes(encode(result))


def _write_ome_zarr(result: "Segmentation", path: Path) -> None:
    from gcut.io.encoders.ome_zarr import write_ome_zarr

    write_ome_zarr(result, path)


_WHOLE_PLANE = {"takes_volumes": False, "needs_whole_image": True}

# The first with an extension is also what that extension means alone.
_LISTED = (
    Output("labels", ".labels.tif", labels.write_label_tiff),
    Output("zarr", ".labels.ome.zarr", _write_ome_zarr, is_folder=True),
    Output("png", ".labels.png", _as_file(rasters.label_png), **_WHOLE_PLANE),
    Output("npy", ".labels.npy", labels.write_label_npy),
    Output("overlay", ".overlay.png", _as_file(rasters.overlay_png)),
    Output("mean", ".mean.png", _as_file(rasters.mean_png)),
    Output("cutouts", ".cutouts.zip", _as_file(rasters.cutouts_zip), **_WHOLE_PLANE),
    Output("table", ".csv", _as_file(regions.table_csv)),
    Output("polygons", ".geojson", _as_file(regions.polygons_geojson), **_WHOLE_PLANE),
    Output("record", ".json", _as_file(record_json)),
    Output("coco", ".coco.json", _as_file(regions.coco_json), **_WHOLE_PLANE),
    Output("result", ".gcut.npz", _as_file(saved_result), needs_whole_image=True),
    Output("report", ".html", _as_file(report_html), **_WHOLE_PLANE),
)

OUTPUTS = {output.name: output for output in _LISTED}


def write(result: "Segmentation", path: str | os.PathLike[str]) -> None:
    """Write a result in the format that the end of the file's name asks for.

    Labels are `.tif`, `.ome.zarr`, `.png` or `.npy`, and pictures `.overlay.png`, `.mean.png` or
    `.cutouts.zip`. Regions are listed in `.csv`, `.geojson` or `.coco.json`. `.json` is the
    record, `.html` the report, and `.gcut.npz` the whole result for `gcut.load`.

    The file appears whole or not at all. It replaces any of that name, except the image itself.
    A folder is replaced only if it is a Zarr that gcut wrote, and nothing in it has changed.
    """
    path, source = Path(path), result.image.source
    output = output_for(path)
    output.check(result.image)
    is_there = source and source.is_absolute() and all(map(os.path.exists, (source, path)))
    if source and is_there and any(map(path.samefile, (source, *source.parents))):
        raise OutputError(f"{path} is the image itself: choose another name")

    def check_place() -> None:
        if output.is_folder and path.exists() and not is_as_gcut_wrote_it(path):
            raise OutputError(f"{path} is not as gcut wrote it: move it, or choose another name")

    def draft(new: Path) -> None:
        check_place()
        output.write(result.loaded() if output.needs_whole_image else result, new)
        check_place()  # Writing may have taken hours.

    write_atomically(path, draft)


def output_for(path: Path) -> Output:
    """The kind of output that a name such as `a.overlay.png`, `a_overlay.png` or `a.tif` means."""
    name = re.sub(r"[-_ ]", ".", f".{path.name.lower()}").replace(".tiff", ".tif")
    by_suffix = [output for output in _LISTED if name.endswith(output.suffix)]
    by_extension = [output for output in _LISTED if name.endswith(Path(f"a{output.suffix}").suffix)]
    if not by_extension:
        endings = ", ".join(output.suffix.removeprefix(".labels") for output in _LISTED)
        raise OptionError(f"cannot tell a format from the name {path.name}: end it in {endings}")
    return max(by_suffix, key=lambda output: len(output.suffix), default=by_extension[0])
