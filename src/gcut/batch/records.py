"""The record beside each result: what it was made from, how, and which files hold it."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gcut.io.folders import content_digest, files_in
from gcut.io.naming import n_shared
from gcut.io.outputs import OUTPUTS
from gcut.io.side_files import files_read_with
from gcut.types.model_choice import ModelChoice

INDEX = "index.html"

_LARGEST = 1 << 20  # Another program's JSON file may be of any size.
_LARGEST_DIGESTED = 1 << 30


class Source(NamedTuple):
    """An input file. `place` is a digest of its path, which would tell of the user's folders."""

    name: str
    place: str
    sha256: str


class Record(NamedTuple):
    """What a batch needs of a record.

    Attributes
    ----------
    request : str
        A digest of the version and of every option that shapes the result.
    outputs : mapping
        The SHA-256 of each file as it was written, by kind of output.
    is_intact : bool
        Whether the record itself is as it was written.
    """

    source: Source
    request: str
    outputs: Mapping[str, str]
    n_regions: int
    choice: ModelChoice
    is_intact: bool


def output_path(base: Path, kind: str) -> Path:
    """`out/photo.labels.tif` for the base `out/photo` and the kind "labels"."""
    return Path(f"{base}{OUTPUTS[kind].suffix}")


def read_record(base: Path) -> Record | None:
    """The record of `base`, or None if there is no file or a batch did not write it."""
    try:
        with output_path(base, "record").open("rb") as file:
            content = json.loads(file.read(_LARGEST))
        batch = content["batch"]
        is_intact = batch.pop("checksum") == digest(content)
        outputs = {kind: batch["outputs"][kind] for kind in OUTPUTS if kind in batch["outputs"]}
        source, choice = Source(**batch["source"]), ModelChoice.of(content["derived"])
        return Record(source, batch["request"], outputs, content["n_regions"], choice, is_intact)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def signed(encoded: bytes, source: Source, request: str, outputs: Mapping[str, str]) -> bytes:
    """A result's own record, with what `read_record` needs."""
    content = json.loads(encoded)
    outputs = dict(sorted(outputs.items()))
    content["batch"] = {"source": source._asdict(), "request": request, "outputs": outputs}
    content["batch"]["checksum"] = digest(content)
    return json.dumps(content, indent=2).encode() + b"\n"


def is_output(path: Path) -> bool:
    """Whether `path` is named as an output of a record that lies beside it, or is an index."""
    if is_index(path):
        return True
    suffixes = (output.suffix for output in OUTPUTS.values() if path.name.endswith(output.suffix))
    return any(read_record(Path(str(path).removesuffix(suffix))) for suffix in suffixes)


def is_index(path: Path) -> bool:
    """Whether this is a batch's page, as it was written."""
    with suppress(OSError):
        if path.name == INDEX and path.is_file():
            page, length = path.read_bytes(), len(seal(b""))
            return page[-length:] == seal(page[:-length])
    return False


def seal(page: bytes) -> bytes:
    return f"<!-- Written by gcut: {hashlib.sha256(page).hexdigest()} -->\n".encode()


def place_of(path: Path, folder: Path) -> str:
    """Where `path` lies as seen from `folder`, so that the two may be moved together."""
    parent, folder = path.parent.resolve(), folder.resolve()
    depth = n_shared([parent.parts, folder.parts])
    return digest([len(folder.parts) - depth, *parent.parts[depth:], path.name])


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def input_digest(*paths: Path) -> str:
    """What tells whether an input, or a file that is read with it, has changed."""
    digests = [_file_digest(file) for path in paths for file in files_read_with(path)]
    return digest(digests) if digests[1:] else digests[0]


def _file_digest(path: Path) -> str:
    """Its SHA-256, unless that means reading gigabytes.

    Then its files' sizes and dates serve. The system sets one of those dates at every change.
    """
    stats = {str(file.relative_to(path)): file.stat() for file in files_in(path)}
    if sum(stat.st_size for stat in stats.values()) <= _LARGEST_DIGESTED:
        return content_digest(path)
    stamps = {name: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats.items()}
    return f"dates-{digest(stamps)}"
