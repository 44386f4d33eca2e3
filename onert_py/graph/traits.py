"""What operators and their kernels declare about themselves, so that rewrites keep no lists of them.

`OperatorTraits` hold for a node of a graph, and `KernelTraits` for a configured step. One that declares
nothing is left alone by every rewrite.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import Generic, NamedTuple, TypeAlias, TypeGuard, TypeVar, cast

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT64, UINT8, Array, DType
from onert_py.base.records import record
from onert_py.graph.model import Options, Quantization
from onert_py.graph.rows import Rows, elementwise_rows, row_axis
from onert_py.graph.step import Step
from onert_py.graph.windows import Window, WindowedParams

_Params = TypeVar("_Params")
_Kernel = TypeVar("_Kernel", bound=Callable[..., None])

Order: TypeAlias = tuple[int, ...]
"""For each axis of a transposed tensor, the axis that it was."""


class Scale(Enum):
    """Where the scale and zero point of a quantized output come from."""

    OWN = auto()
    """From the range of its own values."""
    KEPT = auto()
    """From the inputs. TFLM's kernel does not requantize, so all its quantized operands must agree."""
    EITHER = auto()
    """The kernel can requantize, but the input's scale suits the output too, and converters often keep it."""


class FixedScale(NamedTuple):
    """The one quantization that TFLM's kernel accepts for its output."""

    int8_scale: float
    int8_zero_point: int
    int16_scale: float | None = None

    def quantization(self, dtype: DType) -> Quantization | None:
        """None if no kernel fixes it for this type."""
        scale, zero_point = {
            INT8: (self.int8_scale, self.int8_zero_point),
            UINT8: (self.int8_scale, self.int8_zero_point + 128),
            INT16: (self.int16_scale, 0),
        }.get(dtype, (None, 0))
        if scale is None:
            return None
        return Quantization(np.array([scale], FLOAT32), np.array([zero_point], INT64))


class Weights(NamedTuple):
    """One of a node's inputs that holds weights. The positions are among the node's inputs."""

    position: int = 1
    bias: int | None = None
    """Its scale is that of the weights times that of their `input`. A node may leave it out."""
    input: int | None = 0
    """What the weights multiply. None if that is a value inside the operator."""
    axis: int | Callable[[Options], int] = 0

    def channel_axis(self, options: Options) -> int:
        """The axis of the output's channels, each of which may have its own scale. It may be negative."""
        return self.axis if isinstance(self.axis, int) else self.axis(options)


@record(kw_only=True)
class OperatorTraits:
    """What holds for every node of an operator, whatever its types."""

    scale: Scale | FixedScale = Scale.OWN
    weights: tuple[Weights, ...] = ()
    fuses_activation: bool = False
    """Its kernels apply the clamp that the option `fused_activation_function` names."""
    keeps_values: bool = False
    """Its output holds its input's real values in the same order: only the shape or the type changes."""

    @property
    def converts(self) -> bool:
        """It changes only the type or the scale in which values are held."""
        return self.keeps_values and self.scale is Scale.OWN


class Computes(Enum):
    """How an output element comes from the input elements that it depends on."""

    WEIGHTED_SUM = auto()
    """The step's inputs are the values, the weights and the bias."""
    SUM = auto()
    """Or a mean."""
    MAXIMUM = auto()
    CLAMP = auto()


class Channels(Enum):
    """Which input channels an output channel depends on. They lie along the last axis."""

    MIXED = auto()
    """Those that its filter gives a weight."""
    APART = auto()
    """One alone."""


@record(kw_only=True)
class KernelTraits(Generic[_Params]):
    """What holds for every step that runs a kernel. The functions read that step's params."""

    computes: Computes | None = None
    channels: Channels | None = None
    weights_axis: int = 0
    """The axis of its weights that holds the output's channels."""
    has_window: bool = False
    """It slides a window over an image, as its `WindowedParams` describe."""
    pads_with: Callable[[_Params], float] | None = None
    """What its window may as well find beyond the image. None if no value would be passed over."""
    rows: Callable[[Step[_Params], int], Rows | None] | None = None
    """How it runs on bands, given the axis of its output's rows."""
    accumulates: bool = False
    """Where it has one output pixel, it can take in its input a band at a time."""
    batched: Callable[[_Params, int], object] | None = None
    """The params for operands whose first axis is so many times as long. None if it would mix samples."""
    clamp: Callable[[_Params], tuple[float, float]] | None = None
    """The bounds that it puts on a float output."""
    clamped: Callable[[_Params, float, float], _Params] | None = None
    """The params with other such bounds."""
    affine: Callable[[Array, bool], tuple[Array | int, Array | int] | None] | None = None
    """Given one input's values, and whether that is the second: the other's factor, and what is added."""
    has_poles: Callable[[_Params], bool] | None = None
    """Whether it makes infinities of ordinary floats, as a logarithm does of 0."""
    transposed: Callable[[Step[_Params], Order], _Params | None] | None = None
    """The params for operands that are all transposed alike. An elementwise step keeps its own."""
    reduced_axes: Callable[[_Params], tuple[int, ...]] | None = None
    """Those of its input that its output may lack."""
    can_be_tabulated: bool = False
    """It refuses no value, and its C gives the same bits, so it may be run beforehand on all values."""

    def declare(self, kernel: _Kernel) -> _Kernel:
        """A decorator that gives a kernel these traits."""
        _DECLARED[kernel] = self
        return kernel


_DECLARED: dict[object, object] = {}
_UNDECLARED = KernelTraits[object]()


def traits_of(step: Step[_Params]) -> KernelTraits[_Params]:
    return cast("KernelTraits[_Params]", _DECLARED.get(step.kernel, _UNDECLARED))


def same_params(params: _Params, samples: int) -> _Params:
    """`batched`, for a kernel that learns the number of samples from its operands."""
    return params


def has_window(step: Step) -> TypeGuard[Step[WindowedParams]]:
    return traits_of(step).has_window


def window_of(step: Step[WindowedParams]) -> Window:
    return Window.of(step.params, step.operands[0].shape, step.outputs[0].shape)


def rows_needed(step: Step) -> Rows | None:
    """None unless a step with one output can compute it a band of rows at a time."""
    y, rule = step.outputs[0], elementwise_rows if step.is_elementwise else traits_of(step).rows
    return rule(step, row_axis(y)) if rule and row_axis(y) < y.rank else None
