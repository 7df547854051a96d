"""Scans made for tests: balls in a tilted volume, and that volume as a DICOM series."""

from pathlib import Path

import numpy as np

ORIGIN, SIDES = (-40.0, 12.5, 100.0), (0.5, 0.75, 2.0)
DIRECTION = np.array([[0.8, 0, 0.6], [0, 1, 0], [-0.6, 0, 0.8]])


def balls():
    """Two of 1,000 on a ground of -900, in 12 slices."""
    z, y, x = np.ogrid[:12, :32, :64]
    distances = [
        np.hypot(np.hypot(2 * (z - 6), 0.75 * (y - 16)), 0.5 * (x - at)) for at in (16, 48)
    ]
    return np.where(np.minimum(*distances) < 6.5, 1000, -900).astype(np.int16)


def save_series(folder, volume, uid="1.2.3", shift=0):
    """A file a slice, with names that are not in their order. `shift` is added to their numbers."""
    import SimpleITK as sitk  # noqa: N813

    Path(folder).mkdir(parents=True, exist_ok=True)
    writer, paths = sitk.ImageFileWriter(), []
    writer.KeepOriginalImageUIDOn()
    writer.SetImageIO("GDCMImageIO")
    for n, plane in enumerate(volume):
        image = sitk.GetImageFromArray(plane)
        image.SetSpacing(SIDES[:2])
        place = ORIGIN + n * SIDES[2] * DIRECTION[:, 2]
        tags = {"0008|0060": ["CT"], "0020|000e": [uid], "0020|0013": [n + shift]}
        for key, values in (tags | {"0020|0032": place, "0020|0037": DIRECTION.T[:2].flat}).items():
            image.SetMetaData(
                key, "\\".join(f"{v:.8g}" if isinstance(v, float) else str(v) for v in values)
            )
        paths.append(Path(folder, f"{uid}.{shift + n * 5 % len(volume)}"))
        writer.SetFileName(str(paths[-1]))
        writer.Execute(image)
    return paths
