"""The resizes. C follows the tables of positions that configuring made."""

from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.base.c_fields import I32, AnyArray, I32Array
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.layers.resize import (
    ResizeBilinearParams,
    ResizeNearestParams,
    resize_bilinear_float,
    resize_bilinear_quantized,
    resize_nearest,
)

BILINEAR_KERNELS = {
    FLOAT32: "om_resize_bilinear_f32",
    INT8: "om_resize_bilinear_s8",
    UINT8: "om_resize_bilinear_u8",
    INT16: "om_resize_bilinear_s16",
}


@record(eq=True, kw_only=True)
class ResizeShape:
    batches: I32
    input_h: I32
    input_w: I32
    output_h: I32
    output_w: I32
    depth: I32


@record(eq=True, kw_only=True)
class NearestParams:
    shape: ResizeShape
    element_size: I32
    rows: I32Array
    columns: I32Array


@record(eq=True)
class BilinearAxis:
    low: I32Array
    high: I32Array
    weight: AnyArray


@record(eq=True, kw_only=True)
class BilinearParams:
    shape: ResizeShape
    rows: BilinearAxis
    columns: BilinearAxis


@lowers(resize_nearest)
def lower_resize_nearest(step: Step[ResizeNearestParams], target: Target) -> Lowered:
    x, y = step.operands
    params = NearestParams(
        shape=_shape(x, y), element_size=x.dtype.itemsize, rows=step.params.rows, columns=step.params.columns
    )
    return one_call("om_resize_nearest", params, x, y)


@lowers(resize_bilinear_float, resize_bilinear_quantized)
def lower_resize_bilinear(step: Step[ResizeBilinearParams], target: Target) -> Lowered | None:
    x, y = step.operands
    # uint8 values are blended in float, so they would hang on how a device's compiler fuses the products.
    if x.dtype == UINT8 and target.is_device:
        return None
    return one_call(BILINEAR_KERNELS[x.dtype], bilinear_params(step), x, y)


def bilinear_params(step: Step[ResizeBilinearParams]) -> BilinearParams:
    rows, columns = BilinearAxis(*step.params.rows), BilinearAxis(*step.params.columns)
    return BilinearParams(shape=_shape(*step.operands), rows=rows, columns=columns)


def _shape(x: Tensor, y: Tensor) -> ResizeShape:
    batches, height, width, depth = x.shape
    return ResizeShape(
        batches=batches, input_h=height, input_w=width, output_h=y.shape[1], output_w=y.shape[2], depth=depth
    )
