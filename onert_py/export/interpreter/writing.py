"""Writes a runtime's folder."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from string import Template

from onert_py.base.arguments import explains_types
from onert_py.base.arrays import INT8
from onert_py.base.files import FilePath, opening, require_ours, write_folder
from onert_py.base.processor import rounding_to_nearest
from onert_py.base.units import Size
from onert_py.base.views import result
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.chip import Chip
from onert_py.cores.table import device_target
from onert_py.decoding import Decoding
from onert_py.errors import InputError
from onert_py.export.flash import object_bytes
from onert_py.export.front_end import Joinable
from onert_py.export.interpreter.compiling import BANNER, kernels_of, linked
from onert_py.export.interpreter.image_writer import image_bytes
from onert_py.export.interpreter.kernel_sets import DEFAULT, kernels_in
from onert_py.export.interpreter.micropython import MICROPYTHON, micropython_files
from onert_py.export.interpreter.runtime import (
    MANIFEST,
    MARK,
    NAME,
    Runtime,
    interpreter_template,
    machine_named,
)
from onert_py.export.interpreter.serving import with_serving
from onert_py.export.interpreter.tflm.headers import PORT, tflm_files
from onert_py.export.packages import PACKAGES, layout_of, package_files
from onert_py.export.planning import device_image
from onert_py.export.preparation import prepare
from onert_py.formats import ModelSource
from onert_py.formats.c_array import c_array
from onert_py.formats.writer import serialize
from onert_py.graph import Model, Subgraph, invented
from onert_py.graph.specs import InputShapes, tensor_spec
from onert_py.limits import DEFAULT_LIMITS, Limits

RUNTIME_PACKAGES = (*PACKAGES, MICROPYTHON)

# C has no empty arrays, so the table of a model that computes nothing holds this.
_ANY_KERNEL = "om_copy_run"


@result
@dataclass(frozen=True, eq=False, kw_only=True)
class WrittenRuntime:
    id: str
    """A digest of its version, target and kernels. It runs the images that were compiled for this digest."""
    kernels: tuple[str, ...]
    _runtime: Runtime

    @cached_property
    def flash_bytes(self) -> int | None:
        """Of the object file, as GCC builds it at -O2. None without a chip, or without its compiler."""
        core = self._runtime.machine.core
        return object_bytes(self._runtime.sources(), f"{NAME}.c", core) if isinstance(core, Chip) else None


@explains_types
@rounding_to_nearest
def write_runtime(
    folder: FilePath,
    models: Sequence[ModelSource] = (),
    *,
    target: str | None = None,
    add: Iterable[str] = (),
    package: str | None = None,
    ram: Size | None = None,
    flash: Size | None = None,
    wait_states: int = 0,
    push_rows: bool = False,
    step_work: int | None = None,
    signature: str | None = None,
    input_shapes: InputShapes | None = None,
    like: str | None = None,
    front_ends: Sequence[Joinable | None] = (),
    hop: int | None = None,
    time_axis: int | None = None,
    decode: Decoding | str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> WrittenRuntime:
    """Write the C of the interpreter that runs `compile_image`'s images on a chip.

    `target` is one of `TARGETS`, or "host" for this computer; without it the kernels suit any 32-bit core.
    It has the kernels of every int8 or uint8 model, or else those of `models`, and the sets named in `add`.
    The options from `ram` on say how the models will be compiled. `front_ends` has an entry for each model.
    """
    if package not in (None, *RUNTIME_PACKAGES):
        raise InputError(f"there is no package {package!r}; choose from {', '.join(RUNTIME_PACKAGES)}")
    library = None if package == MICROPYTHON else package
    machine, layout = machine_named(target), layout_of(library)
    if isinstance(models, str | bytes | Path) or len(front_ends) not in (0, len(models)):
        raise InputError("models must be a list, and front_ends must have an entry for each of them")
    device = device_target(
        ram=ram, flash=flash, wait_states=wait_states, push_rows=push_rows, step_work=step_work
    )
    if not models and (device != device_target() or signature or input_shapes or like or hop or decode):
        raise InputError("the options of a model need a model. Without one, give them to `compile` alone.")
    sets = [*add] if models else [DEFAULT, *add]
    kernels, read_files = kernels_in(sets, machine.core), list[Path]()
    for model, front_end in zip(models, front_ends or [None] * len(models), strict=True):
        prepared = prepare(
            model,
            signature=signature,
            input_shapes=input_shapes,
            like=like,
            front_end=front_end,
            hop=hop,
            time_axis=time_axis,
            device=replace(device, core=machine.core),
            decode=decode,
            limits=limits,
        )
        kernels.update(kernels_of(linked(Runtime(machine, ()), prepared, device)))
        read_files += prepared.files
    runtime = Runtime(machine, tuple(sorted(kernels or [_ANY_KERNEL])), is_compact=bool(sets))
    files = {layout.place(file, NAME): text for file, text in runtime.sources().items()}
    files[MANIFEST] = runtime.manifest()
    if library:
        files |= package_files(library, NAME, MARK, [f"{NAME}.c", PORT], _example(runtime), machine.core)
    files = with_serving(files, runtime, library)
    files |= micropython_files() if package == MICROPYTHON else tflm_files(layout)
    for path in (Path(folder, file) for file in files):
        require_ours(path, MARK in opening(path), "Give the runtime a folder of its own.")
    write_folder(folder, files, inputs=read_files)
    return WrittenRuntime(id=runtime.digest.hex(), kernels=runtime.kernels, _runtime=runtime)


def _example(runtime: Runtime) -> str:
    """Its model has no operators, so that it runs on any runtime."""
    x = replace(invented(INT8, (1, 4), index=0), name="values")
    graph = Subgraph(index=0, name="main", tensors=(x,), nodes=(), inputs=(0,), outputs=(0,))
    model = Model(format="circle", description="", subgraphs=(graph,), signatures=(), metadata={})
    image = device_image(LoadedModel(serialize(model)).main())
    content = image_bytes(image, runtime, [[tensor_spec(x, {})]] * 2, None)
    array = c_array(content, "model_image", is_header=False, banner=BANNER)
    return Template(interpreter_template("onert_example.c")).substitute(image=array).rstrip()
