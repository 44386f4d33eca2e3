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
from onert_py.runtimes.node_view import Site, is_per_channel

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
    sites = [Site(subgraph, node) for node in subgraph.nodes]
    _check_constant_outputs(subgraph, sites, findings)
    for site in _coarse_scores(sites):
        summary = (
            f"Scores from 0 to 1 share a scale of {site.y.scale:.3g} with larger values, such as boxes, "
            f"which leaves them {_levels(round(1 / site.y.scale) + 1)}."
        )
        remedy = (
            "Give the scores an output of their own, or bring the other values to the range 0 to 1 first."
        )
        findings.add([Issue("quantization", summary, remedy, blocks=False)], subgraph, site.node)


def _levels(count: int) -> str:
    return "only the value 0" if count == 1 else f"only {count} values"


def _coarse_scores(sites: list[Site]) -> Iterator[Site]:
    """The joins that put probabilities on a scale which is far too coarse for them."""
    scores: set[Tensor] = set()
    for site in sites:
        values = [site[position] for position in site.value_positions if site[position].data is None]
        has_scores = scores.intersection(values)
        if site.op in _SCORES or (has_scores and (site.op in _KEEP_VALUES or _moves_values(site))):
            if len(values) > 1 and _step(site.y) >= _COARSEST_FOR_SCORES:
                yield site
            else:
                scores.update(site.outputs)


def _check_constant_outputs(subgraph: Subgraph, sites: list[Site], findings: Findings) -> None:
    """Follows how far the inputs can move each tensor. Under half a step, they no longer move it."""
    swings: dict[Tensor, float] = {}
    # For each tensor that has lost the inputs, the node at which that happened.
    causes: dict[Tensor, Site] = {}

    def swing(x: Tensor) -> float:
        return 0 if x.data is not None or not x.size else swings.get(x, _span(x))

    for site in sites:
        live = any(map(swing, site.inputs)) or not site.inputs or site.node.is_custom or site.op in _RANDOM
        cause = next((causes[x] for x in site.inputs if x in causes), None)
        moved = _swing_of(site, [swing(site[i]) for i in range(len(site.node.inputs))]) if live else 0
        for y in site.outputs:
            if live and moved and moved < _step(y) / 2:
                swings[y], causes[y] = 0, site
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
    for site in sites if is_useless else ():
        if any(x in causes for x in site.inputs):
            findings.withdraw("fault", subgraph, site.node)


def _constant_output(y: Tensor, cause: Site, blocks: bool) -> Issue:
    summary = (
        f"Its output's scale of {_step(cause.y):.3g} is so coarse that no input moves it by half a step, "
        f"so the model's output {y.name!r} is in effect constant."
    )
    remedy = (
        "Find the huge value that calibration saw there or just after, such as a padding or a mask "
        "with the lowest float. Use one near the other values, and quantize again."
    )
    return Issue("quantization", summary, remedy, blocks)


def _swing_of(site: Site, swings: list[float]) -> float:
    """A bound on how far an output moves, given those on its inputs."""
    values = [swings[position] for position in site.value_positions]
    if sum(map(bool, swings)) > sum(map(bool, values)):
        # Its weights or indices vary.
        return math.inf
    if site.op in _SCORES:
        return 1
    if site.op in _CONTRACTIONS or _moves_values(site):
        return max(values)
    if site.op in ("ADD", "ADD_N", "SUB"):
        return sum(values)
    if site.op == "MUL":
        pairs = zip(values, (site[1], site[0]), strict=True)
        return sum(swing * _peak(other) for swing, other in pairs if swing)
    return values[0] * _gain(site) if site.op in LAYERS.split() else math.inf


def _gain(site: Site) -> float:
    """The largest sum of a filter's magnitudes."""
    try:
        (layer,) = accumulations(site)
        scales = layer.factors * layer.output_scale / layer.x.scale
    except (OnertError, ValueError):
        # It is not a quantized layer.
        return math.inf
    magnitudes = np.abs(centred_rows(layer.weights, layer.channel_axis)).sum(axis=1, dtype=FLOAT64)
    return float((magnitudes * scales).max())


def _moves_values(site: Site) -> bool:
    return site.op in OPERATORS and OPERATORS[site.op].codes == "moved" and not site.op.startswith("SELECT")


def _step(x: Tensor) -> float:
    return x.scale if is_quantized(x) and not is_per_channel(x) else 0


def _span(x: Tensor) -> float:
    return _step(x) * 2 ** (8 * x.dtype.itemsize) or math.inf


def _peak(x: Tensor) -> float:
    if not _step(x):
        return math.inf
    codes = centred_range(x) if x.data is None else x.data.astype(FLOAT64) - x.zero_point
    return float(np.abs(codes).max(initial=0)) * x.scale
