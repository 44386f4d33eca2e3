"""From a model to an image for one runtime."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from onert_py.base.arguments import explains_types
from onert_py.base.files import FilePath, opening, require_ours, write_whole
from onert_py.base.processor import rounding_to_nearest
from onert_py.base.units import Size
from onert_py.base.views import result
from onert_py.compiler.link import Image
from onert_py.cores.table import device_target
from onert_py.decoding import Decoding
from onert_py.errors import InputError, UnsupportedError
from onert_py.export.flash import FlashBytes, fitted_export, require_flash, smallest_or_fitting
from onert_py.export.front_end import Joinable
from onert_py.export.interpreter.image_writer import image_bytes
from onert_py.export.interpreter.kernel_sets import sets_with
from onert_py.export.interpreter.layout import MAGIC
from onert_py.export.interpreter.runtime import MANIFEST, Runtime, read_runtime
from onert_py.export.planning import ExportPlan
from onert_py.export.preparation import Prepared, prepare
from onert_py.formats import ModelSource
from onert_py.formats.c_array import HEADER_SUFFIXES, SOURCE_SUFFIXES, c_array
from onert_py.graph.specs import InputShapes, TensorSpec
from onert_py.kernels.target import Target
from onert_py.limits import DEFAULT_LIMITS, Limits

BANNER = "/* A model's image, compiled by onert-py."


@result
@dataclass(frozen=True, eq=False, kw_only=True)
class CompiledImage(ExportPlan):
    content: bytes
    """The image itself."""
    inputs: Sequence[TensorSpec]
    outputs: Sequence[TensorSpec]
    missing_kernels: tuple[str, ...]
    """Those that an export would use and the runtime lacks. Slower ones took their place."""
    notes: tuple[str, ...]
    """What a hop saves and costs."""


@explains_types
@rounding_to_nearest
def compile_image(
    model: ModelSource,
    path: FilePath | None = None,
    *,
    runtime: FilePath,
    name: str | None = None,
    ram: Size | None = None,
    flash: Size | None = None,
    wait_states: int = 0,
    push_rows: bool = False,
    step_work: int | None = None,
    labels: Sequence[str] | None = None,
    signature: str | None = None,
    input_shapes: InputShapes | None = None,
    like: str | None = None,
    front_end: Joinable | None = None,
    hop: int | None = None,
    time_axis: int | None = None,
    decode: Decoding | str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> CompiledImage:
    """Compile a model for the interpreter that `write_runtime` put in the folder `runtime`.

    The image is written to `path`, if there is one: as an array called `name` if that is a C or C++ file.
    `flash` limits the image's bytes. The other options are those of `export_c`.
    """
    suffix = Path(path or "").suffix.lower()
    is_source = suffix in HEADER_SUFFIXES + SOURCE_SUFFIXES
    if name is not None and not is_source:
        raise InputError("a name is for a C array, so the output must be a file such as model.c or model.h")
    if path is not None:
        is_ours = opening(path).startswith(BANNER if is_source else MAGIC.decode())
        require_ours(path, is_ours or _is_empty(path), "Choose another name.")
    chosen = read_runtime(runtime)
    target = device_target(
        ram=ram, flash=flash, wait_states=wait_states, push_rows=push_rows, step_work=step_work
    )
    prepared = prepare(
        model,
        signature=signature,
        input_shapes=input_shapes,
        like=like,
        front_end=front_end,
        hop=hop,
        time_axis=time_axis,
        device=replace(target, core=chosen.machine.core),
        decode=decode,
        limits=limits,
        labels=labels,
    )
    image, missing = linked_for(chosen, prepared, target)
    content = image_bytes(image, chosen, prepared.specs, prepared.stream)
    if path is not None:
        written: bytes | str = content
        if is_source:
            array = "model_image" if name is None else name
            written = c_array(content, array, is_header=suffix in HEADER_SUFFIXES, banner=BANNER)
        write_whole(path, written, inputs=[*prepared.files, Path(runtime, MANIFEST)])
    return CompiledImage(
        arena_bytes=image.arena_bytes,
        state_bytes=image.state_bytes,
        state_offsets=image.state_offsets,
        content=content,
        inputs=prepared.specs[0],
        outputs=prepared.specs[1],
        missing_kernels=missing,
        notes=prepared.notes,
    )


def _is_empty(path: FilePath) -> bool:
    """As a temporary file is, when a program has just made it for us."""
    return Path(path).is_file() and not Path(path).stat().st_size


def linked_for(runtime: Runtime, prepared: Prepared, target: Target) -> tuple[Image, tuple[str, ...]]:
    """The export's own calls if the runtime can make them, else slower ones and the kernels that it lacks."""
    target, size_of = replace(target, core=runtime.machine.core), _image_size(runtime, prepared)
    image, flash = smallest_or_fitting(prepared.program, target, prepared.loaded.limits, size_of)
    if not (missing := _missing(image, runtime)):
        # Only now is that the least which this runtime can do.
        require_flash(prepared.program, target, flash)
        return image, ()
    try:
        image = linked(runtime, prepared, replace(target, kernels=frozenset(runtime.kernels)))
    except UnsupportedError as error:
        # Without those kernels, it does not fit the RAM or the flash.
        raise UnsupportedError(f"{error}, because {_lacking(missing)}") from None
    if needed := _missing(image, runtime):
        raise UnsupportedError(_lacking(needed))
    return image, missing


def linked(runtime: Runtime, prepared: Prepared, target: Target) -> Image:
    """For the runtime's core. It may call kernels that the runtime lacks."""
    target = replace(target, core=runtime.machine.core)
    return fitted_export(prepared.program, target, prepared.loaded.limits, _image_size(runtime, prepared))


def _image_size(runtime: Runtime, prepared: Prepared) -> FlashBytes:
    def size_of(image: Image) -> int:
        whole = Runtime(runtime.machine, kernels_of(image))
        return len(image_bytes(image, whole, prepared.specs, prepared.stream))

    return size_of


def kernels_of(image: Image) -> tuple[str, ...]:
    return tuple(sorted({call.kernel for call in image.calls()}))


def _missing(image: Image, runtime: Runtime) -> tuple[str, ...]:
    return tuple(kernel for kernel in kernels_of(image) if kernel not in runtime.kernels)


def _lacking(kernels: Sequence[str]) -> str:
    flags = " ".join(f"--add {name}" for name in sets_with(kernels))
    return (
        f"the runtime lacks {', '.join(kernels)}. "
        f"Write it again with {flags}, or name this model to `onert-py runtime` with these options."
    )
