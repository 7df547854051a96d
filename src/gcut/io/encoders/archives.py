"""ZIP files that are the same on every run."""

import stat
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZipFile, ZipInfo


def write_zip(path: Path, members: Iterable[tuple[str, bytes]]) -> None:
    with ZipFile(path, "x") as archive:
        for name, content in members:
            member = ZipInfo(name)  # It has no date.
            member.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(member, content)
