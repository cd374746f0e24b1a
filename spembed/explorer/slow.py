"""Answers that take seconds. Each is worked out once, aside, and holds up no other."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from threading import Lock, Thread
from typing import Any, TypeVar

Result = TypeVar("Result")

_PATIENCE_SECONDS, _KEPT = 0.15, 200


class Pending(Exception):
    """The answer is being worked out. The message says what is being done."""


class SlowAnswers:
    def __init__(self) -> None:
        self._futures: dict[tuple[Hashable, ...], Future[Any]] = {}
        self._lock = Lock()
        self._lanes: dict[str, Lock] = {}

    def _start(self, lane: Lock, work: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()

        def run() -> None:
            with lane:
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)

        Thread(target=run, daemon=True).start()  # Ctrl-C does not wait for a daemon.
        return future

    def get(
        self, doing: str, work: Callable[[], Result], *asked: Hashable, patient: bool
    ) -> Result:
        """Return the result of some work, or raise Pending unless `patient`.

        Work of one kind runs in turn. Only the latest answers to what was `asked` are kept.
        """
        key = doing, *asked
        with self._lock:
            if key not in self._futures:
                self._futures[key] = self._start(self._lanes.setdefault(doing, Lock()), work)
            future = self._futures[key]
            for old in [one for one in self._futures if one[1:]][:-_KEPT]:
                del self._futures[old]
        if not wait([future], None if patient else _PATIENCE_SECONDS).done:
            raise Pending(doing)
        if future.exception():
            self._futures.pop(key, None)  # The next request tries again.
        return future.result()
