"""Time and peak memory, each taken in a process of its own that a limit can end. Linux only."""

import ctypes
import os
import pickle
import re
import resource
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from numba.core import event

from gcut import InputError

_ENOUGH = 0.1  # Seconds of repeats, of which the quickest counts
_LONG = 0.6  # A longer call is made once.

# A process inherits its parent's peak memory, so a small one starts each command.
_LAUNCHER = """
import os, signal, sys, time
timer, limit, start = int(sys.argv[1]), float(sys.argv[2]), time.perf_counter()
if not (child := os.fork()):
    signal.setitimer(timer, limit)
    os.execv(sys.executable, [sys.executable, *sys.argv[3:]])
_, status, used = os.wait4(child, 0)
print(status, time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


class Cost(NamedTuple):
    """`megabytes` is None if the job was stopped after `seconds`, or had a `mishap`."""

    seconds: float
    megabytes: float | None = None
    quality: str = ""
    mishap: Literal["", "refused", "failed"] = ""

    @property
    def is_whole(self) -> bool:
        return self.megabytes is not None


class Meter(NamedTuple):
    """Measures by the wall clock or, if `cpu`, by the processor's."""

    cpu: bool
    set_up: Callable[[], None]  # For the process of each call

    def call(self, job: Callable[[], Any], judge: Callable[[Any], str], limit: float) -> Cost:
        """A call's time, and the memory that it adds to its inputs'."""
        clock = _cpu_seconds if self.cpu else time.perf_counter

        def measure() -> Cost:
            self.set_up()
            ctypes.CDLL(None).malloc_trim(0)
            Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
            before = _kilobytes("RssAnon")
            signal.setitimer(self._timer, limit)
            start = clock()
            try:
                with event.install_recorder("numba:compile") as compiled:
                    answer = job()
            except InputError:
                return Cost(0, mishap="refused")
            times = [clock() - start]
            signal.setitimer(self._timer, 0)
            if compiled.buffer:
                del answer
                return measure()
            peak = max(_kilobytes("VmHWM") - _kilobytes("RssFile") - before, 0)
            quality = judge(answer)
            del answer  # A living result would lend its eigenvectors to the next.
            while times[0] < _LONG and sum(times[1:]) < _ENOUGH:
                start = clock()
                job()
                times.append(clock() - start)
            return Cost(min(times), peak / 1024, quality)

        try:
            return in_child(measure) or Cost(limit)
        except ChildProcessError:
            return Cost(0, mishap="failed")

    def command(self, arguments: Sequence[object], limit: float) -> Cost:
        """The time and memory of a whole Python process."""
        command = [
            sys.executable,
            "-S",
            "-c",
            _LAUNCHER,
            *map(str, (self._timer, limit, *arguments)),
        ]
        run = subprocess.run(command, capture_output=True, text=True, check=True)
        status, wall, cpu, kilobytes = run.stdout.split()[-4:]
        if _ran_out(int(status)):
            return Cost(limit)
        if int(status):
            print(run.stderr, file=sys.stderr)
            return Cost(0, mishap="failed")
        return Cost(float(cpu if self.cpu else wall), int(kilobytes) / 1024)

    @property
    def _timer(self) -> int:
        return signal.ITIMER_PROF if self.cpu else signal.ITIMER_REAL


def in_child(function: Callable[[], Any]) -> Any:
    """What `function` returns in a forked process, or None if a timer ended that."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writing, pickle.dumps(function()))
            os._exit(0)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        answer = pipe.read()
    if _ran_out(status := os.waitpid(child, 0)[1]):
        return None
    if status:
        raise ChildProcessError(
            f"a job failed, with the status {os.waitstatus_to_exitcode(status)}"
        )
    return pickle.loads(answer)


def _cpu_seconds() -> float:
    """While a timer runs, `time.process_time` moves only in the scheduler's ticks."""
    return sum(resource.getrusage(resource.RUSAGE_SELF)[:2])


def _ran_out(status: int) -> bool:
    return -os.waitstatus_to_exitcode(status) in (signal.SIGALRM, signal.SIGPROF)


def _kilobytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])
