"""Bilinear resizing, for the kernel of resize.h."""

from onert_py.base.arrays import INT16
from onert_py.cores.host.instruction_sets import instruction_set
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.layers.resize import BILINEAR_KERNELS, bilinear_params
from onert_py.kernels.target import Target
from onert_py.ops.layers.resize import ResizeBilinearParams, resize_bilinear_float, resize_bilinear_quantized

# It weighs whole input rows, which is wasted where few of their pixels are used.
_MOST_SHRINKING = 4


@lowers(resize_bilinear_float, resize_bilinear_quantized)
def lower_resize_bilinear(step: Step[ResizeBilinearParams], target: Target) -> Lowered | None:
    isa, (x, y) = instruction_set(target), step.operands
    if x.dtype == INT16 or x.shape[2] > _MOST_SHRINKING * y.shape[2]:
        return None
    scratch_bytes = 2 * (4 * x.shape[2] * x.shape[3] + isa.vector_bytes)
    kernel = f"{BILINEAR_KERNELS[x.dtype]}_{isa.suffix}"
    return one_call(kernel, bilinear_params(step), x, y, scratch_bytes=scratch_bytes)
