"""LSTM and SVDF, and the signal operators."""

import math
from collections.abc import Iterator

from onert_py.graph import Activation
from onert_py.ops.through_float import share_quantization
from onert_py.runtimes.findings import Issue, by_operator
from onert_py.runtimes.stored_node import StoredNode, has_zero_point
from onert_py.runtimes.tflm.rules import CMSIS_NN, LSTM, OWN_ACTIVATION, TFLM
from onert_py.runtimes.tflm.rules.elementwise import activation_matters

_UNROLL = "Use a plain LSTM layer, or unroll this one."
_LSTM_INPUT_COUNT = 24
# The input, eight matrices, four biases and two states.
_PLAIN_LSTM_INPUTS = {*range(9), *range(12, 16), 18, 19}
# A signal kernel finds each option by its place among the sorted names.
_SIGNAL_OPTIONS = by_operator(
    {
        "delay_length": "SignalDelay",
        "end_index start_index": "SignalEnergy",
        "num_channels": "SignalFilterBank",
        "input_correction_bits output_scale": "SignalFilterBankLog",
        """alternate_one_minus_smoothing alternate_smoothing clamping min_signal_remaining num_channels
            one_minus_smoothing smoothing smoothing_bits spectral_subtraction_bits""": (
            "SignalFilterBankSpectralSubtraction"
        ),
        "frame_size frame_step prefill": "SignalFramer",
        "T fft_length": "SignalIrfft SignalRfft",
        "T frame_step": "SignalOverlapAdd",
        "snr_shift": "SignalPCAN",
        "num_channels stacker_left_context stacker_right_context stacker_step": "SignalStacker",
        "shift": "SignalWindow",
    }
)
_TYPE_CODES = {"FLOAT32": 0, "INT32": 2, "INT16": 7}


def _is_quantized(view: StoredNode) -> bool:
    return view.takes("INT8", "INT16")


@TFLM.refuses(
    LSTM, "TFLM's LSTM has four full gates, and no peepholes, projection or layer normalization.", _UNROLL
)
def _is_no_plain_lstm(view: StoredNode) -> bool:
    present = set(filter(view.has, range(len(view.node.inputs))))
    is_full = len(view.node.inputs) == _LSTM_INPUT_COUNT and not view.options.diagonal_recurrent_tensors
    return not is_full or present != _PLAIN_LSTM_INPUTS


@TFLM.refuses(LSTM, "TFLM's LSTM has no activation but TANH.", _UNROLL)
def _has_another_activation(view: StoredNode) -> bool:
    return bool(view.options.fused_activation_function != Activation.TANH)


@TFLM.refuses(
    LSTM, "TFLM's LSTM takes an input of three dimensions.", "Reshape it to batch, time and features."
)
def _has_no_time_axis(view: StoredNode) -> bool:
    return view.x.rank != 3


@TFLM.refuses(f"{LSTM} SVDF", "TFLM needs the state to be a variable tensor.", "Set is_variable on it.")
def _has_a_plain_state(view: StoredNode) -> bool:
    return not all(view[position].is_variable for position in ((4,) if view.op == "SVDF" else (18, 19)))


@TFLM.is_wrong(
    LSTM,
    "It reads the biases as int32 under int8 and as int64 under int16, and the cell state as int16.",
    "Quantize the layer with TensorFlow Lite's converter, which gives those types.",
)
def _has_other_lstm_types(view: StoredNode) -> bool:
    bias, cell = {"INT8": ("INT32", "INT16"), "INT16": ("INT64", "INT16")}.get(view.x.stored_type, ("", ""))
    wanted = {**dict.fromkeys(range(1, 9), "INT8"), **dict.fromkeys(range(12, 16), bias), 19: cell}
    wanted[18] = view.x.stored_type
    return _is_quantized(view) and any(view[i].stored_type not in ("", name) for i, name in wanted.items())


@TFLM.is_wrong(
    LSTM,
    "It takes the cell's scale for a power of two, and the output's quantization for the hidden state's.",
    "Quantize the layer with TensorFlow Lite's converter, which makes them so.",
)
def _has_other_lstm_scales(view: StoredNode) -> bool:
    if not _is_quantized(view):
        return False
    power = math.log2(view[19].scale)
    return abs(power - round(power)) > 1e-3 or not share_quantization(view[18], view.y)


