"""ADD_N and CUMSUM, which add up any number of terms."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import BOOL, INT64, Array
from onert_py.base.fixedpoint import Multiplier, requantize_unbounded, saturate
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step, elementwise
from onert_py.kernel_data import CumSumParams
from onert_py.limits import WORK_PER_ELEMENT
from onert_py.ops.elementwise.arithmetic import NUMBER_TYPES
from onert_py.ops.layers.reductions import sum_types
from onert_py.ops.node_view import NodeView, normalize_axis, require
from onert_py.ops.registry import MANY, operator
from onert_py.ops.through_float import is_quantized, share_quantization, through_float

# TFLM gives each term this many fraction bits, which decide how the sum is rounded.
FRACTION_BITS = 19


@operator("ADD_N", NUMBER_TYPES, inputs=(1, MANY))
def configure_add_n(node: NodeView) -> Step:
    first = node.input(0)
    terms = node.inputs(first.dtype)
    require(all(term.shape == first.shape for term in terms), "its inputs differ in shape")
    y = node.output(0, first.shape, first.dtype)
    step = replace(elementwise(add_n, None, terms, y), other_work=WORK_PER_ELEMENT * len(terms) * y.size)
    if not is_quantized(y):
        return step
    return _quantized(step, first, y) if share_quantization(*terms) else through_float(step)


@operator("CUMSUM", (*NUMBER_TYPES, BOOL), inputs=2)
def configure_cumsum(node: NodeView) -> Step:
    x, options = node.input(0), node.options
    y = node.output(0, x.shape, *sum_types(x))
    axis = normalize_axis(node.integer(1), x.rank)
    params = CumSumParams(exclusive=bool(options.exclusive), reverse=bool(options.reverse), axis=axis)
    step = Step(cumsum, params, (x,), (y,))
    return _quantized(step, x, y, params) if is_quantized(y) else step


def add_n(params: None, *operands: Array) -> None:
    *terms, out = operands
    out[...] = sum(terms)


def cumsum(params: CumSumParams, x: Array, out: Array) -> None:
    order = slice(None, None, -1 if params.reverse else 1)
    terms, sums = (np.moveaxis(array, params.axis, 0)[order] for array in (x, out))
    if params.exclusive:
        sums[:1] = 0
        terms, sums = terms[:-1], sums[1:]
    np.cumsum(terms, axis=0, dtype=out.dtype, out=sums)


@record(eq=True, kw_only=True)
class QuantizedSumParams:
    running: CumSumParams | None
    """None for ADD_N."""
    input_offset: int
    output_offset: int
    factor: Multiplier


def _quantized(step: Step, x: Tensor, y: Tensor, running: CumSumParams | None = None) -> Step:
    factor = Multiplier.from_real(x.scale / (2**FRACTION_BITS * y.scale))
    if not factor.multiplier:
        # It is too small for fixed point, though a sum may still reach some steps.
        return through_float(step)
    params = QuantizedSumParams(
        running=running, input_offset=-x.zero_point, output_offset=y.zero_point, factor=factor
    )
    return replace(step, kernel=sum_raw_values, params=params)


def sum_raw_values(params: QuantizedSumParams, *operands: Array) -> None:
    *inputs, out = operands
    total = np.empty(out.shape, INT64)
    terms = [x.astype(INT64) + params.input_offset for x in inputs]
    if params.running:
        cumsum(params.running, terms[0], total)
    else:
        add_n(None, *terms, total)
    steps = requantize_unbounded(total << FRACTION_BITS, *params.factor)
    out[...] = saturate(steps + params.output_offset, out.dtype)
