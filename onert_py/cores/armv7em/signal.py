"""The overrides of signal.c, which take whole words, and of float_frames.c."""

from onert_py.kernels.portable.elementwise.unary import QuantizeMapParams
from onert_py.kernels.portable.signal.audio import RfftCall, SignalLength, WindowCall
from onert_py.kernels.target import Override

SIGNAL_OVERRIDES = {
    "om_window": Override(
        "om_dsp_window",
        lambda p: isinstance(p, WindowCall) and p.window.shift == 12 and not p.window_size % 4,
        "a shift of 12, and a multiple of four samples",
    ),
    "om_micro_scale": Override(
        "om_dsp_micro_scale",
        lambda p: isinstance(p, SignalLength) and not p.size % 4,
        "a multiple of four samples",
    ),
    "om_rfft_s16": Override(
        "om_dsp_rfft_s16",
        lambda p: isinstance(p, RfftCall) and not p.row_size % 2,
        "an even number of samples",
    ),
    "om_dequantize_s16": Override(
        "om_dsp_dequantize_s16",
        lambda p: isinstance(p, QuantizeMapParams) and not p.op.zero_point,
        "a zero point of 0",
    ),
}
