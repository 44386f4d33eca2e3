"""Constants with a scale for each block of elements, or for each place along several axes.

No integer kernel takes such scales, so the loader gives their real values.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, Array, Shape
from onert_py.errors import ModelError, UnsupportedError
from onert_py.formats.dialects import CIRCLE, TFLITE, Dialect
from onert_py.formats.fields import KNOWN_FIELDS
from onert_py.formats.quick_tables import QuickTable
from onert_py.graph import ABSENT, Blocks, Tensor

_DETAILS = {
    CIRCLE: {1: "custom", 2: "MX", 3: "blockwise"},
    TFLITE: {1: "custom", 2: "blockwise", 3: "multi-axis"},
}
_DETAILS_TYPE, _DETAILS_TABLE = 4, 5


def has_details(quantization: QuickTable) -> bool:
    return quantization.number(_DETAILS_TYPE, "Uint8") != 0


def with_real_values(
    quantized: Tensor, quantization: QuickTable, tensors: Sequence[Tensor], dialect: Dialect
) -> Tensor:
    """For a tensor whose `quantization` table has details, which name other `tensors`."""
    kind = _DETAILS[dialect].get(quantization.number(_DETAILS_TYPE, "Uint8"), "an unknown kind of")
    if kind not in ("blockwise", "multi-axis"):
        raise UnsupportedError(f"it has {kind} quantization, which is not supported")
    if quantized.data is None or quantized.dtype.kind not in "iu":
        raise UnsupportedError(f"it has {kind} quantization, which is supported only for constant integers")
    if (
        details := quantization.table(_DETAILS_TABLE, KNOWN_FIELDS["QuantizationDetails"])
    ) is None or not quantized.rank:
        raise ModelError(f"it has {kind} quantization, but no blocks")
    size, listed = details.number(2, "Int32"), details.integers(3)
    block = (
        _block(quantized.shape, size, listed)
        if kind == "blockwise"
        else _across(quantized.shape, size, listed)
    )
    zero_points = np.zeros((), FLOAT32)
    if (index := details.number(1, "Int32")) != ABSENT:
        zero_points = _for_each_block(tensors, index, "zero points", quantized.shape, block)
    scales = _for_each_block(tensors, details.number(0, "Int32"), "scales", quantized.shape, block)
    blocks = Blocks(quantized=quantized.data, scales=scales, zero_points=zero_points, shape=block)
    real = blocks.real_values()
    real.flags.writeable = False
    decoded = replace(quantized, dtype=FLOAT32, stored_type="FLOAT32", quantization=None, data=real)
    return replace(
        decoded,
        encoding="blockwise" if kind == "blockwise" else "multi-axis",
        blocks=blocks,
        has_zero_scale=False,
    )


def _block(shape: Shape, size: int, block_shape: Shape) -> Shape:
    """The shape of the elements that share a scale. A plain size runs along the last axis."""
    block = block_shape or (*[1] * (len(shape) - 1), size)
    if len(block) != len(shape) or min(block) <= 0:
        raise ModelError(f"blocks of {list(block)} do not suit its shape {list(shape)}")
    return block


def _across(shape: Shape, size: int, axes: Shape) -> Shape:
    if not axes or list(axes) != sorted(set(axes)) or not 0 <= axes[0] <= axes[-1] < len(shape) or size < 0:
        raise UnsupportedError(f"it has scales along the axes {list(axes)} of its shape {list(shape)}")
    block = [1 if axis in axes else max(extent, 1) for axis, extent in enumerate(shape)]
    return (*block[:-1], size or block[-1])


def _for_each_block(tensors: Sequence[Tensor], index: int, role: str, shape: Shape, block: Shape) -> Array:
    values = tensors[index].data if 0 <= index < len(tensors) else None
    if values is None or values.dtype.kind not in "iuf":
        raise ModelError(f"its {role} are tensor {index}, which is no constant of its subgraph")
    counts = [-(-extent // size) for extent, size in zip(shape, block, strict=True)]
    if values.size == 1:
        return values.reshape(()).astype(FLOAT32)
    if values.size != math.prod(counts):
        raise ModelError(f"it has {values.size} {role} for {math.prod(counts)} blocks")
    return values.reshape(counts).astype(FLOAT32)
