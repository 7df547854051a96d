"""Reading the Berkeley Segmentation Data Set (BSDS500)."""

from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image

from gcut.io.failures import blaming
from gcut.types.arrays import Array, UInt8
from gcut.types.errors import InputError


class Sample(NamedTuple):
    """One photo of the data set. Its files are read on request."""

    photo_path: Path
    truth_path: Path

    @property
    def name(self) -> str:
        return self.photo_path.stem

    def photo(self, grey: bool = False) -> UInt8:
        """The pixels, as RGB or as luma."""
        with PIL.Image.open(self.photo_path) as picture:
            return np.array(picture.convert("L" if grey else "RGB"))

    def truths(self) -> list[Array]:
        """Each person's labels."""
        return read_truths(self.truth_path)


def samples(folder: str | PathLike[str], split: str = "val") -> list[Sample]:
    """The photos of a split by name, from the folder that holds `images` and `groundTruth`."""
    photos = Path(folder, "images", split)
    paths = sorted(photos.glob("*.jpg"))
    if not paths:
        raise InputError(f"there are no BSDS500 photos in {photos}")
    return [Sample(path, Path(folder, "groundTruth", split, f"{path.stem}.mat")) for path in paths]


def read_truths(path: str | PathLike[str]) -> list[Array]:
    """Each person's labels, from a ground-truth `.mat` file."""
    from scipy.io import loadmat

    with blaming(path):
        stored = loadmat(str(path), appendmat=False)
        if "groundTruth" not in stored:
            raise InputError("this is not BSDS500 ground truth")
        people = stored["groundTruth"].ravel()
        return [np.ascontiguousarray(person["Segmentation"][0, 0]) for person in people]
