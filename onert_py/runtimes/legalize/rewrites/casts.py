"""Changes of format that a runtime has no kernel for."""

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT32, INT8, INT16, INT32, INT64
from onert_py.graph import Tensor
from onert_py.runtimes.legalize.building import clamped, within_quantized_range
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.formats import FLOATS, INDICES, MASK, have_one_format, is_real, quantized
from onert_py.runtimes.legalize.patch import Declined, Patch, need
from onert_py.runtimes.node_view import is_per_channel


@rewrites("CAST DEQUANTIZE QUANTIZE", "Took it out, as it changes nothing.", Cost.FREE)
def _skip(p: Patch) -> Tensor:
    need(have_one_format(p.x, p.y) and (p.op == "CAST" or is_real(p.x)))
    return p.x


@rewrites("CAST", "Made it a comparison with zero.")
def _to_mask(p: Patch) -> Tensor:
    need(p.y.dtype == BOOL and not p.x.quantization)
    return p.add("NOT_EQUAL", p.x, p.constant(0, p.x), like=MASK)


@rewrites("CAST", "Made it a choice between one and zero.")
def _from_mask(p: Patch) -> Tensor:
    need(p.x.dtype == BOOL and p.y.dtype != INT64 and not p.y.quantization)
    return p.add("SELECT_V2", p.x, 1.0, 0.0, like=FLOATS)


@rewrites("CAST", "Used int32 in place of int64.", Cost.NEAR)
def _through_int32(p: Patch) -> Tensor:
    need(
        INT64 in (p.x.dtype, p.y.dtype) and p.x.dtype != INT32 and not (p.x.quantization or p.y.quantization)
    )
    p.is_exact = p.x.dtype != FLOAT32
    return p.narrowed(p.x) if p.x.dtype == INT64 else p.add("CAST", p.x, like=INDICES)


@rewrites("CAST", "Left out a CAST to integers and its inverse, and cut the floats toward zero.", Cost.NEAR)
def _stay_in_float(p: Patch) -> Tensor:
    writer = p.draft.writer(p.x)
    if writer is None or writer.op != "CAST" or not writer.takes("FLOAT32"):
        raise Declined
    need(p.x.dtype == INT32 and p.y.dtype == FLOAT32)
    above, below = p.add("MAXIMUM", writer.x, 0.0), p.add("MINIMUM", writer.x, 0.0)
    return p.add("ADD", p.add("FLOOR", above), p.add("CEIL", below))


@rewrites(
    "DEQUANTIZE", "Left out a QUANTIZE and its inverse, and clamped the floats to its range.", Cost.NEAR
)
def _stay_real(p: Patch) -> Tensor:
    writer = p.draft.writer(p.x)
    if writer is None or writer.op != "QUANTIZE" or is_per_channel(p.x):
        raise Declined
    need(p.x.dtype == INT16)
    return within_quantized_range(p, p.real(writer.x), p.x)


@rewrites("DEQUANTIZE", "Kept its four-bit values in int8.")
def _widen_quantized(p: Patch) -> Tensor:
    writer = p.draft.writer(p.x)
    if writer is None or writer.op != "QUANTIZE" or not writer.takes("FLOAT32"):
        raise Declined
    need(p.takes("INT4"))
    return p.add(
        "QUANTIZE",
        within_quantized_range(p, writer.x, p.x, (-8, 7)),
        like=quantized(INT8, p.x.scale, p.x.zero_point),
    )


@rewrites(
    "QUANTIZE", "Applied its scales with DIV, and made the quantized values with ROUND and CAST.", Cost.NEAR
)
def _quantize_channels(p: Patch) -> Tensor:
    if p.y.quantization is None:
        raise Declined
    need(p.takes("FLOAT32") and p.y.stored_type in ("INT8", "INT16") and is_per_channel(p.y))
    scales, zero_points = p.y.quantization.for_rank(p.y.rank)
    steps = p.add("ADD", p.add("ROUND", p.add("DIV", p.x, scales)), zero_points.astype(FLOAT32))
    return p.add("CAST", clamped(p, steps, np.iinfo(p.y.dtype).min, np.iinfo(p.y.dtype).max), like=p.y)


@rewrites("DEQUANTIZE", "Applied its scales with CAST, SUB and MUL.")
def _dequantize_channels(p: Patch) -> Tensor:
    if p.x.quantization is None:
        raise Declined
    need(is_per_channel(p.x) and p.x.dtype.itemsize <= 2)
    scales, zero_points = p.x.quantization.for_rank(p.x.rank)
    return p.add("MUL", p.add("SUB", p.add("CAST", p.x, like=FLOATS), zero_points.astype(FLOAT32)), scales)
