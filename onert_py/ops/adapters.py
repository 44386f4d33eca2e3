"""A node that its operator's own kernels do not cover is decomposed into steps that kernels do cover."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT16, FLOAT32, INT16, INT32, INT64, DType
from onert_py.errors import ModelError, UnsupportedError
from onert_py.graph import Activation, Quantization, Tensor
from onert_py.graph.step import Aliasing, State, Step
from onert_py.ops.building_blocks import TANH_INPUT, activated, tanh_on_int16
from onert_py.ops.decompositions import Decomposer, Decomposition, Variant, reformatted
from onert_py.ops.fused_activation import CannotFuse, known_activation
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.number_formats import MASK, quantized
from onert_py.ops.registry import Operator, given_inputs
from onert_py.ops.through_float import is_quantized, share_quantization

_NO_ACTIVATION = {"fused_activation_function": Activation.NONE}
# Each rounds at most once, so C and NumPy give the same floats. Sums and libm's functions would not.
_EXACT_IN_FLOAT = (
    *("ADD", "SUB", "MUL", "DIV", "NEG", "ABS", "SIGN", "SQUARE", "SQRT", "FLOOR", "CEIL", "ROUND"),
    *("MAXIMUM", "MINIMUM", "RELU", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1", "LEAKY_RELU", "PRELU"),
    *(
        "SELECT",
        "SELECT_V2",
        "SQUARED_DIFFERENCE",
        "MAX_POOL_2D",
        "REDUCE_MAX",
        "REDUCE_MIN",
        "CONCATENATION",
    ),
)
_LEAST_SCALE = Quantization(np.array([np.finfo(FLOAT32).smallest_subnormal]), np.zeros(1, INT64))


def configure(operator: Operator, node: NodeView) -> Step:
    """Validate the node, infer its shapes, fill its params and name its kernel."""
    require(node.input_count in operator.input_counts, f"it cannot have {node.input_count} inputs")
    require(node.output_count in operator.output_counts, f"it cannot have {node.output_count} outputs")
    if operator.is_custom or not operator.types:
        return operator.configure_as_is(node)
    if node.has_zero_scale:
        node = _with_least_scales(node)
    try:
        step = operator.configure_as_is(node)
    except CannotFuse:
        return _with_separate_activation(operator, node)
    except (ModelError, UnsupportedError):
        if operator.quantized != "raw":
            with suppress(ModelError, UnsupportedError):
                return _in_one_type(operator, node)
        raise
    if operator.name in node.context.roundings.int8_in_float:
        # Only an imitation of onert-micro needs it, and it imports many families.
        from onert_py.ops.int8_in_float import in_float

        if imitation := in_float(node, step):
            return imitation
    if operator.quantized == "moved" and not share_quantization(*step.operands):
        return _with_like_quantization(operator, node, step)
    return step


def _stored_outputs(node: NodeView) -> list[Tensor]:
    return [node.declared_output(position) for position in range(node.output_count)]


def _is_real(tensor: Tensor) -> bool:
    return tensor.dtype in (FLOAT32, FLOAT16) or is_quantized(tensor)


def _with_least_scales(node: NodeView) -> NodeView:
    """Beside real values, a scale of zero is that of a tensor that was always zero in calibration."""
    inputs, outputs = given_inputs(node), _stored_outputs(node)
    if not any(x and _is_real(x) for x in (*inputs, *outputs)):
        return node

    def scaled(tensor: Tensor) -> Tensor:
        return replace(tensor, quantization=_LEAST_SCALE) if tensor.has_zero_scale else tensor

    return Variant(node, [x and scaled(x) for x in inputs], list(map(scaled, outputs)))


def _with_like_quantization(operator: Operator, node: NodeView, step: Step) -> Step:
    """For an operator that only moves values: requantize those whose quantization differs."""
    if isinstance(step.params, Decomposition):
        # It has handled its own quantization.
        return step
    inputs, outputs = list(given_inputs(node)), _stored_outputs(node)
    sources = [x for x in step.inputs if x and is_quantized(x) and x in inputs]
    targets = [y for y in outputs if is_quantized(y)]
    # Scales per channel follow the channels, wherever those go.
    if any(y.quantization and y.quantization.is_per_channel for y in targets) or all(
        x.dtype != y.dtype or share_quantization(y, x) for x in sources for y in targets
    ):
        return step
    graph = Decomposer(node)
    if len(outputs) == 1:
        moved = [x for x in sources if x.dtype == targets[0].dtype]
        like = reformatted(targets[0], targets[0].dtype, targets[0].quantization)
        inputs = [graph.convert(x, like) if x and x in moved else x for x in inputs]
    else:
        source = sources[0]
        if source.quantization and source.quantization.is_per_channel:
            source = inputs[inputs.index(sources[0])] = graph.convert(source, reformatted(source, FLOAT32))
        outputs = [reformatted(y, source.dtype, source.quantization) if y in targets else y for y in outputs]
    return graph.finish(graph.append(operator.configure_as_is(Variant(node, inputs, outputs))))


def _with_separate_activation(operator: Operator, node: NodeView) -> Step:
    """A fused activation that the operator's kernels lack runs after the operator."""
    y, graph = node.declared_output(0), Decomposer(node)
    activation = known_activation(node.options.fused_activation_function)
    if activation not in (Activation.TANH, Activation.SIGN_BIT):
        (before,) = graph.append(
            configure(operator, Variant(node, given_inputs(node), [y], None, _NO_ACTIVATION))
        )
        return graph.finish([activated(graph, before, activation)])
    if (
        activation == Activation.TANH
        and y.dtype.itemsize == 1
        and is_quantized(y)
        and INT16 in operator.types
    ):
        # A layer's weights stay as they are.
        widened = range(node.input_count) if operator.name in _EXACT_IN_FLOAT else [operator.typed_by]
        inputs = [
            graph.convert(x, quantized(INT16, x.scale)) if x and position in widened else x
            for position, x in enumerate(given_inputs(node))
        ]
        wide = configure(operator, Variant(node, inputs, [TANH_INPUT], None, _NO_ACTIVATION))
        return graph.finish([tanh_on_int16(graph, *graph.append(wide))])
    if not _is_real(y):
        raise UnsupportedError(f"it has the fused activation {activation.name}, but its output is {y}")
    real = reformatted(y, FLOAT32)
    (before,) = graph.append(
        configure(operator, Variant(node, given_inputs(node), [real], None, _NO_ACTIVATION))
    )
    if activation == Activation.TANH:
        return graph.finish([graph.add("TANH", before, like=real)], stays_whole=y.dtype != FLOAT32)
    return graph.finish([graph.add("LESS", before, 0.0, like=MASK)])


