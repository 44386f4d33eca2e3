"""How far each layer of a quantized model is from the same layer in float."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from onert_py.analysis.tracing import Tracer
from onert_py.base.arguments import explains_types
from onert_py.base.arrays import FLOAT64, Array, describe
from onert_py.base.views import result
from onert_py.data.encoding import Encoder
from onert_py.errors import InputError
from onert_py.graph import Node, real_values
from onert_py.graph.specs import tensor_spec


@dataclass(frozen=True, kw_only=True)
class LayerError:
    """An error is the norm of the difference over that of the float values; None if it is not finite."""

    operator: int
    op: str
    tensor: int
    name: str
    float_tensor: int
    own_error: float | None
    """Against the float operator on the very same operands; None too for an operator with state."""
    total_error: float | None
    """Against the float model's run: with all that earlier layers passed on."""


@result
@dataclass(frozen=True, kw_only=True)
class ModelComparison:
    kind: str = "models"
    layers: list[LayerError]
    """Worst first, by own error where there is one."""
    unmatched: list[int]
    """The quantized model's operators that have no counterpart."""


def quantized_first(a: Tracer, b: Tracer) -> tuple[Tracer, Tracer]:
    def float_share(tracer: Tracer) -> float:
        return sum(x.quantization is None for x in tracer.graph.tensors) / max(len(tracer.graph.tensors), 1)

    return (b, a) if float_share(b) < float_share(a) else (a, b)


@explains_types
def compare_models(quantized: Tracer, reference: Tracer, inputs: Sequence[Array]) -> ModelComparison:
    """`inputs` are the quantized model's; the reference gets their real values."""
    ours = quantized.trace(inputs)
    real = {
        index: real_values(value, quantized.graph.tensors[index].quantization)
        for index, value in ours.items()
    }
    exact = reference.trace(_reference_inputs(reference, [real[index] for index in quantized.graph.inputs]))
    pairs = _pair_nodes(quantized, ours, reference, exact)
    if not pairs:
        raise InputError("the models have no layer in common, so they are not versions of one model")
    layers = []
    for node, twin in pairs.items():
        alone = reference.alone(twin, _shared_operands(node, real, reference, twin, exact))
        for position, (index, twin_index) in enumerate(zip(node.outputs, twin.outputs, strict=False)):
            tensor = reference.graph.tensors[twin_index]
            layers.append(
                LayerError(
                    operator=node.index,
                    op=node.op,
                    tensor=index,
                    name=quantized.graph.tensors[index].name,
                    float_tensor=twin_index,
                    own_error=_error(real[index], real_values(alone[position], tensor.quantization))
                    if alone
                    else None,
                    total_error=_error(real[index], real_values(exact[twin_index], tensor.quantization)),
                )
            )
    layers.sort(key=_severity, reverse=True)
    return ModelComparison(
        layers=layers, unmatched=[node.index for node in _layers(quantized) if node not in pairs]
    )


def _reference_inputs(reference: Tracer, real: Sequence[Array]) -> list[Array]:
    specs = reference.net.inputs
    if [value.ndim for value in real] != [len(spec.shape) for spec in specs]:
        takes = ", ".join(describe(spec.dtype, spec.shape) for spec in specs)
        raise InputError(f"the models take different inputs: {takes} and {[list(x.shape) for x in real]}")
    return [Encoder(values="real").encode(value, spec) for value, spec in zip(real, specs, strict=True)]


def _layers(tracer: Tracer) -> list[Node]:
    """The operators that compute something, as opposed to those that only change how it is held."""
    tensors = tracer.graph.tensors

    def is_conversion(node: Node) -> bool:
        ends = [tensors[index] for index in (*node.inputs[:1], *node.outputs[:1])]
        return len(node.inputs) == 1 and len({(x.quantization is None, x.dtype) for x in ends}) > 1

    return [node for node in tracer.graph.nodes if node.outputs and not is_conversion(node)]


def _pair_nodes(
    a: Tracer, a_values: dict[int, Array], b: Tracer, b_values: dict[int, Array]
) -> dict[Node, Node]:
    """By their outputs' names where a converter kept those, and the rest by their order."""
    a_keys, b_keys = (
        {node: (node.op, *(values[index].shape for index in node.outputs)) for node in _layers(tracer)}
        for tracer, values in ((a, a_values), (b, b_values))
    )
    a_names, b_names = a.graph.unique_names(), b.graph.unique_names()
    named = {(b_names[node.outputs[0]], key): node for node, key in b_keys.items()}
    pairs = {
        node: twin for node, key in a_keys.items() if (twin := named.get((a_names[node.outputs[0]], key)))
    }
    # Names that only count tensors shift when a QUANTIZE is put in: then just some match, and wrongly.
    if len(pairs) < len(a_keys) and list(a_keys.values()) == list(b_keys.values()):
        pairs = {}
    taken = set(pairs.values())
    a_rest, b_rest = [x for x in a_keys if x not in pairs], [x for x in b_keys if x not in taken]
    matcher = SequenceMatcher(None, [a_keys[x] for x in a_rest], [b_keys[x] for x in b_rest], autojunk=False)
    for i, j, count in matcher.get_matching_blocks():
        pairs.update(zip(a_rest[i : i + count], b_rest[j : j + count], strict=True))
    return dict(sorted(pairs.items(), key=lambda pair: pair[0].index))


def _shared_operands(
    node: Node, real: dict[int, Array], reference: Tracer, twin: Node, exact: dict[int, Array]
) -> dict[int, Array]:
    """The reference's own values, but with the quantized node's activations as the twin's operands."""
    operands = {index: exact[index] for index in twin.inputs if index in exact}
    for index, twin_index in zip(node.inputs, twin.inputs, strict=False):
        if index in real and twin_index in operands:
            spec = tensor_spec(reference.graph.tensors[twin_index], {})
            operands[twin_index] = Encoder(values="real").encode(real[index], spec)
    return operands


def _error(ours: Array, exact: Array) -> float | None:
    if ours.shape != exact.shape:
        return None
    ours, exact = (np.real(x).astype(FLOAT64).ravel() for x in (ours, exact))
    with np.errstate(all="ignore"):
        noise = np.linalg.norm(ours - exact)
        error = noise and noise / np.linalg.norm(exact)
    return float(error) if np.isfinite(error) else None


def _severity(layer: LayerError) -> float:
    return next((error for error in (layer.own_error, layer.total_error) if error is not None), np.inf)
