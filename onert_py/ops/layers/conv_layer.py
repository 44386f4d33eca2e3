"""A 2-D convolution of any kind, checked and measured, as a step in each number format."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np

from onert_py.base.arrays import INT16, Array, DType
from onert_py.base.records import record
from onert_py.graph import Options, Tensor
from onert_py.graph.step import Step
from onert_py.graph.windows import Axis
from onert_py.kernel_data import ConvQuant, FloatConv2D
from onert_py.ops.fused_activation import float_range, quantized_range
from onert_py.ops.layers import weighted_sums as sums
from onert_py.ops.layers.hybrid import weight_format

ConvParams: TypeAlias = ConvQuant | FloatConv2D
_Kernel: TypeAlias = Callable[..., None]
_Params = TypeVar("_Params", ConvQuant, FloatConv2D)
_MakeMatrix: TypeAlias = Callable[[_Params, Array, Array | None], object]


@record(kw_only=True)
class ConvNode:
    options: Options
    x: Tensor
    weights: Tensor
    bias: Tensor | None
    y: Tensor
    macs: int
    rows: Axis
    columns: Axis
    other_work: int = 0
    channel_axis: int = 0
    """The axis of `weights` that holds the output channels: 3 if the layer is depthwise."""
    float32_products: bool = False

    def float_step(self, kernel: _Kernel) -> Step:
        return self._step(kernel, self._float_params(), lambda _, *weights: sums.float_matrix(*weights))

    def hybrid_step(self, kernel: _Kernel, asymmetric: bool) -> Step:
        form = weight_format(self.options, self.weights, self.channel_axis, asymmetric)
        return self._step(kernel, self._float_params(), lambda _, *weights: form.matrix(*weights))

    def quantized_step(self, kernel: _Kernel, wide: bool, centres_input: bool = False) -> Step:
        """Unless the kernel itself `centres_input`, the input's zero point is folded into the bias."""
        wide = wide and sums.suits_wide_accumulator(self.x, self.weights, self.y)
        matrix = partial(_integer_matrix, self.x.dtype, centres_input)
        return self._step(kernel, self._quantized_params(wide), matrix)

    def _step(self, kernel: _Kernel, params: _Params, make_matrix: _MakeMatrix[_Params]) -> Step[_Params]:
        prepare = partial(_reshape_weights, self.channel_axis, make_matrix)
        inputs, work = (self.x, self.weights, self.bias), self.other_work
        return Step(kernel, params, inputs, (self.y,), self.macs, prepare=prepare, other_work=work)

    def _geometry(self) -> dict[str, int]:
        return {
            "pad_h": self.rows.pad,
            "pad_w": self.columns.pad,
            "stride_w": self.columns.stride,
            "stride_h": self.rows.stride,
            "dilation_width_factor": self.columns.dilation,
            "dilation_height_factor": self.rows.dilation,
            # The option of this name is stale in some files; the shapes decide.
            "depth_multiplier": self.y.shape[3] // self.x.shape[3] if self.channel_axis == 3 else 1,
            "filter_h": self.rows.taps,
            "filter_w": self.columns.taps,
        }

    def _float_params(self) -> FloatConv2D:
        low, high = float_range(self.options.fused_activation_function)
        return FloatConv2D(**self._geometry(), activation_min=low, activation_max=high)

    def _quantized_params(self, wide: bool) -> ConvQuant:
        scales, weights_offsets = sums.channel_quantization(self.weights, self.channel_axis)
        multipliers, shifts = sums.output_multipliers(self.x, scales, self.y, wide, self.float32_products)
        low, high = quantized_range(self.options.fused_activation_function, self.y)
        depth = self.weights.size // self.y.shape[3]
        return ConvQuant(
            **self._geometry(),
            stride_width=self.columns.stride,
            stride_height=self.rows.stride,
            input_offset=-self.x.zero_point,
            weights_offset=int(weights_offsets[0]),
            output_multiplier=int(multipliers[0]),
            output_shift=int(shifts[0]),
            output_offset=self.y.zero_point,
            quantized_activation_min=low,
            quantized_activation_max=high,
            per_channel_output_multiplier=multipliers,
            per_channel_output_shift=shifts,
            per_channel_weights_offset=weights_offsets,
            wide_accumulator=wide,
            precise_multiplier=self.weights.dtype == INT16,
            saturates=sums.can_wrap(self.x, self.weights, self.bias, self.channel_axis, depth, shifts, wide),
        )


def _integer_matrix(
    input_type: DType, centres_input: bool, params: ConvQuant, rows: Array, bias: Array | None
) -> sums.WeightMatrix:
    folded = replace(params, input_offset=0) if centres_input else params
    return sums.integer_matrix(folded, rows, bias, input_type)


def _reshape_weights(
    channel_axis: int, make_matrix: _MakeMatrix[_Params], params: _Params, weights: Array, bias: Array | None
) -> tuple[object]:
    rows = np.moveaxis(weights, channel_axis, 0).reshape(weights.shape[channel_axis], -1)
    return (make_matrix(params, rows, bias),)
