"""The overrides of signal.c, which take whole words, and of float_frames.c."""

from onert_py.graph import Activation
from onert_py.kernels.portable.elementwise.binary import PlainBinary
from onert_py.kernels.portable.elementwise.unary import QuantizeMapParams
from onert_py.kernels.portable.signal.audio import RfftCall, SignalLength, WindowCall
from onert_py.kernels.target import Override
from onert_py.ops.fused_activation import float_range


def _has_no_activation(params: object) -> bool:
    return isinstance(params, PlainBinary) and (
        (params.math.float_activation_min, params.math.float_activation_max) == float_range(Activation.NONE)
    )


SIGNAL_OVERRIDES = {
    "om_window": Override(
        "om_dsp_window",
        lambda p: isinstance(p, WindowCall) and p.window.shift == 12 and not p.window_size % 4,
    ),
    "om_micro_scale": Override(
        "om_dsp_micro_scale", lambda p: isinstance(p, SignalLength) and not p.size % 4
    ),
    "om_rfft_s16": Override("om_dsp_rfft_s16", lambda p: isinstance(p, RfftCall) and not p.row_size % 2),
    "om_mul_f32": Override("om_dsp_mul_f32", _has_no_activation),
    "om_div_f32": Override("om_dsp_div_f32", _has_no_activation),
    "om_dequantize_s16": Override(
        "om_dsp_dequantize_s16", lambda p: isinstance(p, QuantizeMapParams) and not p.op.zero_point
    ),
}
