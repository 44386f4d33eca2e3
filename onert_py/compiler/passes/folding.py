"""Folds a batch norm's MUL and ADD into the float layer before them, and a clamp into any step that has one.

docs/exactness.md says what that may change.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, Array
from onert_py.base.derived import derived
from onert_py.compiler.passes.magnitudes import clamp_magnitude
from onert_py.compiler.passes.rewriting import constant_address, has_fixed_weights, is_pure, reader_counts
from onert_py.graph import Tensor, invented
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import Aliasing, State, Step
from onert_py.graph.traits import Computes, traits_of
from onert_py.ops.copies import view_step

_LARGEST = float(np.finfo(FLOAT32).max)
_SMALLEST_NORMAL = float(np.finfo(FLOAT32).smallest_normal)


class _Folded(NamedTuple):
    """Some steps after a layer, as `clip(sum * factor + term, low, high)`. Arrays go by channel."""

    factor: Array
    term: Array
    low: float
    high: float
    saturated: Array
    """What those steps give for a sum of minus and of plus infinity."""

    @property
    def scales(self) -> bool:
        return bool((self.factor != 1).any())


def fold_into_layers(program: Program, minds_infinities: bool = True) -> Program:
    """A model that is about to be quantized has no infinities, and so may clear `minds_infinities`."""
    folder, stages, gone = _Folder(program, minds_infinities), [], set[Stage]()
    for stage in program.stages:
        if stage in gone:
            continue
        step, chain = folder.longest_fold(stage.step)
        if not chain:
            stages.append(stage)
            continue
        gone.update(chain)
        stages += _in_place_of(chain, replace(stage, step=step))
    return program.with_stages(stages) if gone else program


def _in_place_of(chain: Sequence[Stage], first: Stage) -> list[Stage]:
    """`first`, which does the chain's work, and a view if views or a broadcast there changed the shape."""
    (x,), (y,) = first.step.outputs, chain[-1].step.outputs
    if x.shape == y.shape:
        return [_merged(replace(first, step=replace(first.step, outputs=(y,))), chain)]
    view = next((each for each in chain if each.step.aliasing is Aliasing.VIEW), chain[-1])
    return [_merged(first, [each for each in chain if each is not view]), replace(view, step=view_step(x, y))]


def _merged(stage: Stage, others: Sequence[Stage]) -> Stage:
    return replace(stage, merged=(*stage.merged, *(node for each in others for node in each.nodes)))


class _Folder:
    def __init__(self, program: Program, minds_infinities: bool) -> None:
        self._program, self._minds_infinities, self._ids = program, minds_infinities, program.fresh_ids()

    @cached_property
    def _only_readers(self) -> Mapping[int, Stage]:
        counts = reader_counts(self._program)
        reads = ((x, stage) for stage in self._program.stages for x in stage.step.inputs if x)
        return {x.index: stage for x, stage in reads if counts[x.index] == 1}

    @cached_property
    def _weights_readers(self) -> Counter[int]:
        return Counter(constant_address(x) for step in self._program.steps for x in step.inputs[1:2] if x)

    @cached_property
    def _infinite(self) -> set[int]:
        return _may_be_infinite(self._program) if self._minds_infinities else set()

    def longest_fold(self, step: Step) -> tuple[Step, Sequence[Stage]]:
        """The step with the work of those that follow it, and those. There may be none."""
        traits = traits_of(step)
        if not (traits.clamp and traits.clamped and step.outputs[0].dtype == FLOAT32) or step.is_empty:
            return step, []
        for chain, folded in reversed(list(self._folds(step, *traits.clamp(step.params)))):
            if (inputs := self._inputs(step, folded)) is not None:
                params = traits.clamped(step.params, folded.low, folded.high)
                return replace(step, params=params, inputs=inputs), chain
        return step, []

    def _folds(self, first: Step, low: float, high: float) -> Iterator[tuple[Sequence[Stage], _Folded]]:
        """Ever longer runs of the steps that alone read the one before."""
        x, chain = first.outputs[0], list[Stage]()
        folded = _Folded(np.ones(1), np.zeros(1), low, high, np.array([[low], [high]], FLOAT32))
        while (stage := self._only_readers.get(x.index)) and is_pure(step := stage.step):
            chain = [*chain, stage]
            if step.aliasing is not Aliasing.VIEW:
                if (longer := _followed_by(folded, step, x, first)) is None:
                    return
                yield chain, (folded := longer)
            x = step.outputs[0]

    def _inputs(self, step: Step, folded: _Folded) -> tuple[Tensor | None, ...] | None:
        """A layer's inputs with the factor and the term in them, if that is safe."""
        if not folded.scales and not folded.term.any():
            return step.inputs
        x, weights, bias = step.inputs
        assert x and weights and weights.data is not None
        is_infinite = x.index in self._infinite or (self._minds_infinities and isinstance(x, State))
        if is_infinite and not _saturates_alike(folded):
            return None
        if folded.scales:
            # Weights that several layers read stay shared.
            if self._weights_readers[constant_address(weights)] > 1:
                return None
            scaled = _scaled(weights.data, folded.factor, traits_of(step).weights_axis)
            # An infinity times a weight that has underflowed is NaN.
            underflows = is_infinite and (np.abs(scaled[weights.data != 0]) < _SMALLEST_NORMAL).any()
            if underflows or not np.isfinite(scaled).all():
                return None
            weights = replace(weights, index=next(self._ids), data=scaled)
        terms = np.ravel(np.asarray(bias.data)) if bias else np.zeros(step.outputs[0].shape[-1])
        terms = terms * folded.factor + folded.term
        if not (np.abs(terms) <= _LARGEST).all():
            return None
        return x, weights, invented(FLOAT32, terms.shape, terms.astype(FLOAT32), next(self._ids))


