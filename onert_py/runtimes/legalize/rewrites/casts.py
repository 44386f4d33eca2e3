"""Changes of format that a runtime has no kernel for."""

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT32, INT8, INT16, INT32, INT64
from onert_py.graph import Tensor
from onert_py.ops.building_blocks import clamped, within_quantized_range
from onert_py.ops.number_formats import FLOATS, INDICES, MASK, have_one_format, is_real, quantized
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Declined, Replacement, need
from onert_py.runtimes.stored_node import is_per_channel


@rewrites("CAST DEQUANTIZE QUANTIZE", "Took it out, as it changes nothing.", Cost.FREE)
def _skip(r: Replacement) -> Tensor:
    need(have_one_format(r.x, r.y) and (r.op == "CAST" or is_real(r.x)))
    return r.x


@rewrites("CAST", "Made it a comparison with zero.")
def _to_mask(r: Replacement) -> Tensor:
    need(r.y.dtype == BOOL and not r.x.quantization)
    return r.add("NOT_EQUAL", r.x, r.constant(0, r.x), like=MASK)


@rewrites("CAST", "Made it a choice between one and zero.")
def _from_mask(r: Replacement) -> Tensor:
    need(r.x.dtype == BOOL and r.y.dtype != INT64 and not r.y.quantization)
    return r.add("SELECT_V2", r.x, 1.0, 0.0, like=FLOATS)


@rewrites("CAST", "Used int32 in place of int64.", Cost.NEAR)
def _through_int32(r: Replacement) -> Tensor:
    need(
        INT64 in (r.x.dtype, r.y.dtype) and r.x.dtype != INT32 and not (r.x.quantization or r.y.quantization)
    )
    r.is_exact = r.x.dtype != FLOAT32
    return r.narrowed(r.x) if r.x.dtype == INT64 else r.add("CAST", r.x, like=INDICES)


@rewrites("CAST", "Left out a CAST to integers and its inverse, and cut the floats toward zero.", Cost.NEAR)
def _stay_in_float(r: Replacement) -> Tensor:
    writer = r.draft.writer(r.x)
    if writer is None or writer.op != "CAST" or not writer.takes("FLOAT32"):
        raise Declined
    need(r.x.dtype == INT32 and r.y.dtype == FLOAT32)
    above, below = r.add("MAXIMUM", writer.x, 0.0), r.add("MINIMUM", writer.x, 0.0)
    return r.add("ADD", r.add("FLOOR", above), r.add("CEIL", below))


@rewrites(
    "DEQUANTIZE", "Left out a QUANTIZE and its inverse, and clamped the floats to its range.", Cost.NEAR
)
def _stay_real(r: Replacement) -> Tensor:
    writer = r.draft.writer(r.x)
    if writer is None or writer.op != "QUANTIZE" or is_per_channel(r.x):
        raise Declined
    need(r.x.dtype == INT16)
    return within_quantized_range(r, r.real(writer.x), r.x)


@rewrites("DEQUANTIZE", "Kept its four-bit values in int8.")
def _widen_quantized(r: Replacement) -> Tensor:
    writer = r.draft.writer(r.x)
    if writer is None or writer.op != "QUANTIZE" or not writer.takes("FLOAT32"):
        raise Declined
    need(r.takes("INT4"))
    return r.add(
        "QUANTIZE",
        within_quantized_range(r, writer.x, r.x, (-8, 7)),
        like=quantized(INT8, r.x.scale, r.x.zero_point),
    )


@rewrites(
    "QUANTIZE", "Applied its scales with DIV, and made the quantized values with ROUND and CAST.", Cost.NEAR
)
def _quantize_channels(r: Replacement) -> Tensor:
    if r.y.quantization is None:
        raise Declined
    need(r.takes("FLOAT32") and r.y.stored_type in ("INT8", "INT16") and is_per_channel(r.y))
    scales, zero_points = r.y.quantization.for_rank(r.y.rank)
    steps = r.add("ADD", r.add("ROUND", r.add("DIV", r.x, scales)), zero_points.astype(FLOAT32))
    return r.add("CAST", clamped(r, steps, np.iinfo(r.y.dtype).min, np.iinfo(r.y.dtype).max), like=r.y)


@rewrites("DEQUANTIZE", "Applied its scales with CAST, SUB and MUL.")
def _dequantize_channels(r: Replacement) -> Tensor:
    if r.x.quantization is None:
        raise Declined
    need(is_per_channel(r.x) and r.x.dtype.itemsize <= 2)
    scales, zero_points = r.x.quantization.for_rank(r.x.rank)
    return r.add("MUL", r.add("SUB", r.add("CAST", r.x, like=FLOATS), zero_points.astype(FLOAT32)), scales)
