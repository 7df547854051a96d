import time

import numpy as np
import pytest

import gcut
from benchmarks.everything.cases import case
from benchmarks.everything.file_peers import FORMATS, WRITERS
from benchmarks.everything.measuring import Cost, Meter
from benchmarks.everything.method_peers import peers_of
from benchmarks.everything.metric_peers import METRICS
from benchmarks.everything.table import Result, markdown
from gcut.io.decoders.pictures import _FORMATS
from gcut.io.outputs import OUTPUTS
from gcut.methods import METHODS


def test_everything_has_a_peer():
    assert WRITERS.keys() == OUTPUTS.keys()
    assert set(_FORMATS) < FORMATS.keys()
    for name, method in METHODS.items():
        for kind in ("grey", "RGB", "bands", *["volume"] * method.takes_volumes):
            assert peers_of(name, kind)


@pytest.mark.parametrize("metric", METRICS)
def test_a_metrics_peer_gives_the_same_score(metric):
    pixels, truth = case("icon")[:2]
    labels = np.roll(truth, 1, axis=0)
    ours = getattr(gcut.metrics, metric)(labels, pixels if metric == "sm" else truth)
    for peer in METRICS[metric].values():
        assert peer(labels, truth, pixels) == pytest.approx(ours)


def test_the_table_ends_with_the_rows_that_lose_or_outgrow_their_job():
    results = [
        Result("a", "photo", Cost(0.1, 10), "slow", Cost(1)),
        Result("a", "photo x10", Cost(2, 100), "slow", Cost(3), small=Cost(0.1, 10)),
        Result("b", "photo", Cost(0.2, 10), "quick", Cost(0.1, 10)),
        Result("b", "24 MP", Cost(0, mishap="refused")),
    ]
    _, every, losing, growing, late = markdown(results).split("## ")
    assert "| b | 24 MP | refused |" in every
    assert "over 1.0 s |  |  | under 0.10" in every
    assert [line[:11] for line in losing.splitlines()[4:-1]] == ["| b | photo"]
    assert growing.splitlines()[4].endswith("| 20.0, 10.0 |")
    assert "None." in late


@pytest.mark.skipif("sys.platform != 'linux'")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_call_is_measured_or_stopped():
    meter = Meter(cpu=False, set_up=lambda: None)
    cost = meter.call(lambda: np.ones(2**23).sum(), "{:.0f}".format, limit=60)
    assert (cost.megabytes, cost.quality) == (pytest.approx(64, abs=8), "8388608")
    assert meter.call(lambda: time.sleep(60), str, limit=0.01) == Cost(0.01)
