"""`gcut.train`, which can be imported without PyTorch."""

import os
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from gcut.io.reading import File, ImageSource
from gcut.segmentation import Segmentation
from gcut.training.report import TaughtModel
from gcut.types.errors import OptionError
from gcut.types.extras import require_extra
from gcut.types.image import ChannelAxis
from gcut.types.method import check
from gcut.types.model import Model, find_model

LabelSource = File | Segmentation | ArrayLike
Device = Literal["auto", "cpu"]

_N_STEPS = 550


def train(
    images: Sequence[ImageSource] | ImageSource,
    labels: Sequence[LabelSource] | LabelSource,
    *,
    start: File | Model = "auto",
    name: str = "taught",
    unlabelled: int = -1,
    channel_axis: ChannelAxis = "auto",
    steps: int | None = None,
    device: Device = "auto",
    rng: int | np.random.Generator | None = 0,
) -> TaughtModel:
    """Teach a model your own objects or regions, from a few labelled images.

    It gives a `Model` whose `report` has the score before and after, on labels that were left out.
    If teaching made that worse, it gives the model that it began with.

    Parameters
    ----------
    images : list of images, one image, or a folder
        Each is whatever `segment` takes. All have the same bands.
    labels : list of labels, one of them, or a folder
        For each image: a label image or binary mask, in which 0 is background and -1 is not
        labelled, a GeoJSON file, or a result. In folders, files are paired by name.
    start : "auto", "objects", "overhead", path or Model
        The model to begin with. By default, the shipped one that fits the labels best.
    name : str
        What results record as the model's name.
    unlabelled : int
        A further value that means "not labelled", for files that cannot hold -1.
    channel_axis : int, None or "auto"
        As in `segment`. By default, labels with the shape of a whole stack make it a volume.
    steps : int, optional
        Of gradient descent. The default takes under a minute on two cores.
    device : "auto" or "cpu"
        Where PyTorch works. By default on a GPU, if it finds one.
    rng : int, Generator or None
        Seeds the crops, and which labels are left out.
    """
    require_extra("train", "training")
    check("name", name, str)
    check("unlabelled", unlabelled, int)
    check("steps", steps := _N_STEPS if steps is None else steps, int, low=1)
    check("device", device, Device)
    names = ["objects", "overhead"] if start == "auto" else [start]
    starts = [find_model(each if isinstance(each, Model) else os.fspath(each)) for each in names]
    if starts[0].kind == "photo":
        raise OptionError("a photo model cannot be taught: start from objects or overhead")

    import torch

    from gcut.training.label_sources import labelled_images
    from gcut.training.teaching import teach

    labelled = labelled_images(images, labels, unlabelled, channel_axis)
    rng = np.random.default_rng(rng)
    gpu = device == "auto" and torch.accelerator.current_accelerator(check_available=True)
    with torch.random.fork_rng([]):
        torch.manual_seed(rng.integers(2**31))
        return teach(labelled, starts, name, steps, gpu.type if gpu else "cpu", rng)
