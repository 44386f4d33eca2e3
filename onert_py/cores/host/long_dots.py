"""Deep dense layers with few channels, such as a classifier's last, for the kernel of long_dots.h."""

import numpy as np

from onert_py.base.arrays import Array, aligned_array, round_up
from onert_py.base.c_fields import I32, AnyArray
from onert_py.base.records import record
from onert_py.cores.host.channels import OutputRange
from onert_py.cores.host.layer import Format, VectorLayer
from onert_py.cores.host.staging import stage
from onert_py.kernels.form import Call, Lowered

# From here on, the matrix product has enough independent accumulators to hide their latency.
_MANY_ROWS = 4


@record(kw_only=True)
class LongDotsParams:
    rows: I32
    row_step: I32
    vectors: I32
    channel_count: I32
    weights: AnyArray
    channels: AnyArray
    output: OutputRange


def long_dots(layer: VectorLayer) -> Lowered | None:
    channels, _, depth = layer.weights.shape
    rows, per_vector = layer.pixels, layer.isa.lanes * layer.format.per_word
    padded_depth = round_up(depth, 4 * per_vector)
    if channels > layer.isa.lanes or rows >= _MANY_ROWS or depth < 4 * per_vector:
        return None
    # A zero weight does not cancel a float that is read past the row, which may be anything.
    if layer.format not in (Format.DOT8, Format.DOT16, Format.FLOAT) or (
        layer.format is Format.FLOAT and padded_depth != depth
    ):
        return None
    if layer.has_unfit_weights:
        return None
    overrun = (padded_depth - depth) * layer.operands.element_bytes
    staged = stage(layer.operands, (1, 1, rows, depth), (0, 0), (1, rows), overrun)

    def pack() -> Array:
        weights = aligned_array((channels, padded_depth), layer.format.weight_type)
        weights[:, :depth] = layer.weights[:, 0]
        return weights

    params = LongDotsParams(
        rows=rows,
        row_step=staged.pixel_step,
        vectors=padded_depth // per_vector,
        channel_count=channels,
        weights=layer.packed("long dots", pack),
        channels=layer.channel_table(np.arange(channels), staged.zero, may_floor=False),
        output=layer.output,
    )
    call = Call(layer.kernel("long_dots"), params, (staged.operand, layer.y))
    return Lowered((*staged.calls, call), staged.scratch_bytes)
