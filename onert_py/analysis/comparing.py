"""A model beside a device's dump, or beside its float version."""

import os
from dataclasses import replace

from onert_py.analysis.divergence import DEVICE_RUNTIMES, DumpComparison, compare_dump
from onert_py.analysis.quantization_error import ModelComparison, compare_models, quantized_first
from onert_py.analysis.tracing import Tracer
from onert_py.base.arguments import explains_types
from onert_py.base.files import FilePath
from onert_py.data.arguments import Inputs, listed, read_inputs
from onert_py.data.dumps import Dump, is_dump
from onert_py.data.front_end_choice import reader_for
from onert_py.data.inputs import InputReader
from onert_py.data.streams import FrontEnd, only_input
from onert_py.errors import InputError
from onert_py.formats import ModelSource, read_model
from onert_py.graph import Tensor
from onert_py.graph.specs import TensorSpec
from onert_py.limits import DEFAULT_LIMITS, Limits


@explains_types
def compare_layers(
    a: ModelSource,
    b: ModelSource | None = None,
    inputs: Inputs = (),
    *,
    runtime: str | None = None,
    reader: InputReader | None = None,
    seed: int = 0,
    backend: str = "auto",
    like: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    port: FilePath | None = None,
    baud: int | None = None,
) -> DumpComparison | ModelComparison:
    """`a` and `b` are two models, or a model and a dump, in either order. `runtime` is what made the dump.

    Without `inputs`, a dump gives its own, and two models get random ones.
    With `port` in place of `b`, the model is compared with itself on the board at that serial port.
    """
    if (b is None) == (port is None):
        raise InputError("compare the model with one thing: a second model, a dump, or a board's port")
    if (runtime and port is not None) or (baud is not None and port is None):
        raise InputError("a runtime goes with a dump, and a baud rate with a port")
    dumps = [x for x in (a, b) if isinstance(x, str | os.PathLike) and is_dump(x, limits)]
    if len(dumps) == 2:
        raise InputError("both are dumps. Compare each with the model, which says what their bytes mean.")
    models = [x for x in (a, b) if x is not None and x not in dumps]
    if not models:
        raise InputError("a board is compared with a model, not with a dump")
    tracers = [Tracer(model, backend=backend, like=like, limits=limits) for model in models]
    reader = reader_for(models[0], reader, backend, limits)
    if port is not None:
        from onert_py.analysis.board_comparing import compare_board

        arrays = read_inputs(tracers[0].net.inputs, inputs, reader, seed)
        return compare_board(tracers[0], arrays, port, baud, limits)
    if not dumps:
        quantized, reference = quantized_first(*tracers)
        return compare_models(quantized, reference, read_inputs(quantized.net.inputs, inputs, reader, seed))
    tracer, dump = tracers[0], Dump(dumps[0], limits=limits)
    # An export with a front end keeps the model's tensors, and numbers its own after them.
    if reader.front_end and max(dump.indices, default=0) >= len(tracer.graph.tensors):
        joined = _as_exported(models[0], reader.front_end, only_input(tracer.net), dump, limits)
        tracer = Tracer(joined, backend=backend, like=like, limits=limits)
        reader = replace(reader, front_end=None, rate=reader.front_end.rate)
    values = read_inputs(tracer.net.inputs, inputs, reader, seed) if listed(inputs) else None
    return compare_dump(tracer, dump, values, [runtime] if runtime else DEVICE_RUNTIMES)


def _as_exported(
    model: ModelSource, front_end: FrontEnd, features: TensorSpec, dump: Dump, limits: Limits
) -> bytes:
    """The model joined to its front end. The length of the dump's signal gives the export's hop."""
    whole = front_end.joined_to(model, limits=limits).content
    signal, suited = _first_input(whole, limits), front_end.suited_to(features)
    rows, sizes = suited.rows_for(features), set(map(dump.nbytes, dump.indices))
    further_values = (signal.size - suited.window) // max(rows - 1, 1)
    for hop in range(rows, 0, -1):
        if (suited.window + (hop - 1) * further_values) * signal.dtype.itemsize in sizes:
            # Each hop numbers the tensors in its own way.
            content = whole if hop == rows else front_end.joined_to(model, hop, limits=limits).content
            x = _first_input(content, limits)
            if x.index in dump.indices and dump.nbytes(x.index) == x.nbytes:
                return content
    return whole


def _first_input(content: bytes, limits: Limits) -> Tensor:
    graph = read_model(content, limits).subgraphs[0]
    return graph.tensors[graph.inputs[0]]
