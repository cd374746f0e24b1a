"""A neural model's linear layers in 8-bit integers, for x86 processors without bfloat16.

Each row of inputs has a scale of its own, so a result does not depend on its batch.
"""

from typing import Any

import numpy as np

from spembed.arrays import Array
from spembed.numeric.jit import kernel

# AVX2 adds two products in 16 bits, which inputs of 8 bits would overflow.
LEVELS = 127


@kernel
def quantise_rows(rows: Array, lows: Array, steps: Array) -> Array:
    """Return levels: (n, width) such that rows is near lows + steps * levels, both (n,)."""
    levels = np.empty(rows.shape, np.uint8)
    for at in range(len(rows)):
        low, scale, row, out = lows[at], np.float32(1) / steps[at], rows[at], levels[at]
        for column in range(len(row)):
            out[column] = np.int32((row[column] - low) * scale + np.float32(0.5))
    return levels


@kernel
def restore_rows(products: Array, lows: Array, steps: Array, sums: Array, bias: Array) -> None:
    """Turn the levels' products: (n, outputs) into the rows'. sums, bias: (outputs,)."""
    for at in range(len(products)):
        low, step, row = lows[at], steps[at], products[at]
        for column in range(len(row)):
            row[column] = row[column] * step + (low * sums[column] + bias[column])


class _Int8Forward:
    def __init__(self, layer: Any, torch: Any) -> None:
        weight = layer.weight.detach().float()
        self._torch, self._scales = torch, weight.abs().amax(dim=1).clamp(1e-12) / 127
        levels = (weight / self._scales[:, None]).round()
        self._packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        self._sums = (levels.sum(dim=1) * self._scales).numpy()
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._bias = (self._zeros if layer.bias is None else layer.bias).detach().float().numpy()

    def __call__(self, inputs: Any) -> Any:
        torch, rows = self._torch, inputs.reshape(-1, inputs.shape[-1]).contiguous()
        lows = rows.amin(dim=1).numpy()
        steps = np.maximum(rows.amax(dim=1).numpy() - lows, 1e-12) / LEVELS
        levels = torch.from_numpy(quantise_rows(rows.numpy(), lows, steps))
        weights = self._packed, self._scales, self._zeros, None
        products = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, *weights, 1.0, 0, torch.float32, "none", [], ""
        )
        restore_rows(products.numpy(), lows, steps, self._sums, self._bias)
        return products.view(*inputs.shape[:-1], -1)


def has_int8(torch: Any) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return is_x86 and torch.backends.mkldnn.is_available()


def quantise(model: Any, torch: Any) -> None:
    """Make a model's linear layers multiply in 8 bits."""
    for layer in model.modules():
        if type(layer) is torch.nn.Linear:
            layer.forward = _Int8Forward(layer, torch)


def restore(model: Any) -> None:
    for layer in model.modules():
        if isinstance(layer.forward, _Int8Forward):
            del layer.forward
