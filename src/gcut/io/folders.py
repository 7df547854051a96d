"""Folders that stand for one file, as a Zarr does: which they are, and whose."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

_METADATA, _SEAL = "zarr.json", "gcut_sha256"


def is_zarr(path: Path) -> bool:
    """Whether this is a folder that holds a Zarr array or group."""
    return path.is_dir() and any((path / n).is_file() for n in (_METADATA, ".zarray", ".zgroup"))


def files_in(path: Path) -> list[Path]:
    """The file itself, or all that are below a folder, in a fixed order."""
    if not path.is_dir():
        return [path]
    return sorted(Path(folder, name) for folder, _, names in os.walk(path) for name in names)


def content_digest(path: Path) -> str:
    """The SHA-256 of a file, or of the names and digests of a folder's files."""
    if path.is_dir():
        return _digest_of(files_in(path), path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sealed(folder: Path, attributes: Mapping[str, Any]) -> dict[str, Any]:
    """A Zarr group's attributes, with a digest of them and of the rest of its folder."""
    described = {key: value for key, value in attributes.items() if key != _SEAL}
    others = (path for path in files_in(folder) if path != folder / _METADATA)
    return described | {_SEAL: _digest_of(others, folder, described)}


def was_written_by_gcut(folder: Path) -> bool:
    return _SEAL in _attributes(folder)


def is_as_gcut_wrote_it(folder: Path) -> bool:
    attributes = _attributes(folder)
    return _SEAL in attributes and sealed(folder, attributes) == attributes


def _attributes(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return dict(json.loads((folder / _METADATA).read_bytes())["attributes"])
    return {}


def _digest_of(files: Iterable[Path], folder: Path, more: object = None) -> str:
    digests = {
        path.relative_to(folder).as_posix(): path.is_file() and content_digest(path)
        for path in files
    }
    return hashlib.sha256(json.dumps([digests, more], sort_keys=True).encode()).hexdigest()
