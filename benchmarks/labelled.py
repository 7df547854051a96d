"""Sets of labelled images, laid out as KIND/SET/SPLIT/images/ID.* and .../labels/ID.*."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import gcut
from gcut.io.reading import read_labels
from gcut.types.arrays import Array

KINDS = ("objects", "volumes", "overhead", "photos")


class Sample(NamedTuple):
    """An image and its truth. The files are read on request."""

    image_path: Path
    truth_path: Path

    @property
    def name(self) -> str:
        return self.image_path.stem

    def image(self) -> gcut.Image:
        return gcut.read(self.image_path, lazy=False)

    def truth(self) -> Array:
        return read_labels(self.truth_path)


class LabelledSet(NamedTuple):
    """One set, by its folder."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def kind(self) -> str:
        return self.folder.parent.name

    @property
    def has_objects(self) -> bool:
        """Whether 0 in the truth is background. Otherwise it is unlabelled."""
        return self.kind in ("objects", "volumes")

    @property
    def group(self) -> str:
        """The sets that are averaged. Those of objects that no model has seen are kept apart."""
        if self.kind != "objects":
            return self.kind
        return "objects-fitted" if (self.folder / "train").is_dir() else "objects-unseen"

    def samples(self, split: str = "val") -> list[Sample]:
        truths = {path.stem: path for path in (self.folder / split).glob("labels/*")}
        images = sorted((self.folder / split).glob("images/*"))
        return [Sample(path, truths[path.stem]) for path in images]


def labelled_sets(folder: Path, names: Sequence[str] = (), split: str = "val") -> list[LabelledSet]:
    """The sets that have this split, group by group. `names` are of sets, groups or kinds."""
    sets = [
        each
        for kind in KINDS
        for each in sorted(
            (LabelledSet(path.parent) for path in folder.glob(f"{kind}/*/{split}")),
            key=lambda each: (each.group, each.name),
        )
    ]
    known = {each: {each.name, each.group, each.kind} for each in sets}
    if unknown := set(names).difference(*known.values()):
        raise SystemExit(f"{folder} has no {split} images of {', '.join(sorted(unknown))}")
    if not sets:
        raise SystemExit(f"{folder} has no labelled sets with {split} images")
    return [each for each in sets if not names or known[each].intersection(names)]
