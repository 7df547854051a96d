"""The files of a whole batch: one table, a row for each image, and one COCO data set.

They are joined from the images' own files, so a resumed run gives what an unbroken one does.
"""

import csv
import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from gcut.batch.endings import Ending, State
from gcut.batch.records import output_path
from gcut.batch.staging import Staging
from gcut.io.encoders.coco import join_coco
from gcut.io.encoders.tables import as_text
from gcut.io.folders import content_digest
from gcut.types.atomic import writing

FOLDER = "batch"
FILES = {"images.csv": "record", "regions.csv": "table", "regions.coco.json": "coco"}

_DIGESTS = ".gcut-digests"
_STATUS = {State.FAILED: "failed", State.NOT_TRIED: "not tried"}


def combine(
    endings: Sequence[Ending], out: Path, asked: Collection[str], staging: Staging, overwrite: bool
) -> Iterator[Path | str]:
    """Bring the files up to date, and yield each one's path or what is wrong with it.

    Each is made from a kind of output, and is written if that is `asked` for or it is there.
    One that an earlier batch left, and that this one cannot give, is removed.
    """
    folder, done = out / FOLDER, [ending for ending in endings if ending.state not in _STATUS]
    recorded = _recorded(folder)
    for name, kind in FILES.items():
        path = folder / name
        if kind not in asked and not (name in recorded and path.exists()):
            continue
        found = content_digest(path) if path.exists() else None
        if kind not in asked and not all(kind in ending.kinds for ending in done):
            if found == recorded[name]:
                path.unlink()
            continue
        parts = {ending.name: output_path(ending.base, kind) for ending in done}
        write: Callable[[Path], None] = partial(_write_summary, endings)
        if kind != "record":
            for ending in (ending for ending in done if parts[ending.name] in ending.edited):
                yield f"{path} leaves out {parts.pop(ending.name)}, which has been edited"
            write = partial(_join_tables if kind == "table" else join_coco, parts)
        with staging.drafting() as drafts, writing(path):
            write(draft := drafts / name)
            digest = content_digest(draft)
            if found not in (None, digest, recorded.get(name)) and not overwrite:
                if digest != recorded.get(name):
                    yield f"{path} is not as gcut wrote it: move it, or pass --overwrite"
                continue
            recorded[name] = digest
            (drafts / _DIGESTS).write_text(json.dumps(recorded, sort_keys=True))
            with staging.turn():
                folder.mkdir(exist_ok=True)
                path.unlink(missing_ok=True)  # So a kill leaves no file that is not recorded.
                (drafts / _DIGESTS).replace(folder / _DIGESTS)
                draft.replace(path)
        yield path


def _recorded(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / _DIGESTS).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _write_summary(endings: Sequence[Ending], path: Path) -> None:
    with path.open("x", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "count", "status", "model", "object_size"])
        for ending in endings:
            count = "" if ending.state in _STATUS else ending.n_regions
            status, (model, size) = _STATUS.get(ending.state, "done"), ending.choice
            cells = as_text(model or ""), f"{size:g}" if size else ""
            writer.writerow([as_text(ending.name), count, status, *cells])


def _join_tables(parts: Mapping[str, Path], path: Path) -> None:
    """Images may differ in their bands, and cells that one lacks are left empty."""
    headings = {"file": None}
    for part in parts.values():
        headings |= dict.fromkeys(next(_rows(part)))
    with path.open("x", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(headings)
        for name, part in parts.items():
            own, cell = next(rows := _rows(part)), as_text(name)
            places = [own.index(each) if each in own else None for each in list(headings)[1:]]
            writer.writerows(
                [cell, *("" if at is None else row[at] for at in places)] for row in rows
            )


def _rows(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.reader(file)
