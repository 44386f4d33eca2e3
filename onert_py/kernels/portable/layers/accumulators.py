"""Global pools, reductions and dense layers that take their input a band of rows at a time."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT32, INT32, INT64
from onert_py.base.c_fields import I32
from onert_py.base.records import record
from onert_py.graph import Tensor, invented
from onert_py.graph.step import Step
from onert_py.graph.traits import Computes, traits_of
from onert_py.kernel_data import FullyConnectedParams
from onert_py.kernels.form import Call, Operand, Part, all_calls
from onert_py.kernels.lowerings import lower
from onert_py.kernels.portable.elementwise.binary import SUFFIXES
from onert_py.kernels.portable.layers.convolution import LayerParams
from onert_py.kernels.portable.layers.pools import PoolParams
from onert_py.kernels.target import ANY_CORE, Target
from onert_py.ops.copies import constant


@record(eq=True, kw_only=True)
class ClearParams:
    count: I32
    word: I32


@record(eq=True, kw_only=True)
class AccumulateParams:
    values: I32
    """Those of the band."""
    channels: I32
    depth: I32 = 0
    """The weights of one channel of a dense layer, over all bands."""


def can_accumulate(step: Step) -> bool:
    return traits_of(step).accumulates and step.outputs[0].dtype != BOOL and _whole(step) is not None


def accumulator_of(step: Step, rows: int) -> Tensor | None:
    """What it keeps between bands. None if it cannot take its input as so many rows."""
    params, x = _whole(step), step.operands[0]
    if isinstance(params, PoolParams) and x.size // rows % params.window.input_c:
        return None
    is_wide = isinstance(params, LayerParams) and params.requantization.wide_accumulator
    return invented(FLOAT32 if x.dtype == FLOAT32 else INT64 if is_wide else INT32, (step.outputs[0].size,))


def lower_accumulating(
    step: Step, rows: int, band: range, x: Operand, sums: Operand
) -> tuple[Call, Call, Call]:
    """The calls that clear the accumulators, add a band and those after it, and make the output."""
    params, source, (y,), total = _whole(step), step.operands[0], step.outputs, accumulator_of(step, rows)
    assert params is not None and total is not None
    suffix, row_size = SUFFIXES[source.dtype], source.size // rows
    adding, start = AccumulateParams(values=len(band) * row_size, channels=y.size), np.zeros((), total.dtype)
    if isinstance(params, LayerParams):
        weights = constant(
            np.ascontiguousarray(params.weights.T if source.dtype == FLOAT32 else params.weights)
        )
        size = row_size * weights.dtype.itemsize
        kernel = f"om_add_products_{suffix}_{SUFFIXES[weights.dtype]}{'_wide' * (total.dtype == INT64)}"
        add = Call(
            kernel,
            replace(adding, depth=source.size),
            (x, Part(weights, band.start * size, len(band) * size), sums),
        )
        finish: Call = Call(
            "om_finish_products_f32" if suffix == "f32" else "om_finish_products",
            replace(params, weights=np.zeros(0)),
            (sums, y),
        )
    else:
        kind = "maxima" if traits_of(step).computes is Computes.MAXIMUM else "sums"
        if kind == "maxima":
            start[...] = params.float_clamp.min if suffix == "f32" else params.clamp.min
        add = Call(f"om_add_{kind}_{suffix}", adding, (x, sums))
        finish = Call(f"om_finish_{kind}_{suffix}", params, (sums, y))
    word = int(np.frombuffer(start.tobytes(), INT32)[0])
    return (
        Call("om_clear_accumulators", ClearParams(count=total.nbytes // INT32.itemsize, word=word), (sums,)),
        add,
        finish,
    )


def _whole(step: Step) -> PoolParams | LayerParams | None:
    """The portable kernel's params, if its one output pixel takes in the whole input."""
    # With no optional kernel, four-bit weights come as plain bytes too.
    plain = Target(core=ANY_CORE, kernels=frozenset())
    calls, x = list(all_calls(lower(step, plain) or ())), step.operands[0]
    match [call.params for call in calls]:
        case [PoolParams(window=window) as pool] if window.pixels == 1:
            return pool if all(axis.taps - axis.pad >= axis.size for axis in window.axes) else None
        case [LayerParams(rows=1) as layer]:
            saturates = isinstance(step.params, FullyConnectedParams) and step.params.saturates
            # With a depth of 1 it is a depthwise layer, whose weights lie the other way round.
            return layer if x.size > 1 and not saturates else None
    return None
