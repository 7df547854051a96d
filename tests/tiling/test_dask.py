"""What gcut expects of Dask's arrays, schedulers and clusters."""

import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

import gcut
from gcut.runtime import progress
from gcut.runtime.threads import available_cores
from gcut.tiling.grid import Grid, compute, later
from tests.scenes import quad, quadrants

pytestmark = [
    pytest.mark.usefixtures("small_tiles"),
    pytest.mark.filterwarnings(
        "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
    ),
]


@pytest.fixture
def cluster():
    """One thread, in this process."""
    loopback = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **loopback) as cluster:
        yield cluster


def test_a_subclass_of_dask_arrays_stays_lazy():
    class Backed(da.Array):
        """Readers of microscope files return such arrays."""

    plain = da.from_array(quad(), 40)
    labels = gcut.segment(Backed(plain.dask, plain.name, plain.chunks, meta=plain)).labels
    np.testing.assert_array_equal(labels.compute(), quadrants())


def test_a_dask_object_that_is_no_array_is_refused():
    with pytest.raises(gcut.InputError):
        gcut.segment(dask.delayed(quad)())


@pytest.mark.parametrize("tile_size", [None, 32])
def test_a_mask_that_comes_from_the_pixels_costs_no_reads(tile_size):
    def count_reads(pixels):
        reads = []

        def read(block):
            reads.append(block.size)
            return block

        lazy = da.from_array(pixels, (32, 32, -1)).map_blocks(read, meta=pixels[:0, :0])
        gcut.segment(lazy, tile_size=tile_size)
        return len(reads)

    plain = quad().astype(np.uint8)
    assert count_reads(plain.astype(np.float32)) == count_reads(plain)


def test_a_mapped_file_is_not_loaded_to_be_cut(tmp_path):
    mapped = np.memmap(tmp_path / "pixels", np.uint8, "w+", shape=(4000, 4000))
    tracemalloc.start()
    Grid.of(mapped.shape, 1024).cut(np.asarray(mapped))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 10


def test_a_run_from_any_thread_holds_one_tile_a_core():
    def nap():
        time.sleep(0.01)
        return threading.get_ident()

    tasks = [later(nap) for _ in range(2 * available_cores() + 8)]
    with ThreadPoolExecutor(1) as other:
        assert len(set(other.submit(compute, tasks, "napping", None).result())) <= available_cores()


def test_a_client_need_not_be_the_default_one(cluster):
    with Client(cluster, set_as_default=False) as client, dask.config.set(scheduler=client):
        assert gcut.segment(quad(), tile_size=32).n_regions == 4
    assert cluster.scheduler.n_tasks > 9


def test_a_task_on_a_cluster_does_not_wait_for_its_own_thread(cluster):
    with Client(cluster) as client:
        count = client.submit(lambda: gcut.segment(quad(), tile_size=32).n_regions)
        assert count.result(timeout=120) == 4


def test_an_interrupted_run_leaves_the_cluster_no_work(cluster):
    def interrupt(stage, done):
        if done:
            raise KeyboardInterrupt

    with Client(cluster):
        with pytest.raises(KeyboardInterrupt) as kept, progress.listening(interrupt):
            compute([later(time.sleep, 0.05) for _ in range(50)], "sleeping", None)
        deadline = time.monotonic() + 30
        while cluster.scheduler.tasks and time.monotonic() < deadline:
            time.sleep(0.01)
        assert not cluster.scheduler.tasks
    assert kept.traceback  # A console keeps it too, and with it the run's variables.
