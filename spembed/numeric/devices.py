"""Where a neural model runs fastest."""

from typing import Any


def has_fast_bfloat16(torch: Any) -> bool:
    """Return whether the processor has bfloat16. Emulated, it is slower than float32."""
    checks = ("_is_avx512_bf16_supported", "_is_amx_tile_supported")
    return any(getattr(torch.cpu, check, bool)() for check in checks)


def fastest_device(torch: Any) -> tuple[str, str]:
    """The names of the device and of the type of number."""
    if torch.cuda.is_available():
        return "cuda", "bfloat16" if torch.cuda.is_bf16_supported() else "float32"
    if torch.backends.mps.is_available():
        return "mps", "float32"
    return "cpu", "bfloat16" if has_fast_bfloat16(torch) else "float32"
