"""Scales that ruin a model on every runtime, though each computes just what the file says."""

import math
from collections.abc import Iterator

import numpy as np

from onert_py.base.arrays import FLOAT64
from onert_py.errors import OnertError
from onert_py.graph import Subgraph, Tensor
from onert_py.ops.overflow import centred_range, centred_rows
from onert_py.ops.registry import OPERATORS
from onert_py.ops.through_float import is_quantized
from onert_py.runtimes.accumulators import LAYERS, accumulations
from onert_py.runtimes.findings import Findings, Issue
from onert_py.runtimes.stored_node import StoredNode, is_per_channel

_SCORES = ("LOGISTIC", "SOFTMAX")
_KEEP_VALUES = ("DEQUANTIZE", "GATHER", "GATHER_ND", "MAX_POOL_2D", "QUANTIZE", "REDUCE_MAX", "REDUCE_MIN")
# No output of these changes by more than the inputs do.
_CONTRACTIONS = (
    *_KEEP_VALUES,
    *(
        "ABS",
        "AVERAGE_POOL_2D",
        "MAXIMUM",
        "MEAN",
        "MINIMUM",
        "NEG",
        "RELU",
        "RELU6",
        "RESIZE_BILINEAR",
        "TANH",
    ),
)
_RANDOM = ("MULTINOMIAL", "RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM")
_COARSEST_FOR_SCORES = 1 / 8


def check_scales(subgraph: Subgraph, findings: Findings) -> None:
    """For a subgraph whose nodes are well formed."""
    sites = [StoredNode(subgraph, node) for node in subgraph.nodes]
    _check_constant_outputs(subgraph, sites, findings)
    for view in _coarse_scores(sites):
        summary = (
            f"Scores from 0 to 1 share a scale of {view.y.scale:.3g} with larger values, such as boxes, "
            f"which leaves them {_levels(round(1 / view.y.scale) + 1)}."
        )
        remedy = (
            "Give the scores an output of their own, or bring the other values to the range 0 to 1 first."
        )
        findings.add([Issue("quantization", summary, remedy, blocks=False)], subgraph, view.node)


def _levels(count: int) -> str:
    return "only the value 0" if count == 1 else f"only {count} values"


def _coarse_scores(sites: list[StoredNode]) -> Iterator[StoredNode]:
    """The joins that put probabilities on a scale which is far too coarse for them."""
    scores: set[Tensor] = set()
    for view in sites:
        values = [view[position] for position in view.value_positions if view[position].data is None]
        has_scores = scores.intersection(values)
        if view.op in _SCORES or (has_scores and (view.op in _KEEP_VALUES or _moves_values(view))):
            if len(values) > 1 and _step(view.y) >= _COARSEST_FOR_SCORES:
                yield view
            else:
                scores.update(view.outputs)


def _check_constant_outputs(subgraph: Subgraph, sites: list[StoredNode], findings: Findings) -> None:
    """Follows how far the inputs can move each tensor. Under half a step, they no longer move it."""
    swings: dict[Tensor, float] = {}
    # For each tensor that has lost the inputs, the node at which that happened.
    causes: dict[Tensor, StoredNode] = {}

    def swing(x: Tensor) -> float:
        return 0 if x.data is not None or not x.size else swings.get(x, _span(x))

    for view in sites:
        live = any(map(swing, view.inputs)) or not view.inputs or view.node.is_custom or view.op in _RANDOM
        cause = next((causes[x] for x in view.inputs if x in causes), None)
        moved = _swing_of(view, [swing(view[i]) for i in range(len(view.node.inputs))]) if live else 0
        for y in view.outputs:
            if live and moved and moved < _step(y) / 2:
                swings[y], causes[y] = 0, view
            elif not live and cause:
                swings[y], causes[y] = 0, cause
            else:
                # Rounding can add a step.
                swings[y] = min(moved + _step(y), _span(y)) if live else 0
    outputs = [subgraph.tensors[index] for index in subgraph.outputs]
    is_useless = bool(outputs) and all(y in causes for y in outputs)
    for y in outputs:
        if cause := causes.get(y):
            findings.add([_constant_output(y, cause, is_useless)], subgraph, cause.node)
    for view in sites if is_useless else ():
        if any(x in causes for x in view.inputs):
            findings.withdraw("fault", subgraph, view.node)


def _constant_output(y: Tensor, cause: StoredNode, blocks: bool) -> Issue:
    summary = (
        f"Its output's scale of {_step(cause.y):.3g} is so coarse that no input moves it by half a step, "
        f"so the model's output {y.name!r} is in effect constant."
    )
    remedy = (
        "Find the huge value that calibration saw there or just after, such as a padding or a mask "
        "with the lowest float. Use one near the other values, and quantize again."
    )
    return Issue("quantization", summary, remedy, blocks)


def _swing_of(view: StoredNode, swings: list[float]) -> float:
    """A bound on how far an output moves, given those on its inputs."""
    values = [swings[position] for position in view.value_positions]
    if sum(map(bool, swings)) > sum(map(bool, values)):
        # Its weights or indices vary.
        return math.inf
    if view.op in _SCORES:
        return 1
    if view.op in _CONTRACTIONS or _moves_values(view):
        return max(values)
    if view.op in ("ADD", "ADD_N", "SUB"):
        return sum(values)
    if view.op == "MUL":
        pairs = zip(values, (view[1], view[0]), strict=True)
        return sum(swing * _peak(other) for swing, other in pairs if swing)
    return values[0] * _gain(view) if view.op in LAYERS.split() else math.inf


def _gain(view: StoredNode) -> float:
    """The largest sum of a filter's magnitudes."""
    try:
        (layer,) = accumulations(view)
        scales = layer.factors * layer.output_scale / layer.x.scale
    except (OnertError, ValueError):
        # It is not a quantized layer.
        return math.inf
    magnitudes = np.abs(centred_rows(layer.weights, layer.channel_axis)).sum(axis=1, dtype=FLOAT64)
    return float((magnitudes * scales).max())


def _moves_values(view: StoredNode) -> bool:
    return (
        view.op in OPERATORS and OPERATORS[view.op].quantized == "moved" and not view.op.startswith("SELECT")
    )


def _step(x: Tensor) -> float:
    return x.scale if is_quantized(x) and not is_per_channel(x) else 0


def _span(x: Tensor) -> float:
    return _step(x) * 2 ** (8 * x.dtype.itemsize) or math.inf


def _peak(x: Tensor) -> float:
    if not _step(x):
        return math.inf
    quantized = centred_range(x) if x.data is None else x.data.astype(FLOAT64) - x.zero_point
    return float(np.abs(quantized).max(initial=0)) * x.scale
