"""Where LiteRT's reference kernels are plainly wrong."""

from onert_py.runtimes.rulebook import Rulebook
from onert_py.runtimes.stored_node import StoredNode

LITERT = Rulebook("litert")


@LITERT.is_wrong(
    "BATCH_MATMUL",
    "With int8 weights and a float input that has several batch axes, it gives rows each other's scales.",
    "Reshape the input to one batch axis.",
)
def _is_hybrid_with_batch_axes(view: StoredNode) -> bool:
    return bool(view.options.quantizes_hybrid_input) and sum(size > 1 for size in view.x.shape[:-2]) > 1


@LITERT.is_wrong(
    "BIDIRECTIONAL_SEQUENCE_LSTM",
    "With merged outputs and the batch axis first, it looks in the wrong place for later samples' state.",
    "Leave merge_outputs unset, or run one sample at a time.",
)
def _merges_a_batch(view: StoredNode) -> bool:
    return bool(view.options.merge_outputs and not view.options.time_major and view.x.shape[:1] > (1,))


@LITERT.is_wrong(
    "BIDIRECTIONAL_SEQUENCE_RNN",
    "With int8 weights and the time axis first, it runs the whole sequence once for each time step.",
    "Put the batch axis first, or keep the weights in float32.",
)
def _is_hybrid_with_time_first(view: StoredNode) -> bool:
    return bool(view.options.quantizes_hybrid_input and view.options.time_major)


@LITERT.is_wrong(
    "BIDIRECTIONAL_SEQUENCE_RNN",
    "With the batch axis first, the backward layer reads the forward input in place of its own.",
    "Put the time axis first.",
)
def _has_a_backward_input(view: StoredNode) -> bool:
    return not view.options.time_major and [index >= 0 for index in view.node.inputs[9:11]] == [True, False]


@LITERT.is_wrong(
    "LSTM",
    "With 8-bit gates, it loses the output gate's recurrent term.",
    "Quantize the layer with 16-bit gates.",
)
def _has_8_bit_gates(view: StoredNode) -> bool:
    return len(view.node.intermediates) == 12


@LITERT.is_wrong(
    "LOCAL_RESPONSE_NORMALIZATION",
    "Its reference kernel leaves the last channel out of each window.",
    "Use its default kernels.",
)
def _always(view: StoredNode) -> bool:
    return True


@LITERT.is_wrong(
    "NEG",
    "It negates the raw values of a quantized tensor, ignoring scales and zero points.",
    "Multiply by -1 instead.",
)
def _negates_raw_values(view: StoredNode) -> bool:
    return view.takes("INT8", "INT16") and view.x.quantization is not None


@LITERT.is_wrong(
    "RSQRT",
    "It interpolates int16 in a coarse table, which is thousands of steps off for small inputs.",
    "Compare with TFLM instead.",
)
def _is_int16(view: StoredNode) -> bool:
    return view.takes("INT16")
