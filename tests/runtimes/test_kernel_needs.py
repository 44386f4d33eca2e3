"""What each of TFLM's kernels takes from the arena on a 32-bit core, so that no figure changes unnoticed."""

import pytest

from onert_py.formats import read_model
from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.tflm.needs.plain import plain_needs
from onert_py.runtimes.tflm.support import KERNELS
from tests.support.models import one_op_model
from tests.support.networks import floats

COMPARISONS = "EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL"
# The bytes of its options and of its data, and which of three float inputs and the output its Prepare opens.
NEEDS = {
    "ABS RELU RSQRT PRELU SignalFramer": (0, 28, "abcy"),
    "ADD": (2, 60, "abcy"),
    "ARG_MAX ARG_MIN SHAPE": (1, 0, ""),
    "ASSIGN_VARIABLE": (0, 0, "b"),
    "AVERAGE_POOL_2D MAX_POOL_2D": (40, 32, "abcy"),
    "BATCH_MATMUL": (3, 16, "abcy"),
    "BATCH_TO_SPACE_ND": (0, 0, "ay"),
    "CALL_ONCE": (4, 8, ""),
    "CAST CUMSUM RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR": (2, 0, "abcy"),
    "CIRCULAR_BUFFER SignalEnergy SignalFilterBankLog SignalWindow": (0, 8, "abcy"),
    "CONCATENATION": (8, 24, "aabcy"),
    "CONV_2D DEPTHWISE_CONV_2D": (28, 56, "abyabcy"),
    "DEPTH_TO_SPACE SPACE_TO_DEPTH": (4, 0, "abcy"),
    "DEQUANTIZE QUANTIZE SignalRfft": (0, 32, "abcy"),
    "DIV": (1, 28, "abcy"),
    "ELU": (0, 256, "abcy"),
    COMPARISONS: (0, 32, "abc"),
    "FLOOR LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM NEG": (0, 0, ""),
    "FULLY_CONNECTED": (5, 48, "abcy"),
    "GATHER": (8, 0, "abcy"),
    "HARD_SWISH SignalDelay": (0, 20, "abcy"),
    "IF": (8, 8, "a"),
    "L2_NORMALIZATION": (1, 4, "abcy"),
    "L2_POOL_2D": (40, 0, "abcy"),
    "LEAKY_RELU": (4, 24, "abcy"),
    "LOGISTIC": (0, 16, "abcy"),
    "MEAN REDUCE_ALL REDUCE_MAX REDUCE_MIN SUM": (1, 44, "abcyabc"),
    "MIRROR_PAD": (1, 20, "abcy"),
    "MUL": (1, 36, "abcy"),
    "PACK UNPACK": (8, 0, ""),
    "PAD PADV2": (0, 56, "abcy"),
    "READ_VARIABLE": (0, 0, "a"),
    "RELU6": (0, 8, "a"),
    "RESHAPE": (36, 0, "ay"),
    "SELECT_V2": (0, 1, "abcy"),
    "SOFTMAX": (4, 56, "abcy"),
    "SPACE_TO_BATCH_ND": (0, 4, "ay"),
    "SPLIT": (4, 0, "a"),
    "SPLIT_V": (4, 0, "c"),
    "SQUARED_DIFFERENCE": (0, 112, "abcy"),
    "SQUEEZE": (36, 0, "abcy"),
    "STRIDED_SLICE": (24, 84, "abcy"),
    "SUB": (2, 52, "abcy"),
    "SVDF": (8, 36, "abcy"),
    "SignalFilterBank SignalStacker": (0, 36, "abcy"),
    "SignalFilterBankSpectralSubtraction": (0, 44, "abcy"),
    "SignalIrfft SignalOverlapAdd": (0, 24, "abcy"),
    "SignalPCAN": (0, 4, "abcy"),
    "TANH": (0, 16, "aabcy"),
    "TFLite_Detection_PostProcess": (0, 112, "abc"),
    "TRANSPOSE_CONV": (16, 72, "cby"),
    "UNIDIRECTIONAL_SEQUENCE_LSTM": (16, 688, "abcy"),
    "VAR_HANDLE": (8, 4, ""),
    "WHILE": (8, 8, ""),
    "ethos-u": (0, 12, "a"),
}
BY_OPERATOR = {op: needs for ops, needs in NEEDS.items() for op in ops.split()}


@pytest.mark.parametrize("op", sorted({*KERNELS, *BY_OPERATOR}))
def test_a_kernels_structs_and_open_tensors(op):
    (subgraph,) = read_model(one_op_model(op, [floats(1), floats(1), floats(1)], floats(1))).subgraphs

    needs = plain_needs(StoredNode(subgraph, subgraph.nodes[0]))

    opened = "".join("abcy"[tensor.index] for tensor in needs.opened)
    assert (needs.options, sum(needs.initial), opened) == BY_OPERATOR.get(op, (0, 0, "abcy"))
