"""Products of bytes on Intel's matrix unit, for the kernel of amx_gemm.h."""

import numpy as np

from onert_py.base.arrays import CACHE_LINE, Array, round_up
from onert_py.base.c_fields import I32, AnyArray, I32Array
from onert_py.base.records import record
from onert_py.cores.host.channels import OutputRange
from onert_py.cores.host.gemm import Product, ProductRows, in_short_calls, panels
from onert_py.cores.host.layer import VectorLayer
from onert_py.cores.host.staging import Staged
from onert_py.kernels.form import Call, Lowered, Operand, Scratch

# These match amx_gemm.h.
_SQUARE_ROWS, _FINISHED_ROWS = 32, 4
# Each block reads all the weights. If they outgrow the second-level cache, its rows take their place there.
_CACHED_BYTES, _LARGE_BLOCK_BYTES = 1 << 20, 1 << 19


@record(kw_only=True)
class AmxGemmParams(ProductRows):
    block_rows: I32
    channel_count: I32
    segments: I32
    segment_bytes: I32
    words: I32
    row_step: I32
    """That of the gathered rows."""
    flip: I32
    segment_starts: I32Array
    weights: AnyArray
    channels: AnyArray
    output: OutputRange


def amx_gemm(layer: VectorLayer, staged: Staged, product: Product) -> Lowered:
    lanes, (columns, segments, length) = layer.isa.lanes, product.weights.shape
    depth = round_up(segments * length, CACHE_LINE)
    # The last segment's store may pass the depth, and an odd number of lines spreads over the cache's sets.
    row_step = depth + CACHE_LINE | CACHE_LINE
    rows = round_up(len(product.row_starts), _FINISHED_ROWS)
    wanted = 1 if columns * depth < _CACHED_BYTES else min(_LARGE_BLOCK_BYTES // row_step + 1, rows)

    def with_last_repeated(starts: Array) -> Array:
        return starts.take(np.arange(rows), mode="clip")

    params = AmxGemmParams(
        rows=rows,
        block_rows=round_up(wanted, _SQUARE_ROWS),
        channel_count=columns,
        segments=segments,
        segment_bytes=length,
        words=depth // 4,
        row_step=row_step,
        flip=staged.flip,
        row_starts=with_last_repeated(product.row_starts),
        segment_starts=product.segment_starts,
        output_starts=with_last_repeated(product.output_starts),
        weights=layer.packed(
            (product.part, product.weights.shape, "amx"),
            lambda: panels(layer, product.weights.reshape(columns, 1, -1), depth, lanes),
        ),
        channels=layer.channel_table(product.order, staged.zero, product.weight_sums),
        output=layer.output,
    )
    gathered = Scratch(round_up(staged.scratch_bytes, CACHE_LINE))
    call: Call[AmxGemmParams, Operand] = Call(
        layer.kernel("amx_gemm"), params, (staged.operand, layer.y, gathered)
    )
    return Lowered(in_short_calls(call, product), gathered.offset + params.block_rows * row_step)
