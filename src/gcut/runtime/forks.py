"""A lock for which a fork waits. A child would wait for ever for an import that was under way."""

import logging  # noqa: F401  Its hook must run after ours, since imports need the lock that it takes.
import os
import sys
import threading
from contextlib import ExitStack

# Held while a library is imported late, or a setting of the whole process is changed.
process_lock = threading.RLock()
_held = ExitStack()


def _hold() -> None:
    process_lock.acquire()
    # imagecodecs has a lock of its own, under which it loads each codec on first use.
    if lock := getattr(sys.modules.get("imagecodecs.imagecodecs"), "__dict__", {}).get("_LOCK"):
        _held.enter_context(lock)


def _release() -> None:
    _held.close()
    process_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_hold, after_in_parent=_release, after_in_child=_release)
