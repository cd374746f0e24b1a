"""How long work reports to whoever listens. The library itself prints nothing."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

from spembed.spelling import as_spelt_by_caller

Item = TypeVar("Item")
Advance: TypeAlias = Callable[[int], None]
Listener: TypeAlias = Callable[[str, int | None, str], AbstractContextManager[Advance]]


def _respell(record: logging.LogRecord) -> bool:
    record.msg, record.args = as_spelt_by_caller(record.getMessage()), ()
    return True


log = logging.getLogger("spembed")
log.addFilter(_respell)


@contextmanager
def _unheard(label: str, total: int | None, unit: str) -> Iterator[Advance]:
    yield lambda amount: None


listener: ContextVar[Listener] = ContextVar("listener", default=_unheard)


def task(label: str, total: int | None, unit: str) -> AbstractContextManager[Advance]:
    """Open a task of `total` units; call what it yields with each amount done."""
    return listener.get()(label, total, unit)


def track(items: Iterable[Item], label: str, sizes: list[int], unit: str) -> Iterator[Item]:
    """Pass items through, each worth its entry of `sizes`."""
    with task(label, sum(sizes), unit) as advance:
        for item, size in zip(items, sizes, strict=True):
            yield item
            advance(size)
