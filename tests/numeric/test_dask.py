"""Real schedulers and workers, on loopback."""

import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from support import TINY, TINY_FLAGS, arrays, refused

import spembed
from spembed.numeric import cluster
from spembed.text import shards

pytestmark = pytest.mark.slow


@pytest.fixture
def scheduler(tmp_path):
    with (
        LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            protocol="tcp",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def add_worker(scheduler):
    workers = []

    def add(**environment):
        options = "--no-nanny --no-dashboard --nthreads 1 --host 127.0.0.1".split()  # noqa: SIM905
        command = [sys.executable, "-m", "dask", "worker", scheduler.scheduler.address, *options]
        workers.append(subprocess.Popen(command, env={**os.environ, **environment}, cwd="/"))
        scheduler.wait_for_workers(len(workers), timeout=60)
        return workers[-1]

    yield add
    for worker in workers:
        worker.kill()
        worker.wait()


def test_counts_are_the_local_ones_even_if_a_worker_dies(
    scheduler, add_worker, built, speeches, monkeypatch
):
    doomed, _ = add_worker(), add_worker()
    monkeypatch.setattr(shards, "SHARD_BYTES", 600_000)
    workspace = spembed.Workspace(scheduler=scheduler.scheduler.address)
    with ThreadPoolExecutor(1) as pool:
        building = pool.submit(workspace.build, speeches, recipe="hybrid", min_count=20)
        while not list(Path().glob("spembed-work/*/draft-*/ids-6.*")):
            assert not building.done(), building.result()
            time.sleep(0.002)
        doomed.kill()
        assert arrays(building.result()) == arrays(built.load("hybrid"))
    tasks = scheduler.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    assert tasks > 60 and len(scheduler.nthreads()) == 1


def test_a_silent_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "WAIT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        refused(
            f"build - {TINY_FLAGS} --scheduler {address}", address, "dask scheduler", input=TINY
        )


def test_unfit_workers_are_named(scheduler, add_worker, monkeypatch):
    command = f"build - {TINY_FLAGS} --scheduler {scheduler.scheduler.address}"
    monkeypatch.setattr(cluster, "WAIT_SECONDS", 1)
    refused(command, "has no workers", input=TINY)

    add_worker()
    with monkeypatch.context() as patched:
        patched.setattr(cluster, "__version__", "99.0")
        refused(command, f"has spembed {spembed.__version__}", "99.0", input=TINY)
    if sys.platform == "linux":  # This path means another folder in each process.
        refused(f"{command} -w /proc/self/cwd/work", "cannot see or write", input=TINY)
