"""Will a model fit? Its memory on this host, in TFLM, or as exported C."""

from dataclasses import replace
from typing import TYPE_CHECKING

from onert_py.analysis.as_exported import as_exported
from onert_py.analysis.memory_map import MemoryMap
from onert_py.analysis.program_maps import export_map, host_map
from onert_py.analysis.tflm_map import tflm_map
from onert_py.base.arguments import explains_types
from onert_py.base.units import Size, byte_count
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import TARGETS, device_target
from onert_py.data.streams import FrontEnd
from onert_py.errors import InputError
from onert_py.formats import ModelSource
from onert_py.formats.manifest import read_manifest
from onert_py.graph.program import advice_on_size
from onert_py.graph.specs import InputShapes
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.runtimes import esphome
from onert_py.runtimes.tflm import REFERENCE_TARGET, TFLM_TARGETS
from onert_py.sliding.hop import hop_of

if TYPE_CHECKING:
    from onert_py.training import OMTrainingContext

PLAN_TARGETS = ("host", *TFLM_TARGETS, esphome.TARGET, "export", *TARGETS)

_OUTSIDE_TFLM = "With TFLM, the front end is the firmware's own code, and its memory is outside the arena."


@explains_types
def plan_memory(
    source: ModelSource,
    target: str | None = "host",
    *,
    budget: Size | None = None,
    ram: Size | None = None,
    flash: Size | None = None,
    wait_states: int = 0,
    push_rows: bool = False,
    input_shapes: InputShapes | None = None,
    front_end: FrontEnd | None = None,
    hop: int | None = None,
    time_axis: int | None = None,
    train: "OMTrainingContext | None" = None,
    limits: Limits = DEFAULT_LIMITS,
) -> MemoryMap:
    """`budget` is the bytes of RAM that the model may have, and `flash` the bytes of flash.

    A `target` of None is the host, or `export` if any option speaks of a chip. `export`, or a
    core, plans what `export_c` writes for the same options. A manifest brings its own front end.
    """
    budget, flash = (None if size is None else byte_count(size) for size in (budget, flash))
    is_for_a_chip = train or push_rows or wait_states or (budget, ram, flash) != (None, None, None)
    target = target or ("export" if is_for_a_chip else "host")
    if target not in PLAN_TARGETS:
        raise InputError(f"the target is one of {', '.join(PLAN_TARGETS)}, not {target!r}")
    # ESPHome runs TFLM's reference kernels.
    target = REFERENCE_TARGET if target == esphome.TARGET else target
    if input_shapes and target in TFLM_TARGETS:
        raise InputError("TFLM runs a model only at the input shapes in its file")
    if train and target in ("host", *TFLM_TARGETS):
        raise InputError(f"training is planned for an export or a core, not for {target}")
    if (ram is not None or push_rows) and (train or target in ("host", *TFLM_TARGETS)):
        raise InputError(
            f"rows are scheduled for an export or a core, not for {'training' if train else target}"
        )
    if wait_states and target in ("host", *TFLM_TARGETS):
        raise InputError(f"wait states choose the kernels of an export or a core, not of {target}")
    has_front_end = bool(front_end or read_manifest(source))
    if has_front_end and (train or input_shapes):
        raise InputError(
            "a front end, such as a manifest's, cannot be combined with training or input shapes"
        )
    if train and hop:
        raise InputError("a hop cannot be combined with training")
    is_tflm = target in TFLM_TARGETS
    if is_tflm and (front_end or (has_front_end and (hop or (budget, flash) != (None, None)))):
        raise InputError(
            f"the front end cannot be counted. {_OUTSIDE_TFLM} To count it, pass --target export or a core. "
            "For the arena alone, pass the model's own file."
        )
    is_chip = not is_tflm and target != "host"
    device = (
        device_target(target, ram=ram, flash=flash, wait_states=wait_states, push_rows=push_rows)
        if is_chip
        else None
    )
    moving, notes = hop_of(hop, time_axis, device, rings=not is_tflm), tuple[str, ...]()
    if moving or not is_tflm:
        source, input_shapes, _, _, notes = as_exported(source, front_end, moving, input_shapes, limits)
    loaded = LoadedModel(source, limits, input_shapes=input_shapes)
    if is_tflm:
        plan = tflm_map(loaded, target=target)
        if has_front_end:
            plan = replace(plan, notes=(*plan.notes, _OUTSIDE_TFLM))
    else:
        plan = export_map(loaded, device, train) if device else host_map(loaded)
    plan = replace(plan, notes=(*notes, *plan.notes))
    if budget is not None:
        plan = replace(plan, budget_bytes=budget, fits=plan.needed_bytes <= budget)
    if flash is not None:
        if plan.flash_bytes is None:
            raise InputError(f"the target {target} has no flash to check")
        plan = replace(plan, flash_budget_bytes=flash, fits_flash=plan.flash_bytes <= flash)
    if False in (plan.fits, plan.fits_flash) and not train and (advice := advice_on_size(loaded.main())):
        plan = replace(plan, notes=(*plan.notes, advice))
    return plan
