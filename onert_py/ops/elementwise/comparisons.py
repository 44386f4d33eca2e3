"""The six comparisons, and the logic that joins their results."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from onert_py.base.arrays import BOOL, INT64, Array
from onert_py.base.c_fields import I32, I64
from onert_py.base.fixedpoint import Multiplier, requantize
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step, elementwise
from onert_py.kernel_data import ComparisonParams
from onert_py.ops.elementwise.arithmetic import NUMBER_TYPES
from onert_py.ops.elementwise.broadcasting import binary_operands
from onert_py.ops.node_view import NodeView
from onert_py.ops.registry import operator
from onert_py.ops.through_float import is_quantized

# TFLM rounds real values to 1/256 before it compares them. Below this scale that costs over two steps.
_FINEST_ROUNDED_SCALE = 2.0**-10
_MANTISSA_BITS = 24
# Once one scale is this many bits above the other, its least step outweighs the other's whole range.
_WIDEST_GAP = 18


@record(eq=True, kw_only=True)
class ExactOrder:
    """Whole factors in the ratio of the two scales, so that the products have the real values' order."""

    input1_offset: I32
    input2_offset: I32
    input1_factor: I64
    input2_factor: I64


@record(eq=True)
class Predicate:
    holds: Callable[[Array, Array], Array]
    requantization: ComparisonParams | ExactOrder | None
    """How quantized inputs reach one scale."""


def configure_predicate(holds: Callable[[Array, Array], Array], node: NodeView) -> Step:
    a, b, y = binary_operands(node, BOOL)
    requantization: ComparisonParams | ExactOrder | None = None
    if is_quantized(a) and is_quantized(b):
        requantization = _requantization(a, b) if compares_as_tflm(a, b) else _exact_order(a, b)
    return elementwise(apply_predicate, Predicate(holds, requantization), (a, b), y)


for _name, _holds, _types in (
    ("EQUAL", np.equal, (*NUMBER_TYPES, BOOL)),
    ("NOT_EQUAL", np.not_equal, (*NUMBER_TYPES, BOOL)),
    ("GREATER", np.greater, NUMBER_TYPES),
    ("GREATER_EQUAL", np.greater_equal, NUMBER_TYPES),
    ("LESS", np.less, NUMBER_TYPES),
    ("LESS_EQUAL", np.less_equal, NUMBER_TYPES),
    ("LOGICAL_AND", np.logical_and, (BOOL,)),
    ("LOGICAL_OR", np.logical_or, (BOOL,)),
):
    operator(_name, _types, inputs=2)(partial(configure_predicate, _holds))


def compares_as_tflm(a: Tensor, b: Tensor) -> bool:
    """Whether TFLM has a kernel for these quantized values that keeps their order, to within two steps."""
    return a.dtype.itemsize == 1 and _FINEST_ROUNDED_SCALE <= max(a.scale, b.scale) < 1


def _exact_order(a: Tensor, b: Tensor) -> ExactOrder:
    (first, first_power), (second, second_power) = math.frexp(a.scale), math.frexp(b.scale)
    gap = max(-_WIDEST_GAP, min(first_power - second_power, _WIDEST_GAP))
    return ExactOrder(
        input1_offset=-a.zero_point,
        input2_offset=-b.zero_point,
        input1_factor=int(math.ldexp(first, _MANTISSA_BITS + max(gap, 0))),
        input2_factor=int(math.ldexp(second, _MANTISSA_BITS + max(-gap, 0))),
    )


def _requantization(a: Tensor, b: Tensor) -> ComparisonParams:
    """TFLM compares real values rounded to 1/256, so quantized values closer than that can be equal."""
    first, second = Multiplier.from_real(a.scale), Multiplier.from_real(b.scale)
    return ComparisonParams(
        left_shift=8,
        input1_offset=-a.zero_point,
        input1_multiplier=first.multiplier,
        input1_shift=first.shift,
        input2_offset=-b.zero_point,
        input2_multiplier=second.multiplier,
        input2_shift=second.shift,
        is_broadcast=a.shape != b.shape,
    )


def apply_predicate(params: Predicate, a: Array, b: Array, out: Array) -> None:
    requantization = params.requantization
    if isinstance(requantization, ExactOrder):
        a = (a.astype(INT64) + requantization.input1_offset) * requantization.input1_factor
        b = (b.astype(INT64) + requantization.input2_offset) * requantization.input2_factor
    elif requantization:
        a = (a.astype(INT64) + requantization.input1_offset) << requantization.left_shift
        b = (b.astype(INT64) + requantization.input2_offset) << requantization.left_shift
        a = requantize(a, requantization.input1_multiplier, requantization.input1_shift)
        b = requantize(b, requantization.input2_multiplier, requantization.input2_shift)
    out[...] = params.holds(a, b)
