"""A batch's index page, and the previews that are kept for it so that a rerun needs no image."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from gcut.batch.combined import FOLDER
from gcut.batch.endings import Ending
from gcut.batch.records import INDEX, digest, is_index, output_path, seal
from gcut.batch.staging import Staging
from gcut.report.index import Entry, index_page
from gcut.report.preview import Preview
from gcut.types.atomic import writing

_LINKED = ("report", "overlay", "mean", "table", "record")  # The first is the thumbnail's.


class KeptPreview:
    """One result's preview, which holds only for the input and the options in its stamp."""

    def __init__(self, out: Path, base: Path, stamp: str) -> None:
        self._path = out / ".gcut-previews" / digest(base.relative_to(out).as_posix())
        self._stamp = stamp

    def read(self) -> Preview | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            return Preview(*json.loads(self._path.read_bytes())[self._stamp])
        return None

    def write(self, preview: Preview) -> None:
        with writing(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(json.dumps({self._stamp: preview}))


def write_index(
    endings: Sequence[Ending], out: Path, noun: str, others: Sequence[Path], staging: Staging
) -> Path | str:
    """The page's path, or what is wrong. Nobody asked for it, so it replaces only its own kind."""
    reports = {output_path(ending.base, "report") for ending in endings}
    places = [folder / INDEX for folder in (out, out / FOLDER)]
    if not (path := next((p for p in places if p not in reports and _is_free(p)), None)):
        return f"{places[-1]} is not as gcut wrote it: move it"
    entries = [
        _entry(ending, path.parent, [out, *(f.parent for f in others)]) for ending in endings
    ]
    page = index_page(entries, noun).encode(errors="replace")
    page += seal(page)
    if path.exists() and path.read_bytes() == page:
        return path
    with staging.drafting() as drafts, writing(path):
        (draft := drafts / path.name).write_bytes(page)
        with staging.turn():
            path.parent.mkdir(exist_ok=True)
            draft.replace(path)
    return path


def _entry(ending: Ending, folder: Path, private: Sequence[Path]) -> Entry:
    base = quote(os.fsencode(Path(os.path.relpath(ending.base, folder)).as_posix()))
    links = {kind: str(output_path(Path(base), kind)) for kind in _LINKED if kind in ending.kinds}
    problem = ending.problem.removeprefix(f"{ending.path}: ")
    folders = {str(form) for p in (ending.path.parent, *private) for form in (p, p.absolute())}
    for name in sorted(folders - {"."}, key=len, reverse=True):  # No output names the folders.
        problem = problem.replace(name + os.sep, "")
    return Entry(ending.name, ending.n_regions, ending.choice, ending.preview, links, problem)


def _is_free(path: Path) -> bool:
    return not os.path.lexists(path) or is_index(path)
