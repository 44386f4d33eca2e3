"""Global pools, reductions and dense layers that take their input a band of rows at a time."""

from dataclasses import replace
from typing import cast

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT32, INT8, INT32, INT64, Array
from onert_py.base.c_fields import I32
from onert_py.base.records import record
from onert_py.graph import Tensor, invented
from onert_py.graph.step import Step
from onert_py.graph.traits import Computes, traits_of
from onert_py.kernel_data import FullyConnectedParams
from onert_py.kernels.form import Call, Lowered, Operand, Part, Scratch, all_calls
from onert_py.kernels.layer import LayerStep, describe_layer
from onert_py.kernels.lowerings import lower, lowers
from onert_py.kernels.portable.elementwise.binary import SUFFIXES
from onert_py.kernels.portable.indexed_values import ValueTables
from onert_py.kernels.portable.layers.convolution import LayerParams
from onert_py.kernels.portable.layers.indexed_weights import indexed_weights
from onert_py.kernels.portable.layers.pools import PoolParams
from onert_py.kernels.target import ANY_CORE, MOST_COMPACT, Target
from onert_py.ops.copies import constant
from onert_py.ops.layers.fully_connected import fully_connected_float, fully_connected_quantized

# A band's products with pairs of four-bit weights are summed in 32 bits. Fewer weights do not repay a kernel.
_MOST_INT4_VALUES, _LEAST_INT4_WEIGHTS = 1 << 16, 512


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


@record(kw_only=True)
class IndexedProductsParams:
    band: AccumulateParams
    tables: ValueTables


@lowers(fully_connected_float, fully_connected_quantized)
def lower_indexed_row(step: LayerStep, target: Target) -> Lowered | None:
    """One row, as one band. It reads each weight once, so scratch to unpack them in would gain it nothing."""
    if target.compactness < MOST_COMPACT or _whole(step) is None:
        return None
    # Weights with a scale for each block are smaller as blocks than as indices.
    if step.operands[1].blocks:
        return None
    total = accumulator_of(step, 1)
    assert total is not None
    clear, add, finish = lower_accumulating(step, 1, range(1), step.operands[0], Scratch(), target)
    if not isinstance(add.params, IndexedProductsParams) or not target.can_run((clear, finish)):
        return None
    # There is no next band, so the weights must not move with a loop over the layer's rows.
    add = replace(add, operands=tuple(x.whole if isinstance(x, Part) else x for x in add.operands))
    return Lowered((clear, add, finish), total.nbytes, overlap_offset=0)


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
    step: Step, rows: int, band: range, x: Operand, sums: Operand, target: Target
) -> tuple[Call, Call, Call]:
    """The calls that clear the accumulators, add a band and those after it, and make the output."""
    params, source, (y,), total = _whole(step), step.operands[0], step.outputs, accumulator_of(step, rows)
    assert params is not None and total is not None
    suffix, row_size = SUFFIXES[source.dtype], source.size // rows
    adding, start = AccumulateParams(values=len(band) * row_size, channels=y.size), np.zeros((), total.dtype)
    if isinstance(params, LayerParams):
        kernel, own, weights = _products(cast(LayerStep, step), params, adding, band.start * row_size, target)
        add = Call(kernel, own, (x, weights, sums))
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


def _products(
    step: LayerStep, params: LayerParams, band: AccumulateParams, first: int, target: Target
) -> tuple[str, object, Part]:
    """The kernel, its params and the weights, for the bands of one size from value `first` of the input."""
    layer, x = describe_layer(step), step.operands[0]
    assert layer is not None
    weights = np.ascontiguousarray(params.weights.T if x.dtype == FLOAT32 else params.weights)
    layer = replace(layer, weights=weights[:, None])
    suffix, width = SUFFIXES[x.dtype], "_wide" * params.requantization.wide_accumulator

    def by_band(values: Array) -> Array:
        """[band, channel, value]."""
        count = (x.size - first) // band.values
        return values[:, first : first + count * band.values].reshape(len(values), count, -1).swapaxes(0, 1)

    def in_turn(bands: Array) -> Part:
        return Part(constant(np.ascontiguousarray(bands)), 0, bands[0].nbytes)

    form = indexed_weights(layer) if target.compactness == MOST_COMPACT else None
    if form and (x.dtype == FLOAT32 or weights.itemsize <= 2):
        has_bytes = x.dtype == weights.dtype == INT8 and not form.tables.adds_index
        if target.has(kernel := f"om_add_indexed_{'bytes_' * has_bytes}{suffix}{width}"):
            indices = form.in_words(by_band(form.indices))
            return kernel, IndexedProductsParams(band=band, tables=form.tables), in_turn(indices)
    is_int4 = x.dtype == weights.dtype == INT8 and layer.has_int4_weights and not width
    fits = band.values <= _MOST_INT4_VALUES and weights.size >= _LEAST_INT4_WEIGHTS and layer.channels > 2
    if is_int4 and fits and target.has("om_add_products_s8_s4"):
        rows = np.pad(weights, [(0, -layer.channels % 4), (0, 0)])
        pairs = by_band(16 * rows[1::2] + rows[0::2] + 8)
        return "om_add_products_s8_s4", band, in_turn(pairs.reshape(len(pairs), -1, 2, band.values).mT)
    kernel, size = f"om_add_products_{suffix}_{SUFFIXES[weights.dtype]}{width}", weights.itemsize
    return kernel, replace(band, depth=x.size), Part(constant(weights), first * size, band.values * size)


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
