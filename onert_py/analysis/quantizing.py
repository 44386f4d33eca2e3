"""What `quantize` computes: an integer model from a float one and some samples, and how close the two are."""

import math
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from onert_py.analysis.checking import verdict_of
from onert_py.analysis.converting import dialect_for, spare_users_source, write_model
from onert_py.analysis.evaluation.evaluating import names_or_array
from onert_py.analysis.quantized_metrics import (
    LayerCost,
    OutputFidelity,
    accuracies,
    data_warnings,
    layer_costs,
    output_fidelity,
)
from onert_py.base.arguments import explains_types
from onert_py.base.arrays import FLOAT32, INT64, DType
from onert_py.base.files import FilePath, check_writable
from onert_py.base.processor import rounding_to_nearest
from onert_py.base.units import Size
from onert_py.base.views import result
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import device_target
from onert_py.data.datasets import DataSet, DataSource, open_data_set
from onert_py.data.encoding import ignore
from onert_py.data.front_end_choice import reader_for
from onert_py.data.inputs import InputReader
from onert_py.errors import InputError, UnsupportedError
from onert_py.export.flash import export_sizes
from onert_py.formats import ModelSource
from onert_py.formats.constants import with_zipped_files_of
from onert_py.formats.conversion import to_dialect
from onert_py.formats.dialects import Dialect
from onert_py.formats.source import files_of
from onert_py.formats.writer import serialize
from onert_py.graph.program import require_supported
from onert_py.graph.specs import InputShapes
from onert_py.interpreter import Interpreter
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.ops.registry import operator_traits
from onert_py.quantize.budget import within_flash
from onert_py.quantize.loops import closed, long_loops
from onert_py.quantize.preparing import prepared
from onert_py.quantize.samples import Progress, stored_samples, with_held_out
from onert_py.quantize.schemes import RUNTIMES, SCHEMES, Scheme, has_floats
from onert_py.quantize.search import Candidate, best_candidate, quantizers, scheme_widths
from onert_py.runtimes.legalize.rounds import Legalizer
from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.verdicts import NATIVE_FORMATS

DEFAULT_MIN_SNR = 5.0
"""In dB. Below it, the error is over half as large as the output itself."""


@result
@dataclass(frozen=True, kw_only=True)
class QuantizedModel:
    """Its metrics are of the held-out samples, against the float model."""

    path: str | None
    """None if nothing was written."""
    scheme: str
    runtime: str
    source_bytes: int
    model_bytes: int
    flash_bytes: int | None
    """What `export` takes with the same target and budgets, if there is a budget."""
    arena_bytes: int | None
    calibration_samples: int
    held_out_samples: int
    snr_db: float | None
    """Of the worst output."""
    agreement: float | None
    accuracy: float | None
    float_accuracy: float | None
    is_close: bool
    outputs: tuple[OutputFidelity, ...]
    layers: tuple[LayerCost, ...]
    """The costliest first."""
    float_operators: tuple[str, ...]
    """Those that still compute in float32."""
    warnings: tuple[str, ...]


def _silent(stage: str, done: int, total: int) -> None:
    pass


