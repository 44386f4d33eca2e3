"""Max pooling of bytes and floats."""

from onert_py.base.arrays import FLOAT32, UINT8
from onert_py.base.c_fields import I32, I32Array
from onert_py.base.records import record
from onert_py.cores.host.channels import OutputRange
from onert_py.cores.host.geometry import grid, is_modest
from onert_py.cores.host.instruction_sets import instruction_set
from onert_py.cores.host.staging import Operands, stage
from onert_py.graph.step import Step
from onert_py.graph.windows import Window
from onert_py.kernel_data import Pool2DParams
from onert_py.kernels.form import Call, Lowered
from onert_py.kernels.lowerings import lowers
from onert_py.kernels.target import Target
from onert_py.ops.fused_activation import Clamp, FloatClamp
from onert_py.ops.layers.pooling import max_pool_float, max_pool_quantized


@record(kw_only=True)
class MaxPoolParams:
    pixels: I32
    channels: I32
    taps: I32
    window_starts: I32Array
    tap_starts: I32Array
    output: OutputRange


@lowers(max_pool_float, max_pool_quantized)
def lower_max_pool(step: Step[Pool2DParams], target: Target) -> Lowered | None:
    isa, (x, y) = instruction_set(target), step.operands
    pool = step.params
    images, height, width, channels = x.shape
    is_float = x.dtype == FLOAT32
    if not (is_float or x.dtype.itemsize == 1) or pool.filter_h > height or pool.filter_w > width:
        return None
    rows, columns = Window.of(pool, x.shape, y.shape).axes
    # The padding is the lowest int8 or a NaN, which never win.
    flip, zero = 0x80 if x.dtype == UINT8 else 0, 0xFF if is_float else -128
    operands = Operands(isa, x, x.dtype.itemsize, flip, zero)
    extents = rows.extent, columns.extent
    staged = stage(
        operands, x.shape, (rows.pad, columns.pad), extents, -channels * x.dtype.itemsize % isa.vector_bytes
    )
    if not is_modest(staged.scratch_bytes, x, y):
        return None
    params = MaxPoolParams(
        pixels=y.size // channels,
        channels=channels,
        taps=rows.taps * columns.taps,
        window_starts=grid(
            (images, staged.image_step),
            (rows.positions, rows.stride * staged.row_step),
            (columns.positions, columns.stride * staged.pixel_step),
        ),
        tap_starts=grid((rows.taps, staged.row_step), (columns.taps, staged.pixel_step)),
        output=OutputRange(
            clamp=Clamp(pool.quantized_activation_min, pool.quantized_activation_max),
            is_unsigned=y.dtype == UINT8,
            float_clamp=FloatClamp(pool.activation_min, pool.activation_max),
        ),
    )
    return Lowered(
        (
            *staged.calls,
            Call(isa.kernel("max_pool_f32" if is_float else "max_pool"), params, (staged.operand, y)),
        ),
        staged.scratch_bytes,
    )
