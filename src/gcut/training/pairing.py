"""Pairing image files with label files by their names."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from gcut.io.limits import IMAGE_SUFFIXES
from gcut.io.naming import BandPattern, stem_of
from gcut.io.outputs import OWN_PICTURES
from gcut.io.search import files_at, is_searched, is_store, real_path
from gcut.types.errors import InputError

_LABEL_ENDING = re.compile(r"([._-](cp_)?(masks?|labels?)|\.gcut)$", re.IGNORECASE)
_ONLY_LABELS = (".geojson", ".gcut.npz")


def paired(
    images: Path, labels: Path, bands: BandPattern | None = None
) -> list[tuple[list[Path], Path]]:
    """Each image's files, which are several only with `bands`, and the file of its labels.

    Both may lie in one folder. A lone file goes with a lone file, whatever they are called.
    """
    image_files, label_files = (files_at(place, _may_be_paired) for place in (images, labels))
    if not (is_searched(images) or is_searched(labels)):
        return [([images], labels)]
    pictures, truths = defaultdict(list), defaultdict(list)
    for path, place in image_files.items():
        if path == images or not _is_named_as_labels(path):
            split = bands and bands.split(path)
            pictures[(place / (split[0] if split else _stem(path))).as_posix()].append(path)
    real_images = {real_path(path) for paths in pictures.values() for path in paths}
    for path, place in label_files.items():
        if real_path(path) not in real_images:
            truths[(place / _LABEL_ENDING.sub("", _stem(path))).as_posix()].append(path)
    if not pictures:
        raise InputError(f"{images} holds no images")
    # A folder is only looked up in, if the other is one file.
    if is_searched(images) and (is_searched(labels) or not truths.keys() & pictures.keys()):
        _refuse((truths[name][0] for name in truths if name not in pictures), "image", images)
    if is_searched(labels):
        _refuse((pictures[name][0] for name in pictures if name not in truths), "labels", labels)
    return [
        (paths if bands else [_only(paths)], _only(_preferred(truths[name])))
        for name, paths in pictures.items()
        if name in truths
    ]


def _may_be_paired(path: Path) -> bool:
    is_image = is_store(path) or path.name.lower().endswith((*IMAGE_SUFFIXES, *_ONLY_LABELS))
    return is_image and not path.name.endswith(OWN_PICTURES)


def _stem(path: Path) -> str:
    return stem_of(path).removesuffix(".ome")


def _is_named_as_labels(path: Path) -> bool:
    return path.name.lower().endswith(_ONLY_LABELS) or bool(_LABEL_ENDING.search(_stem(path)))


def _refuse(unpaired: Iterable[Path], missing: str, place: Path) -> None:
    if paths := list(unpaired):
        more = f" and {len(paths) - 1} more" if paths[1:] else ""
        raise InputError(f"{place} has no {missing} for {paths[0]}{more}")


def _preferred(paths: list[Path]) -> list[Path]:
    """Of the forms in which gcut saved one result, the labels, which others' programs can edit."""
    own = any(".labels." in path.name for path in paths)
    return [path for path in paths if not (own and path.name.endswith(_ONLY_LABELS))]


def _only(paths: list[Path]) -> Path:
    if paths[1:]:
        raise InputError(f"{paths[0]} and {paths[1]} have the same name: keep one of them there")
    return paths[0]
