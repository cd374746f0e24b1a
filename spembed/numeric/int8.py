"""A neural model's linear layers in 8-bit integers, for x86 processors without bfloat16.

Each row of inputs has a scale of its own, so a result does not depend on its batch.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from spembed.arrays import Array
from spembed.numeric import byte_products
from spembed.numeric.byte_products import ByteWeights
from spembed.numeric.jit import kernel

# AVX2 adds two products in 16 bits, which inputs of 8 bits would overflow.
LEVELS = 127
_MAGNITUDE = (1 << 31) - 1
# The normal distribution less a half, in odd powers from the 13th down. GELU is within 0.0003.
_NORMAL_REACH = np.float32(4)
_NORMAL_TERMS = np.array(
    [
        2.3276908e-8,
        -1.6239828e-6,
        4.8453264e-5,
        -8.1868709e-4,
        8.7937444e-3,
        -0.06461571,
        0.39790972,
    ],
    np.float32,
)


@kernel
def quantise_rows(rows: Array) -> tuple[Array, Array, Array]:
    """Return levels: (n, width), lows and steps: (n,). lows + steps * levels is near rows."""
    levels, ends = np.empty(rows.shape, np.uint8), np.empty(2, np.int32)
    lows, steps = np.empty((2, len(rows)), np.float32)
    for at in range(len(rows)):
        # As integers that sort alike: the least of floats is not vectorised.
        row, bits, out = rows[at], rows[at].view(np.int32), levels[at]
        least, most = np.int32(_MAGNITUDE), np.int32(-_MAGNITUDE)
        for column in range(len(row)):
            key = np.int32(bits[column] ^ bits[column] >> 31 & _MAGNITUDE)
            least, most = min(least, key), max(most, key)
        ends[0], ends[1] = least ^ least >> 31 & _MAGNITUDE, most ^ most >> 31 & _MAGNITUDE
        low, high = ends.view(np.float32)[0], ends.view(np.float32)[1]
        lows[at], steps[at] = low, max(high - low, np.float32(1e-12)) / np.float32(LEVELS)
        scale = np.float32(1) / steps[at]
        for column in range(len(row)):
            out[column] = np.int32((row[column] - low) * scale + np.float32(0.5))
    return levels, lows, steps


@kernel
def restore_rows(products: Array, lows: Array, steps: Array, columns: Array, gelu: bool) -> None:
    """Turn the levels' products: (n, outputs) into the rows', and with `gelu` into their GELU.

    columns: (3, outputs) has each output's scale, the sum of its weights, and its bias.
    """
    scales, sums, bias = columns[0], columns[1], columns[2]
    for at in range(len(products)):
        low, step, row = lows[at], steps[at], products[at]
        for column in range(len(row)):
            row[column] = row[column] * scales[column] * step + (low * sums[column] + bias[column])
        for column in range(len(row) * gelu):
            near, share = min(max(row[column], -_NORMAL_REACH), _NORMAL_REACH), np.float32(0)
            for term in _NORMAL_TERMS:
                share = share * (near * near) + term
            row[column] *= share * near + np.float32(0.5)


def _multiplier(levels: Any, torch: Any) -> Callable[[Array], Array]:
    """Return the fastest function from inputs' levels to their products with these of weights."""
    if byte_products.is_faster_here() and ByteWeights.fits(*levels.shape):
        return ByteWeights(levels.numpy()).times
    onednn, outputs = torch.ops.onednn, len(levels)
    packed = onednn.qlinear_prepack(levels, None), torch.ones(outputs), torch.zeros(outputs).long()
    return lambda inputs: onednn.qlinear_pointwise(
        torch.from_numpy(inputs), 1.0, 0, *packed, None, 1.0, 0, torch.float32, "none", [], ""
    ).numpy()


class _Int8Forward:
    def __init__(self, layer: Any, torch: Any) -> None:
        weight = layer.weight.detach().float()
        scales = weight.abs().amax(dim=1).clamp(1e-12) / 127
        levels = (weight / scales[:, None]).round_()
        bias = torch.zeros_like(scales) if layer.bias is None else layer.bias.detach().float()
        self._torch, self._multiply = torch, _multiplier(levels.to(torch.int8), torch)
        self._columns = torch.stack([scales, levels.sum(dim=1) * scales, bias]).numpy()
        self.gelu = False

    def __call__(self, inputs: Any) -> Any:
        rows = inputs.reshape(-1, inputs.shape[-1]).contiguous().numpy()
        levels, lows, steps = quantise_rows(rows)
        restore_rows(products := self._multiply(levels), lows, steps, self._columns, self.gelu)
        return self._torch.from_numpy(products).view(*inputs.shape[:-1], -1)


def has_int8(torch: Any) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return is_x86 and torch.backends.mkldnn.is_available()


def quantise(model: Any, torch: Any) -> None:
    """Make a model's linear layers multiply in 8 bits."""
    for layer in model.modules():
        if type(layer) is torch.nn.Linear:
            layer.forward = _Int8Forward(layer, torch)
    for part in model.modules():  # BERT's kin apply it right after their widest layer.
        activation: Any = getattr(part, "intermediate_act_fn", None)
        if type(activation).__name__ == "GELUActivation" and "dense" in dict(part.named_children()):
            part.dense.forward.gelu, activation.forward = True, lambda rows: rows


def restore(model: Any) -> None:
    for layer in model.modules():
        vars(layer).pop("forward", None)
