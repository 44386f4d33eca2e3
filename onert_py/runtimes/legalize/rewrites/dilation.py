"""Dilated convolutions, as converters write them and as kernels take them."""

import numpy as np

from onert_py.graph import Padding, Tensor
from onert_py.ops.through_float import share_quantization
from onert_py.runtimes.legalize.building import padded, sliced
from onert_py.runtimes.legalize.catalog import Cost, Phase, rewrites
from onert_py.runtimes.legalize.patch import Declined, Patch, need
from onert_py.runtimes.node_view import NodeView

_CONVOLUTIONS = "CONV_2D DEPTHWISE_CONV_2D"


def _source(p: Patch, x: Tensor, ops: str) -> NodeView:
    """The node that computes `x`, but for changes of shape."""
    while (writer := p.draft.writer(x)) and writer.op in ("EXPAND_DIMS", "RESHAPE", "SQUEEZE"):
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
def _fuse_blocks(p: Patch) -> Tensor:
    layer = _source(p, p.x, _CONVOLUTIONS)
    split = _source(p, layer.x, "SPACE_TO_BATCH_ND")
    blocks, options = split.values(1), layer.options
    steps = (options.stride_h, options.stride_w, options.dilation_h_factor, options.dilation_w_factor)
    need(blocks == p.values(1) and len(blocks) == split.x.rank - 2 and split.values(2) and p.values(2))
    need(steps == (1, 1, 1, 1) and options.padding == Padding.VALID)
    need(share_quantization(split.x, split.y) and share_quantization(p.x, p.y))
    # A sequence becomes an image of one row, or of one column.
    axes = [1, 2] if len(blocks) == 2 else [2] if layer.x.shape[1] == layer[1].shape[1] == 1 else [1]
    for image, blocked in ((layer.x, split.y), (layer.y, p.x)):
        need(_as_image(blocked, axes) == image.shape)
    x = p.reshape(split.x, _as_image(split.x, axes))
    margins, crops = (np.reshape(view.values(2), (-1, 2)) for view in (split, p))
    # Padding that only feeds what is cropped is left out.
    spare = np.minimum(margins, crops)
    margins, crops = margins - spare, crops - spare
    dilations = {1: 1, 2: 1} | dict(zip(axes, blocks, strict=True))
    reaches = [(layer[1].shape[axis] - 1) * dilations[axis] for axis in axes]
    is_same = margins.tolist() == [[reach // 2, reach - reach // 2] for reach in reaches]
    x = x if is_same else padded(p, x, dict(zip(axes, map(tuple, margins.tolist()), strict=True)))
    changed = {"dilation_h_factor": dilations[1], "dilation_w_factor": dilations[2]}
    changed["padding"] = Padding.SAME if is_same else Padding.VALID
    y = p.add(layer.op, x, *layer.inputs[1:], like=layer.y, **{**options.given, **changed})
    kept = {
        axis: range(first, y.shape[axis] - last)
        for axis, (first, last) in zip(axes, crops.tolist(), strict=True)
    }
    return sliced(p, y, kept)


def _as_image(x: Tensor, axes: list[int]) -> tuple[int, ...]:
    sizes = dict(zip(axes, x.shape[1:], strict=False))
    return x.shape[0], sizes.get(1, 1), sizes.get(2, 1), x.shape[-1]


@rewrites(_CONVOLUTIONS, "Gave its one row the dilation of its columns.", Cost.FREE)
def _dilate_alike(p: Patch) -> list[Tensor]:
    need(p[1].shape[1] == 1 and p.options.dilation_h_factor != p.options.dilation_w_factor)
    return p.again(dilation_h_factor=p.options.dilation_w_factor)


@rewrites(_CONVOLUTIONS, "Spread its filter out with zeros, in place of two unlike dilations.", Cost.LARGE)
def _spread_filter(p: Patch) -> list[Tensor]:
    dilations, weights = (p.options.dilation_h_factor, p.options.dilation_w_factor), p.data(1)
    need(dilations[0] != dilations[1] and not (p[1].quantization and p[1].quantization.zero_points.any()))
    common = int(np.gcd(*dilations))
    down, across = (dilation // common for dilation in dilations)
    count, height, width, depth = weights.shape
    shape = (count, (height - 1) * down + 1, (width - 1) * across + 1, depth)
    p.check_size(shape)
    spread = np.zeros(shape, weights.dtype)
    spread[:, ::down, ::across] = weights
    return p.again({1: p.constant(spread, p[1])}, dilation_h_factor=common, dilation_w_factor=common)
