"""What the reference kernels allocate beyond their structs."""

from onert_py.graph import Tensor
from onert_py.runtimes.stored_node import StoredNode, has_zero_point, is_per_channel
from onert_py.runtimes.tflm.needs.plain import WORD, Amendment, Needs, count_option, size_along

_TENSOR_BYTES = 12
_SOFTMAX_TABLE_BYTES = 2 * 513
# By the first byte of the ancillary data: look-up table, Huffman, pruning.
_DECODER_BYTES = {0: 36, 1: 28, 2: 40}
_PRUNING = 2


def multipliers(view: StoredNode) -> list[int]:
    """A multiplier and a shift for each output channel."""
    return [WORD * size_along(view[1], 3 if view.op == "DEPTHWISE_CONV_2D" else 0)] * 2


def _shape_of(tensor: Tensor) -> int:
    return WORD + WORD * tensor.rank


def _unpacked_weights(view: StoredNode) -> list[int]:
    return [view[1].size] if view[1].stored_type == "INT4" else []


def _convolution(view: StoredNode, needs: Needs) -> None:
    needs.prepared, needs.scratch = multipliers(view), _unpacked_weights(view)


def dense(view: StoredNode, needs: Needs) -> None:
    if is_per_channel(view[1]):
        needs.prepared = multipliers(view)
    needs.scratch = _unpacked_weights(view)


def transposed_convolution(view: StoredNode, needs: Needs) -> None:
    needs.prepared = multipliers(view)
    if view.takes("INT8"):
        needs.scratch = [WORD * view.y.size]
    elif view.takes("INT16"):
        widened_bias = [8 * view[3].size] if view[3].stored_type == "INT16" else []
        needs.scratch = [8 * view.y.size, *widened_bias]


def batch_matmul(view: StoredNode, needs: Needs) -> None:
    """An operand that it has to transpose gets a lasting copy, even if it is a constant."""
    needs.prepared = [] if view.takes("FLOAT32") else [28]
    for operand, is_copied in ((view[0], view.options.adj_x), (view[1], not view.options.adj_y)):
        if is_copied:
            needs.prepared += [_TENSOR_BYTES, _shape_of(operand), operand.nbytes]
    needs.prepared.append(_shape_of(view.y))


def _resizing(view: StoredNode, needs: Needs) -> None:
    needs.prepared = [_shape_of(view.y)]


def _embedding_lookup(view: StoredNode, needs: Needs) -> None:
    needs.prepared = [_shape_of(view.y), 8]


def _int8_data(size: int) -> Amendment:
    def amend(view: StoredNode, needs: Needs) -> None:
        needs.prepared = [size] if view.takes("INT8") else []

    return amend


def _add_n(view: StoredNode, needs: Needs) -> None:
    _int8_data(40)(view, needs)
    needs.scratch = [WORD * len(view.inputs)]


def softmax(view: StoredNode, needs: Needs) -> None:
    needs.prepared = [_SOFTMAX_TABLE_BYTES] * 2 if view.takes("INT16") else []


def _reduction(view: StoredNode, needs: Needs) -> None:
    has_sums = view.op in ("MEAN", "SUM") and view.takes("INT8", "INT16")
    needs.scratch = [WORD * view.y.size] * has_sums + [WORD * view.x.rank, WORD * view[1].size]


def _mirror_pad(view: StoredNode, needs: Needs) -> None:
    needs.scratch = [WORD * view.x.rank] * 2


def svdf(view: StoredNode, needs: Needs) -> None:
    filtered = WORD * size_along(view.x, 0) * size_along(view[1], 0)
    needs.scratch = [filtered, WORD * view.y.size] if view.takes("INT8") else [filtered]


def lstm(view: StoredNode, needs: Needs) -> None:
    needs.scratch = [view[19].nbytes] * 4


def _detection(view: StoredNode, needs: Needs) -> None:
    boxes, most = size_along(view[0], 1), count_option(view, "max_detections")
    sorted_classes = max(count_option(view, "num_classes"), most)
    per_box = (4, size_along(view[1], 2), 1, 1, most, most, 1, most, sorted_classes, min(boxes, most))
    needs.scratch = [boxes, *(WORD * boxes * words for words in per_box)]


def _decode(view: StoredNode, needs: Needs) -> None:
    needs.prepared = [WORD * len(view.outputs)]
    # In the file, a stream of bits may keep the scales of what it encodes.
    needs.opened = [*view.outputs, *view.inputs[1::2], *view.outputs]
    for position, y in enumerate(view.outputs):
        header = view[2 * position + 1].data
        method = 0 if header is None else sum(header.ravel()[:1].tobytes()[:1])
        needs.prepared.append(_DECODER_BYTES.get(method, 0))
        if method == _PRUNING and y.quantization and is_per_channel(y) and has_zero_point(y):
            needs.prepared.append(y.quantization.scales.size)


def _ethos_u(view: StoredNode, needs: Needs) -> None:
    needs.scratch = [8 * len(view.operands), WORD * len(view.operands)]


KERNELS: dict[str, Amendment] = {
    **dict.fromkeys(("DEPTH_TO_SPACE", "GATHER", "GATHER_ND", "L2_POOL_2D", "SPACE_TO_DEPTH"), _resizing),
    **dict.fromkeys(("MEAN", "REDUCE_ALL", "REDUCE_MAX", "REDUCE_MIN", "SUM"), _reduction),
    "ADD_N": _add_n,
    "BATCH_MATMUL": batch_matmul,
    "CONV_2D": _convolution,
    "CUMSUM": _int8_data(36),
    "DEPTHWISE_CONV_2D": _convolution,
    "EMBEDDING_LOOKUP": _embedding_lookup,
    "FULLY_CONNECTED": dense,
    "LOG_SOFTMAX": _int8_data(28),
    "MIRROR_PAD": _mirror_pad,
    "SOFTMAX": softmax,
    "SVDF": svdf,
    "TFLM_DECODE": _decode,
    "TFLite_Detection_PostProcess": _detection,
    "TRANSPOSE_CONV": transposed_convolution,
    "UNIDIRECTIONAL_SEQUENCE_LSTM": lstm,
    "ethos-u": _ethos_u,
}
