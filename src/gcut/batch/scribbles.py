"""Each image's own scribbles, from a folder in which they bear its name."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from gcut.batch.inputs import Input
from gcut.io.naming import stem_of
from gcut.io.search import real_path
from gcut.types.errors import InputError


def pair_scribbles(
    inputs: Sequence[Input], folder: Path, files: Sequence[Path]
) -> dict[Path, Path]:
    """`a/dog.jpg` takes `a/dog.png` or `a/dog.jpg.png` below the folder, if there is one."""
    named = defaultdict(list)
    for file in files:
        named[file.parent.relative_to(folder), stem_of(file)].append(file)
    owners: dict[Path, Path] = {}
    for item in inputs:
        path = item.alias or item.path
        found = named[item.subfolder, path.name] or named[item.subfolder, stem_of(path)]
        found = [file for file in found if not (item.path.exists() and file.samefile(item.path))]
        if len(found) > 1:
            raise InputError(f"{found[0]} and {found[1]} are both named as scribbles of {path}")
        if found and not item.is_guess and owners.setdefault(found[0], item.path) != item.path:
            raise InputError(
                f"{found[0]} fits both {owners[found[0]]} and {path}: start its name with the "
                "image's whole name"
            )
    if not owners:
        raise InputError(
            f"no file in {folder} is named as an input: the scribbles need a folder of their own, "
            "with the images' names"
        )
    return {real_path(path): file for file, path in owners.items()}
