"""What the reference kernels allocate beyond their structs."""

from onert_py.graph import Tensor
from onert_py.runtimes.node_view import Site, has_zero_point, is_per_channel
from onert_py.runtimes.tflm.needs.plain import WORD, Amendment, Needs, count_option, size_along

_TENSOR_BYTES = 12
_SOFTMAX_TABLE_BYTES = 2 * 513
# By the first byte of the ancillary data: look-up table, Huffman, pruning.
_DECODER_BYTES = {0: 36, 1: 28, 2: 40}
_PRUNING = 2


def multipliers(site: Site) -> list[int]:
    """A multiplier and a shift for each output channel."""
    return [WORD * size_along(site[1], 3 if site.op == "DEPTHWISE_CONV_2D" else 0)] * 2


def _shape_of(tensor: Tensor) -> int:
    return WORD + WORD * tensor.rank


def _unpacked_weights(site: Site) -> list[int]:
    return [site[1].size] if site[1].stored_type == "INT4" else []


def _convolution(site: Site, needs: Needs) -> None:
    needs.prepared, needs.scratch = multipliers(site), _unpacked_weights(site)


def dense(site: Site, needs: Needs) -> None:
    if is_per_channel(site[1]):
        needs.prepared = multipliers(site)
    needs.scratch = _unpacked_weights(site)


def transposed_convolution(site: Site, needs: Needs) -> None:
    needs.prepared = multipliers(site)
    if site.takes("INT8"):
        needs.scratch = [WORD * site.y.size]
    elif site.takes("INT16"):
        widened_bias = [8 * site[3].size] if site[3].stored_type == "INT16" else []
        needs.scratch = [8 * site.y.size, *widened_bias]


def batch_matmul(site: Site, needs: Needs) -> None:
    """An operand that it has to transpose gets a lasting copy, even if it is a constant."""
    needs.prepared = [] if site.takes("FLOAT32") else [28]
    for operand, is_copied in ((site[0], site.options.adj_x), (site[1], not site.options.adj_y)):
        if is_copied:
            needs.prepared += [_TENSOR_BYTES, _shape_of(operand), operand.nbytes]
    needs.prepared.append(_shape_of(site.y))


def _resizing(site: Site, needs: Needs) -> None:
    needs.prepared = [_shape_of(site.y)]


def _embedding_lookup(site: Site, needs: Needs) -> None:
    needs.prepared = [_shape_of(site.y), 8]


def _int8_data(size: int) -> Amendment:
    def amend(site: Site, needs: Needs) -> None:
        needs.prepared = [size] if site.takes("INT8") else []

    return amend


def _add_n(site: Site, needs: Needs) -> None:
    _int8_data(40)(site, needs)
    needs.scratch = [WORD * len(site.inputs)]


def softmax(site: Site, needs: Needs) -> None:
    needs.prepared = [_SOFTMAX_TABLE_BYTES] * 2 if site.takes("INT16") else []


def _reduction(site: Site, needs: Needs) -> None:
    has_sums = site.op in ("MEAN", "SUM") and site.takes("INT8", "INT16")
    needs.scratch = [WORD * site.y.size] * has_sums + [WORD * site.x.rank, WORD * site[1].size]


def _mirror_pad(site: Site, needs: Needs) -> None:
    needs.scratch = [WORD * site.x.rank] * 2


def svdf(site: Site, needs: Needs) -> None:
    filtered = WORD * size_along(site.x, 0) * size_along(site[1], 0)
    needs.scratch = [filtered, WORD * site.y.size] if site.takes("INT8") else [filtered]


def lstm(site: Site, needs: Needs) -> None:
    needs.scratch = [site[19].nbytes] * 4


def _detection(site: Site, needs: Needs) -> None:
    boxes, most = size_along(site[0], 1), count_option(site, "max_detections")
    sorted_classes = max(count_option(site, "num_classes"), most)
    per_box = (4, size_along(site[1], 2), 1, 1, most, most, 1, most, sorted_classes, min(boxes, most))
    needs.scratch = [boxes, *(WORD * boxes * words for words in per_box)]


def _decode(site: Site, needs: Needs) -> None:
    needs.prepared = [WORD * len(site.outputs)]
    # In the file, a stream of bits may keep the scales of what it encodes.
    needs.opened = [*site.outputs, *site.inputs[1::2], *site.outputs]
    for position, y in enumerate(site.outputs):
        header = site[2 * position + 1].data
        method = 0 if header is None else sum(header.ravel()[:1].tobytes()[:1])
        needs.prepared.append(_DECODER_BYTES.get(method, 0))
        if method == _PRUNING and y.quantization and is_per_channel(y) and has_zero_point(y):
            needs.prepared.append(y.quantization.scales.size)


def _ethos_u(site: Site, needs: Needs) -> None:
    needs.scratch = [8 * len(site.operands), WORD * len(site.operands)]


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
