"""Files and folders that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gcut.types.errors import GcutError, OutputError


def write_atomically(path: Path, write: Callable[[Path], object]) -> None:
    """Move what `write` makes to `path`, making its folders. After an error, the old remains."""
    drafts = path.parent / f".gcut-{os.urandom(8).hex()}.tmp"
    new, old = drafts / "new", drafts / "old"
    with writing(path):
        try:
            # What was private stays so.
            drafts.mkdir(0o700 if path.exists() else 0o777, parents=True)
            write(new)
            with suppress(OSError):
                shutil.copymode(path, new)
            if new.is_dir() and path.is_dir():  # No system replaces a folder in one step.
                path.rename(old)
            new.replace(path)
        finally:
            if os.path.lexists(old) and not os.path.lexists(path):
                old.rename(path)
            remove_drafts(drafts)


def remove_drafts(folder: Path) -> None:
    """Remove a folder of gcut's own. A full one is renamed first, which stops its writers."""
    try:
        folder.rmdir()
    except OSError:
        with suppress(OSError):
            folder = folder.rename(f"{folder}-removed")
        shutil.rmtree(folder, ignore_errors=True)


def check_writable(folder: Path) -> None:
    """Refuse a folder in which nothing could be written, without making it."""
    with writing(folder):
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        tempfile.TemporaryFile(dir=nearest).close()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a failure of the system inside as one to write `path`."""
    try:
        yield
    except GcutError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error
