"""Writing a model as .tflite, .circle or a C array."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from onert_py.analysis.ends import Edited, with_edited_ends
from onert_py.analysis.legalizing import DEFAULT_TOLERANCE, Legalization, changes_of_dialect, legalized
from onert_py.base.arguments import explains_types
from onert_py.base.files import FilePath, opening, require_ours, write_folder, write_whole
from onert_py.base.views import result
from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import InputError
from onert_py.formats import ModelSource, model_bytes, read_model
from onert_py.formats.c_array import BANNER, HEADER_SUFFIXES, SOURCE_SUFFIXES, c_array
from onert_py.formats.conversion import to_dialect
from onert_py.formats.dialects import CIRCLE, TFLITE, Dialect, dialect_of
from onert_py.formats.source import files_of
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.runtimes.verdicts import NATIVE_FORMATS
from onert_py.sliding.fitting import streaming
from onert_py.sliding.hop import hop_of

_DIALECTS = {".circle": CIRCLE, ".tflite": TFLITE}
_WEIGHTS_ONLY = ".wof"


@result
@dataclass(frozen=True, kw_only=True)
class Conversion:
    path: str
    source_format: str
    format: str
    model_bytes: int
    array_name: str | None
    warnings: tuple[str, ...]
    mending: Legalization | None = None
    """What was done for a `target`. If it has blockers, nothing was written."""
    edits: tuple[str, ...] = ()
    """A sentence for each input or output that was changed."""


@explains_types
def convert_model(
    source: ModelSource,
    destination: FilePath,
    *,
    dialect: str | None = None,
    name: str | None = None,
    target: str | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    cut: Sequence[str] = (),
    nhwc: bool = False,
    quantized_inputs: bool = False,
    quantized_outputs: bool = False,
    hop: int | None = None,
    time_axis: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Conversion:
    """Write the model in the form that the destination's suffix names.

    A C array is called `name`, by default after its file, and holds `dialect`, by default the source's.
    With a `target`, what that runtime would refuse or get wrong is rewritten, and an array has its dialect.
    Nothing is written if an output then differs by more than `tolerance`, as a share of its range.
    X.wof takes the weights, and the rest of the model goes beside it under the same name.

    `cut` names the tensors that become the outputs. `nhwc` turns NCHW inputs into NHWC, `quantized_inputs`
    takes off a first QUANTIZE, and `quantized_outputs` a last DEQUANTIZE. With a `hop`, the model takes so
    many new rows of its window, along `time_axis` if that is given, and keeps the rest in resource variables.
    """
    if not tolerance >= 0:
        raise InputError(f"the tolerance is a share of 0 or more, not {tolerance!r}")
    content = model_bytes(source, limits)
    edited = Edited(content, [], [])
    if cut or nhwc or quantized_inputs or quantized_outputs:
        edited = with_edited_ends(
            LoadedModel(content, limits),
            cut=[cut] if isinstance(cut, str) else cut,
            nhwc=nhwc,
            quantized_inputs=quantized_inputs,
            quantized_outputs=quantized_outputs,
        )
        content = edited.content
    notes: tuple[str, ...] = ()
    if moving := hop_of(hop, time_axis, rings=False):
        content, _, notes = streaming(LoadedModel(content, limits), moving)
    model = read_model(content, limits)
    written = dialect_for(Path(destination), dialect or NATIVE_FORMATS.get(target or "", model.format))
    if dialect not in (None, written.name):
        raise InputError(f"{destination} cannot hold a {dialect} model")
    if target is None:
        converted, mending, warnings = to_dialect(content, model, written), None, list[str]()
        if converted is not content:
            warnings = changes_of_dialect(content, converted, tolerance, limits)
    else:
        converted, mending, warnings = legalized(LoadedModel(content, limits), target, written, tolerance)
    path, array_name = str(destination), None
    if mending and mending.blockers:
        converted = b""
    elif Path(destination).suffix.lower() == _WEIGHTS_ONLY:
        path, converted = _split(converted, Path(destination), source, limits)
    else:
        array_name = write_model(converted, destination, source, name)
    return Conversion(
        path=path,
        source_format=model.format,
        format=written.name,
        model_bytes=len(converted),
        array_name=array_name,
        warnings=(*edited.warnings, *warnings),
        edits=(*edited.edits, *notes),
        mending=mending,
    )


def _split(content: bytes, destination: Path, source: ModelSource, limits: Limits) -> tuple[str, bytes]:
    """Write the weights, and beside them the model without them. Give that one's path and bytes."""
    from onert_py.formats.weights_only import is_split_model, split

    rest, weights = split(content, limits)
    beside = destination.with_suffix(f".{dialect_of(content).name}")
    if beside.exists() and not is_split_model(beside, limits):
        raise InputError(f"the model without its weights would replace {beside}. Give the .wof another name.")
    write_folder(destination.parent, {destination.name: weights, beside.name: rest}, inputs=files_of(source))
    return str(beside), rest


def write_model(
    content: bytes, destination: FilePath, source: ModelSource, name: str | None = None
) -> str | None:
    """Write the bytes as they are, or as a C array if the suffix asks for one; give the array's name."""
    path = Path(destination)
    suffix, held = path.suffix.lower(), dialect_of(content)
    if _DIALECTS.get(suffix, held) != held:
        raise InputError(
            f"the model is .{held.name}, so {path} would mislead. `convert` changes the dialect."
        )
    if suffix not in HEADER_SUFFIXES + SOURCE_SUFFIXES:
        write_whole(path, content, inputs=files_of(source))
        return None
    spare_users_source(path)
    name = name or "g_" + re.sub(r"[^A-Za-z0-9]+", "_", path.stem)
    write_whole(path, c_array(content, name, is_header=suffix in HEADER_SUFFIXES), inputs=files_of(source))
    return name


def spare_users_source(path: FilePath) -> None:
    if Path(path).suffix.lower() in HEADER_SUFFIXES + SOURCE_SUFFIXES:
        require_ours(path, opening(path).startswith(BANNER), "Choose another name, or delete it first.")


def dialect_for(path: Path, of_array: str) -> Dialect:
    choices = _DIALECTS | dict.fromkeys(
        (*HEADER_SUFFIXES, *SOURCE_SUFFIXES, _WEIGHTS_ONLY), _DIALECTS.get(f".{of_array}")
    )
    if path.suffix.lower() not in choices:
        raise InputError(
            f"cannot tell what to write to {path}: end its name in one of {', '.join(choices)}, .wof"
        )
    if (dialect := choices[path.suffix.lower()]) is None:
        raise InputError(f"the dialect is circle or tflite, not {of_array!r}")
    return dialect
