"""What an exported model costs on an emulated core."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from onert_py.base.arguments import explains_types
from onert_py.base.arrays import Array
from onert_py.base.units import Size, hertz
from onert_py.base.views import result
from onert_py.compiler.link import Image, LinkedCall, LinkedCode
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import TARGETS, chip_named, device_target
from onert_py.errors import InputError
from onert_py.export.emulator import Firmware, MarkedFirmware
from onert_py.export.flash import fitted_export
from onert_py.export.kernels import is_portable
from onert_py.export.recording import record_runs
from onert_py.formats import ModelSource
from onert_py.graph import Subgraph
from onert_py.graph.program import Stage
from onert_py.graph.specs import InputShapes
from onert_py.kernels.form import Every, Repeat, Section, all_calls
from onert_py.limits import DEFAULT_LIMITS, Limits


@dataclass(frozen=True, kw_only=True)
class OperatorCost:
    index: int
    name: str
    merged: tuple[int, ...]
    """The other operators whose work is counted here."""
    kernels: tuple[str, ...]
    fallback: str | None
    """Why a portable kernel runs in place of one of the core's own. None if none does."""
    instructions: int
    estimated_cycles: int | None
    macs: int


@result
@dataclass(frozen=True, kw_only=True)
class Measurement:
    target: str
    instructions: int
    """For one inference. These are not cycles: the emulator models no pipeline, cache or wait state."""
    macs: int
    flash_bytes: int
    code_bytes: int
    """The part of flash that is not weights or params, with what it needs of the C library."""
    ram_bytes: int
    arena_bytes: int
    stack_bytes: int
    matches_host: bool
    estimated_cycles: int | None = None
    """From Arm's timings of the instructions, and a model of the flash's caches. Only for some chips."""
    estimated_milliseconds: float | None = None
    wait_states: int = 0
    operators: tuple[OperatorCost, ...] = ()


@explains_types
def measure_on_target(
    model: ModelSource,
    target: str,
    *,
    by_operator: bool = False,
    clock_hz: float | str | None = None,
    ram: Size | None = None,
    flash: Size | None = None,
    wait_states: int = 0,
    push_rows: bool = False,
    input_shapes: InputShapes | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Measurement:
    """Export the model and run it on an emulated core. Each figure is the worst over the runs made.

    `by_operator` adds a row for each operator and the estimate of cycles, which take a second build and a
    slow run. `clock_hz` adds those and the milliseconds. The other options are those of `export_c`.
    """
    chip, device = (
        chip_named(target),
        device_target(target, ram=ram, flash=flash, wait_states=wait_states, push_rows=push_rows),
    )
    clock_hz = None if clock_hz is None else hertz(clock_hz)
    if clock_hz is not None and not chip.timing:
        timed = " and ".join(name for name, each in TARGETS.items() if each.timing)
        raise InputError(f"a clock needs cycles, which are estimated for {timed} only")
    if clock_hz is not None and not 1 <= clock_hz < math.inf:
        raise InputError(f"a clock cannot run at {clock_hz:g} Hz")
    loaded = LoadedModel(model, limits, input_shapes=input_shapes)
    image = fitted_export(loaded.main(), device, limits)
    chip.require_tools(f"measuring on {target}")
    runs = record_runs(loaded.configurer, loaded.main())
    with tempfile.TemporaryDirectory() as folder:
        firmware = Firmware(image, chip, Path(folder))
        sizes, results = firmware.sizes(), firmware.run([run.inputs for run in runs])
        operators: tuple[OperatorCost, ...] = ()
        if by_operator or clock_hz:
            operators = _operator_costs(MarkedFirmware(image, chip, Path(folder)), runs[0].inputs)
    cycles = sum(each.estimated_cycles or 0 for each in operators) if operators and chip.timing else None
    stack_bytes = max(result.stack_bytes for result in results)
    return Measurement(
        target=target,
        instructions=max(result.instructions for result in results),
        macs=sum(step.macs for step in loaded.main().steps),
        flash_bytes=sizes.code + sizes.constants,
        code_bytes=sizes.code,
        ram_bytes=image.arena_bytes + stack_bytes + sizes.variables,
        arena_bytes=image.arena_bytes,
        stack_bytes=stack_bytes,
        matches_host=all(
            not result.status and run.accepts(result.outputs)
            for run, result in zip(runs, results, strict=True)
        ),
        estimated_cycles=cycles,
        estimated_milliseconds=1000 * cycles / clock_hz if clock_hz and cycles is not None else None,
        wait_states=wait_states,
        operators=operators,
    )


def _operator_costs(firmware: MarkedFirmware, inputs: Sequence[Array]) -> tuple[OperatorCost, ...]:
    instructions = firmware.instructions(inputs)
    cycles = firmware.cycles(inputs, timing) if (timing := firmware.chip.timing) else None
    return tuple(
        OperatorCost(
            index=index,
            name=next(iter(stages)).node.op,
            merged=tuple(sorted({node.index for stage in stages for node in stage.nodes} - {index})),
            kernels=tuple(dict.fromkeys(call.kernel for calls in stages.values() for call in calls)),
            fallback=fallback_of([call for calls in stages.values() for call in calls]),
            instructions=instructions[index],
            estimated_cycles=None if cycles is None else cycles[index],
            macs=sum(stage.macs for stage in stages),
        )
        for index, stages in stages_by_operator(firmware.image).items()
    )


def fallback_of(calls: Sequence[LinkedCall]) -> str | None:
    """Why some of one operator's calls are of portable kernels."""
    portable = [call for call in calls if is_portable(call.kernel)]
    if reasons := dict.fromkeys(call.fallback for call in portable if call.fallback):
        return "; ".join(reasons)
    # Beside a core's own kernels, portable ones only prepare their operands or finish their results.
    return "the core has no kernel of its own for it" if calls and len(portable) == len(calls) else None


def stages_by_operator(image: Image) -> dict[int, dict[Stage, list[LinkedCall]]]:
    """By each operator's index, its stages and their calls."""
    operators = dict[int, dict[Stage, list[LinkedCall]]]()
    for whole, calls in zip(image.program.stages, image.code, strict=True):
        for stage, code in list(_sections(calls, image.program.subgraph)) or [(whole, calls)]:
            operators.setdefault(stage.node.index, {}).setdefault(stage, []).extend(all_calls(code))
    return operators


def _sections(code: LinkedCode, subgraph: Subgraph) -> Iterator[tuple[Stage, LinkedCode]]:
    """The subgraph's own operators within a loop over rows."""
    for statement in code:
        if isinstance(statement, Section) and statement.subgraph is subgraph:
            yield statement.stage, statement.body
        elif isinstance(statement, Repeat | Every):
            yield from _sections(statement.body, subgraph)
