"""The kinds of output, listed once. Importing this loads neither Numba nor a codec."""

import math
import os
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from gcut.io.folders import is_as_gcut_wrote_it, is_zarr
from gcut.io.limits import MAX_PIXELS
from gcut.io.listing import Listing
from gcut.types.atomic import write_atomically
from gcut.types.errors import OptionError, OutputError
from gcut.types.extras import Extra, require_extra
from gcut.types.image import Image
from gcut.types.measures import checked_extra
from gcut.types.method import check

if TYPE_CHECKING:
    from gcut.io.reading import ImageSource
    from gcut.segmentation import Segmentation

_LONGEST_FOR_ROIS = 32_767  # ImageJ stores their coordinates in 16 bits.


class Output(NamedTuple):
    """A kind of output.

    Attributes
    ----------
    name, suffix : str
        Its name in `--save`, and how its file's name ends.
    writer : str
        Names the function of a result and a path that makes the file or folder, where there is
        none yet. It is imported on first use.
    needs_whole_image : bool
        Whether the writer must be given a result in memory.
    takes_listing : bool
        Whether the writer is given the `Listing`, and not the result alone.
    """

    name: str
    suffix: str
    writer: str
    takes_volumes: bool = True
    needs_whole_image: bool = False
    is_folder: bool = False
    extra: Extra | None = None
    takes_listing: bool = False

    @property
    def extension(self) -> str:
        return re.sub(r".*?\.(\w+(\.gz)?)$", r"\1", self.suffix)

    def check(self, image: Image) -> None:
        """Refuse an image whose result could not be saved so, before it is segmented."""
        if self.extra:
            require_extra(self.extra, f"writing {self.name}", OutputError)
        if reason := self._obstacle(image):
            able = ", ".join(other.name for other in _LISTED if not other._obstacle(image))
            raise OutputError(f"cannot save {self.name} of {reason}: choose from {able}")

    def write(self, listing: Listing, path: Path) -> None:
        result = listing.loaded if self.needs_whole_image else listing.result
        resolve_name(f"gcut.{self.writer}")(listing if self.takes_listing else result, path)

    def _obstacle(self, image: Image) -> str | None:
        if image.is_volume and not self.takes_volumes:
            return "a volume"
        if self.name == "rois" and max(image.shape) > _LONGEST_FOR_ROIS:
            return f"over {_LONGEST_FOR_ROIS:,} pixels a side"
        is_too_large = image.is_lazy and math.prod(image.shape) > MAX_PIXELS
        return f"over {MAX_PIXELS:,} pixels" if is_too_large and self.needs_whole_image else None


_ZARR: dict[str, Any] = {"is_folder": True, "extra": "dask"}
_SCAN: dict[str, Any] = {"needs_whole_image": True, "extra": "medical"}
_WHOLE_PLANE: dict[str, Any] = {"takes_volumes": False, "needs_whole_image": True}
_REPORT: dict[str, Any] = {"needs_whole_image": True, "takes_listing": True}
_POLYGONS: dict[str, Any] = {"takes_volumes": False, "takes_listing": True}

# The first with an extension is also what that extension means alone.
_LISTED = (
    Output("labels", ".labels.tif", "io.encoders.labels:write_label_tiff"),
    Output("zarr", ".labels.ome.zarr", "io.encoders.ome_zarr:write_ome_zarr", **_ZARR),
    Output("png", ".labels.png", "io.encoders.labels:write_label_png", **_WHOLE_PLANE),
    Output("npy", ".labels.npy", "io.encoders.labels:write_label_npy"),
    Output("nifti", ".labels.nii.gz", "io.encoders.scans:write_nifti", **_SCAN),
    Output("nii", ".labels.nii", "io.encoders.scans:write_nii", **_SCAN),
    Output("nrrd", ".labels.nrrd", "io.encoders.scans:write_nrrd", **_SCAN),
    Output("mrc", ".labels.mrc", "io.encoders.scans:write_mrc", **_SCAN),
    Output("overlay", ".overlay.png", "io.encoders.pictures:write_overlay"),
    Output("mean", ".mean.png", "io.encoders.pictures:write_mean_colours"),
    Output("cutouts", ".cutouts.zip", "io.encoders.pictures:write_cutouts", **_WHOLE_PLANE),
    Output("subject", ".subject.png", "io.encoders.pictures:write_subject", **_WHOLE_PLANE),
    Output("table", ".csv", "io.encoders.tables:write_table", takes_listing=True),
    Output("polygons", ".geojson", "io.encoders.vectors:write_geojson", **_POLYGONS),
    Output("geopackage", ".gpkg", "io.encoders.vectors:write_geopackage", **_POLYGONS),
    Output("rois", ".RoiSet.zip", "io.encoders.rois:write_rois", **_POLYGONS | _WHOLE_PLANE),
    Output("record", ".json", "io.encoders.record:write_record", takes_listing=True),
    Output("coco", ".coco.json", "io.encoders.coco:write_coco", **_POLYGONS | _WHOLE_PLANE),
    Output("result", ".gcut.npz", "io.saved:write_result", needs_whole_image=True),
    Output("report", ".html", "io.encoders.reports:write_report", **_REPORT),
)

