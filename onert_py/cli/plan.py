"""onert-py plan"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import click

from onert_py.analysis.charts import arena_svg
from onert_py.analysis.converting import write_model
from onert_py.analysis.memory_map import MemoryMap, trade_off_table
from onert_py.analysis.planning import PLAN_TARGETS, plan_memory
from onert_py.base.files import write_whole
from onert_py.cli._device import (
    byte_count,
    input_shape_option,
    push_rows_option,
    ram_option,
    target_option,
    wait_states_option,
)
from onert_py.cli._front_end import joined_front_end_options
from onert_py.cli._limits import limits_option
from onert_py.cli._outputs import check_outputs
from onert_py.cli._printing import json_option, model_argument, print_json, print_line, print_table
from onert_py.cli._training import training_options
from onert_py.cli.check import print_findings
from onert_py.data import FrontEnd
from onert_py.graph.specs import InputShapes
from onert_py.limits import Limits
from onert_py.runtimes.tflm import TFLM_TARGETS
from onert_py.runtimes.tflm.embedding import embed_plan

if TYPE_CHECKING:
    from onert_py.training import OMTrainingContext


@click.command("plan")
@model_argument
@target_option(
    PLAN_TARGETS, "[default: host; tflm with --embed; export with a budget or an option for a chip]"
)
@click.option("--budget", type=byte_count, metavar="SIZE", help="Exit with 1 if more is needed. 1K is 1,024.")
@click.option("--flash", type=byte_count, metavar="SIZE", help="Exit with 1 if more flash is needed.")
@ram_option
@wait_states_option
@push_rows_option
@input_shape_option
@joined_front_end_options
@click.option("--embed", type=click.Path(), help="Write the model here, with offsets that TFLM follows.")
@click.option("--reorder", is_flag=True, help="With --embed, also move operators if that saves memory.")
@click.option("--svg", type=click.Path(), help="Write the arena map here.")
@json_option
@training_options(optional=True)
@limits_option
def command(
    model: str,
    target: str | None,
    budget: int | None,
    flash: int | None,
    ram: int | Literal["min"] | None,
    wait_states: int,
    push_rows: bool,
    input_shapes: InputShapes,
    front_end: FrontEnd | None,
    hop: int | None,
    time_axis: int | None,
    embed: str | None,
    reorder: bool,
    svg: str | None,
    as_json: bool,
    train: "OMTrainingContext | None",
    limits: Limits,
) -> None:
    """Show how much RAM a model needs, and where its peak is."""
    if embed and target not in (None, *TFLM_TARGETS):
        raise click.UsageError("--embed writes a plan for TFLM, with --target tflm or tflm-cmsis-nn.")
    if embed and hop:
        raise click.UsageError(
            "--embed takes no --hop. Write the streaming model first, with `convert --hop`."
        )
    if reorder and not embed:
        raise click.UsageError("--reorder goes with --embed.")
    check_outputs(embed, svg)
    target = target or ("tflm" if embed else None)
    content = embed_plan(model, target=target, reorder=reorder, limits=limits) if embed and target else None
    plan = plan_memory(
        content or model,
        target,
        budget=budget,
        ram=ram,
        flash=flash,
        wait_states=wait_states,
        push_rows=push_rows,
        input_shapes=input_shapes,
        front_end=front_end,
        hop=hop,
        time_axis=time_axis,
        train=train,
        limits=limits,
    )
    if embed and content:
        write_model(content, embed, model)
    if svg:
        write_whole(svg, arena_svg(plan), inputs=[embed] if embed else [])
    if as_json:
        print_json(plan)
    else:
        _print_plan(embed or model, plan)
    if False in (plan.fits, plan.fits_flash):
        raise SystemExit(1)


def _print_plan(path: str, plan: MemoryMap) -> None:
    print_line(f"{path} needs {plan.needed_bytes:,} bytes for {plan.target}", bold=True)
    if plan.blockers:
        print_line(f"But {plan.target} would refuse it, or get it wrong:", bold=True, fg="red")
        print_findings("Blocker", plan.blockers)
    rows = ([name, f"{size:,}", remark] for name, size, remark in _parts(plan))
    print_table(["", "Bytes", " "], rows, ["Bytes"])
    alive = [region for region in plan.alive_at(plan.peak_step) if region.kind != "state"]
    print_line()
    print_line(f"The peak is at {plan.steps[plan.peak_step]}:", bold=True)
    rows = ([f"{r.bytes:,}", f"{r.offset:,}", "\n".join(r.short_tensors()) or r.kind] for r in alive)
    print_table(["Bytes", "Offset", "Holds"], rows, ["Bytes", "Offset"])
    for note in (*plan.notes, *_savings(plan)):
        print_line()
        print_line(note)
    if len(plan.trade_offs) > 1:
        print_line()
        print_line(
            "--ram trades instructions for RAM. These are estimates, and `profile` counts them:", bold=True
        )
        print_table(*trade_off_table(plan), ["RAM bytes", "Instructions"])
    if plan.setup:
        click.echo("\n" + "\n".join(plan.setup))
    _print_fit("budget", plan.needed_bytes, plan.budget_bytes)
    fitting = [each.ram_bytes for each in plan.trade_offs if each.ram_bytes <= (plan.budget_bytes or 0)]
    if plan.fits is False and fitting:
        print_line(f"It fits with --ram {plan.budget_bytes}, which runs some layers a few rows at a time.")
    _print_fit("flash budget", plan.flash_bytes, plan.flash_budget_bytes)


def _parts(plan: MemoryMap) -> list[tuple[str, int, str]]:
    gap = f"they are {plan.gap_bytes:,} over it ({plan.gap_bytes / max(plan.lower_bound_bytes, 1):.1%})"
    if plan.is_optimal:
        gap = "reached: the placement is optimal"
    together = "both together" + (", with operators reordered" if plan.is_reordered else "")
    placed = [
        ("Activations", plan.activation_bytes, "at their peak"),
        ("Scratch", plan.scratch_bytes, "at its peak"),
        ("Head" if plan.device_arena else "Arena", plan.arena_bytes, together),
        (
            "Lower bound",
            plan.lower_bound_bytes,
            gap,
        ),
    ]
    if not (whole := plan.device_arena):
        flash = [("Flash", plan.flash_bytes, "the model's object file")] if plan.flash_bytes else []
        return [*placed, ("State", plan.state_bytes, "kept between runs"), *flash]
    return [
        *placed,
        ("Bookkeeping", whole.bookkeeping_bytes, "TFLM's records of each tensor and operator"),
        ("Kernels", whole.kernel_bytes, "their options, multipliers and tables"),
        ("Variables", whole.variable_bytes, "kept between runs"),
        ("Start-up", whole.startup_bytes, "what AllocateTensors needs beyond the rest"),
        ("tensor_arena", whole.total_bytes, "the head and the last four together"),
        ("Flash", plan.flash_bytes or 0, "the model's file, without TFLM's code"),
    ]


def _savings(plan: MemoryMap) -> Iterator[str]:
    if not (choices := plan.tflm):
        return
    if choices.greedy_bytes > plan.arena_bytes:
        yield f"Left to itself, TFLM would plan {choices.greedy_bytes:,} bytes for the head."
    if choices.embedded_device_bytes < plan.needed_bytes:
        yield f"With --embed the arena would be {choices.embedded_device_bytes:,} bytes."
    if choices.reordered_device_bytes < choices.embedded_device_bytes:
        yield f"With --embed and --reorder it would be {choices.reordered_device_bytes:,} bytes."


def _print_fit(name: str, needed: int | None, budget: int | None) -> None:
    if needed is not None and budget is not None:
        side = "Within" if needed <= budget else "Over"
        print_line()
        print_line(f"{side} the {name} of {budget:,} bytes, by {abs(budget - needed):,}.", bold=True)
