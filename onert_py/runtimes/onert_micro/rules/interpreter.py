"""The limits of onert-micro's interpreter, which hold for any operator."""

from collections.abc import Iterator

from onert_py.graph import Activation
from onert_py.runtimes.findings import REQUANTIZE, Issue
from onert_py.runtimes.onert_micro.rules import ONERT_MICRO
from onert_py.runtimes.onert_micro.support import KERNELS
from onert_py.runtimes.rulebook import EVERY_OPERATOR
from onert_py.runtimes.stored_node import COMPARISONS, StoredNode, is_per_channel

MOST_INPUTS, MOST_OUTPUTS, HIGHEST_RANK = 6, 5, 6

_SAME_SHAPE = """ABS CAST CEIL COS DEQUANTIZE ELU EXP FLOOR L2_NORMALIZATION LEAKY_RELU LOG LOGICAL_NOT
    LOGISTIC LOG_SOFTMAX NEG QUANTIZE RELU RELU6 ROUND RSQRT SIN SQRT SQUARE TANH ZEROS_LIKE"""
_FUSING = """ADD AVERAGE_POOL_2D CONV_2D DEPTHWISE_CONV_2D DIV FULLY_CONNECTED L2_POOL_2D MAX_POOL_2D MUL SUB
    TRANSPOSE_CONV"""
_IN_PLACE = """ABS ADD CEIL ELU EXP EXPAND_DIMS LEAKY_RELU LOG LOGISTIC MUL RELU RELU6 RESHAPE ROUND SUB TANH
    ZEROS_LIKE"""
_CHANGING_TYPE = ("ARG_MAX", "ARG_MIN", "CAST", "DEQUANTIZE", "QUANTIZE", "SHAPE", "WHILE")
_INDEX_POSITIONS = {
    **dict.fromkeys(("ARG_MAX", "ARG_MIN", "GATHER", "GATHER_ND", "PAD", "TRANSPOSE"), (1,)),
    **dict.fromkeys(("MEAN", "REDUCE_MAX", "REDUCE_PROD", "SUM"), (1,)),
    **dict.fromkeys(("BATCH_TO_SPACE_ND", "SLICE", "SPACE_TO_BATCH_ND", "SPLIT_V"), (1, 2)),
    "SPLIT": (0,),
    "STRIDED_SLICE": (1, 2, 3),
}


@ONERT_MICRO.checks(" ".join(KERNELS))
def _operand_issues(view: StoredNode) -> Iterator[Issue]:
    if len(view.node.inputs) > MOST_INPUTS or len(view.outputs) > MOST_OUTPUTS:
        summary = f"onert-micro holds at most {MOST_INPUTS} inputs and {MOST_OUTPUTS} outputs of an operator."
        yield Issue("limit", summary, "Do its work in several rounds.")
    if any(tensor.rank > HIGHEST_RANK for tensor in view.operands):
        summary = f"onert-micro's shapes have at most {HIGHEST_RANK} dimensions."
        yield Issue("limit", summary, "Merge neighbouring dimensions.")
    if any(view[position].stored_type != "INT32" for position in _INDEX_POSITIONS.get(view.op, ())):
        yield Issue("type", "onert-micro takes only int32 for axes and indices.", "Make them int32.")


@ONERT_MICRO.is_wrong(
    EVERY_OPERATOR,
    "It reads only plain constants inside the flatbuffer: none that is sparse, compressed or kept elsewhere.",
    "Write the model with dense constants, inside the flatbuffer.",
)
def _has_an_encoded_constant(view: StoredNode) -> bool:
    return any(x.encoding for x in view.inputs)


@ONERT_MICRO.refuses(
    " ".join(op for op in KERNELS if op not in _CHANGING_TYPE),
    "onert-micro's kernel takes and gives values of one type.",
    "Bring them to one type first.",
    kind="type",
)
def _mixes_types(view: StoredNode) -> bool:
    values = [view[position] for position in view.value_positions]
    return (
        len({x.stored_type for x in (*values, *([] if view.op in COMPARISONS.split() else view.outputs))}) > 1
    )


