"""One page, usable offline, that shows where a model's memory, work and weights go."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from xml.etree.ElementTree import Element, tostring

from onert_py.analysis.charts import arena_chart, live_chart
from onert_py.analysis.inspection import Inspection, inspect_model
from onert_py.analysis.markup import add
from onert_py.analysis.memory_map import MemoryMap, trade_off_table
from onert_py.analysis.planning import plan_memory
from onert_py.base.arguments import explains_types
from onert_py.base.units import Size
from onert_py.base.views import record_html, result
from onert_py.data.front_end_choice import with_front_end
from onert_py.data.streams import FrontEnd
from onert_py.formats import ModelSource, model_bytes
from onert_py.formats.manifest import read_manifest
from onert_py.graph.specs import InputShapes
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.runtimes.tflm import TFLM_TARGETS


@result
@dataclass(frozen=True)
class Report:
    model: Inspection
    plan: MemoryMap

    def _repr_html_(self) -> str:
        return self.plan._repr_html_() + record_html(self.model)

    def html(self, title: str = "Model") -> str:
        return _render(title, self.model, self.plan)


@explains_types
def report_model(
    source: ModelSource,
    target: str | None = "host",
    *,
    ram: Size | None = None,
    flash: Size | None = None,
    push_rows: bool = False,
    input_shapes: InputShapes | None = None,
    front_end: FrontEnd | None = None,
    hop: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Report:
    """The options are those of `plan_memory`."""
    # A pipe can be read only once, and a manifest is known only by its path.
    model = source if read_manifest(source) else model_bytes(source, limits)
    plan = plan_memory(
        model,
        target,
        ram=ram,
        flash=flash,
        push_rows=push_rows,
        input_shapes=input_shapes,
        front_end=front_end,
        hop=hop,
        limits=limits,
    )
    if plan.target not in TFLM_TARGETS:
        model = with_front_end(model, front_end, hop, limits)
    return Report(inspect_model(model, limits=limits), plan)


def _render(title: str, model: Inspection, plan: MemoryMap) -> str:
    page = Element("main")
    add(page, "h1", title)
    _summary(page, model, plan)
    _blockers(page, plan)
    _whole_arena(page, plan)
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
        _row(body, [region.kind, "\n".join(region.tensors)], [(region.bytes, total)])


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
