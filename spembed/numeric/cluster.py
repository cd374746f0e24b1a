"""Dask workers that share the workspace's folder."""

import asyncio
import importlib.metadata
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spembed.errors import SpembedError, import_extra, shown
from spembed.storage.folders import random_name
from spembed.version import __version__

WAIT_SECONDS = 5


class DaskCluster:
    def __init__(self, client: Any) -> None:
        self.client = client

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        # A task, unlike scattered data, is made again if the worker that holds it dies.
        shared = self.client.submit(_first, [function], pure=False)
        in_flight = 2 * max(1, sum(self.client.nthreads().values()))
        pending: deque[Any] = deque()
        for item in items:
            pending.append(self.client.submit(_call, shared, item, pure=False))
            if len(pending) > in_flight:
                yield self._result(pending.popleft())
        while pending:
            yield self._result(pending.popleft())

    def _result(self, future: Any) -> Any:
        import distributed

        while True:
            try:
                return future.result(timeout=WAIT_SECONDS)
            except TimeoutError:
                if future.status == "error":
                    raise
                _await_workers(self.client, 6 * WAIT_SECONDS)
            except (distributed.KilledWorker, distributed.CancelledError) as error:
                raise SpembedError(
                    f"The Dask cluster gave up on a task ({error}). See that the scheduler runs "
                    "and that each worker has 2 GiB a thread, then run the command again."
                ) from error


def _first(boxed: list[Any]) -> Any:
    return boxed[0]


def _call(function: Callable[[Any], Any], item: Any) -> Any:
    return function(item)


def _await_workers(client: Any, seconds: int) -> None:
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError as error:
        address = client.scheduler.address
        raise SpembedError(
            f"The scheduler at {address} has no workers. Start one with `dask worker {address}`."
        ) from error


def _check_workers(client: Any, folder: Path) -> None:
    # Only standard functions are sent, so that a worker without spembed can answer.
    versions = client.run(importlib.metadata.version, "spembed", on_error="return")
    for worker, version in versions.items():
        if version != __version__:
            found = f"spembed {version}" if isinstance(version, str) else "no spembed"
            raise SpembedError(
                f"The worker {worker} has {found}, but this is spembed {__version__}. "
                "Install the same version on every worker."
            )
    probe = folder / f"{random_name()}.sp.part"
    probe.touch()
    try:
        seen = client.run(os.access, str(probe), os.R_OK | os.W_OK)
    finally:
        probe.unlink()
    for worker, visible in seen.items():
        if not visible:
            raise SpembedError(
                f"The worker {worker} cannot see or write {folder}. Put --workdir on a shared "
                "file system that has the same path on every machine."
            )


async def _shake_hands(distributed: Any, address: str) -> None:
    """Dask's client would wait for ever on a port that is open but silent."""
    security = distributed.Security().get_connection_args("client")
    opening = distributed.comm.connect(address, WAIT_SECONDS, **security)
    await (await asyncio.wait_for(opening, WAIT_SECONDS)).close()


@contextmanager
def connect(address: str, folder: Path) -> Iterator[DaskCluster]:
    distributed = import_extra("distributed", "dask", "--scheduler")
    try:
        with ThreadPoolExecutor(1) as aside:  # A notebook's own thread already has an event loop.
            aside.submit(asyncio.run, _shake_hands(distributed, address)).result()
        client = distributed.Client(address, timeout=WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SpembedError(
            f"No Dask scheduler answers at {shown(address)}. Start one with `dask scheduler`, "
            "and give the address that it prints, such as tcp://HOST:8786."
        ) from error
    with client:
        _await_workers(client, WAIT_SECONDS)
        _check_workers(client, folder)
        yield DaskCluster(client)
