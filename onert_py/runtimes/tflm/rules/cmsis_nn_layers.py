"""The geometry that CMSIS-NN's convolutions and dense layers get wrong."""

from onert_py.graph import Padding
from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.tflm.needs.cmsis_nn import is_dilated, is_reversed_convolution
from onert_py.runtimes.tflm.rules import (
    CMSIS_NN,
    FEWER_AXES,
    OWN_ACTIVATION,
)
from onert_py.runtimes.tflm.rules.elementwise import activation_matters
from onert_py.runtimes.tflm.rules.layers import INT8_WEIGHTS, ZERO_BIAS


@CMSIS_NN.refuses("FULLY_CONNECTED", "CMSIS-NN's kernel gives 2 to 4 dimensions.", FEWER_AXES)
def _has_another_output_rank(view: StoredNode) -> bool:
    return not 2 <= view.y.rank <= 4


@CMSIS_NN.is_wrong(
    "CONV_2D",
    "With int16 activations or int4 weights it ignores groups.",
    "Split the input, convolve each group, and concatenate. Or quantize the layer to int8.",
)
def _ignores_groups(view: StoredNode) -> bool:
    return (view.takes("INT16") or view[1].stored_type == "INT4") and view.x.shape[3] != view[1].shape[3]


@CMSIS_NN.is_wrong(
    "DEPTHWISE_CONV_2D",
    "It misreads int4 weights with an odd number of input channels, if the multiplier is above 1, "
    "or if it pads and has a batch or a dilation.",
    INT8_WEIGHTS,
)
def _reads_the_wrong_nibbles(view: StoredNode) -> bool:
    (batch, height, width, channels), (_, rows, columns, outputs) = view.x.shape, view[1].shape
    if view[1].stored_type != "INT4" or channels % 2 == 0 or rows * columns == 1:
        return False
    options = view.options
    is_cut = any(
        (positions - 1) * stride + (taps - 1) * dilation >= size
        for size, positions, taps, stride, dilation in (
            (height, view.y.shape[1], rows, options.stride_h, options.dilation_h_factor),
            (width, view.y.shape[2], columns, options.stride_w, options.dilation_w_factor),
        )
    )
    return outputs > channels or (is_cut and (batch > 1 or is_dilated(view)))


@CMSIS_NN.is_wrong(
    "CONV_2D",
    "On int16 with no bias it sums in 32 bits and rounds twice, so a quantized value can be one step off.",
    "Give it an int64 bias of zeros, or allow one step of difference.",
    is_minor=True,
)
def _sums_int16_in_32_bits(view: StoredNode) -> bool:
    return view.takes("INT16") and not view.has(2)


@CMSIS_NN.refuses("TRANSPOSE_CONV", "With int16, CMSIS-NN's kernel reads a bias that is absent.", ZERO_BIAS)
def _is_int16_without_bias(view: StoredNode) -> bool:
    return view.takes("INT16") and not view.has(3)


@CMSIS_NN.is_wrong("TRANSPOSE_CONV", "It ignores the fused activation of a quantized layer.", OWN_ACTIVATION)
def _drops_its_activation(view: StoredNode) -> bool:
    return view.takes("INT8", "INT16") and activation_matters(view)


@CMSIS_NN.is_wrong(
    "TRANSPOSE_CONV",
    "On int8 it overruns its scratch if the stride across exceeds the stride down and the filter's width.",
    "Widen the filter with zeros to the stride across.",
)
def _overruns_its_scratch(view: StoredNode) -> bool:
    is_wide = view.options.stride_w > max(view.options.stride_h, view[1].shape[2])
    return view.takes("INT8") and is_wide and not is_reversed_convolution(view)


@CMSIS_NN.is_wrong(
    "TRANSPOSE_CONV",
    "On int8 it misplaces rows unless the top padding is a multiple of the stride, which it is not for "
    "4 taps at a stride of 2, or if the output has an unusual size. It is safe with over 16 input channels "
    "at strides up to 2.",
    "Use VALID padding, with a filter no smaller than the stride, and crop the output with SLICE.",
)
def _misplaces_rows(view: StoredNode) -> bool:
    if not view.takes("INT8") or is_reversed_convolution(view):
        return False
    (rows, columns), stride = view.x.shape[1:3], view.options.stride_h
    top, covered_rows = _spread(view, rows, view[1].shape[1], stride, view.y.shape[1])
    left, covered_columns = _spread(view, columns, view[1].shape[2], view.options.stride_w, view.y.shape[2])
    # It gives `stride` rows for each row of its input past the padding, and then what is left in its buffer.
    gives_each_row = top % stride == 0 and top <= rows * stride <= top + view.y.shape[1] <= covered_rows
    return not gives_each_row or left + view.y.shape[2] > covered_columns


def _spread(view: StoredNode, size: int, taps: int, stride: int, wanted: int) -> tuple[int, int]:
    """Along one axis: the padding before the output, and how far the kernel's buffer reaches."""
    overhang = (-(-wanted // stride) - 1) * stride + taps - wanted
    padding = max(overhang, 0) // 2 if view.options.padding == Padding.SAME else 0
    return padding, (size - 1) * stride + max(taps, stride)


@CMSIS_NN.is_wrong(
    "CONV_2D", "With groups and no bias, it reads biases from the first bytes of memory.", ZERO_BIAS
)
def _has_groups_without_bias(view: StoredNode) -> bool:
    return view.takes("INT8") and view.x.shape[3] != view[1].shape[3] and not view.has(2)
