"""How a quantized model does on the held-out samples, and what is wrong with the samples."""

import math
from dataclasses import dataclass

import numpy as np

from onert_py.analysis.evaluation.scores import last_operator
from onert_py.base.arrays import FLOAT32, Array
from onert_py.base.fidelity import MOST_SNR_DB, fidelity
from onert_py.data.classes import are_values, named_classes
from onert_py.data.datasets import DataSet
from onert_py.errors import InputError
from onert_py.graph.specs import TensorSpec
from onert_py.interpreter import Interpreter
from onert_py.quantize.samples import Progress, Samples, output_chunks
from onert_py.quantize.search import Candidate, layer_noises

_ENOUGH_SAMPLES = 50


@dataclass(frozen=True, kw_only=True)
class OutputFidelity:
    name: str
    type: str
    snr_db: float | None
    agreement: float | None


@dataclass(frozen=True, kw_only=True)
class LayerCost:
    name: str
    """That of its output."""
    op: str
    weight_bits: int
    weight_bytes: int
    snr_db: float
    """Of the model's outputs, if this layer alone is quantized."""


def output_fidelity(
    net: Interpreter, reference: Interpreter, samples: Samples, position: int
) -> OutputFidelity:
    chunks = zip(output_chunks(net, samples), output_chunks(reference, samples), strict=True)
    spec = net.outputs[position]
    found = fidelity(
        pair for ours, theirs in chunks for pair in zip(ours[position], theirs[position], strict=True)
    )
    agreement = found.agreement if _holds_scores(spec) else None
    return OutputFidelity(name=spec.name, type=str(spec.dtype), snr_db=found.snr_db, agreement=agreement)


def _holds_scores(spec: TensorSpec) -> bool:
    return math.prod(spec.shape) == max(spec.shape, default=1) > 1 and (
        spec.dtype == FLOAT32 or bool(spec.scale)
    )


def _top_classes(net: Interpreter, samples: Samples, position: int = 0) -> Array:
    """A single score is a probability."""
    rows = (chunk[position].reshape(len(chunk[position]), -1) for chunk in output_chunks(net, samples))
    return np.hstack([x.argmax(axis=1) if x.shape[1] > 1 else (x[:, 0] > 0.5).astype(int) for x in rows])


def _gives_classes(net: Interpreter, position: int) -> bool:
    """A row of values may also be an autoencoder's, or a box beside another output's scores."""
    spec, last = net.outputs[position], last_operator(net, position)
    if math.prod(spec.shape) == 1:
        return last in ("LOGISTIC", "SOFTMAX")
    if len(net.outputs) > 1:
        return _holds_scores(spec) and last in ("LOG_SOFTMAX", "SOFTMAX")
    is_like_the_input = [math.prod(x.shape) for x in net.inputs] == [math.prod(spec.shape)]
    return _holds_scores(spec) and (last in ("LOGISTIC", "SOFTMAX") or not is_like_the_input)


def accuracies(
    net: Interpreter, reference: Interpreter, samples: Samples, data: DataSet, names: list[str] | None
) -> tuple[float, float] | tuple[None, None]:
    """Of both models. Labels serve nothing else, so those that name no classes do not stop the work."""
    labels = [label for place in samples.places if (label := samples.labels[place]) is not None]
    if len(labels) < len(samples) or are_values(data.labels) or data.has_rows_of_values:
        return None, None
    if len(reference.outputs) > 1 or not _gives_classes(reference, 0):
        return None, None
    try:
        numbers, _ = named_classes(data.labels, names, reference.outputs[0], data.reader.note)
    except InputError as error:
        data.reader.note(f"warning: there is no accuracy, because {error}")
        return None, None
    truth = [numbers[label] for label in labels]
    ours, theirs = (float(np.mean(_top_classes(each, samples) == truth)) for each in (net, reference))
    return ours, theirs


def data_warnings(reference: Interpreter, samples: Samples) -> list[str]:
    warnings = []
    if len(samples) < _ENOUGH_SAMPLES:
        warnings.append(
            f"{len(samples)} samples are too few to show the ranges or the error well. Give 200 or more."
        )
    for position, spec in enumerate(reference.outputs):
        if not _gives_classes(reference, position):
            continue
        if len(answers := np.unique(_top_classes(reference, samples, position))) == 1:
            where = f" in {spec.name!r}" * (len(reference.outputs) > 1)
            warnings.append(
                f"The float model answers every sample with one class{where}, {answers[0]}, so the ranges "
                "may not hold for the others. Check that the samples are scaled as in training, and cover "
                "the classes."
            )
    return warnings


def layer_costs(candidate: Candidate, samples: Samples, progress: Progress) -> tuple[LayerCost, ...]:
    noises = layer_noises(candidate, samples, progress, "Measuring each layer")
    costs = (
        LayerCost(
            name=uses[0].view.y.name,
            op=uses[0].view.op,
            weight_bits=weights.bits,
            weight_bytes=-(-weights.values.size * weights.bits // 8),
            snr_db=min(-10 * math.log10(noise), MOST_SNR_DB) if noise else MOST_SNR_DB,
        )
        for uses, weights, noise in zip(candidate.quantizer.layers, candidate.weights, noises, strict=True)
    )
    return tuple(sorted(costs, key=lambda cost: cost.snr_db))
