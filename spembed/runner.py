"""Where work runs, and in how much memory."""

import ctypes
import math
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any, Protocol, TypeVar

from threadpoolctl import threadpool_limits

from spembed.errors import SpembedError, shown

Item = TypeVar("Item")
Result = TypeVar("Result")

MIB = 1 << 20
MAX_JOBS = 1024
# The interpreter with numpy, scipy and numba loaded, and one thread at work on a shard.
BASE_MEMORY = 400 * MIB
JOB_MEMORY = 200 * MIB
# Without a budget, tallies are spilled as if this were one, and nothing is refused.
_DEFAULT_SPARE = 2000 * MIB
_LATER_GROWTH = 2.0
_AHEAD = 6
# glibc's M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD.
_HEAP = {-8: 1, -3: 32 * MIB, -1: 128 * MIB}


class Cluster(Protocol):
    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]: ...


def parse_size(size: str | int) -> int:
    """Return bytes from `2G`, `1.5 GiB` or `800MB`. Units are powers of 1024."""
    found = re.fullmatch(
        r"(\d{1,18}(?:[.,]\d{1,2})?)\s*([kmgt]?)(?:i?b)?", str(size).strip().lower()
    )
    if not found:
        raise SpembedError(f"--memory {shown(size)} is no size. Write it like 800M or 4G.")
    return int(float(found[1].replace(",", ".")) * 1024 ** " kmgt".index(found[2] or " "))


def available_cores() -> int:
    """Return the number of cores, within any container's quota."""
    from joblib import cpu_count

    return cpu_count()


@dataclass(frozen=True)
class Runner:
    jobs: int = 1
    memory: int | None = None
    scratch: Path | None = None
    cluster: Cluster | None = None
    # Where pretrained models run. None is the fastest place.
    device: str | None = None

    @classmethod
    def create(
        cls, jobs: int | None = None, memory: str | int | None = None, device: str | None = None
    ) -> "Runner":
        if jobs is not None and (not isinstance(jobs, int) or not 1 <= jobs <= MAX_JOBS):
            raise SpembedError(
                f"--jobs {jobs} makes no sense. Give 1 to {MAX_JOBS}, or omit it for all cores."
            )
        jobs = jobs or available_cores()
        if memory is None:
            return cls(jobs, device=device)
        budget = parse_size(memory)
        # Threads take at most two thirds of what the interpreter leaves.
        return cls(
            max(1, min(jobs, (budget - BASE_MEMORY) * 2 // 3 // JOB_MEMORY)), budget, device=device
        )

    @property
    def spare(self) -> int:
        """The bytes left for data beside the interpreter and the threads."""
        if self.memory is None:
            return _DEFAULT_SPARE
        return self.memory - BASE_MEMORY - self.jobs * JOB_MEMORY

    def release(self, *, at_peak: bool = False) -> None:
        """Give back freed memory, of which glibc would keep hundreds of MiB.

        Taking it again costs time, so this is done only under a budget or near a build's peak.
        """
        if (at_peak or self.memory is not None) and sys.platform == "linux":
            getattr(ctypes.CDLL(None), "malloc_trim", int)(0)

    def require(self, size: int, purpose: str, *, growth: float = _LATER_GROWTH) -> None:
        """Refuse a budget that cannot hold `size` bytes of data.

        The budget that it names holds `growth` times as much, to serve the stages still to come.
        """
        self.release()
        if self.memory is not None and BASE_MEMORY + JOB_MEMORY + size > self.memory:
            enough = math.ceil((BASE_MEMORY + JOB_MEMORY + growth * size) / MIB)
            raise SpembedError(
                f"--memory {self.memory / MIB:.5g}M is too small for {purpose}. "
                f"Give --memory {enough}M."
            )

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield results in order, from threads, with only a few items in flight."""
        if self.jobs == 1:
            yield from map(function, items)
            return
        # Where memory allows, threads run ahead of a slow item or a busy consumer.
        pool, ahead = ThreadPoolExecutor(self.jobs), self.jobs + _AHEAD * (self.memory is None)
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def each(self, function: Callable[[Item], object], items: Iterable[Item]) -> None:
        deque(self.map(function, items), maxlen=0)

    def both(self, work: Callable[[], Result], aside: Callable[[], Item]) -> tuple[Result, Item]:
        """Run mostly serial work `aside` while the threads do other work, if there is room."""
        if self.jobs == 1 or self.memory is not None:
            first = aside()
            return work(), first
        outcome: Future[Item] = Future()

        def run() -> None:
            try:
                outcome.set_result(aside())
            except BaseException as error:
                outcome.set_exception(error)

        Thread(target=run, daemon=True).start()  # Ctrl-C does not wait for a daemon.
        try:
            return work(), outcome.result()
        except Exception:
            wait([outcome])  # Whoever cleans up must not find it still writing.
            raise

    def distribute(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Yield what `map` does, from the cluster's workers if there is one."""
        return self.cluster.map(function, items) if self.cluster else self.map(function, items)


def share_one_heap() -> None:
    """Have glibc give every thread the memory that any has freed. This is for a whole process.

    Each thread would keep a heap of its own, which adds a third to a build's peak.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, value in _HEAP.items():
            mallopt(option, value)
        # A tokenizer's threads would spend their time waiting for that heap.
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")


def single_threaded_blas() -> AbstractContextManager[object]:
    """Leave parallelism to the runner, whose blocks do not depend on the number of threads."""
    return threadpool_limits(1, "blas")
