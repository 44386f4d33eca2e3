"""A 2-D convolution of any kind, checked and measured, as a step in each number format."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from onert_py.base.arrays import INT16, Array, DType
from onert_py.base.records import record
from onert_py.graph import Options, Tensor
from onert_py.graph.step import Step
from onert_py.kernel_data import ConvQuant, FloatConv2D
from onert_py.ops.fused_activation import float_range, quantized_range
from onert_py.ops.layers import weighted_sums as sums
from onert_py.ops.layers.hybrid import weight_format

ConvParams: TypeAlias = ConvQuant | FloatConv2D
_Kernel: TypeAlias = Callable[..., None]
_MakeMatrix: TypeAlias = Callable[[Any, Array, Array | None], object]


@record(kw_only=True)
class ConvLayer:
    options: Options
    x: Tensor
    weights: Tensor
    bias: Tensor | None
    y: Tensor
    macs: int
    pads: tuple[int, int]
    dilations: tuple[int, int] = (1, 1)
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

    def _step(self, kernel: _Kernel, params: ConvParams, make_matrix: _MakeMatrix) -> Step:
        prepare = partial(_reshape_weights, self.channel_axis, make_matrix)
        inputs, work = (self.x, self.weights, self.bias), self.other_work
        return Step(kernel, params, inputs, (self.y,), self.macs, prepare=prepare, other_work=work)

    def _geometry(self) -> dict[str, Any]:
        return {
            "pad_h": self.pads[0],
            "pad_w": self.pads[1],
            "stride_w": self.options.stride_w,
            "stride_h": self.options.stride_h,
            "dilation_width_factor": self.dilations[1],
            "dilation_height_factor": self.dilations[0],
            # The option of this name is stale in some files; the shapes decide.
            "depth_multiplier": self.y.shape[3] // self.x.shape[3] if self.channel_axis == 3 else 1,
            "filter_h": self.weights.shape[1],
            "filter_w": self.weights.shape[2],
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
            stride_width=self.options.stride_w,
            stride_height=self.options.stride_h,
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
    channel_axis: int, make_matrix: _MakeMatrix, params: ConvParams, weights: Array, bias: Array | None
) -> tuple[object]:
    rows = np.moveaxis(weights, channel_axis, 0).reshape(weights.shape[channel_axis], -1)
    return (make_matrix(params, rows, bias),)
