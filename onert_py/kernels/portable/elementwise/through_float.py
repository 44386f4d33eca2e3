"""Quantized operators with no integer kernel, as three stages: dequantize, compute, quantize."""

from onert_py.base.arrays import BOOL, FLOAT32
from onert_py.graph import real_values
from onert_py.graph.step import Step, elementwise
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers
from onert_py.kernels.step_builder import StepBuilder
from onert_py.kernels.target import Target
from onert_py.ops.copies import constant
from onert_py.ops.elementwise.arithmetic import add_float, sub_float
from onert_py.ops.elementwise.binary_functions import prelu_float
from onert_py.ops.elementwise.division import floor_div, floor_mod
from onert_py.ops.elementwise.lookup import unary
from onert_py.ops.elementwise.min_max_select import maximum, minimum, select, select_rows
from onert_py.ops.elementwise.quantize import dequantize, fake_quant, quantize
from onert_py.ops.elementwise.real_functions import quantization_of
from onert_py.ops.layers.pooling import max_pool_float
from onert_py.ops.layers.reductions import reduce_max, reduce_min
from onert_py.ops.layers.running_sums import add_n
from onert_py.ops.through_float import ThroughFloatParams, compute_through_float

# C and NumPy round alike in these, so they give the same quantized values. Long sums and libm's functions
# would not.
_EXACT_KERNELS = (
    *(prelu_float, maximum, minimum, select, select_rows, add_float, sub_float, floor_div, floor_mod),
    *(add_n, reduce_max, reduce_min, max_pool_float, fake_quant),
)


@lowers(compute_through_float)
def lower_through_float(step: Step[ThroughFloatParams], target: Target) -> Lowered | None:
    params = step.params
    if params.kernel not in _EXACT_KERNELS:
        return None
    *quantized, y = step.operands
    steps, inputs = StepBuilder(), []
    result = steps.tensor(y.shape)
    for x, quantization in zip(quantized, params.inputs, strict=True):
        if quantization is None:
            inputs.append(x)
        elif x.data is not None:
            inputs.append(constant(real_values(x.data, quantization)))
        elif quantization.is_per_channel:
            return None
        else:
            real = steps.tensor(x.shape)
            steps.append(unary(dequantize, quantization_of(x), x, real))
            inputs.append(real)
    steps.append(Step(params.kernel, params.params, tuple(inputs), (result,)))
    steps.append(elementwise(quantize, quantization_of(y), (result,), y))
    # An integer input with no scale has no float kernel to meet.
    if any(x.dtype not in (FLOAT32, BOOL) for x in inputs):
        return None
    return steps.lowered(target)
