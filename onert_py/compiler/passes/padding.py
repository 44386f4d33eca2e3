"""Fuses a PAD into the layer that follows it."""

from dataclasses import replace

import numpy as np

from onert_py.compiler.passes.rewriting import fuse_pairs
from onert_py.graph.program import Program
from onert_py.graph.step import Step
from onert_py.kernel_data import PadParams
from onert_py.ops.layers.windowed import CONVOLUTIONS, MAX_POOLS, padding_value, reach_of
from onert_py.ops.movement.padding import pad


def fold_padding(program: Program) -> Program:
    """A PAD of rows and columns, read only by a layer that would pad alike, becomes that layer's padding."""
    return fuse_pairs(program, _padded_layer)


def _padded_layer(first: Step[PadParams], layer: Step) -> Step | None:
    if first.kernel is not pad or layer.kernel not in (*CONVOLUTIONS, *MAX_POOLS):
        return None
    (x, value, padded), before, after = first.operands, first.params.left_padding, first.params.right_padding
    if value.data is None or not x.size or any(side[0] or side[3] for side in (before, after)):
        return None
    # Padding cannot change a max pool if it is at most the activation's minimum.
    is_alike = np.less_equal if layer.kernel in MAX_POOLS else np.equal
    if not is_alike(value.data.item(), padding_value(layer)):
        return None
    params = replace(layer.params, pad_h=layer.params.pad_h + before[1], pad_w=layer.params.pad_w + before[2])
    # Kernels assume that every window overlaps the image.
    sweeps = zip(
        (params.pad_h, params.pad_w), (params.stride_h, params.stride_w), reach_of(layer), strict=True
    )
    for axis, (pad_before, stride, reach) in enumerate(sweeps, 1):
        if pad_before >= reach or (layer.outputs[0].shape[axis] - 1) * stride - pad_before >= x.shape[axis]:
            return None
    return replace(
        layer, params=params, inputs=(replace(x, quantization=padded.quantization), *layer.inputs[1:])
    )