@explains_types
@rounding_to_nearest
def quantize_model(
    source: ModelSource,
    data: DataSource,
    destination: FilePath,
    *,
    scheme: str = "int8",
    runtime: str = "tflm",
    float_ends: bool = False,
    target: str | None = None,
    flash: Size | None = None,
    ram: Size | Literal["min"] | None = None,
    min_snr: float = DEFAULT_MIN_SNR,
    labels: FilePath | Sequence[str] | None = None,
    label_column: str | None = None,
    window: int | None = None,
    hop: int | None = None,
    input_shapes: InputShapes | None = None,
    reader: InputReader | None = None,
    progress: Progress = _silent,
    limits: Limits = DEFAULT_LIMITS,
) -> QuantizedModel:
    """Write the float model as an integer one, unless an output's SNR would be below `min_snr` dB.

    `data` is as for `evaluate_model`, with or without labels. `runtime` is the command's `--for`. With
    `flash`, each layer's weights get four or eight bits, so that `export_c` fits with the same `target`,
    `flash` and `ram`. `progress` is told each stage's name, how many of its steps are done, and how many it
    has.
    """
    for name, value, allowed in (("scheme", scheme, SCHEMES), ("runtime", runtime, RUNTIMES)):
        if value not in allowed:
            raise InputError(f"the {name} is one of {', '.join(allowed)}, not {value!r}")
    if math.isnan(min_snr):
        raise InputError("the least SNR must be a number")
    if runtime == "onert-micro" and scheme != "int8":
        raise UnsupportedError(f"onert-micro has no kernels for {scheme}. Quantize to int8.")
    device, chosen = device_target(target, ram=ram, flash=flash), Scheme(*SCHEMES[scheme], runtime)
    loaded = LoadedModel(source, limits, input_shapes=input_shapes)
    require_supported(loaded.main())
    if not _float_operators(loaded):
        raise InputError("the model has no operator that computes in float, so there is nothing to quantize")
    dialect = dialect_for(Path(destination), NATIVE_FORMATS.get(runtime, loaded.model.format))
    if Path(destination).suffix.lower() == ".wof":
        raise InputError("write a whole model first, and split it with `convert`")
    reference = Interpreter(loaded.content, input_shapes=input_shapes, limits=limits)
    names, label_array = names_or_array(labels)
    specs = [replace(spec, open_axes=()) for spec in reference.inputs]
    cuts: dict[str, Any] = {
        "label_array": label_array,
        "label_column": label_column,
        "window": window,
        "hop": hop,
    }
    data_set = _opened(
        partial(open_data_set, data, specs, **cuts),
        reader_for(source, reader, "auto", limits),
        bool(label_array or label_column),
    )
    label_files = [labels] if isinstance(labels, str | os.PathLike) else []
    check_writable(destination, inputs=chain(files_of(source), data_set.files(), label_files))
    spare_users_source(destination)

    finish = partial(
        _finished, scheme=chosen, ends=FLOAT32 if float_ends else chosen.activations, dialect=dialect
    )
    with tempfile.TemporaryFile() as file:
        every = stored_samples(data_set, file, _is_streaming(loaded), progress)
        samples, held_out = with_held_out(every)
        choices = list(quantizers(prepared(loaded, chosen), chosen, samples, progress))
        sizes: tuple[int, int] | tuple[None, None] = (None, None)
        if device.flash is None:
            candidate = best_candidate(
                choices, scheme_widths(choices[0], chosen), samples, held_out, progress
            )
        else:
            candidate = within_flash(
                choices,
                device.flash,
                chosen.has_int4,
                lambda x: export_sizes(finish(x).main(), device, limits)[0],
                samples,
                held_out,
                progress,
            )
        done = finish(candidate)
        if device.flash is not None or device.ram is not None or target:
            sizes = export_sizes(done.main(), device, limits)
        net = Interpreter(done.content, limits=limits)
        measured = tuple(
            output_fidelity(net, reference, held_out, position) for position in range(len(net.outputs))
        )
        accuracy, float_accuracy = accuracies(net, reference, held_out, data_set, names)
        warnings = [*data_warnings(reference, every), *candidate.quantizer.calibration.warnings]
        layers = layer_costs(candidate, held_out, progress)
    snr_db = min((x.snr_db for x in measured if x.snr_db is not None), default=None)
    is_close = snr_db is None or snr_db >= min_snr
    if is_close:
        write_model(done.content, destination, source)
    return QuantizedModel(
        path=str(destination) if is_close else None,
        scheme=scheme,
        runtime=runtime,
        source_bytes=len(loaded.content),
        model_bytes=len(done.content),
        flash_bytes=sizes[0],
        arena_bytes=sizes[1],
        calibration_samples=len(samples),
        held_out_samples=len(held_out),
        snr_db=snr_db,
        agreement=min((x.agreement for x in measured if x.agreement is not None), default=None),
        accuracy=accuracy,
        float_accuracy=float_accuracy,
        is_close=is_close,
        outputs=measured,
        layers=layers,
        float_operators=_float_operators(done),
        warnings=(*warnings, *_model_warnings(loaded, done, runtime)),
    )


def _opened(open_data: partial[DataSet], reader: InputReader, needs_labels: bool) -> DataSet:
    """With classes if the data has them. Whatever else is wrong with it shows again without them."""
    if needs_labels:
        return open_data(reader)
    with suppress(InputError):
        open_data(replace(reader, note=ignore))
        return open_data(reader)
    return open_data(reader, label_kind="none")


def _is_streaming(loaded: LoadedModel) -> bool:
    """An LSTM's state is for one sample. A stream keeps its past in variables or an SVDF."""
    return any(node.op in ("SVDF", "VAR_HANDLE") for node in loaded.model.subgraphs[0].nodes)


def _finished(candidate: Candidate, scheme: Scheme, ends: DType, dialect: Dialect) -> LoadedModel:
    """The file, as the runtime takes it."""
    source = candidate.quantizer.loaded
    model = closed(candidate.quantizer.model(candidate.weights, ends).to_model())
    loaded = LoadedModel(with_zipped_files_of(source.content, serialize(model)), source.limits)
    if scheme.runtime != "export":
        legalizer = Legalizer(loaded, scheme.runtime)
        legalizer.legalize()
        loaded = legalizer.loaded
    loaded = LoadedModel(to_dialect(loaded.content, loaded.model, dialect), source.limits)
    if blockers := verdict_of(loaded, scheme.runtime).blockers:
        reasons = dict.fromkeys(f"  {x.op or 'The model'}: {x.summary}" for x in blockers)
        remedy = ["`--for export` aims at exported C, which takes more."] * (scheme.runtime != "export")
        raise UnsupportedError("\n".join([f"{scheme.runtime} could not run the result:", *reasons, *remedy]))
    return loaded


def _float_operators(loaded: LoadedModel) -> tuple[str, ...]:
    views = (StoredNode(graph, node) for graph in loaded.model.subgraphs for node in graph.nodes)
    return tuple(sorted({x.op for x in views if has_floats(x) and not operator_traits(x.op).converts}))


def _model_warnings(source: LoadedModel, done: LoadedModel, runtime: str) -> Iterator[str]:
    if floats := _float_operators(done):
        yield f"These operators stay in float32 for {runtime}: {', '.join(floats)}."
    old, new = ((*x.main().inputs, *x.main().outputs) for x in (source, done))
    if any(before.dtype == INT64 != after.dtype for before, after in zip(old, new, strict=True)):
        yield f"The model's int64 inputs and outputs are now int32, as {runtime} needs."
    loops = [len(long_loops(x)) for x in (source, done)]
    if loops[0] > loops[1] and len(done.content) > len(source.content):
        yield (
            f"The file has grown, since a loop had to be unrolled for {runtime} and each step has operators "
            "of its own. If flash is what you lack, keep the float model or give it fewer steps."
        )
    if len(source.entries) > 1:
        yield "Only the first subgraph is quantized, as the samples say nothing of the other signatures."
