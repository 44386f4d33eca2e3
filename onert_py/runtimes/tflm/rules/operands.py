"""What the kernels ask of their operands' types, ranks and storage."""

from collections.abc import Iterator

from onert_py.graph import Tensor
from onert_py.runtimes.findings import FIX_SHAPES, REQUANTIZE, Issue, by_operator
from onert_py.runtimes.rulebook import EVERY_OPERATOR
from onert_py.runtimes.stored_node import StoredNode, is_per_channel
from onert_py.runtimes.tflm.rules import CMSIS_NN, COMPARISONS, FEWER_AXES, LAYERS, LSTM, TFLM
from onert_py.runtimes.tflm.support import KERNELS, is_own_affair

_SIZELESS_TYPES = ("STRING", "VARIANT", "INT2", "UINT4", "FLOAT8_E4M3FN", "FLOAT8_E5M2")
_MOST_AXES = 6

_OUTPUT_TYPES = by_operator(
    {
        "int32": "ARG_MAX ARG_MIN SHAPE",
        "bool": COMPARISONS,
        "float32": "DEQUANTIZE",
        "float32 int8 int16 int32 uint32": "CAST",
    }
)
# By operator and input type. Any other kernel gives the type that it takes.
_CHANGES_OF_TYPE = {
    ("EMBEDDING_LOOKUP", "int8"): ("int8", "float32"),
    ("QUANTIZE", "float32"): ("int8", "int16"),
    ("QUANTIZE", "int8"): ("int8", "int16", "int32", "uint8"),
    ("QUANTIZE", "int16"): ("int8", "int16", "int32"),
    ("QUANTIZE", "int32"): ("int8", "int16"),
    ("QUANTIZE", "uint8"): ("int8",),
    ("SOFTMAX", "int8"): ("int8", "int16"),
}
# The inputs that hold values, and so must be of one type. Any other kernel has one such input, or weights.
_VALUE_INPUTS = {
    **dict.fromkeys(
        f"""ADD ADD_N BATCH_MATMUL BROADCAST_ARGS CONCATENATION DIV FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM MUL
            PACK SQUARED_DIFFERENCE SUB {COMPARISONS}""".split(),
        slice(None),
    ),
    "DYNAMIC_UPDATE_SLICE": slice(2),
    "PAD": slice(0, 3, 2),
    "PADV2": slice(0, 3, 2),
    "SELECT_V2": slice(1, 3),
}
_INT32_INPUTS = by_operator(
    {
        "0": "EMBEDDING_LOOKUP",
        "1": """ARG_MAX ARG_MIN CUMSUM EXPAND_DIMS GATHER GATHER_ND MEAN PAD PADV2 REDUCE_ALL REDUCE_MAX
            REDUCE_MIN RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_V2 SUM TRANSPOSE""",
        "1 2": "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND",
        "1 2 3": "STRIDED_SLICE",
    }
)
_CONSTANT_INPUTS = by_operator(
    {
        "0": "FILL SPLIT",
        "1": "BROADCAST_TO EXPAND_DIMS PAD PADV2 RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR TRANSPOSE",
        "2": "SPLIT_V",
        "1 2 3": "STRIDED_SLICE",
    }
)
_HIGHEST_RANKS = by_operator(
    {
        "4": "BATCH_TO_SPACE_ND L2_NORMALIZATION SPACE_TO_BATCH_ND STRIDED_SLICE",
        "5": "BATCH_MATMUL BROADCAST_TO PAD PADV2 SLICE TRANSPOSE",
        "8": "SQUEEZE",
        # These never make a RuntimeShape, which holds six sizes.
        "": """ABS ASSIGN_VARIABLE COS EMBEDDING_LOOKUP GATHER GATHER_ND IF LOG LOGICAL_NOT MEAN MIRROR_PAD
            PACK READ_VARIABLE REDUCE_ALL REDUCE_MAX REDUCE_MIN RESHAPE RSQRT SHAPE SIN SPLIT SPLIT_V SQRT
            SQUARE SUM TFLM_DECODE UNPACK WHILE""",
    }
)
_NEED_SCALES = f"""ADD ADD_N BATCH_MATMUL CUMSUM DEQUANTIZE DIV ELU HARD_SWISH L2_NORMALIZATION LEAKY_RELU
    LOG_SOFTMAX LOGISTIC MEAN MUL PRELU QUANTIZE RELU RELU6 RSQRT SOFTMAX SQUARED_DIFFERENCE SUB SUM SVDF TANH
    {COMPARISONS} {LAYERS} {LSTM}"""
