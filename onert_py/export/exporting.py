"""From a model to a folder of C."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from onert_py.base.arguments import explains_types
from onert_py.base.files import FilePath, write_folder
from onert_py.base.processor import rounding_to_nearest
from onert_py.base.units import Size
from onert_py.base.views import result
from onert_py.compiler.link import Image
from onert_py.cores.table import TARGETS, device_target
from onert_py.decoding import Decoding
from onert_py.decoding.events import EventRule
from onert_py.errors import InputError
from onert_py.export.events import event_extras
from onert_py.export.flash import Flash, exported_bytes, fitted_export, flash_use, object_bytes
from onert_py.export.folder import remove_stale_self_tests, spare_users_files
from onert_py.export.front_end import Joinable
from onert_py.export.hooks import hooks_extra
from onert_py.export.packages import export_package, layout_of
from onert_py.export.planning import ExportPlan
from onert_py.export.preparation import prepare
from onert_py.export.recording import record_runs
from onert_py.export.self_test import self_test_extra, self_test_source
from onert_py.export.sources import Extra, ModelSources, model_sources
from onert_py.export.training import TrainingSettings
from onert_py.formats import ModelSource
from onert_py.graph.specs import (
    InputShapes,
    TensorSpec,
)
from onert_py.kernels.target import Target
from onert_py.limits import DEFAULT_LIMITS, Limits

# With its folder on the include path, a model of such a name would hide a header of the C library.
_LIBRARY_HEADERS = {"features", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string"}


@result
@dataclass(frozen=True, eq=False, kw_only=True)
class Export(ExportPlan):
    """The plan of what was written. Flash sizes need a compilation, so they are computed on demand."""

    inputs: Sequence[TensorSpec]
    outputs: Sequence[TensorSpec]
    notes: tuple[str, ...]
    """What a hop saves and costs."""
    _target: Target
    _sources: ModelSources
    _self_test: str | None

    @cached_property
    def flash(self) -> Flash:
        return flash_use(self._sources, self._target)

    @cached_property
    def self_test_bytes(self) -> int | None:
        """The flash that the self-test adds. With no compiler, its source's size, which is more."""
        if self._self_test is None:
            return None
        header, core = f"{self._sources.name}.h", self.flash.measured_for
        files = {"self-test.c": self._self_test, header: self._sources.texts[header]}
        return (core and object_bytes(files, "self-test.c", TARGETS[core])) or len(self._self_test)


@explains_types
@rounding_to_nearest
def export_c(
    model: ModelSource,
    folder: FilePath,
    *,
    name: str = "net",
    target: str | None = None,
    ram: Size | None = None,
    flash: Size | None = None,
    wait_states: int = 0,
    push_rows: bool = False,
    step_work: int | None = None,
    separate_state: bool = False,
    labels: Sequence[str] | None = None,
    package: str | None = None,
    hooks: bool = False,
    self_test: bool = False,
    signature: str | None = None,
    input_shapes: InputShapes | None = None,
    like: str | None = None,
    front_end: Joinable | None = None,
    hop: int | None = None,
    time_axis: int | None = None,
    decode: Decoding | str | None = None,
    events: EventRule | None = None,
    train: TrainingSettings | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Export:
    """Write the model's first subgraph, or a signature, as C99.

    `name` starts every file name, function and macro. `target` is one of `TARGETS`; without it the kernels
    suit any core. `flash` limits the object file's bytes, and `wait_states` is the chip's setting for its
    flash. Room within `ram` and `flash` is spent on speed. `package` names an ecosystem to lay the files out
    for. `input_shapes` and `like` are as for an Interpreter. With a `front_end`, the C takes the signal
    itself. With a `hop`, a run takes so many new rows of the window, along `time_axis` if that is given.
    `train` is an `OMTrainingContext`, and adds the calls that train.
    `step_work` adds a call that does at most so much work, and `separate_state` calls that take the state
    apart from the arena. `labels` names the classes in the header. With `decode`, a detector gives objects.
    With `events`, the header has a function that says when each class of a stream is heard.
    """
    _check_name(name)
    layout = layout_of(package)
    if hooks and push_rows:
        raise InputError("hooks need each tensor whole, so they cannot be combined with pushing rows")
    device = replace(
        device_target(
            target, ram=ram, flash=flash, wait_states=wait_states, push_rows=push_rows, step_work=step_work
        ),
        keeps_every_tensor=hooks,
    )
    if train and (signature or hooks or push_rows or front_end or ram is not None):
        raise InputError("training cannot be combined with a signature, hooks, a row schedule or a front end")
    if train and step_work:
        raise InputError("training cannot be run in steps")
    prepared = prepare(
        model,
        signature=signature,
        input_shapes=input_shapes,
        like=like,
        front_end=front_end,
        hop=hop,
        time_axis=time_axis,
        device=device,
        limits=limits,
        labels=labels,
        decode=decode,
        trains=bool(train),
    )
    loaded, program, specs = prepared.loaded, prepared.program, prepared.specs
    extras: list[Extra] = [*prepared.macros, *[hooks_extra] * hooks, *[self_test_extra] * self_test]
    extras += event_extras(prepared, events, front_end.hop if front_end else 1)
    training = train._on_device(loaded) if train else None
    if training:
        program, extras = training.program, [*extras, training.extra]

    def whole(plan: Image) -> Image:
        return training.widened(plan) if training else plan

    def printer(plan: Image) -> ModelSources:
        return model_sources(whole(plan), name, extras, specs=specs, separate_state=separate_state)

    image = fitted_export(program, device, limits, exported_bytes(printer))

    sources, test = printer(image), None
    image, files = whole(image), sources.files()
    if self_test:
        runs = record_runs(loaded.configurer, program)
        has_main = package in (None, "cmake")
        test = files[f"{name}_self_test.c"] = self_test_source(
            name, runs, pushes_rows=push_rows, has_main=has_main
        )
    files = {layout.place(file, name): text for file, text in files.items()}
    if package:
        files |= export_package(package, image, name, self_test=self_test)
    spare_users_files(folder, files, name)
    write_folder(folder, files, inputs=prepared.files)
    remove_stale_self_tests(folder, name, written=files)
    return Export(
        arena_bytes=image.arena_bytes,
        state_bytes=image.state_bytes,
        state_offsets=image.state_offsets,
        inputs=specs[0],
        outputs=specs[1],
        notes=prepared.notes,
        _target=image.compiled.target,
        _sources=sources,
        _self_test=test,
    )


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise InputError(f"the name {name!r} must be a letter, then letters, digits or underscores")
    if name.lower() in _LIBRARY_HEADERS:
        raise InputError(f"the name {name!r} would hide the C library's {name.lower()}.h; choose another")
