"""A hidden folder in which outputs wait until all those of their image are whole."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

from gcut.types.atomic import remove_drafts
from gcut.types.errors import OutputError

_PREFIX = ".gcut-unfinished-"


class Staging:
    """One run's drafts. A lock tells other runs that the folder is in use, not left by a kill."""

    def __init__(self, out: Path) -> None:
        self._folder = out / f"{_PREFIX}{os.urandom(8).hex()}"
        self._claim = _claim_on(self._folder)
        self._turn = threading.Lock()
        self._is_closed = False
        for abandoned in out.glob(f"{_PREFIX}*"):
            with suppress(OSError):  # Timeout, if its run is alive.
                with _claim_on(abandoned):
                    pass
                shutil.rmtree(abandoned)

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """A folder for one image's drafts. What has not been moved out of it is removed."""
        folder = self._folder / os.urandom(8).hex()
        with self.turn():
            self._claim.acquire()  # This makes the folders above.
            folder.mkdir()
        try:
            yield folder
        except Exception:
            with self.turn():  # If `close` took the folder away, that is the cause to tell.
                raise
        finally:
            remove_drafts(folder)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keep `close` waiting, so that Ctrl-C finds a set of moves done or not begun."""
        with self._turn:
            if self._is_closed:
                raise OutputError("the batch was stopped")
            yield

    def close(self) -> None:
        with self._turn:
            self._is_closed = True
            self._claim.release(force=True)
            remove_drafts(self._folder)


def _claim_on(folder: Path) -> BaseFileLock:
    return FileLock(folder / "lock", timeout=0, thread_local=False)
