"""Running a row: gcut first, and then each peer for as long as it could still win."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.everything.measuring import Cost, Meter
from benchmarks.everything.rows import Entry, Race, Row
from benchmarks.everything.table import TIE, Result
from gcut.runtime.threads import available_cores

_LEAST_PEER_LIMIT = 1  # Seconds


class Track:
    """Remembers what is loaded, and the costs of peers that several jobs share."""

    def __init__(self, cpu: bool, limit: float) -> None:
        self._meter, self._limit = Meter(cpu, partial(_use_threads, available_cores())), limit
        self._warm_jobs: set[str] = set()
        self._costs: dict[Entry, Cost] = {}

    def run(self, row: Row) -> Result:
        if row.job not in self._warm_jobs:
            self._warm_jobs.add(row.job)
            _warm_up(row.prepare("icon"))
        race = row.prepare(row.case)
        ours = self._cost(race.ours, race.judge, self._limit)
        if ours.mishap:
            return Result(row.job, row.case, ours)
        limit, costs = max(TIE * ours.seconds, _LEAST_PEER_LIMIT), {}
        for name, peer in race.peers.items():
            known = self._costs.get(peer)
            if not known or (not known.is_whole and not known.mishap and known.seconds < limit):
                self._costs[peer] = self._cost(peer, race.judge, limit)
            costs[name] = self._costs[peer]
        fastest = min(costs, key=lambda name: (not costs[name].is_whole, costs[name].seconds))
        return Result(row.job, row.case, ours, fastest, costs[fastest])

    def _cost(self, entry: Entry, judge: Callable[[Any], str], limit: float) -> Cost:
        if callable(entry):
            return self._meter.call(entry, judge, limit)
        return self._meter.command(entry, limit)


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
