"""From a user's model and options to the program that is exported, or compiled for the interpreter."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from onert_py.compiler.loaded import LoadedModel
from onert_py.decoding import Decoding
from onert_py.errors import InputError
from onert_py.export.decoding import decoded_source
from onert_py.export.front_end import Joinable, Stream, require_own_front_end, streamed
from onert_py.export.header import with_labels
from onert_py.export.sources import Extra
from onert_py.formats import ModelSource
from onert_py.formats.metadata import described
from onert_py.formats.source import files_of
from onert_py.graph import Signature
from onert_py.graph.program import Program
from onert_py.graph.specs import (
    InputShapes,
    TensorSpec,
    chosen_shapes,
    main_signature,
    named_signature,
    tensor_spec,
)
from onert_py.kernels.target import Target
from onert_py.limits import Limits
from onert_py.runtimes.roundings import roundings_like
from onert_py.sliding.hop import hop_of


class Prepared(NamedTuple):
    loaded: LoadedModel
    program: Program
    specs: Sequence[Sequence[TensorSpec]]
    """Of the inputs, then of the outputs."""
    stream: Stream | None
    """None without a front end."""
    macros: Sequence[Extra]
    """What an export's header says of the front end or of the decoding."""
    files: Sequence[Path]
    """Those that were read, which no output may replace."""
    notes: tuple[str, ...]
    """What a hop saves and costs."""


def prepare(
    model: ModelSource,
    *,
    signature: str | None,
    input_shapes: InputShapes | None,
    like: str | None,
    front_end: Joinable | None,
    hop: int | None,
    time_axis: int | None,
    device: Target,
    limits: Limits,
    labels: Sequence[str] | None = None,
    decode: Decoding | str | None = None,
    trains: bool = False,
) -> Prepared:
    if front_end and (signature or input_shapes):
        raise InputError("a front end feeds the first subgraph at its own shape")
    if hop and (signature or trains or decode):
        raise InputError("a hop cannot be combined with a signature, training or a detector's decoding")
    if decode and (trains or signature or front_end):
        raise InputError("a detector's decoding cannot be combined with training, a signature or a front end")
    require_own_front_end(model, front_end)
    moving = hop_of(hop, time_axis, device, roundings_like(like))
    source, input_shapes, stream, macros, notes = streamed(model, front_end, moving, input_shapes, limits)
    if decode:
        source, decoded = decoded_source(model, decode, labels, input_shapes, limits)
        macros = (*macros, decoded)
    loaded = LoadedModel(
        source, limits, input_shapes=input_shapes if trains else None, roundings=roundings_like(like)
    )
    names = main_signature(loaded.model) if signature is None else named_signature(loaded.model, signature)
    program = loaded.configurer.program(names.subgraph, chosen_shapes(loaded.model, input_shapes, names))
    files = [*files_of(model), *files_of((front_end and front_end.source) or b"")]
    inputs, outputs = _specs(loaded, program, names)
    specs = inputs, outputs if labels is None or decode else with_labels(outputs, labels)
    return Prepared(loaded, program, specs, stream, macros, files, notes)


def _specs(loaded: LoadedModel, program: Program, names: Signature) -> list[Sequence[TensorSpec]]:
    sides = [
        [tensor_spec(x, names.inputs) for x in program.inputs],
        [tensor_spec(y, names.outputs) for y in program.outputs],
    ]
    if names.subgraph:
        return [*sides]
    return [*described(loaded.content, loaded.model, *sides)]
