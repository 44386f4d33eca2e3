"""Pools and reductions for the DSP cores: the portable lowering's params, for pools.c."""

from collections.abc import Callable
from dataclasses import replace

from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.graph.step import Step
from onert_py.kernels.form import Call, Lowered
from onert_py.kernels.lowerings import lower_portably, lowers
from onert_py.kernels.portable.elementwise.binary import SUFFIXES
from onert_py.kernels.portable.layers.pools import PoolParams
from onert_py.kernels.target import Declined, Target
from onert_py.ops.layers.pooling import average_pool_quantized, max_pool_float, max_pool_quantized
from onert_py.ops.layers.reductions import reduce_max, sum_quantized

_WORD = 4
# As in the C: so many quantized values can be summed in 16 bits.
_MOST_TERMS = 256
_STEMS: dict[Callable[..., None], str] = {
    max_pool_float: "max",
    max_pool_quantized: "max",
    reduce_max: "max",
    average_pool_quantized: "average",
    sum_quantized: "sum",
}


@lowers(*_STEMS)
def lower_pool(step: Step, target: Target) -> Lowered | None:
    stem, dtype = _STEMS[step.kernel], step.outputs[0].dtype
    if dtype not in ((INT8, UINT8, INT16, FLOAT32) if stem == "max" else (INT8, UINT8)):
        return None
    if (portable := lower_portably(step, target)) is None:
        return None
    (call,) = portable.calls
    assert (
        isinstance(call, Call) and isinstance(call.params, PoolParams) and portable.overlap_offset is not None
    )
    if (pixel_bytes := call.params.window.input_c * dtype.itemsize) < _WORD:
        raise Declined("its channels do not fill a word")
    if stem == "average" and call.params.window.taps > _MOST_TERMS:
        stem = "sum"
    call = replace(call, kernel=f"om_dsp_{stem}_pool_{SUFFIXES[dtype]}")
    # The last word overlaps the one before.
    return replace(portable, calls=(call,), overlap_offset=portable.overlap_offset + -pixel_bytes % _WORD)
