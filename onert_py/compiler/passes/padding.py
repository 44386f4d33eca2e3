"""Fuses a PAD into the layer that follows it."""

from dataclasses import replace

import numpy as np

from onert_py.compiler.passes.rewriting import fuse_pairs
from onert_py.graph.program import Program
from onert_py.graph.step import Step
from onert_py.graph.traits import (
    Computes,
    has_window,
    traits_of,
    window_of,
)
from onert_py.kernel_data import PadParams


def fold_padding(program: Program) -> Program:
    """A PAD of rows and columns, read only by a layer that would pad alike, becomes that layer's padding."""
    return fuse_pairs(program, _padded_layer)


def _padded_layer(first: Step, layer: Step) -> Step | None:
    if not (isinstance(first.params, PadParams) and has_window(layer)):
        return None
    traits = traits_of(layer)
    if traits.pads_with is None:
        return None
    (x, value, padded), before, after = first.operands, first.params.left_padding, first.params.right_padding
    if value.data is None or not x.size or any(side[0] or side[3] for side in (before, after)):
        return None
    # Padding cannot change a max pool if it is at most the activation's minimum.
    is_alike = np.less_equal if traits.computes is Computes.MAXIMUM else np.equal
    if not is_alike(value.data.item(), traits.pads_with(layer.params)):
        return None
    params = replace(layer.params, pad_h=layer.params.pad_h + before[1], pad_w=layer.params.pad_w + before[2])
    inputs = (replace(x, quantization=padded.quantization), *layer.inputs[1:])
    folded = replace(layer, params=params, inputs=inputs)
    # Kernels assume that every window overlaps the image.
    overlaps = all(
        axis.pad < axis.reach and (axis.positions - 1) * axis.stride - axis.pad < axis.size
        for axis in window_of(folded).axes
    )
    return folded if overlaps else None
