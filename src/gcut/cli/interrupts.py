"""Stopping at once on Ctrl-C, whatever is under way.

Python handles signals only in the main thread and between its own instructions, and Numba's
compiler swallows KeyboardInterrupt. So the command runs in another thread, and the main one waits.
"""

import atexit
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import NoReturn

_SECONDS_TO_IMPORT = 1.5
_tidy_ups: list[Callable[[], object]] = []


def run_interruptibly(command: Callable[[], int]) -> NoReturn:
    """Run `command` and exit with its status, or tidy up and die of the signal that stops it."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    statuses = [1]
    atexit.register(lambda: _exit_at_once(statuses[-1]))  # It runs after those registered later.
    thread = threading.Thread(target=lambda: statuses.append(command()), name="gcut-command")
    gc.set_threshold(50_000)
    gc.disable()  # Importing makes a great many objects, and no garbage.
    thread.start()
    started = time.monotonic()
    while thread.is_alive():
        thread.join(0.05)  # A signal wakes no endless wait on Windows.
        if not gc.isenabled() and time.monotonic() > started + _SECONDS_TO_IMPORT:
            gc.freeze()
            gc.enable()
    sys.exit(statuses[-1])


@contextmanager
def finally_calling(tidy_up: Callable[[], object]) -> Iterator[None]:
    """Call `tidy_up` after the block, or from the main thread if a signal comes first."""
    _tidy_ups.append(tidy_up)
    try:
        yield
    finally:
        tidy_up()
        _tidy_ups.remove(tidy_up)


def _exit_at_once(status: int) -> None:
    """Freeing the objects of Numba, LLVM and ONNX Runtime one by one takes as long as a photo."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, OSError):  # It may be absent, or a broken pipe.
            stream.flush()
    os._exit(status)


def _stop(number: int, frame: FrameType | None) -> None:
    signal.signal(number, signal.SIG_DFL)
    try:
        for tidy_up in _tidy_ups[::-1]:
            tidy_up()
    finally:
        signal.raise_signal(number)  # Unlike an exit status, this also ends a shell's loop.
