"""What the CMSIS-NN kernels allocate, where that is not what the reference kernels do."""

import math

from onert_py.base.arrays import round_up
from onert_py.graph import Padding
from onert_py.runtimes.stored_node import StoredNode, is_per_channel
from onert_py.runtimes.tflm.needs import reference
from onert_py.runtimes.tflm.needs.plain import WORD, Amendment, Needs, size_along


def paddings(view: StoredNode) -> tuple[int, int]:
    """Before a convolution's first row, and before its first column."""
    options = view.options

    def along(axis: int, stride: int, dilation: int) -> int:
        reach = (size_along(view[1], axis) - 1) * dilation + 1
        return max((size_along(view.y, axis) - 1) * stride + reach - size_along(view.x, axis), 0) // 2

    if options.padding != Padding.SAME:
        return 0, 0
    return (
        along(1, options.stride_h, options.dilation_h_factor),
        along(2, options.stride_w, options.dilation_w_factor),
    )


def is_dilated(view: StoredNode) -> bool:
    return (view.options.dilation_h_factor, view.options.dilation_w_factor) != (1, 1)


def is_reversed_convolution(view: StoredNode) -> bool:
    """Whether a transposed convolution runs as an ordinary one, with its filter turned round."""
    return size_along(view.x, 3) > 16 and max(view.options.stride_h, view.options.stride_w) <= 2


def _window(view: StoredNode) -> int:
    return math.prod(view[1].shape[1:3]) * size_along(view.x, 3)


def _two_columns(view: StoredNode) -> int:
    """Two windows, widened to int16."""
    return 4 * (round_up(_window(view), 4) if view.takes("INT8") else _window(view))


def _convolution(view: StoredNode, needs: Needs) -> None:
    needs.initial = [60]
    if not view.takes("FLOAT32"):
        needs.prepared = reference.multipliers(view)
        is_pointwise = view[1].shape[1:] == (1, 1, size_along(view.x, 3)) and not is_dilated(view)
        needs.scratch = [] if is_pointwise and view.takes("INT8") else [_two_columns(view)]


def _depthwise(view: StoredNode, needs: Needs) -> None:
    needs.initial = [60]
    if not view.takes("FLOAT32"):
        needs.prepared = reference.multipliers(view)
    is_plain = view.x.shape[::3] == (1, size_along(view.y, 3)) and not is_dilated(view)
    is_3x3 = view[1].stored_type == "INT8" and view[1].shape[1:3] == (3, 3) and max(paddings(view)) <= 1
    if view.takes("INT8") and is_plain and not is_3x3:
        needs.scratch = [2 * _window(view)]


def runs_as_convolution(view: StoredNode) -> bool:
    """Whether a dense layer runs as a 1x1 convolution, which wants a multiplier for each channel."""
    is_int8 = view.takes("INT8") and view[1].stored_type == "INT8"
    return is_int8 and view.y.rank > 2 and size_along(view[1], -1) % 4 == 0


def _dense(view: StoredNode, needs: Needs) -> None:
    reference.dense(view, needs)
    needs.initial = [72]
    repeats_its_multiplier = runs_as_convolution(view) and not is_per_channel(view[1])
    needs.scratch = [2 * WORD * size_along(view.y, -1)] if repeats_its_multiplier else []


def _transposed_convolution(view: StoredNode, needs: Needs) -> None:
    reference.transposed_convolution(view, needs)
    needs.initial = [76]
    if view.takes("INT8") and is_reversed_convolution(view):
        needs.scratch = [_two_columns(view), view[1].size]
    elif view.takes("INT8"):
        stride_h, stride_w = max(view.options.stride_h, 0), max(view.options.stride_w, 0)
        # It is the stride down the image that the library takes here, though this is a width.
        width = max(size_along(view.x, 2) - 1, 0) * stride_w + max(size_along(view[1], 2), stride_h)
        needs.scratch = [WORD * size_along(view.y, 3) * width * max(size_along(view[1], 1), stride_h), 0]


def _pool(view: StoredNode, needs: Needs) -> None:
    needs.initial = [36]
    if view.op == "AVERAGE_POOL_2D":
        needs.opened *= 2
        needs.scratch = [] if view.takes("FLOAT32") else [WORD * size_along(view.x, 3)]


def _lstm(view: StoredNode, needs: Needs) -> None:
    reference.lstm(view, needs)
    needs.initial = [912]
    if not view.takes("FLOAT32"):
        # The sums of each matrix's rows, as wide as the biases.
        needs.prepared = [(4 if view.takes("INT8") else 8) * size_along(view[18], 1)] * 8
        del needs.scratch[3:]


def _with_data(size: int, amend: Amendment) -> Amendment:
    def amended(view: StoredNode, needs: Needs) -> None:
        amend(view, needs)
        needs.initial = [size]

    return amended


KERNELS: dict[str, Amendment] = {
    "AVERAGE_POOL_2D": _pool,
    "BATCH_MATMUL": _with_data(36, reference.batch_matmul),
    "CONV_2D": _convolution,
    "DEPTHWISE_CONV_2D": _depthwise,
    "FULLY_CONNECTED": _dense,
    "MAX_POOL_2D": _pool,
    "SOFTMAX": _with_data(64, reference.softmax),
    "SVDF": _with_data(40, reference.svdf),
    "TRANSPOSE_CONV": _transposed_convolution,
    "UNIDIRECTIONAL_SEQUENCE_LSTM": _lstm,
}