def _followed_by(folded: _Folded, step: Step, x: Tensor, first: Step) -> _Folded | None:
    """With one more step, which reads `x`. None if it does not fold into `first`."""
    traits = traits_of(step)
    if not traits.clamp or any(each.dtype != FLOAT32 for each in step.operands):
        return None
    if traits.computes is not Computes.CLAMP:
        is_unclamped = (folded.low, folded.high) == (-_LARGEST, _LARGEST)
        if not (traits.affine and is_unclamped and _is_float_layer(first)):
            return None
        left, right, y = step.operands
        constant = right if left.index == x.index else left
        values = _by_channel(constant, y, first.outputs[0])
        with np.errstate(all="ignore"):
            if values is None or (affine := traits.affine(values, constant is right)) is None:
                return None
            factor, term = affine
            folded = folded._replace(
                factor=folded.factor * factor,
                term=folded.term * factor + term,
                saturated=(folded.saturated * np.asarray(factor, FLOAT64) + term).astype(FLOAT32),
            )
        if not (np.isfinite(folded.factor).all() and np.isfinite(folded.term).all()):
            return None
    bounds = traits.clamp(step.params)
    low, high = np.clip([folded.low, folded.high], *bounds).tolist()
    return folded._replace(low=low, high=high, saturated=np.clip(folded.saturated, *bounds))


def _is_float_layer(step: Step) -> bool:
    is_layer = traits_of(step).computes is Computes.WEIGHTED_SUM and has_fixed_weights(step)
    return is_layer and all(x.dtype == FLOAT32 for x in step.operands)


def _by_channel(constant: Tensor, y: Tensor, sums: Tensor) -> Array | None:
    """Its one value, or one for each channel of the layer whose `sums` it meets in `y`."""
    if constant.data is None or y.size != sums.size:
        return None
    # After a view, the channels lie along the last axis that is longer than 1.
    pairs = zip_longest(reversed(constant.shape), reversed(y.shape), fillvalue=1)
    own_size, size = next((pair for pair in pairs if pair[1] != 1), (1, 1))
    suits = constant.size == 1 or constant.size == own_size == size == sums.shape[-1]
    return constant.data.ravel().astype(FLOAT64) if suits else None


def _saturates_alike(folded: _Folded) -> bool:
    """A layer clamps an infinite sum to the largest float, which a factor could then have made smaller."""
    with np.errstate(invalid="ignore"):
        ours = np.clip(np.array([[-np.inf], [np.inf]]) * folded.factor, folded.low, folded.high)
    return bool((ours == folded.saturated).all())


def _scaled(weights: Array, factor: Array, axis: int) -> Array:
    factors = factor.reshape([-1 if each == axis else 1 for each in range(weights.ndim)])
    with np.errstate(all="ignore"):
        scaled = derived(weights, ("scaled", factor.tobytes()), lambda: (weights * factors).astype(FLOAT32))
    scaled.flags.writeable = False
    return scaled


def _may_be_infinite(program: Program) -> set[int]:
    """The values that can hold an infinity, unless through an overflow. A fused clamp stops one."""
    infinite = {x.index for x in program.inputs if x.dtype.kind in "fc"}

    def holds_one(x: Tensor) -> bool:
        is_constant = x.data is not None and x.dtype.kind == "f" and bool(np.isinf(x.data).any())
        return is_constant or x.index in infinite

    for step in (step for step in program.steps if step.outputs and clamp_magnitude(step) > _LARGEST):
        has_poles = traits_of(step).has_poles
        inputs = filter(None, step.inputs)
        if not is_pure(step) or (has_poles and has_poles(step.params)) or any(map(holds_one, inputs)):
            infinite.update(y.index for y in step.outputs if y.dtype.kind in "fc")
    return infinite
