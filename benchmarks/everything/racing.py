"""Running a row: gcut first, and then each peer for as long as it could still win."""

import sys
from functools import partial

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.everything.measuring import Cost, Meter
from benchmarks.everything.rows import Entry, Race, Row
from benchmarks.everything.table import Result
from gcut.runtime.threads import available_cores

_LEAST_PEER_LIMIT, _LONGEST_RERUN = 1, 5  # Seconds


class Track:
    """Remembers what is loaded and what was measured, because several jobs share a peer."""

    def __init__(self, cpu: bool, limit: float, patience: float) -> None:
        self._meter, self._limit = Meter(cpu, partial(_use_threads, available_cores())), limit
        self._patience = patience
        self._warm_jobs: set[str] = set()
        self._ours: dict[str, Cost] = {}
        self._costs: dict[Entry, Cost] = {}

    def run(self, row: Row) -> Result:
        """Every quick row is run twice, as compiling or fresh memory may slow a first run."""
        if row.job not in self._warm_jobs:
            self._warm_jobs.add(row.job)
            _warm_up(row.prepare("icon"))
        race = row.prepare(row.case)
        result = self._race(row, race, afresh=False)
        if result.ours.seconds < _LONGEST_RERUN:
            result = self._race(row, race, afresh=True)
        return result

    def _race(self, row: Row, race: Race, afresh: bool) -> Result:
        small = self._ours.get(row.name.removesuffix(" x10")) if "x10" in row.case else None
        ours = self._ours[row.name] = self._cost(race.ours, race, self._limit, afresh)
        if not ours.is_whole:
            return Result(row.job, row.case, ours, small=small)
        limit = max(self._patience * ours.seconds, _LEAST_PEER_LIMIT)
        costs = {name: self._cost(peer, race, limit, afresh) for name, peer in race.peers.items()}
        fastest = min(costs, key=lambda name: _rank(costs[name]))
        return Result(row.job, row.case, ours, fastest, costs[fastest], small)

    def _cost(self, entry: Entry, race: Race, limit: float, afresh: bool) -> Cost:
        """The best so far. An entry is measured only if that leaves something to learn."""
        known = self._costs.get(entry)
        is_settled = known and (
            known.mishap or (not afresh if known.is_whole else known.seconds >= limit)
        )
        if not is_settled:
            measure = (
                partial(self._meter.call, judge=race.judge)
                if callable(entry)
                else self._meter.command
            )
            self._costs[entry] = min(filter(None, (measure(entry, limit=limit), known)), key=_rank)
        return self._costs[entry]


def _rank(cost: Cost) -> tuple[bool, float]:
    """The quickest of those that finished, or else the one that ran longest."""
    return (False, cost.seconds) if cost.is_whole else (True, -cost.seconds)


def _warm_up(race: Race) -> None:
    """Load libraries and kernels here, so that every measuring process inherits them."""
    for entry in filter(callable, (race.ours, *race.peers.values())):
        _use_threads(1)  # A pool of OpenMP's or OpenCV's would hang in a forked process.
        entry()


def _use_threads(count: int) -> None:
    cv2.setNumThreads(count)
    threadpool_limits(count)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(count)
