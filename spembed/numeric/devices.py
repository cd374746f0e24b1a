"""Where a neural model runs fastest, and how its batches are made and run."""

import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from spembed import progress
from spembed.arrays import Array, slices
from spembed.errors import SpembedError, shown
from spembed.runner import Runner

_BATCH_PIECES = {"cpu": 1024, "mps": 8192, "cuda": 16384}
# In 8 bits, a model's trial outputs may be off by this share of their spread.
_INT8_ERROR = 0.25


def has_fast_bfloat16(torch: Any) -> bool:
    """Return whether the processor has bfloat16. Emulated, it is slower than float32."""
    checks = ("_is_avx512_bf16_supported", "_is_amx_tile_supported")
    return any(getattr(torch.cpu, check, bool)() for check in checks)


def fastest_device(torch: Any, wanted: str | None = None) -> tuple[str, str]:
    """Return the names of the wanted or else the fastest device, and of its type of number."""
    from spembed.numeric.int8 import has_int8

    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    present = [*["cuda"] * bool(gpus), *gpus, *["mps"] * torch.backends.mps.is_available(), "cpu"]
    wanted = (wanted or os.environ.get("SPEMBED_DEVICE") or "auto").lower()
    if (device := present[0] if wanted == "auto" else wanted) not in present:
        raise SpembedError(
            f"There is no device {shown(device)} here. Give --device one of: {', '.join(present)}."
        )
    if device.startswith("cuda"):
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
        return device, "bfloat16" if is_native else "float32"
    if device == "mps":
        return device, "float32"
    if has_fast_bfloat16(torch):
        return "cpu", "bfloat16"
    return "cpu", "int8" if has_int8(torch) else "float32"


def accelerate(
    model: Any, torch: Any, placement: tuple[str, str], trial: Callable[[], Array]
) -> None:
    """Put a float32 model on a device, at a precision. It stays so if 8 bits spoil `trial`."""
    from spembed.numeric.int8 import quantise, restore

    device, precision = placement
    if precision != "int8":
        model.to(device, getattr(torch, precision))
        return
    exact = trial()
    quantise(model, torch)
    if not np.linalg.norm(trial() - exact) <= _INT8_ERROR * np.linalg.norm(exact - exact.mean(0)):
        restore(model)


def in_batches(
    work: Callable[[Array], Array],
    lengths: Array,
    torch: Any,
    device: str,
    runner: Runner,
    label: str,
    unit: str,
) -> Iterator[tuple[Array, Array]]:
    """Yield the indices of some inputs of one length, and what `work` makes of them."""
    device = device.partition(":")[0]
    groups = ((n, np.flatnonzero(lengths == n)) for n in np.unique(lengths).tolist())
    batches = [
        rows[part]
        for length, rows in groups
        for part in slices(len(rows), max(1, _BATCH_PIECES[device] // max(length, 1)))
    ]
    # With short and long inputs mixed, the rate so far tells the time that is left.
    batches = [batches[at] for at in np.random.default_rng(0).permutation(len(batches))]

    def run(batch: Array) -> tuple[Array, Array]:
        torch.set_num_threads(1)  # A batch for each thread beats threads within a batch.
        return batch, work(batch)

    threads = torch.get_num_threads()
    try:
        done = (runner if device == "cpu" else Runner()).map(run, batches)
        yield from progress.track(done, label, list(map(len, batches)), unit)
    finally:
        torch.set_num_threads(threads)