_ENCODINGS = {
    "appended": "It reads no constant that lies after the flatbuffer, and computes with what the arena held.",
    "external": "It reads no constant that lies in another file, and computes with what the arena held.",
    "sparse": "It reads a sparse constant as if it were dense.",
}


def _name(tensor: Tensor) -> str:
    return tensor.stored_type.lower()


def _has_kernel(view: StoredNode) -> bool:
    return view.op in KERNELS and (not KERNELS[view.op] or _name(view.x) in KERNELS[view.op])


@TFLM.checks(EVERY_OPERATOR)
def _storage(view: StoredNode) -> Iterator[Issue]:
    for tensor in view.operands:
        if tensor.stored_type in _SIZELESS_TYPES:
            remedy = REQUANTIZE if tensor.quantization else "Keep tensors of this type out of the model."
            yield Issue("type", f"TFLM cannot hold a tensor of the type {_name(tensor)}.", remedy)
        if tensor.encoding in ("blockwise", "multi-axis"):
            summary = f"TFLM has no kernel for weights with {tensor.encoding} scales."
            yield Issue("type", summary, "Quantize the weights with one scale, or one for each channel.")


for _encoding, _summary in _ENCODINGS.items():
    TFLM.is_wrong(EVERY_OPERATOR, _summary, "Write the model with dense constants, inside the flatbuffer.")(
        lambda view, encoding=_encoding: any(x.encoding == encoding for x in view.inputs)
    )


@TFLM.is_wrong(
    EVERY_OPERATOR,
    "It takes a tensor that has scales but no list of zero points for one that is not quantized.",
    "Write the zero points into the file, even if they are 0.",
)
def _lacks_zero_points(view: StoredNode) -> bool:
    # It copies the raw values of any other operator, and adds a bias as it is.
    return view.op in _NEED_SCALES.split() and any(
        x.dtype.itemsize <= 2 and x.quantization and not x.quantization.states_zero_points
        for x in view.operands
    )


@TFLM.checks(EVERY_OPERATOR)
def _types(view: StoredNode) -> Iterator[Issue]:
    if not _has_kernel(view) or is_own_affair(view):
        return
    taken = _name(view.x)
    given = _OUTPUT_TYPES.get(view.op) or _CHANGES_OF_TYPE.get((view.op, taken), (taken,))
    for other in sorted({_name(y) for y in view.outputs}.difference(given)):
        summary = f"TFLM's kernel gives only {', '.join(given)}, not {other}."
        if other == "uint8" and view.y.quantization:
            yield Issue("uint8", summary, REQUANTIZE)
        else:
            yield Issue("type", summary, f"Ask for {given[0]} output when you build the model.")
    if len({_name(x) for x in view.inputs[_VALUE_INPUTS.get(view.op, slice(0))]}) > 1:
        is_hybrid = view.op == "BATCH_MATMUL" and taken == "float32"
        remedy = REQUANTIZE if is_hybrid else "Bring them to one type first, with QUANTIZE or CAST."
        yield Issue("hybrid" if is_hybrid else "type", "TFLM's kernel takes only inputs of one type.", remedy)


@TFLM.checks(" ".join(_INT32_INPUTS))
def _indices(view: StoredNode) -> Iterator[Issue]:
    for position in map(int, _INT32_INPUTS[view.op]):
        if view[position].stored_type != "INT32":
            summary = f"TFLM needs input {position} as int32, not {_name(view[position])}."
            yield Issue("type", summary, "Give the operator int32 indices when you build the model.")


@TFLM.checks(" ".join(_CONSTANT_INPUTS))
def _constants(view: StoredNode) -> Iterator[Issue]:
    for position in map(int, _CONSTANT_INPUTS[view.op]):
        # An empty constant has no buffer, so TFLM takes it for a computed tensor.
        if view[position].data is None or not view[position].size:
            yield Issue("shape", f"TFLM needs input {position} to be a constant.", FIX_SHAPES)


