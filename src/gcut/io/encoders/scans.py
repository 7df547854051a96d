"""Labels as NIfTI, NRRD or MRC, lying where the scan does."""

from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK as sitk  # noqa: N813

from gcut.io.encoders.labels import label_type
from gcut.io.failures import text_path
from gcut.segmentation import Segmentation
from gcut.types.image import Geometry
from gcut.types.units import conversion


def _write(ending: str, unit: str | None, result: Segmentation, path: Path) -> None:
    """`unit` is the one that the format's lengths have, if it fixes one."""
    image, n_axes = result.image, result.labels.ndim
    sides = image.spacing[::-1] if image.spacing else (1.0,) * n_axes
    plain = Geometry((0.0,) * n_axes, tuple(np.eye(n_axes).flat), sides, image.unit)
    origin, direction, sides, own_unit = image.geometry or plain
    dtype = label_type(result.n_regions)
    dtype = np.dtype(np.float32) if ending == ".mrc" and dtype.itemsize > 2 else dtype
    labels = result.labels.astype(dtype).reshape((1, *image.shape)[-len(origin) :])
    scan, factor = sitk.GetImageFromArray(labels, isVector=False), conversion(own_unit, unit)
    scan.SetOrigin([factor * length for length in origin])
    scan.SetSpacing([factor * length for length in sides])
    scan.SetDirection(direction)
    named = path.with_name(path.name + ending)  # ITK takes the format from the name.
    try:
        sitk.WriteImage(scan, text_path(named), useCompression=ending in (".nii.gz", ".nrrd"))
    except RuntimeError as error:
        raise OSError(str(error).rpartition("): ")[2].strip()) from None
    named.rename(path)


write_nifti = partial(_write, ".nii.gz", "mm")
write_nii = partial(_write, ".nii", "mm")
write_nrrd = partial(_write, ".nrrd", None)
write_mrc = partial(_write, ".mrc", "Å")
