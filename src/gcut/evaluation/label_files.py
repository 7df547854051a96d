"""Scoring label files, or folders of them, against ground truth."""

import json
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from gcut.evaluation.bsds import read_truths
from gcut.io.limits import IMAGE_SUFFIXES
from gcut.io.outputs import OWN_PICTURES
from gcut.io.reading import read, read_labels
from gcut.io.search import files_at, is_searched
from gcut.metrics import (
    BoundaryScores,
    RegionScores,
    boundary_scores,
    instance_f1,
    region_scores,
    sm,
)
from gcut.runtime import progress
from gcut.types.arrays import Array
from gcut.types.errors import InputError
from gcut.types.image import ChannelAxis
from gcut.types.method import check

Zero = Literal["auto", "masked", "region"]

_LOSSLESS = {".tif", ".tiff", ".png", ".npy", ".zarr", ".bmp", ".gif", ".pgm"}
_PHOTOS = _LOSSLESS | IMAGE_SUFFIXES
_TRUTHS = _LOSSLESS | {".mat"}
_OWN_LABELS = ".labels"


class Scores(NamedTuple):
    """The scores of one image, or of many together.

    `sm` is None without the image, and `boundaries` for a volume.
    """

    name: str
    n_regions: float
    regions: RegionScores
    boundaries: BoundaryScores | None
    sm: float | None
    masked_share: float
    instance_f1: float

    def as_dict(self) -> dict[str, str | float | None]:
        """Every figure by name, for a table or for JSON."""
        boundaries = self.boundaries
        return {
            "name": self.name,
            "n_regions": self.n_regions,
            "covering": self.regions.covering,
            "pri": self.regions.pri,
            "vi": self.regions.vi,
            "boundary_f": boundaries.f if boundaries else None,
            "boundary_precision": boundaries.precision if boundaries else None,
            "boundary_recall": boundaries.recall if boundaries else None,
            "instance_f1": self.instance_f1,
            "sm": self.sm,
            "masked_share": self.masked_share,
        }


class Evaluation(NamedTuple):
    """Each image's scores, and the names of the truths that had no labels to score."""

    images: list[Scores]
    unscored: list[str]

    @property
    def pooled(self) -> Scores:
        """All images together as BSDS500 pools them, with the median count and mean SM and F1."""
        _, counts, regions, boundaries, sms, masked, f1s = zip(*self.images, strict=True)
        return Scores(
            "all",
            float(np.median(counts)),
            RegionScores.pooled(regions),
            None if None in boundaries else BoundaryScores.pooled(boundaries),
            None if None in sms else float(np.mean(sms)),
            float(np.mean(masked)),
            float(np.mean(f1s)),
        )


def evaluate(
    labels: str | PathLike[str],
    truth: str | PathLike[str],
    image: str | PathLike[str] | None = None,
    *,
    zero: Zero = "auto",
) -> Evaluation:
    """Score a label file, or a folder of them.

    Parameters
    ----------
    labels : path
        A label image, or a folder. Where gcut's own `NAME.labels.*` are, nothing else is read.
    truth : path
        A label image or a BSDS500 `.mat` file, or a folder in which each is found by its name.
    image : path, optional
        The image or a folder of them, for SM.
    zero : "auto", "masked" or "region"
        What the label 0 is in `labels`. "auto" takes it as masked only in gcut's own files,
        unless they were saved with `--objects`.
    """
    check("zero", zero, Zero)
    files = _by_name(Path(labels), _LOSSLESS, prefer_own=True)
    truths = _partners(files, Path(truth), _TRUTHS)
    images = {} if image is None else _partners(files, Path(image), _PHOTOS)
    triples = {
        name: (_only(name, files), _only(name, truths), _only(name, images) if images else None)
        for name in files
    }
    scores: list[Scores] = []
    for name, paths in triples.items():
        progress.report("scoring", len(scores) / len(triples))
        scores.append(_score(name, *paths, zero))
    unscored = sorted(truths.keys() - files.keys()) if is_searched(Path(labels)) else []
    return Evaluation(scores, unscored)


def find_truths(image: str | PathLike[str], truth: str | PathLike[str]) -> list[Array]:
    """Each person's labels for an image, from a file or by the image's name from a folder."""
    name = _name(Path(image))
    return _read_truth(_only(name, _partners([name], Path(truth), _TRUTHS)))


def _score(name: str, path: Path, truth: Path, image: Path | None, zero: Zero) -> Scores:
    labels, truths = read_labels(path), _read_truth(truth)
    axis: ChannelAxis = None if labels.ndim == 3 else "auto"
    picture = None if image is None else read(image, channel_axis=axis, lazy=False)
    is_masked = _is_own_partition(path) if zero == "auto" else zero == "masked"
    used = labels != 0 if is_masked else np.ones(labels.shape, bool)
    try:
        return Scores(
            name,
            len(np.unique(labels[used])),
            region_scores(labels, truths, used),
            boundary_scores(labels, truths, used) if labels.ndim == 2 else None,
            None if picture is None else sm(labels, picture, used),
            float(1 - used.mean()),
            instance_f1(labels, truths, used if zero == "masked" else None),
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _is_own_partition(path: Path) -> bool:
    """Whether gcut wrote these labels, and the record beside them does not call them objects."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if json.loads(path.with_name(f"{_name(path)}.json").read_bytes())["settings"]["objects"]:
            return False
    return _stem(path).endswith(_OWN_LABELS)


def _read_truth(path: Path) -> list[Array]:
    return read_truths(path) if path.suffix.lower() == ".mat" else [read_labels(path)]


def _name(path: Path) -> str:
    return _stem(path).removesuffix(_OWN_LABELS)


def _stem(path: Path) -> str:
    return path.stem.replace(f"{_OWN_LABELS}.ome", _OWN_LABELS)


def _by_name(place: Path, suffixes: set[str], prefer_own: bool) -> dict[str, list[Path]]:
    """A file, or the files of those types in a folder and below it, by name."""
    paths = files_at(place, lambda path: path.suffix.lower() in suffixes)
    own = [path for path in paths if _stem(path).endswith(_OWN_LABELS)]
    others = [path for path in paths if not _stem(path).endswith(_OWN_LABELS)]
    if own:
        others = [path for path in others if not path.name.endswith(OWN_PICTURES)]
    named = defaultdict(list)
    for path in (own or others) if prefer_own else (others or own):
        named[(paths[path] / _name(path)).as_posix()].append(path)
    if not named:
        raise InputError(f"{place} holds no {', '.join(sorted(suffixes))} files")
    return dict(named)


def _partners(names: Collection[str], place: Path, suffixes: set[str]) -> dict[str, list[Path]]:
    """The files at `place` by name. A lone file goes with a lone name, whatever it is called."""
    found = _by_name(place, suffixes, prefer_own=False)
    if len(names) == 1 and not is_searched(place):
        return {name: [place] for name in names}
    if missing := [name for name in names if name not in found]:
        more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise InputError(f"{place} has no file for {missing[0]}{more}")
    return found


def _only(name: str, files: dict[str, list[Path]]) -> Path:
    """The file of a name. gcut may have saved the same labels in several formats."""
    first, *others = files[name]
    for other in others:
        are_own = all(_stem(path).endswith(_OWN_LABELS) for path in (first, other))
        if not (are_own and np.array_equal(read_labels(first), read_labels(other))):
            raise InputError(f"both {first} and {other} could be the file for {name}")
    return first
