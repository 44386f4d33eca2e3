"""Operands brought to the scales that a kernel takes for granted, by a QUANTIZE before or after it."""

from onert_py.base.arrays import INT8, INT16
from onert_py.graph import Tensor
from onert_py.ops.number_formats import have_one_format, quantized
from onert_py.ops.through_float import is_quantized
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Replacement, need
from onert_py.runtimes.stored_node import is_per_channel

_MERGING = "CONCATENATION DYNAMIC_UPDATE_SLICE FILL PACK PAD PADV2 SPACE_TO_BATCH_ND"
_COPYING = """BATCH_TO_SPACE_ND BROADCAST_TO DEPTH_TO_SPACE EXPAND_DIMS MIRROR_PAD RESHAPE
    RESIZE_NEAREST_NEIGHBOR REVERSE_V2 SLICE SPACE_TO_DEPTH SPLIT SPLIT_V SQUEEZE STRIDED_SLICE TRANSPOSE
    UNPACK"""
_BEFORE = "Requantized its inputs to its output's scale beforehand."
_AFTER = "Kept its input's scale, and requantized its result."
# The scale and zero point that the integer kernels write.
_FIXED_OUTPUTS = {
    ("L2_NORMALIZATION", INT8): (1 / 128, 0),
    ("LOG_SOFTMAX", INT8): (16 / 256, 127),
    ("LOGISTIC", INT8): (1 / 256, -128),
    ("SOFTMAX", INT8): (1 / 256, -128),
    ("TANH", INT8): (1 / 128, 0),
    **dict.fromkeys([("LOGISTIC", INT16), ("SOFTMAX", INT16), ("TANH", INT16)], (1 / 32768, 0)),
}


def _need_unlike_scales(r: Replacement) -> None:
    operands = [*map(r.__getitem__, r.value_positions), *r.outputs]
    need(all(is_quantized(x) and x.dtype == r.y.dtype and not is_per_channel(x) for x in operands))
    need(not all(have_one_format(x, r.y) for x in operands))


@rewrites(_MERGING, _BEFORE)
@rewrites("MAXIMUM MINIMUM RELU6 SELECT_V2", _BEFORE, Cost.NEAR)
def _requantize_inputs(r: Replacement) -> list[Tensor]:
    _need_unlike_scales(r)
    return r.again({position: r.convert(r[position], r.y) for position in r.value_positions})


@rewrites(_COPYING, _AFTER)
@rewrites("GATHER GATHER_ND MAX_POOL_2D REDUCE_MAX REDUCE_MIN", _AFTER, Cost.NEAR)
def _requantize_outputs(r: Replacement) -> list[Tensor]:
    _need_unlike_scales(r)
    return r.again(outputs=[r.x] * len(r.outputs))


@rewrites(
    "L2_NORMALIZATION LOGISTIC LOG_SOFTMAX SOFTMAX TANH",
    "Gave it the output scale that the kernel writes, and requantized its result.",
    Cost.NEAR,
)
def _fixed_output(r: Replacement) -> list[Tensor]:
    need((r.op, r.x.dtype) in _FIXED_OUTPUTS and r.draft.target != "onert-micro")
    fixed = quantized(r.x.dtype, *_FIXED_OUTPUTS[r.op, r.x.dtype])
    # Finer steps than the kernel's would be lost, and so would a logarithm below its range.
    need(r.y.scale > fixed.scale / 2 and (r.op != "LOG_SOFTMAX" or r.y.scale <= fixed.scale))
    return r.again(outputs=[fixed])
