"""python -m benchmarks.everything [--quick] [--only PATTERN] [--cpu] [--out FILE]"""

import os
import re
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts

from benchmarks.everything.racing import Track
from benchmarks.everything.rows import all_rows
from benchmarks.everything.table import TIE, markdown
from gcut.runtime.threads import available_cores

_QUICK = r"^(?!command|method gcut-deep).*: photo$|^command --method gcut: photo$"


def main(
    *,
    quick: bool = False,
    only: str = "",
    cpu: bool = False,
    out: Path | None = None,
    limit: float = 25,
    patience: float = TIE,
) -> None:
    """Time every method, reader, writer and metric beside its fastest peer.

    A time is the least of a few calls, or that of one long call. A call's memory is what it adds to
    its inputs', and a command's is all of it.

    Parameters
    ----------
    quick
        Only one photo of BSDS500's size, without gcut-deep and with one command.
    only
        A regular expression for the rows, which are named like `method kmeans: 24 MP`.
    cpu
        Run on one core and count its time, which other load changes less.
    out
        A file for the Markdown, which is also printed.
    limit
        The seconds after which one of gcut's own jobs is stopped.
    patience
        A peer is stopped after so many times gcut's time, but not within a second.
    """
    if cpu:
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    start, patterns = time.perf_counter(), (only, _QUICK if quick else "")
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        rows = [r for r in all_rows(Path(folder)) if all(re.search(p, r.name) for p in patterns)]
        results = []
        for result in map(Track(cpu, limit, patience).run, rows):
            results.append(result)
            print(f"{len(results)}/{len(rows)}", result, file=sys.stderr)
    clock = "CPU time on one core" if cpu else f"wall time on {available_cores()} cores"
    text = f"{len(results)} rows of {clock}, in {time.perf_counter() - start:.0f} s.\n\n"
    text += markdown(results)
    print(text)
    if out:
        out.write_text(text)


if __name__ == "__main__":
    cyclopts.run(main)
