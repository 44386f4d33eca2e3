"""The operators that TFLM has, and the types of data that each takes. rules/ has the finer conditions."""

from collections.abc import Iterator

from onert_py.graph import Node, Subgraph
from onert_py.runtimes.findings import Issue, by_operator, kernel_issues
from onert_py.runtimes.stored_node import StoredNode

KERNELS = by_operator(
    {
        "": """ASSIGN_VARIABLE BROADCAST_TO CALL_ONCE IF READ_VARIABLE RESHAPE SHAPE SQUEEZE VAR_HANDLE WHILE
            SignalDelay SignalEnergy SignalFftAutoScale SignalFilterBank SignalFilterBankLog
            SignalFilterBankSpectralSubtraction SignalFilterBankSquareRoot SignalFramer SignalIrfft
            SignalOverlapAdd SignalPCAN SignalRfft SignalStacker SignalWindow TFLM_DECODE ethos-u""",
        "bool": "LOGICAL_AND LOGICAL_NOT LOGICAL_OR REDUCE_ALL",
        "int8": "CIRCULAR_BUFFER",
        "int32 int64": "BROADCAST_ARGS",
        "int8 int16 uint8": "DEQUANTIZE",
        "float32": """CEIL COS EXP FLOOR FLOOR_DIV FLOOR_MOD L2_POOL_2D LOG NEG ROUND SIN SQRT
            SQUARE TFLite_Detection_PostProcess""",
        "float32 int8": """ADD_N ARG_MAX ARG_MIN BATCH_TO_SPACE_ND CUMSUM DEPTH_TO_SPACE ELU EMBEDDING_LOOKUP
            GATHER GATHER_ND HARD_SWISH L2_NORMALIZATION LOG_SOFTMAX MIRROR_PAD REDUCE_MAX REDUCE_MIN
            RESIZE_BILINEAR RSQRT SPACE_TO_BATCH_ND SPACE_TO_DEPTH SVDF""",
        "float32 int8 int16": """ABS AVERAGE_POOL_2D BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D EXPAND_DIMS
            FULLY_CONNECTED LEAKY_RELU LOGISTIC MAX_POOL_2D MEAN PRELU RELU RELU6 RESIZE_NEAREST_NEIGHBOR
            SELECT_V2 SOFTMAX SUM TANH TRANSPOSE TRANSPOSE_CONV UNIDIRECTIONAL_SEQUENCE_LSTM""",
        "float32 int8 int32": "DIV FILL",
        "float32 int8 int16 int32": """ADD DYNAMIC_UPDATE_SLICE MUL PAD PADV2 SPLIT SPLIT_V SQUARED_DIFFERENCE
            SUB UNPACK""",
        "float32 int8 int32 int64": "GREATER_EQUAL LESS LESS_EQUAL ZEROS_LIKE",
        "float32 int8 int32 int64 bool": "EQUAL NOT_EQUAL",
        "float32 int8 int16 int32 bool": "SLICE STRIDED_SLICE",
        "float32 int8 int16 int32 int64": "GREATER MAXIMUM MINIMUM PACK",
        "float32 int8 int16 int32 uint8": "QUANTIZE",
        "float32 int8 int16 int32 int64 bool": "CONCATENATION",
        "float32 int8 int16 int32 uint32 bool": "CAST",
        "float32 int8 int16 int32 int64 uint8 bool": "REVERSE_V2",
    }
)

RESIZING = ("DEPTH_TO_SPACE", "GATHER", "GATHER_ND", "L2_POOL_2D", "SPACE_TO_DEPTH")
"""The kernels that give their output the size that it needs. The others trust the file."""

MIND_ONLY_SIZES = frozenset(
    """ABS ADD_N COS DYNAMIC_UPDATE_SLICE GATHER IF LOG LOGICAL_NOT MEAN READ_VARIABLE REDUCE_ALL REDUCE_MAX
    REDUCE_MIN RESHAPE REVERSE_V2 RSQRT SIN SLICE SQRT SQUARE SUM TFLite_Detection_PostProcess UNPACK
    WHILE""".split()  # noqa: SIM905
)
"""The kernels that do not look at the axes of their output."""

_FOR_AN_NPU = Issue(
    "operator",
    "Vela has compiled it for an Ethos-U NPU. Only a build of TFLM with that NPU's driver has this kernel.",
    "Build TFLM with CO_PROCESSOR=ethos_u, for the NPU that Vela was given. Without one, use Vela's input.",
)


def node_issues(subgraph: Subgraph, node: Node) -> Iterator[Issue]:
    if node.op == "ethos-u":
        yield _FOR_AN_NPU
    yield from kernel_issues("TFLM", KERNELS, subgraph, node)


def is_own_affair(view: StoredNode) -> bool:
    """Whether the operator alone knows how the types of its outputs follow from those of its inputs."""
    return view.node.is_custom or view.op in ("IF", "READ_VARIABLE", "VAR_HANDLE", "WHILE")