def _rank_issues(view: StoredNode, highest: int, whose: str = "TFLM's") -> Iterator[Issue]:
    if max((tensor.rank for tensor in view.operands), default=0) > highest:
        takes = "asserts that it has" if highest == _MOST_AXES else "takes"
        yield Issue("limit", f"{whose} kernel {takes} at most {highest} dimensions.", FEWER_AXES)


@TFLM.checks(EVERY_OPERATOR)
def _ranks(view: StoredNode) -> Iterator[Issue]:
    is_flat = view.op in ("LOGISTIC", "QUANTIZE") and not view.takes("FLOAT32")
    if view.op == "PRELU" and view.takes("FLOAT32"):
        yield from _rank_issues(view, 4)
    elif view.op in KERNELS and not is_flat:
        for highest in _HIGHEST_RANKS.get(view.op, (_MOST_AXES,)):
            yield from _rank_issues(view, int(highest))


@CMSIS_NN.checks("BATCH_MATMUL MAXIMUM MINIMUM")
def _ranks_in_cmsis_nn(view: StoredNode) -> Iterator[Issue]:
    return _rank_issues(view, 4, "CMSIS-NN's")


@TFLM.refuses(
    EVERY_OPERATOR,
    "TFLM takes an output with an axis of size 0 for a dynamic one.",
    "Leave the empty tensor out of the model.",
    "shape",
)
def _has_an_empty_output(view: StoredNode) -> bool:
    return any(0 in y.shape and y.shape != (0,) for y in view.outputs)


@TFLM.refuses(EVERY_OPERATOR, "TFLM takes only empty intermediate tensors.", "Give them the shape [0].")
def _has_intermediates(view: StoredNode) -> bool:
    return any(view.subgraph.tensors[index].size for index in view.node.intermediates)


@TFLM.refuses(
    _NEED_SCALES.replace(" MUL ", " "),
    "TFLM's kernel takes int8 and int16 only with a scale.",
    "Cast its inputs to float32.",
    "type",
)
@TFLM.is_wrong("MUL", "It gives zeros for int8 or int16 operands that have no scale.", "Cast them to int32.")
def _lacks_a_scale(view: StoredNode) -> bool:
    # A tensor of zeros, to which the converter gives a scale of 0, does no harm as an input.
    return _has_kernel(view) and any(
        x.stored_type in ("INT8", "INT16") and not x.quantization and not _is_harmless_zero(view, x)
        for x in (view.x, *view.inputs[_VALUE_INPUTS.get(view.op, slice(0))], view.y)
    )


def _is_harmless_zero(view: StoredNode, x: Tensor) -> bool:
    return (
        x.has_zero_scale and x is not view.y and view.op not in ("ADD", "ADD_N", "SUB", "SQUARED_DIFFERENCE")
    )


@TFLM.refuses("ABS", "TFLM's kernel takes int8 only with a scale.", "Cast its input to float32.", "type")
def _is_plain_int8(view: StoredNode) -> bool:
    return view.takes("INT8") and not view.x.quantization


@TFLM.refuses(
    "ADD DIV SUB",
    "TFLM's kernel takes int32 only without a scale.",
    "Drop the tensors' quantization.",
    "type",
)
def _is_quantized_int32(view: StoredNode) -> bool:
    return view.takes("INT32") and any(
        x.quantization for x in (view.operands if view.op == "SUB" else view.inputs)
    )


@TFLM.is_wrong(
    f"""ABS ADD ADD_N BATCH_MATMUL CUMSUM DEQUANTIZE DIV ELU HARD_SWISH L2_NORMALIZATION LEAKY_RELU
        LOG_SOFTMAX LOGISTIC MEAN MUL PRELU QUANTIZE REDUCE_MAX REDUCE_MIN RELU RELU6 RSQRT SOFTMAX
        SQUARED_DIFFERENCE SUB SUM SVDF TANH {COMPARISONS} {LSTM}""",
    "It takes the first scale of an operand that has one per channel for them all.",
    "Quantize its operands with one scale each.",
)
def _has_scales_per_channel(view: StoredNode) -> bool:
    return any(is_per_channel(x) and x.dtype.itemsize <= 2 for x in view.operands) or (
        view.op in ("DEQUANTIZE", "QUANTIZE") and is_per_channel(view.x)
    )
