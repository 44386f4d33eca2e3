"""The sizes of TFLM's structs, and what a kernel needs if they are all that it allocates."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from onert_py.graph import Tensor
from onert_py.runtimes.stored_node import StoredNode

WORD = 4
"""The bytes of an int, and of a pointer."""


@dataclass
class Needs:
    """Sizes are in bytes, in the order asked for."""

    options: int
    """Its parsed options."""
    initial: list[int]
    """What its Init keeps."""
    opened: list[Tensor]
    """Each gets a temporary struct for as long as its Prepare runs, however soon that closes it."""
    prepared: list[int] = field(default_factory=list)
    """What its Prepare keeps."""
    scratch: list[int] = field(default_factory=list)


Amendment: TypeAlias = Callable[[StoredNode, Needs], None]


def _by_operator(groups: dict[int, str]) -> dict[str, int]:
    return {op: size for size, ops in groups.items() for op in ops.split()}


_REDUCTIONS = "MEAN REDUCE_ALL REDUCE_MAX REDUCE_MIN SUM"
_OPTIONS = _by_operator(
    {
        1: f"ARG_MAX ARG_MIN DIV L2_NORMALIZATION MIRROR_PAD MUL SHAPE {_REDUCTIONS}",
        2: "ADD CAST CUMSUM RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR SUB",
        3: "BATCH_MATMUL",
        4: "CALL_ONCE DEPTH_TO_SPACE LEAKY_RELU SOFTMAX SPACE_TO_DEPTH SPLIT SPLIT_V",
        5: "FULLY_CONNECTED",
        8: "CONCATENATION GATHER IF PACK SVDF UNPACK VAR_HANDLE WHILE",
        16: "TRANSPOSE_CONV UNIDIRECTIONAL_SEQUENCE_LSTM",
        24: "STRIDED_SLICE",
        28: "CONV_2D DEPTHWISE_CONV_2D",
        36: "RESHAPE SQUEEZE",
        40: "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D",
    }
)
_DATA = _by_operator(
    {
        1: "SELECT_V2",
        4: "L2_NORMALIZATION SPACE_TO_BATCH_ND SignalPCAN VAR_HANDLE",
        8: "CALL_ONCE CIRCULAR_BUFFER IF RELU6 SignalEnergy SignalFilterBankLog SignalWindow WHILE",
        12: "ethos-u",
        16: "BATCH_MATMUL LOGISTIC TANH",
        20: "HARD_SWISH MIRROR_PAD SignalDelay",
        24: "CONCATENATION LEAKY_RELU SignalIrfft SignalOverlapAdd",
        28: "ABS DIV PRELU RELU RSQRT SignalFramer",
        32: """AVERAGE_POOL_2D DEQUANTIZE EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL MAX_POOL_2D NOT_EQUAL
            QUANTIZE SignalRfft""",
        36: "MUL SVDF SignalFilterBank SignalStacker",
        44: f"SignalFilterBankSpectralSubtraction {_REDUCTIONS}",
        48: "FULLY_CONNECTED",
        52: "SUB",
        56: "CONV_2D DEPTHWISE_CONV_2D PAD PADV2 SOFTMAX",
        60: "ADD",
        72: "TRANSPOSE_CONV",
        84: "STRIDED_SLICE",
        112: "SQUARED_DIFFERENCE TFLite_Detection_PostProcess",
        256: "ELU",
        688: "UNIDIRECTIONAL_SEQUENCE_LSTM",
    }
)

# The kernels whose Prepare does not open each operand once.
_OPENED: dict[str, Callable[[StoredNode], list[Tensor]]] = {
    """ARG_MAX ARG_MIN CALL_ONCE FLOOR LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM NEG PACK SHAPE UNPACK
        VAR_HANDLE WHILE""": lambda view: [],
    "IF READ_VARIABLE RELU6 SPLIT ethos-u": lambda view: [view[0]],
    "ASSIGN_VARIABLE": lambda view: [view[1]],
    "SPLIT_V": lambda view: [view[2]],
    "EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL TFLite_Detection_PostProcess": lambda view: (
        view.inputs
    ),
    "BATCH_TO_SPACE_ND RESHAPE SPACE_TO_BATCH_ND": lambda view: [view.x, view.y],
    "CONCATENATION TANH": lambda view: [view.x, *view.operands],
    "CONV_2D DEPTHWISE_CONV_2D": lambda view: [view.x, view[1], view.y, *view.operands],
    "TRANSPOSE_CONV": lambda view: (
        [view.x, view[1], view.y] + ([] if view.takes("FLOAT32") else view.operands[1:])
    ),
    _REDUCTIONS: lambda view: [*view.operands, *(view.operands if view.takes("INT8") else view.inputs)],
}
_OPENED = {op: opened for ops, opened in _OPENED.items() for op in ops.split()}


def plain_needs(view: StoredNode) -> Needs:
    return Needs(
        options=_OPTIONS.get(view.op, 0),
        initial=[_DATA[view.op]] if view.op in _DATA else [],
        opened=list(_OPENED[view.op](view) if view.op in _OPENED else view.operands),
    )


def size_along(tensor: Tensor, axis: int) -> int:
    """0 if it has no such axis."""
    return tensor.shape[axis] if -tensor.rank <= axis < tensor.rank else 0


def count_option(view: StoredNode, name: str) -> int:
    """A custom operator's option, which may hold anything."""
    value = view.options.custom(name)
    return max(value, 0) if isinstance(value, int) else 0
