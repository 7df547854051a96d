"""Work off the interface's thread. napari's own workers keep no order, and hold up quitting."""

import atexit
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from qtpy.QtCore import QObject, Signal

from gcut.runtime import progress

Value = TypeVar("Value")

_SECONDS_TO_STOP = 20


class _Cancelled(BaseException):
    """Unwinds a task. Numba's compiler would take an `Exception` for a fault in the kernel."""


@dataclass
class _Task:
    work: Callable[[], Any]
    then: Callable[[Any], None]
    kind: str | None
    is_cancelled: bool = False


_at_work: dict[threading.Thread, _Task] = {}


@atexit.register
def _stop_all() -> None:
    """A thread that is still inside PyTorch or ONNX Runtime when Python ends aborts the process."""
    for thread, task in _at_work.copy().items():
        task.is_cancelled = True
        thread.join(_SECONDS_TO_STOP)


class Runner(QObject):
    """Runs tasks one after another. Each one's `then` has returned before the next starts."""

    progressed = Signal(str, object)
    failed = Signal(Exception)
    busy_changed = Signal(bool)
    _reported = Signal(_Task, str, object)
    _ended = Signal(_Task, object)

    def __init__(self) -> None:
        super().__init__()  # With no parent, it outlives a closed window until its thread ends.
        self._waiting: deque[_Task] = deque()
        self._running: _Task | None = None
        self._reported.connect(self._report)
        self._ended.connect(self._finish)

    @property
    def is_busy(self) -> bool:
        return self._running is not None

    def submit(
        self, work: Callable[[], Value], then: Callable[[Value], None], kind: str | None = None
    ) -> None:
        """Call `work` on a thread, and `then` on this one with what it returns.

        A task takes the place of the last one in line if they are of a `kind`.
        """
        if kind and self._waiting and self._waiting[-1].kind == kind:
            self._waiting.pop()
        self._waiting.append(_Task(work, then, kind))
        if not self.is_busy:
            self._start_next()

    def cancel(self) -> None:
        """Drop the waiting tasks, and stop the running one when it next reports its progress."""
        self._waiting.clear()
        if self._running:
            self._running.is_cancelled = True

    def _start_next(self) -> None:
        self._running = self._waiting.popleft() if self._waiting else None
        self.busy_changed.emit(self.is_busy)
        if self._running:
            thread = threading.Thread(target=self._work, args=[self._running], daemon=True)
            _at_work[thread] = self._running
            thread.start()

    def _work(self, task: _Task) -> None:
        def listen(stage: str, done: float | None) -> None:
            if task.is_cancelled:
                raise _Cancelled
            self._reported.emit(task, stage, done)

        outcome: Callable[[], object] | None = None
        try:
            with progress.listening(listen):
                outcome = partial(task.then, task.work())
        except Exception as error:
            outcome = partial(self.failed.emit, error)
        except _Cancelled:
            pass
        finally:
            del _at_work[threading.current_thread()]
            self._ended.emit(task, outcome)

    def _report(self, task: _Task, stage: str, done: float | None) -> None:
        if not task.is_cancelled:
            self.progressed.emit(stage, done)

    def _finish(self, task: _Task, outcome: Callable[[], object] | None) -> None:
        try:
            if outcome and not task.is_cancelled:
                outcome()
        except Exception as error:
            self.failed.emit(error)
        finally:
            self._start_next()
