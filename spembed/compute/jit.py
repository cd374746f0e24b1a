"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a serial function that releases the GIL, so that a thread pool can drive it.

    A kernel calls only kernels of its own file: numba's cache does not notice changes elsewhere.
    """
    # "contract" allows fused multiply-add and nothing else, so sums keep their order.
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No folder is writable: compile on each run.
        return numba.njit(**options)(function)
