"""The overrides of spectra.c and filter_bank.c."""

from onert_py.kernels.portable.signal.audio import RfftCall
from onert_py.kernels.target import Override

_ALWAYS = "window", "micro_scale", "energy", "filter_bank", "spectral_subtraction", "pcan", "filter_bank_log"

SIGNAL_OVERRIDES = {f"om_{name}": Override(f"om_helium_{name}") for name in _ALWAYS} | {
    # A vector holds four butterflies, and a gather's offsets have 16 bits.
    "om_rfft_s16": Override(
        "om_helium_rfft_s16",
        lambda p: isinstance(p, RfftCall) and 16 <= p.fft.points <= 1 << 14,
        "16 to 16,384 points",
    )
}
