"""Cancels transposes and folds batch norms with the compiler's passes, and writes the result as a model."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import permutations

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.compiler.passes.folding import fold_into_layers
from onert_py.compiler.passes.rewriting import is_pure
from onert_py.compiler.passes.transposes import cancel_transposes, merge_transposes
from onert_py.graph import ABSENT, Activation, Node, Options, Tensor
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import State, Step
from onert_py.graph.traits import traits_of
from onert_py.kernel_data import ConcatenationParams, PadParams, SliceParams, SplitParams, StridedSliceParams
from onert_py.ops.fused_activation import float_range
from onert_py.ops.graph_builder import Operand
from onert_py.ops.layers.reductions import ReduceParams
from onert_py.ops.movement.padding import MirrorPadParams
from onert_py.ops.movement.rearranging import Reordering
from onert_py.ops.movement.reorderings import as_reordering, is_view, permuted, reordering
from onert_py.ops.registry import operator_traits

_CLAMPS = (Activation.NONE, Activation.RELU, Activation.RELU_N1_TO_1, Activation.RELU6)
_ACTIVATIONS = {float_range(each): each for each in _CLAMPS}
_MOST_AXES = 6


def folded(loaded: LoadedModel) -> LoadedModel:
    """The same function, up to the rounding of floats, with fewer operators."""
    program = loaded.main()
    simpler = fold_into_layers(merge_transposes(cancel_transposes(program)), minds_infinities=False)
    if simpler.stages == program.stages or program.problems:
        return loaded
    return LoadedModel(_Writer(loaded, program).written(simpler), loaded.limits)


class _Writer:
    """Gives each stage of a rewritten program its node again, with the step's operands and params."""

    def __init__(self, loaded: LoadedModel, original: Program) -> None:
        self._builder, self._original = ModelBuilder(loaded), original
        self._olds = {stage.node: stage.step for stage in reversed(original.stages)}
        self._written: dict[int, Tensor] = {}
        """The builder's tensors, by their ids in the program."""

    def written(self, program: Program) -> bytes:
        builder = self._builder
        for node in builder.original.nodes:
            if node.op == "VAR_HANDLE":
                builder.keep(node)
        for stage in program.stages:
            step = stage.step
            if (move := as_reordering(step)) and is_pure(step):
                self._written[step.outputs[0].index] = self._reordered(step, move)
            elif stage.node.outputs and not step.outputs:
                self._store(stage)
            else:
                self._add(stage)
        for y in program.outputs:
            builder.substitute(y.index, self._tensor(y))
        return builder.to_bytes()

    def _tensor(self, x: Tensor) -> Tensor:
        builder = self._builder
        if x.index in self._written and not isinstance(x, State):
            return self._written[x.index]
        is_stored = x.index < len(builder.original.tensors) and x.index not in builder.known
        return builder.tensors[x.index] if is_stored else builder.constant(np.asarray(x.data), x)

    def _reordered(self, step: Step, move: Reordering) -> Tensor:
        builder, x, y = self._builder, self._tensor(step.operands[0]), step.outputs[0]
        if not is_view(move):
            orders = permutations(range(x.rank)) if x.rank <= _MOST_AXES else ()
            plain = [order for order in orders if reordering(x.shape, order) == move]
            order = min(plain, key=lambda order: permuted(x.shape, order) != y.shape, default=move.perm)
            x = builder.add("TRANSPOSE", x if plain else builder.reshape(x, move.shape), list(order), like=y)
        return builder.reshape(x, y.shape)

    def _store(self, stage: Stage) -> None:
        """A node that writes a variable tensor has a second stage, which stores its result there."""
        value, variable = stage.step.operands
        inputs = self._tensor(value).index, self._builder.constant(list(variable.shape)).index
        self._builder.keep(Node(index=0, op="RESHAPE", inputs=inputs, outputs=(variable.index,)))

    def _add(self, stage: Stage) -> None:
        builder, node, step, old = self._builder, stage.node, stage.step, self._olds[stage.node]
        inputs, options = self._inputs(node, old, step), dict(node.options.given)
        clamp = None
        if step.params is not old.params:
            (operands, axes), (activation, clamp) = _axes_of(node, step), _activation(node, step)
            inputs, options = inputs | dict(operands), {**options, **axes, **activation}
        node = replace(node, options=Options(options))
        operands_in_order = [inputs.get(position) for position in range(max(inputs, default=-1) + 1)]
        outputs = zip(step.outputs, old.outputs, strict=True)
        if all(new is y and not y.is_variable for new, y in outputs) and not clamp:
            given = map(builder.operand, operands_in_order)
            builder.keep(replace(node, inputs=tuple(x.index if x else ABSENT for x in given)))
            return
        for y, new in zip(step.outputs, builder.copy(node, operands_in_order, step.outputs), strict=True):
            named = replace(builder.add(clamp, new) if clamp else new, name=y.name)
            self._written[y.index] = builder.tensors[named.index] = named

    def _inputs(self, node: Node, old: Step, step: Step) -> dict[int, Operand]:
        """By position. A step lacks the inputs that became its params, and has the others in any order."""
        now = {x.index: new for x, new in zip(old.inputs, step.inputs, strict=False) if x and new}
        inputs: dict[int, Operand] = {
            position: None
            if index == ABSENT
            else self._tensor(now.get(index) or self._original.tensors[index])
            for position, index in enumerate(node.inputs)
        }
        for weights in operator_traits(node.op).weights if traits_of(step).clamped else ():
            if weights.bias and step.inputs[2]:
                inputs[weights.bias] = self._tensor(step.inputs[2])
        return inputs


def _activation(node: Node, step: Step) -> tuple[Mapping[str, int], str | None]:
    """The step's clamp as an option, or else as an operator to follow the node."""
    traits = traits_of(step)
    if not (traits.clamp and traits.clamped and step.outputs[0].dtype == FLOAT32):
        return {}, None
    activation = _ACTIVATIONS.get(traits.clamp(step.params))
    # CMSIS-NN ignores the fused activation of a transposed convolution.
    if activation is None or (activation and node.op == "TRANSPOSE_CONV"):
        return {"fused_activation_function": 0}, activation.name if activation else "RELU_0_TO_1"
    return {"fused_activation_function": int(activation)}, None


def _axes_of(node: Node, step: Step) -> tuple[Mapping[int, Operand], Mapping[str, int]]:
    """The inputs and the options that tell the node on which axes to work."""
    match params := step.params:
        case ReduceParams():
            return {1: list(params.axes)}, {}
        case ConcatenationParams():
            return {}, {"axis": params.axis}
        case SplitParams():
            return {0 if node.op == "SPLIT" else 2: params.axis}, {}
        case PadParams() | MirrorPadParams():
            added = np.subtract(step.outputs[0].shape, step.operands[0].shape)
            return {1: np.stack([params.left_padding, added - params.left_padding], 1).astype(INT32)}, {}
        case SliceParams():
            return {1: list(params.begin), 2: list(params.size)}, {}
        case StridedSliceParams():
            indices = params.start_indices, params.stop_indices, params.strides
            masks = {"begin_mask": params.begin_mask, "end_mask": params.end_mask}
            return {position: list(each) for position, each in enumerate(indices, 1)}, masks
    return {}, {}
