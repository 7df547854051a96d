"""A name for each input's results that takes nothing from another file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from unicodedata import normalize

from gcut.batch import combined
from gcut.batch.inputs import Input
from gcut.batch.recipes import Recipe
from gcut.batch.records import Source, input_digest, place_of, read_record
from gcut.io.outputs import OUTPUTS
from gcut.io.search import real_path
from gcut.types.errors import InputError


def choose_bases(inputs: Sequence[Input], out: Path, recipe: Recipe) -> list[Path]:
    """The path, less its suffix, of each input's outputs.

    An input keeps the name that an earlier run gave it. Otherwise it gets its stem, if no other
    input shares that, or else its whole name, numbered if need be. No output's path is that of
    a file that the batch reads, or of a folder that holds one.
    """
    out_folder = out.resolve()
    read = [*(path for item in inputs for path in item.files), *recipe.other_files]
    taken = {_key(name) for p in read for name in (real_path(p), p.parent.resolve() / p.name)}
    taken |= {_key(folder) for folder in {f for p in read for f in real_path(p).parents}}
    taken |= {_key(out_folder / combined.FOLDER / name) for name in combined.FILES}
    keys = {
        item: _key(item.subfolder / recipe.names_for(item.alias or item.path)[0]) for item in inputs
    }
    stems = Counter(keys.values())
    # The video beside a phone's photo does not cost the photo its name.
    sure_stems = Counter(key for item, key in keys.items() if not item.is_guess)

    def choose(item: Input) -> Path:
        folder = (out_folder / item.subfolder).resolve()
        stem, whole_name = recipe.names_for(item.alias or item.path)
        is_shared = (stems if item.is_guess else sure_stems)[keys[item]] > 1
        free = []
        for index, name in enumerate(_candidates(stem, whole_name)):
            record = read_record(folder / name)
            if not taken.isdisjoint(_keys(folder / name)):
                continue
            if record and _is_source(item, record.source, folder):
                return folder / name
            if not record and (index or not is_shared):
                free.append(name)
            if free and index:
                break
        return folder / free[0]

    bases = []
    for item in inputs:
        base = choose(item)
        taken.update(_keys(base))
        bases.append(out / item.subfolder / base.name)
    return bases


def distinct_names(inputs: Sequence[Input]) -> list[str]:
    """Each input's path below the folder that all share, or from as far up as tells it apart."""
    parts = [item.path.absolute().parts for item in inputs]
    names = [(*item.subfolder.parts, item.path.name) for item in inputs]
    for _ in range(max(map(len, parts), default=0)):
        counts = Counter(names)
        pairs = zip(names, parts, strict=True)
        names = [whole[-len(name) - 1 :] if counts[name] > 1 else name for name, whole in pairs]
    return [Path(*name).as_posix().encode(errors="replace").decode() for name in names]


def _is_source(item: Input, source: Source, folder: Path) -> bool:
    """Whether a record in `folder` is of this file, which may have been changed or moved."""
    if source.name != item.path.name:
        return False
    try:
        is_there = source.place == place_of(item.path, folder)
        return is_there or source.sha256 == input_digest(*item.files)
    except (OSError, InputError):  # The batch names the cause when it comes to this file.
        return False


def _candidates(stem: str, name: str) -> Iterator[str]:
    yield from (stem, name)
    yield from (f"{name}-{number}" for number in count(2))


def _keys(base: Path) -> list[str]:
    key = _key(base)
    return [key + output.suffix for output in OUTPUTS.values()]


def _key(path: Path) -> str:
    """Equal for paths that some file systems take to be one."""
    return normalize("NFC", str(path)).casefold()