class _InOneType(Variant):
    """Converts each input to the working type, once the operator asks for it in that type."""

    def __init__(self, graph: Decomposer, dtype: DType, outputs: Sequence[Tensor], main: object) -> None:
        self.converted = list(given_inputs(graph.node))
        super().__init__(graph.node, self.converted, outputs)
        self.graph, self.dtype, self.main = graph, dtype, main
        self.casts_integers = False

    def optional_input(self, position: int, *dtypes: DType, rank: int | None = None) -> Tensor | None:
        x = self.converted[position] if position < self.input_count else None
        if x is not None and x.dtype != self.dtype and x.dtype.kind in "biuf":
            is_wanted = position == self.main or (self.dtype in dtypes and x.dtype not in dtypes)
            if _is_real(x) or is_wanted:
                self.casts_integers |= x.dtype.kind != "f" and x.quantization is None
                self.converted[position] = self.graph.convert(x, reformatted(x, self.dtype))
        return super().optional_input(position, *dtypes, rank=rank)


def _in_one_type(operator: Operator, node: NodeView) -> Step:
    """Real operands in float32, or integers of unlike types in the widest, as PyTorch promotes them."""
    inputs, outputs = [x for x in given_inputs(node) if x], _stored_outputs(node)
    operands = (*inputs, *outputs)
    if any(map(_is_real, operands)):
        dtype = FLOAT32
        # Among quantized operands, one with no scale has lost it.
        suits = not any(map(is_quantized, operands)) or not any(map(_lacks_its_scale, operands))
        outputs = [reformatted(y, dtype) if _is_real(y) else y for y in outputs]
    else:
        dtype = INT64 if any(x.dtype == INT64 for x in operands) else INT32
        suits = all(np.can_cast(x.dtype, dtype) for x in operands) and any(x.dtype != BOOL for x in operands)
        outputs = [y if y.dtype == BOOL else reformatted(y, dtype) for y in outputs]
    if not suits or dtype not in operator.types or any(isinstance(x, State) for x in inputs):
        raise UnsupportedError("its operands have no type in common")
    graph = Decomposer(node)
    variant = _InOneType(graph, dtype, outputs, operator.typed_by)
    step = operator.configure_as_is(variant)
    if step.state_keys or step.returns_outputs or (variant.casts_integers and step.aliasing is Aliasing.NONE):
        raise UnsupportedError("its operands have no type in common")
    rounds = any(y.dtype != FLOAT32 and _is_real(y) for y in _stored_outputs(node))
    is_exact = operator.name in _EXACT_IN_FLOAT or operator.quantized == "moved"
    return graph.finish(graph.append(step), stays_whole=rounds and not is_exact)


def _lacks_its_scale(tensor: Tensor) -> bool:
    return tensor.dtype.kind in "iu" and tensor.dtype.itemsize <= 2 and tensor.quantization is None
