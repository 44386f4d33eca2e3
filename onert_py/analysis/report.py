"""One page, usable offline, that shows where a model's memory, work and weights go."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from string import Template
from xml.etree.ElementTree import Element, tostring

from onert_py.analysis.as_exported import as_exported
from onert_py.analysis.charts import arena_chart, live_chart
from onert_py.analysis.graph_chart import Cost, graph_chart
from onert_py.analysis.inspection import Inspection, inspect_model
from onert_py.analysis.markup import add
from onert_py.analysis.memory_map import MemoryMap, trade_off_table
from onert_py.analysis.planning import plan_memory
from onert_py.base.arguments import explains_types
from onert_py.base.units import Size, ram_limit
from onert_py.base.views import record_html, result
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import TARGETS, device_target
from onert_py.data.streams import FrontEnd
from onert_py.errors import InputError, UnsupportedError
from onert_py.export import Measurement, measure_on_target
from onert_py.export.flash import fitted_export, flash_use
from onert_py.export.sources import model_sources
from onert_py.formats import ModelSource, model_bytes
from onert_py.formats.manifest import read_manifest
from onert_py.graph.specs import InputShapes
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.runtimes.tflm import TFLM_TARGETS
from onert_py.sliding.hop import hop_of

_LARGEST_GRAPH = 500


@result
@dataclass(frozen=True)
class Report:
    model: Inspection
    plan: MemoryMap
    measurement: Measurement | None = None
    """For a core, what the emulator counted."""
    deadline_milliseconds: float | None = None

    def _repr_html_(self) -> str:
        return self.plan._repr_html_() + record_html(self.model)

    def html(self, title: str = "Model") -> str:
        return _render(title, self)


@explains_types
def report_model(
    source: ModelSource,
    target: str | None = "host",
    *,
    budget: Size | None = None,
    clock_hz: float | str | None = None,
    deadline_ms: float | None = None,
    ram: Size | None = None,
    flash: Size | None = None,
    wait_states: int = 0,
    push_rows: bool = False,
    input_shapes: InputShapes | None = None,
    front_end: FrontEnd | None = None,
    hop: int | None = None,
    time_axis: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Report:
    """The options are those of `plan_memory`. A core is also emulated, if the tools for that are installed.

    `clock_hz` turns its cycles into milliseconds, which are held against `deadline_ms`.
    """
    if clock_hz is not None and target not in TARGETS:
        raise InputError("a clock needs a core as the target")
    if deadline_ms is not None and (clock_hz is None or not 0 < deadline_ms < math.inf):
        raise InputError("a deadline is a number of milliseconds above 0, and needs a clock")
    # A pipe can be read only once, and a manifest is known only by its path.
    model = source if read_manifest(source) else model_bytes(source, limits)
    if budget is None and ram is not None and ram_limit(ram) != "min":
        budget = ram
    plan = plan_memory(
        model,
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
        limits=limits,
    )
    is_tflm = plan.target in TFLM_TARGETS
    if hop or not is_tflm:
        chip = None if ram is None else device_target(plan.target, ram=ram, push_rows=push_rows)
        moving = hop_of(hop, time_axis, chip, rings=not is_tflm)
        model, input_shapes, *_ = as_exported(model, front_end, moving, input_shapes, limits)
    measurement = None
    if target in TARGETS:
        # The plan of a model that is over its flash is the smallest, which measuring would refuse to build.
        flash = flash if plan.fits_flash is not False else plan.flash_bytes
        try:
            measurement = measure_on_target(
                model,
                target,
                by_operator=True,
                clock_hz=clock_hz,
                ram=ram,
                flash=flash,
                wait_states=wait_states,
                push_rows=push_rows,
                input_shapes=input_shapes,
                limits=limits,
            )
        except UnsupportedError as error:
            if clock_hz is not None:
                raise
            plan = replace(plan, notes=(*plan.notes, f"The time is unknown: {error}"))
    if plan.flash_bytes is None and plan.target != "host":
        device = device_target(plan.target, ram=ram, wait_states=wait_states, push_rows=push_rows)
        image = fitted_export(LoadedModel(model, limits, input_shapes=input_shapes).main(), device, limits)
        plan = replace(plan, flash_bytes=flash_use(model_sources(image, "net"), device).total)
    return Report(inspect_model(model, limits=limits), plan, measurement, deadline_ms)


def _render(title: str, report: Report) -> str:
    page, model, plan = Element("main"), report.model, report.plan
    add(page, "h1", title if plan.target == "host" else f"{title} for {plan.target}")
    if plan.target != "host":
        _against_budgets(page, report)
    _summary(page, model, plan)
    _blockers(page, plan)
    _whole_arena(page, plan)
    _graph(page, report)
    add(page, "h2", "Memory")
    add(page, "p", "Point at a region to see the tensors in it.", class_="note")
    add(page, "figure").append(arena_chart(plan))
    add(page, "figure").append(live_chart(plan))
    _peak(page, plan)
    if len(plan.trade_offs) > 1:
        headings, rows = trade_off_table(plan)
        body = _table(page, "RAM against estimated instructions", headings, [])
        for row in rows:
            _row(body, row, [])
    _by_kind(page, model)
    _by_operator(page, model)
    template = files("onert_py.analysis").joinpath("templates/report.html").read_text("utf-8")
    parts = {"title": add(Element("head"), "title", f"{title}: onert-py report"), "page": page}
    return Template(template).substitute(
        {name: tostring(part, "unicode", method="html") for name, part in parts.items()}
    )


def _against_budgets(page: Element, report: Report) -> None:
    plan, measured, cards = report.plan, report.measurement, add(page, "dl", class_="budgets")
    ram = "TFLM's whole tensor_arena" if plan.device_arena else "The arena and the state"
    if measured:
        ram += f", without {measured.stack_bytes:,} B of stack"
    _card(cards, "RAM", plan.needed_bytes, plan.budget_bytes, "B", ram)
    if plan.flash_bytes is not None:
        flash = "The model's file, without TFLM's code" if plan.device_arena else "Code and constants"
        _card(cards, "Flash", plan.flash_bytes, plan.flash_budget_bytes, "B", flash)
    if not measured:
        hint = "Not measured" if plan.target in TARGETS else "To time the export, give a core as --target"
        _card(cards, "Work", report.model.macs, None, "MACs", hint)
    elif (cycles := measured.estimated_cycles) is None:
        _card(
            cards, "Time", measured.instructions, None, "instructions", "Counted in QEMU; cycles will be more"
        )
    elif (milliseconds := measured.estimated_milliseconds) is None:
        _card(
            cards,
            "Time",
            cycles,
            None,
            "cycles",
            f"An estimate with {measured.wait_states or 'no'} wait states; --clock gives ms",
        )
    else:
        basis = f"An estimate: {cycles:,} cycles, with {measured.wait_states or 'no'} wait states"
        _card(cards, "Time", milliseconds, report.deadline_milliseconds, "ms", basis)
    if measured and not measured.matches_host:
        add(page, "p", "The emulated core's outputs differ from the host's.", class_="over")


def _card(cards: Element, name: str, used: float, budget: float | None, unit: str, basis: str) -> None:
    def amount(value: float) -> str:
        return (
            f"{value:,} {unit}" if isinstance(value, int) else f"{value:,.{2 if value >= 1 else 4}f} {unit}"
        )

    card = add(cards, "div", class_="" if budget is None else "within" if used <= budget else "over")
    add(card, "dt", name)
    add(card, "dd", amount(used))
    if budget is not None:
        add(card, "dd", class_="meter", style=f"--share: {min(used / budget, 1) if budget else 1:.1%}")
        verdict = "Within" if used <= budget else "Over"
        add(card, "dd", f"{verdict} {amount(budget)}, by {amount(abs(budget - used))}", class_="verdict")
    add(card, "dd", basis, class_="note")


def _graph(page: Element, report: Report) -> None:
    add(page, "h2", "Graph")
    operators = [each for each in report.model.operators if not each.subgraph]
    if len(operators) > _LARGEST_GRAPH:
        add(page, "p", f"A graph of over {_LARGEST_GRAPH:,} operators is not drawn.", class_="note")
        return
    unit, amounts, costs = "MACs", {each.index: each.macs for each in operators}, {}
    if measured := report.measurement:
        unit = "instructions" if measured.estimated_cycles is None else "cycles"
        amounts = {x.index: x.estimated_cycles or x.instructions for x in measured.operators}
        costs = {i: Cost(0, f"counted in {x.index}") for x in measured.operators for i in x.merged}
    total = sum(amounts.values())
    costs |= {i: Cost(amount / total, f"{amount:,} {unit}") for i, amount in amounts.items() if amount}
    add(page, "p", f"The blue part of an operator is its share of the {unit}.", class_="note")
    add(page, "figure", class_="graph").append(graph_chart(report.model, costs))


def _summary(page: Element, model: Inspection, plan: MemoryMap) -> None:
    metrics = add(page, "dl")
    for label, value in {
        f"Arena for {plan.target}": f"{plan.device_arena_bytes or plan.arena_bytes:,} B",
        "Over the lower bound": "none: optimal" if plan.is_optimal else f"{plan.gap_bytes:,} B",
        "State": f"{plan.state_bytes:,} B",
        "Weights": f"{model.weight_bytes:,} B",
        "MACs": f"{model.macs:,}",
        "Operators": f"{len(model.operators):,}",
    }.items():
        metric = add(metrics, "div")
        add(metric, "dt", label)
        add(metric, "dd", value)
    for note in plan.notes:
        add(page, "p", note, class_="note")


def _blockers(page: Element, plan: MemoryMap) -> None:
    if plan.blockers:
        title = f"Blockers: {plan.target} would refuse this model, or get it wrong"
        body = _table(page, title, ["Operator", "Blocker", "Remedy"], [])
        for finding in plan.blockers:
            _row(body, [finding.where(), finding.summary, finding.remedy], [])


def _whole_arena(page: Element, plan: MemoryMap) -> None:
    if whole := plan.device_arena:
        body = _table(page, "The parts of tensor_arena", ["Part"], ["Bytes"])
        for part, size in {
            "Head: activations and scratch, mapped below": whole.head_bytes,
            "Bookkeeping": whole.bookkeeping_bytes,
            "Kernels' options, multipliers and tables": whole.kernel_bytes,
            "Variables": whole.variable_bytes,
            "Start-up": whole.startup_bytes,
        }.items():
            _row(body, [part], [(size, whole.total_bytes)])


def _peak(page: Element, plan: MemoryMap) -> None:
    body = _table(page, f"Alive at the peak: {plan.steps[plan.peak_step]}", ["Kind", "Tensors"], ["Bytes"])
    regions = plan.alive_at(plan.peak_step)
    total = sum(region.bytes for region in regions)
    for region in regions:
        _row(body, [region.kind, "\n".join(region.short_tensors())], [(region.bytes, total)])


def _by_kind(page: Element, model: Inspection) -> None:
    counts = Counter(operator.op for operator in model.operators)
    macs, weights = Counter[str](), Counter[str]()
    for operator in model.operators:
        macs[operator.op] += operator.macs
        weights[operator.op] += operator.weight_bytes
    body = _table(
        page, "Work and weights by kind of operator", ["Operator", "Count"], ["MACs", "Weight bytes"]
    )
    for op in sorted(counts, key=lambda op: (-macs[op], -weights[op])):
        _row(body, [op, str(counts[op])], [(macs[op], macs.total()), (weights[op], weights.total())])


def _by_operator(page: Element, model: Inspection) -> None:
    body = _table(page, "Every operator", ["#", "Operator", "Output"], ["MACs", "Weight bytes"])
    weights = sum(operator.weight_bytes for operator in model.operators)
    for operator in model.operators:
        labels = [operator.number, operator.op, "\n".join(map(str, operator.outputs))]
        _row(body, labels, [(operator.macs, model.macs), (operator.weight_bytes, weights)])


def _table(page: Element, title: str, labels: Sequence[str], amounts: Sequence[str]) -> Element:
    add(page, "h2", title)
    table = add(add(page, "div", class_="scroll"), "table")
    heading = add(add(table, "thead"), "tr")
    for label in labels:
        add(heading, "th", label)
    for label in amounts:
        add(heading, "th", label, class_="number")
        add(heading, "th", "Share")
    return add(table, "tbody")


def _row(body: Element, labels: Sequence[str], amounts: Sequence[tuple[int, int]]) -> None:
    """Each amount comes with the total that it is a share of."""
    row = add(body, "tr")
    for label in labels:
        add(row, "td", label)
    for amount, total in amounts:
        add(row, "td", f"{amount:,}" if amount else "", class_="number")
        share = f"{amount / total:.1%}" if amount else ""
        add(row, "td", share, class_="share", style=f"--share: {share or '0%'}")