OUTPUTS = {output.name: output for output in _LISTED}
# The endings of outputs that are for looking at, and so are neither inputs nor labels
OWN_PICTURES = tuple(OUTPUTS[kind].suffix for kind in ("overlay", "mean", "subject"))


def write(
    result: "Segmentation",
    path: str | os.PathLike[str],
    *,
    measure: "ImageSource | None" = None,
    extra: str | Collection[str] = (),
    simplify: float = 0,
) -> None:
    """Write a result in the format that the end of the file's name asks for.

    Labels are `.tif`, `.ome.zarr`, `.png`, `.npy`, `.nii.gz`, `.nii`, `.nrrd` or `.mrc`, and
    pictures `.overlay.png`, `.mean.png`, `.subject.png` or `.cutouts.zip`. Regions are listed in
    `.csv`, `.geojson`, `.gpkg`, `.RoiSet.zip` or `.coco.json`, with `measure` and `extra` as in
    `Segmentation.table` and `simplify` as in `Segmentation.polygons`. `.json` is the record,
    `.html` the report, and `.gcut.npz` the whole result for `gcut.load`.

    The file appears whole or not at all. It replaces any of that name, except the image itself.
    A folder is replaced only if it is a Zarr that gcut wrote, and nothing in it has changed.
    """
    path, image = Path(path), result.image
    output = output_for(path)
    output.check(image)
    check("simplify", simplify, float, low=0)
    measured = None
    if measure is not None:
        from gcut.io.measured import as_measured

        measured = as_measured(measure, image)
    read = (each for one in (image, measured) if one for each in (one.source, *one.other_sources))
    if any(source and holds(path, source) for source in read):
        raise OutputError(f"{path} is the image itself: choose another name")

    holder = path.absolute().parent
    if is_below_image := output.is_folder and holder.name == "labels" and is_zarr(holder.parent):
        result = replace(result, image=replace(image, source=holder.parent, selection={}))
    listing = Listing(result, measured, checked_extra(extra), simplify)

    def check_place() -> None:
        if output.is_folder and path.exists() and not is_as_gcut_wrote_it(path):
            raise OutputError(f"{path} is not as gcut wrote it: move it, or choose another name")

    def draft(new: Path) -> None:
        check_place()
        output.write(listing, new)
        check_place()  # Writing may have taken hours.

    write_atomically(path, draft)
    if is_below_image:
        from gcut.io.encoders.ome_zarr import list_in_labels

        list_in_labels(path)


def holds(path: Path, source: Path) -> bool:
    """Whether `path` is the source or a folder above it. A reopened result has only its name."""
    are_there = source.is_absolute() and all(map(os.path.exists, (path, source)))
    return are_there and any(map(path.samefile, (source, *source.parents)))


def output_for(path: Path) -> Output:
    """The kind of output that a name such as `a.overlay.png`, `a_overlay.png` or `a.tif` means."""
    name = re.sub(r"[-_ ]", ".", f".{path.name.lower()}").replace(".tiff", ".tif")
    by_suffix = [output for output in _LISTED if name.endswith(output.suffix.lower())]
    by_extension = [output for output in _LISTED if name.endswith(f".{output.extension}")]
    if not by_extension:
        endings = ", ".join(output.suffix.removeprefix(".labels") for output in _LISTED)
        raise OptionError(f"cannot tell a format from the name {path.name}: end it in {endings}")
    return max(by_suffix, key=lambda output: len(output.suffix), default=by_extension[0])
