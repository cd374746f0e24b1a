"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# The kernels of these modules run as plain Python, in a process that is there to compile others.
interpreted: tuple[str, ...] = ()


def _compiled(function: Function, **options: Any) -> Function:
    if function.__module__.startswith(interpreted):
        return function
    # "contract" allows fused multiply-add and nothing else, so sums keep their order.
    options |= {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No folder is writable: compile on each run.
        return numba.njit(**options)(function)


def kernel(function: Function) -> Function:
    """Compile a serial function that releases the GIL, so that a thread pool can drive it.

    A kernel calls only kernels of its own file: numba's cache does not notice changes elsewhere.
    """
    return _compiled(function)


def lean_kernel(function: Function) -> Function:
    """Compile a kernel that makes no array, and so need not count references to those it passes
    on.
    """
    return _compiled(function, _nrt=False)
