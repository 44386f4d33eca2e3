"""Where a device's tensors first leave ours."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from onert_py.analysis.tracing import Tracer
from onert_py.base.arguments import explains_types
from onert_py.base.arrays import Array
from onert_py.base.views import result
from onert_py.data.dumps import Dump
from onert_py.errors import InputError
from onert_py.graph import Node
from onert_py.runtimes.known_faults import faults_of
from onert_py.runtimes.roundings import remedy_like

DEVICE_RUNTIMES = ("tflm", "tflm-cmsis-nn", "onert-micro")
# Of a float tensor's peak: sums in another order differ by about this much.
_FLOAT_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Explanation:
    """A way in which a runtime is known to differ from us."""

    operator: int
    op: str
    runtime: str
    summary: str
    remedy: str


@dataclass(frozen=True, kw_only=True)
class DumpedLayer:
    tensor: int
    name: str
    operator: int | None
    """None for an input."""
    op: str | None
    size: int
    differing: int
    steps: int | None
    """The largest difference between quantized values; None for floats."""
    error: float | None
    """The largest difference between floats; None for quantized values, or if it is not finite."""
    is_inherited: bool | None = None
    """Whether we too get the device's values from the device's operands; None if that cannot be tried."""
    undumped: list[int] = field(default_factory=list)
    """The operators before this one that may be the cause, since their outputs are not in the dump."""
    known_faults: list[Explanation] = field(default_factory=list)


@result
@dataclass(frozen=True, kw_only=True)
class DumpComparison:
    kind: str = "dump"
    first_divergence: DumpedLayer | None
    layers: list[DumpedLayer]
    """In running order."""


def dumped_inputs(tracer: Tracer, dump: Dump) -> list[Array]:
    if missing := [index for index in tracer.graph.inputs if index not in dump.indices]:
        raise InputError(
            f"{dump.path} lacks the model's input, tensor {missing[0]}. Dump it too, or pass -i."
        )
    return [dump.value(tracer.graph.tensors[index]) for index in tracer.graph.inputs]


@explains_types
def compare_dump(
    tracer: Tracer,
    dump: Dump,
    inputs: Sequence[Array] | None = None,
    runtimes: Collection[str] = ("tflm", "onert-micro"),
) -> DumpComparison:
    """Compare a device's first run after a reset with ours, on `inputs` or else on those in the dump."""
    graph = tracer.graph
    if (highest := max(dump.indices, default=0)) >= len(graph.tensors):
        raise InputError(
            f"{dump.path} has a tensor {highest}, which the model lacks. Is it of this model? "
            "If its export has a front end, pass the same --front-end."
        )
    ours = tracer.trace(dumped_inputs(tracer, dump) if inputs is None else inputs)
    theirs = {
        index: dump.value(graph.tensors[index], x.shape) for index, x in ours.items() if index in dump.indices
    }
    if theirs.keys() <= set(graph.inputs):
        raise InputError(f"{dump.path} holds no tensor that the model computes")
    return compare_tensors(tracer, ours, theirs, runtimes)


def compare_tensors(
    tracer: Tracer, ours: dict[int, Array], theirs: dict[int, Array], runtimes: Collection[str]
) -> DumpComparison:
    """`theirs` has some of our tensors, in running order."""
    layers = [_layer(tracer, index, ours[index], theirs, runtimes) for index in theirs]
    return DumpComparison(first_divergence=next((x for x in layers if x.differing), None), layers=layers)


def _layer(
    tracer: Tracer, index: int, ours: Array, theirs: dict[int, Array], runtimes: Collection[str]
) -> DumpedLayer:
    node, gaps = tracer.writers.get(index), _gaps(ours, theirs[index])
    largest, is_float = gaps.max(initial=0), ours.dtype.kind in "fc"
    layer = DumpedLayer(
        tensor=index,
        name=tracer.graph.tensors[index].name,
        operator=node.index if node else None,
        op=node.op if node else None,
        size=ours.size,
        differing=int(np.count_nonzero(gaps)),
        steps=None if is_float else int(largest),
        error=float(largest) if is_float and np.isfinite(largest) else None,
    )
    if node is None or not layer.differing:
        return layer
    again = tracer.alone(node, theirs)
    if again and not _gaps(again[node.outputs.index(index)], theirs[index]).any():
        return replace(layer, is_inherited=True)
    undumped = _undumped_before(tracer, node, theirs.keys())
    faults = [
        Explanation(suspect.index, suspect.op, fault.runtime, fault.summary, fault.remedy)
        for suspect in (*undumped, node)
        for fault in faults_of(tracer.graph, suspect)
        if any(runtime in runtimes for runtime in fault.runtimes)
        # A rounding that we have followed explains no difference.
        if fault.remedy != remedy_like(tracer.like)
    ]
    return replace(
        layer,
        is_inherited=False if again else None,
        undumped=[x.index for x in undumped],
        known_faults=faults,
    )


def _gaps(ours: Array, theirs: Array) -> Array:
    """How far apart each pair of values is; 0 where floats agree as well as can be expected."""
    if ours.shape != theirs.shape:
        return np.array([np.inf])
    if ours.dtype.kind not in "fc":
        # Unsigned, the difference is exact even for int64.
        high, low = (np.atleast_1d(pick(ours, theirs)).astype(np.uint64) for pick in (np.maximum, np.minimum))
        return np.asarray(high - low)
    with np.errstate(all="ignore"):
        tolerance = _FLOAT_TOLERANCE * np.abs(ours[np.isfinite(ours)]).max(initial=0)
        return np.where(np.isclose(theirs, ours, 0, tolerance, equal_nan=True), 0, np.abs(theirs - ours))


def _undumped_before(tracer: Tracer, node: Node, dumped: Collection[int]) -> list[Node]:
    found: set[Node] = set()
    pending = [node]
    while pending:
        writers = {tracer.writers[i] for i in pending.pop().inputs if i in tracer.writers and i not in dumped}
        pending += writers - found
        found |= writers
    return sorted(found, key=lambda writer: writer.index)
