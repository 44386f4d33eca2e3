"""Dilated convolutions, as converters write them and as kernels take them."""

import numpy as np

from onert_py.graph import Padding, Tensor
from onert_py.ops.building_blocks import padded, sliced
from onert_py.ops.through_float import share_quantization
from onert_py.runtimes.legalize.catalog import Cost, Phase, rewrites
from onert_py.runtimes.legalize.replacement import Declined, Replacement, need
from onert_py.runtimes.stored_node import StoredNode

_CONVOLUTIONS = "CONV_2D DEPTHWISE_CONV_2D"


def _source(r: Replacement, x: Tensor, ops: str) -> StoredNode:
    """The node that computes `x`, but for changes of shape."""
    while (writer := r.draft.writer(x)) and writer.op in ("EXPAND_DIMS", "RESHAPE", "SQUEEZE"):
        need(share_quantization(writer.x, writer.y))
        x = writer.x
    if writer is None or writer.op not in ops.split():
        raise Declined
    return writer


@rewrites(
    "BATCH_TO_SPACE_ND",
    "Made it, SPACE_TO_BATCH_ND and the convolution between them into one dilated convolution.",
    phase=Phase.PATTERNS,
)
def fuse_blocks(r: Replacement) -> Tensor:
    layer = _source(r, r.x, _CONVOLUTIONS)
    split = _source(r, layer.x, "SPACE_TO_BATCH_ND")
    blocks, options = split.values(1), layer.options
    steps = (options.stride_h, options.stride_w, options.dilation_h_factor, options.dilation_w_factor)
    need(blocks == r.values(1) and len(blocks) == split.x.rank - 2 and split.values(2) and r.values(2))
    need(steps == (1, 1, 1, 1) and options.padding == Padding.VALID)
    need(share_quantization(split.x, split.y) and share_quantization(r.x, r.y))
    # A sequence becomes an image of one row, or of one column.
    axes = [1, 2] if len(blocks) == 2 else [2] if layer.x.shape[1] == layer[1].shape[1] == 1 else [1]
    for image, blocked in ((layer.x, split.y), (layer.y, r.x)):
        need(_as_image(blocked, axes) == image.shape)
    x = r.reshape(split.x, _as_image(split.x, axes))
    margins, crops = (np.reshape(view.values(2), (-1, 2)) for view in (split, r))
    # Padding that only feeds what is cropped is left out.
    spare = np.minimum(margins, crops)
    margins, crops = margins - spare, crops - spare
    dilations = {1: 1, 2: 1} | dict(zip(axes, blocks, strict=True))
    reaches = [(layer[1].shape[axis] - 1) * dilations[axis] for axis in axes]
    is_same = margins.tolist() == [[reach // 2, reach - reach // 2] for reach in reaches]
    x = x if is_same else padded(r, x, dict(zip(axes, map(tuple, margins.tolist()), strict=True)))
    changed = {"dilation_h_factor": dilations[1], "dilation_w_factor": dilations[2]}
    changed["padding"] = Padding.SAME if is_same else Padding.VALID
    y = r.add(layer.op, x, *layer.inputs[1:], like=layer.y, **{**options.given, **changed})
    kept = {
        axis: range(first, y.shape[axis] - last)
        for axis, (first, last) in zip(axes, crops.tolist(), strict=True)
    }
    return sliced(r, y, kept)


def _as_image(x: Tensor, axes: list[int]) -> tuple[int, ...]:
    sizes = dict(zip(axes, x.shape[1:], strict=False))
    return x.shape[0], sizes.get(1, 1), sizes.get(2, 1), x.shape[-1]


@rewrites(_CONVOLUTIONS, "Gave its one row the dilation of its columns.", Cost.FREE)
def _dilate_alike(r: Replacement) -> list[Tensor]:
    need(r[1].shape[1] == 1 and r.options.dilation_h_factor != r.options.dilation_w_factor)
    return r.again(dilation_h_factor=r.options.dilation_w_factor)


@rewrites(_CONVOLUTIONS, "Spread its filter out with zeros, in place of two unlike dilations.", Cost.LARGE)
def _spread_filter(r: Replacement) -> list[Tensor]:
    dilations, weights = (r.options.dilation_h_factor, r.options.dilation_w_factor), r.data(1)
    need(dilations[0] != dilations[1] and not (r[1].quantization and r[1].quantization.zero_points.any()))
    common = int(np.gcd(*dilations))
    down, across = (dilation // common for dilation in dilations)
    count, height, width, depth = weights.shape
    shape = (count, (height - 1) * down + 1, (width - 1) * across + 1, depth)
    r.check_size(shape)
    spread = np.zeros(shape, weights.dtype)
    spread[:, ::down, ::across] = weights
    return r.again({1: r.constant(spread, r[1])}, dilation_h_factor=common, dilation_w_factor=common)