@ONERT_MICRO.is_wrong(
    " ".join(op for op in KERNELS if op != "WHILE"),
    "It takes one scale for a tensor of values that has one per channel, or refuses it.",
    "Quantize it with one scale.",
)
def _has_scales_per_channel(view: StoredNode) -> bool:
    values = (*(view[position] for position in view.value_positions), *view.outputs)
    return any(is_per_channel(x) and x.dtype.itemsize == 1 for x in values)


@ONERT_MICRO.refuses(
    " ".join(op for op in KERNELS if op != "SVDF"),
    "onert-micro gives a variable tensor no memory.",
    "Pass the state in and out of the model yourself.",
)
def _has_a_variable(view: StoredNode) -> bool:
    return any(x.is_variable for x in view.operands)


@ONERT_MICRO.refuses(
    EVERY_OPERATOR, "onert-micro cannot allocate a tensor with no elements.", "Take the empty tensor out."
)
def _has_empty_activation(view: StoredNode) -> bool:
    fed = [x for x in view.inputs if x.index in view.subgraph.inputs]
    return not all(tensor.size for tensor in (*fed, *view.outputs))


@ONERT_MICRO.refuses(
    f"{_FUSING} CONCATENATION GATHER PACK SOFTMAX SPACE_TO_DEPTH SPLIT STRIDED_SLICE UNPACK",
    "It has no options table, and onert-micro reads one through a null pointer.",
    "Write the file again with a tool that gives every operator its options.",
    kind="format",
)
def _lacks_options(view: StoredNode) -> bool:
    return not view.options.given.keys() - {"quantizes_hybrid_input"}


@ONERT_MICRO.refuses(
    _FUSING, "onert-micro fuses only the ReLU family.", "Apply the activation as its own operator."
)
def _fuses_a_curve(view: StoredNode) -> bool:
    return bool(view.options.fused_activation_function > Activation.RELU6)


@ONERT_MICRO.refuses(
    _SAME_SHAPE,
    "The file gives its input and output different shapes, which onert-micro refuses.",
    "Give the output the input's shape.",
    kind="shape",
)
def _changes_shape(view: StoredNode) -> bool:
    return (view.x.shape or (1,)) != (view.y.shape or (1,))


@ONERT_MICRO.refuses(
    """ADD AVERAGE_POOL_2D CONCATENATION GATHER LEAKY_RELU LESS LOGISTIC MAX_POOL_2D MEAN MUL PAD REDUCE_MAX
    REDUCE_PROD RELU RELU6 SQUARED_DIFFERENCE SUB SUM ZEROS_LIKE""",
    "onert-micro takes 8-bit tensors only with a scale.",
    REQUANTIZE,
    kind="type",
)
def _lacks_scale(view: StoredNode) -> bool:
    return any(x.stored_type in ("INT8", "UINT8") and x.quantization is None for x in view.operands)


@ONERT_MICRO.refuses(
    _IN_PLACE,
    "All its inputs are constants, and onert-micro aborts when it looks for one to overwrite.",
    "Store its result as a constant.",
)
def _has_nothing_to_overwrite(view: StoredNode) -> bool:
    return all(x.data is not None for x in view.inputs)


@ONERT_MICRO.is_wrong(
    "ADD MUL SUB",
    "It writes its output over its first computed input, although that one is broadcast, and so too small.",
    "Give that input fewer dimensions than the output, or put the larger input first.",
)
def _overwrites_a_smaller_input(view: StoredNode) -> bool:
    computed = [x for x in view.inputs if x.data is None]
    if not computed or computed[0].size >= view.y.size or any(x.rank != view.y.rank for x in computed):
        return False
    reads = [index for node in view.subgraph.nodes for index in node.inputs]
    return all(
        reads.count(x.index) <= 1 and x.index not in view.subgraph.outputs for x in (*computed, view.y)
    )


@ONERT_MICRO.is_wrong(
    "WHILE",
    "It copies four bytes for each element that the loop carries, whatever the type.",
    "Carry only float32 and int32 tensors.",
)
def _carries_other_widths(view: StoredNode) -> bool:
    return any(x.dtype.itemsize != 4 for x in view.inputs)