@CMSIS_NN.is_wrong(
    LSTM,
    "A quantized LSTM starts every call from a state of zeros, as if the interpreter had been reset.",
    "Build TFLM with the reference kernel for this operator, or keep it in float32. "
    "If you reset before each call anyway, the results are right.",
)
def _drops_its_state(view: StoredNode) -> bool:
    return _is_quantized(view)


@TFLM.refuses("SVDF", "TFLM's kernel crashes without a bias.", "Give it a bias of zeros.")
def _has_no_bias(view: StoredNode) -> bool:
    return not view.has(3)


@TFLM.refuses(
    "SVDF",
    "TFLM needs an int32 bias whose scale is the state's times that of the time weights.",
    "Give the bias that type and scale.",
)
def _has_another_bias(view: StoredNode) -> bool:
    if not (view.takes("INT8") and view.has(3)):
        return False
    scale = view[3].quantization.scales[0] if view[3].quantization else 0
    return view[3].stored_type != "INT32" or bool(abs(scale - view[4].scale * view[2].scale) >= 1e-5)


@TFLM.is_wrong("SVDF", "It takes the state to have the type of the time weights.", "Give the two one type.")
def _has_another_state_type(view: StoredNode) -> bool:
    return view[2].stored_type != view[4].stored_type and view.takes(view[1].stored_type)


@TFLM.is_wrong("SVDF", "On int8 it ignores the fused activation.", OWN_ACTIVATION)
def _drops_its_activation(view: StoredNode) -> bool:
    return view.takes("INT8") and activation_matters(view)


@CMSIS_NN.is_wrong(
    "SVDF",
    "It ignores the zero point of the state, so after a reset it is wrong until its memory has filled.",
    "Quantize the state symmetrically, or run it on silence after each reset.",
    is_minor=True,
)
def _has_a_state_zero_point(view: StoredNode) -> bool:
    return has_zero_point(view[4])


@TFLM.refuses(
    "SignalOverlapAdd", "TFLM's kernel divides by the number of frames.", "Give it a frame or more."
)
def _has_no_frames(view: StoredNode) -> bool:
    return 0 in view.x.shape[-2:]


@TFLM.checks(" ".join(_SIGNAL_OPTIONS))
def _signal_options(view: StoredNode) -> Iterator[Issue]:
    names = _SIGNAL_OPTIONS[view.op]
    if tuple(sorted(view.options.given))[: len(names)] != names:
        summary = f"TFLM reads its options by their place, and needs these first: {', '.join(names)}."
        yield Issue("limit", summary, "Give it exactly those options.")
    elif "T" in names and view.options.custom("T") != _TYPE_CODES.get(view.x.stored_type):
        yield Issue("type", "TFLM needs the option T to name the input's type.", "Set T to that type's code.")


@TFLM.is_wrong(
    "CIRCULAR_BUFFER",
    "It keeps its history in its output, which other tensors may overwrite unless it is a variable.",
    "Set is_variable on the output.",
    is_minor=True,
)
def _has_a_plain_output(view: StoredNode) -> bool:
    return not view.y.is_variable


@TFLM.is_wrong(
    "CIRCULAR_BUFFER",
    "On a run that it skips, Invoke returns kTfLiteAbort and leaves the later outputs as they were.",
    "Take that status for no error, and wait for the next run.",
    is_minor=True,
)
def _may_skip_runs(view: StoredNode) -> bool:
    return bool(view.options.custom("cycles_max") != 1)


@TFLM.is_wrong(
    "SignalFramer SignalStacker",
    "While it has no whole frame, its output holds whatever the arena held.",
    "Use the output only if the second one, the flag, is true.",
    is_minor=True,
)
def _may_lack_a_frame(view: StoredNode) -> bool:
    option = view.options.custom
    if view.op == "SignalFramer":
        return not option("prefill") and bool(option("frame_size") > option("frame_step"))
    return bool(option("stacker_right_context") or option("stacker_step") > 1)


@TFLM.is_wrong(
    "SignalFftAutoScale",
    "A sample of -32768 makes it forget the peak so far, so a frame that ends quietly overflows.",
    "Clamp the samples to -32767.",
    is_minor=True,
)
def _forgets_the_peak(view: StoredNode) -> bool:
    return True
