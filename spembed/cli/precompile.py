"""The first build after installing compiles its kernels, in two processes side by side.

numba compiles one kernel at a time. So while the build compiles those that read text, a helper
builds a tiny model, which leaves the later kernels in numba's cache.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import permutations
from typing import Any

from spembed.options import RuntimeOptions
from spembed.progress import log
from spembed.runner import Runner

_READING = "spembed.text.tokens"
# The helper need not wait for these to compile: they can run as plain Python.
_INTERPRETED = f"{_READING}.compounds", f"{_READING}.interning"
_WORDS = ["cats", "cat", "dogs", "hot", "cold", "cows", "rain", "snow"]


@contextmanager
def compiling_aside(recipe: str, runtime: RuntimeOptions) -> Iterator[None]:
    """Say so if reading has to be compiled, and start the helper if there is room for it."""
    from numba.core import event

    class FirstRun(event.Listener):
        is_told = False

        def on_start(self, compiling: Any) -> None:
            if self.is_told or not compiling.data["dispatcher"].__module__.startswith(_READING):
                return
            self.is_told = True
            log.info("Compiling for this computer. That takes under a minute, and happens once.")
            if runtime.memory is None and Runner.create(runtime.jobs).jobs > 1:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="spembed-"))
                quiet: Any = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
                command = [sys.executable, "-P", "-m", __name__, recipe, folder]
                stack.callback(stack.enter_context(subprocess.Popen(command, **quiet)).kill)

        def on_end(self, compiling: Any) -> None:
            pass

    with ExitStack() as stack, event.install_listener("numba:compile", FirstRun()):
        yield


def build_tiny_model(recipe: str, folder: str) -> None:
    from spembed.numeric import jit

    jit.interpreted = _INTERPRETED
    from spembed.workspace import Workspace

    text = [f"The {x} and {y} , as {z} or {x} ." for x, y, z in permutations(_WORDS, 3)]
    Workspace(folder, jobs=1).build(text[::3], recipe=recipe, language="en", min_count=1)


if __name__ == "__main__":
    build_tiny_model(*sys.argv[1:])
