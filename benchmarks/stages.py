"""Run one spembed command, and print each stage's own seconds and peak memory as JSON."""

import json
import os
import re
import sys
import time
from collections import Counter
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path

STAGES = {
    "text": "reading and tokenising",
    "vocabulary": "vocabulary",
    "templates": "discovery",
    "survey": "table of patterns",
    "boilerplate": "boilerplate",
    "lemmas": "lemmas",
    "lexicon": "lemmas",
    "pairs": "counting pairs",
}
seconds, peaks, stack, since = Counter(), Counter(), ["start-up"], time.perf_counter()


def settle() -> None:
    """Charge the time and the peak since the last call to the innermost stage."""
    global since
    now, status = time.perf_counter(), Path("/proc/self/status").read_text()
    seconds[stack[-1]] += now - since
    peaks[stack[-1]] = max(peaks[stack[-1]], int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024)
    Path("/proc/self/clear_refs").write_text("5")
    since = now


@contextmanager
def charged_to(name: str):
    settle()
    stack.append(name)
    yield
    settle()
    stack.pop()


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command does before it loads numpy.
    from spembed.cli.main import main as command
    from spembed.embedding.pipeline import Builder
    from spembed.storage.transaction import Transaction

    def charged(self, stage, original=Transaction.open):
        with charged_to(
            "blocks" if stage.name.endswith("block") else STAGES.get(stage.name, stage.name)
        ):
            return original(self, stage)

    Transaction.open = charged
    Builder.write = charged_to("vectors and saving")(Builder.write)
    with redirect_stdout(sys.stderr), suppress(SystemExit):
        command()
    if "vectors and saving" not in seconds:
        sys.exit("The build failed.")
    settle()
    print(json.dumps({name: [seconds[name], peaks[name]] for name in seconds}))


if __name__ == "__main__":
    main()
