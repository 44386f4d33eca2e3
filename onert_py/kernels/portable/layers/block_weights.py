"""Float layers whose weights have a scale for each block, and stay that way in flash: block_weights.c."""

from dataclasses import replace

from onert_py.base.records import record
from onert_py.kernels.form import Call, Lowered, all_calls
from onert_py.kernels.layer import LayerStep, describe_layer
from onert_py.kernels.lowerings import lowers
from onert_py.kernels.portable.layers.convolution import LayerParams, layer_call
from onert_py.kernels.portable.movement.block_rows import BlockFormat, encoded_blocks
from onert_py.kernels.target import Target
from onert_py.ops.layers.convolution import conv_2d_float
from onert_py.ops.layers.fully_connected import fully_connected_float

# So many im2col rows share each weight that is decoded. It matches the C.
_ROWS = 4


@record(kw_only=True)
class BlockLayerParams:
    layer: LayerParams
    """Its weights have a row for each channel."""
    format: BlockFormat


@lowers(conv_2d_float, fully_connected_float)
def lower_block_layer(step: LayerStep, target: Target) -> Lowered | None:
    """It is several times slower than a core's float kernel, so only a lack of flash asks for it."""
    if not (target.compactness and step.operands[1].blocks and target.has("om_dense_f32_by_blocks")):
        return None
    if (layer := describe_layer(step)) is None or layer.is_depthwise:
        return None
    if (encoded := encoded_blocks(step.operands[1], layer.weights[0].size)) is None:
        return None
    lowered, (form, rows) = layer_call("f32", layer, layer.bias, target), encoded
    (call,) = all_calls(lowered)
    assert isinstance(call.params, LayerParams)
    more = min(layer.pixels, _ROWS) if target.ram is None else 1
    plain = replace(call.params, weights=rows, gathered_rows=more * call.params.gathered_rows)
    call = Call("om_dense_f32_by_blocks", BlockLayerParams(layer=plain, format=form), call.operands)
    return replace(lowered, calls=(call,), scratch_bytes=more * lowered.scratch_bytes)
