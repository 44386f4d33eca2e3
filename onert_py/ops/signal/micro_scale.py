"""The steps of TFLM's micro front end library, and of the firmware round it, that no signal operator has."""

import numpy as np

from onert_py.base.arrays import INT8, INT16, INT32, Array
from onert_py.graph.step import Step
from onert_py.ops.node_view import NodeView
from onert_py.ops.registry import operator


@operator("MicroFrontEndScale", (INT16,), outputs=2, is_custom=True)
def configure_micro_scale(node: NodeView) -> Step:
    x = node.input(0, rank=1)
    return Step(micro_scale, None, (x,), (node.output(0, x.shape, INT16), node.output(1, (), INT32)))


def micro_scale(params: None, x: Array, out: Array, scale_bits: Array) -> None:
    # The magnitude of -32768 wraps, so it is never the peak, and any shift makes it 0.
    bits = 15 - int(np.abs(x).max(initial=0)).bit_length()
    out[...], scale_bits[...] = x << bits, bits


@operator("MicroFrontEndQuantize", (INT16,), is_custom=True)
def configure_micro_quantize(node: NodeView) -> Step:
    x = node.input(0, rank=1)
    return Step(micro_quantize, None, (x,), (node.output(0, x.shape, INT8),))


def micro_quantize(params: None, x: Array, out: Array) -> None:
    """The firmware's own arithmetic, which spreads the real values 0 to 26 over the quantized values."""
    out[...] = np.clip((256 * x.astype(INT32) + 333) // 666, 0, 255) - 128
