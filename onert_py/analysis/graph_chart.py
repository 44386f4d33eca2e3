"""A model's graph as SVG, from top to bottom, with each operator's cost on it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import mean
from typing import NamedTuple
from xml.etree.ElementTree import Element

from onert_py.analysis.inspection import Inspection, TensorInfo
from onert_py.analysis.markup import add
from onert_py.base.text import short_name, shortened

_WIDTH, _HEIGHT, _GAP, _ROW, _EDGE_WIDTH = 300, 40, 14, 62, 8
_INK, _FAINT, _LINE, _END, _COST = "#24292f", "#57606a", "#8c959f", "#e3e6ea", "#8dbbe8"


class Cost(NamedTuple):
    share: float
    text: str


@dataclass(eq=False)
class _Box:
    """One with no title is a place where an edge passes a row."""

    row: int
    sources: list["_Box"] = field(default_factory=list)
    title: str = ""
    shape: str = ""
    details: str = ""
    cost: Cost | None = None
    x: float = 0

    @property
    def width(self) -> int:
        return _WIDTH if self.title else _EDGE_WIDTH

    @property
    def top(self) -> int:
        return self.row * _ROW + 1


def graph_chart(model: Inspection, costs: Mapping[int, Cost]) -> Element:
    """Of the first subgraph, without its constants. `costs` is by operator."""
    boxes = _boxes(model, costs)
    _place(boxes)
    left = min((box.x - box.width / 2 for box in boxes), default=0) - 1
    width = max((box.x + box.width / 2 for box in boxes), default=0) + 1 - left
    height = max((box.top for box in boxes), default=0) + _HEIGHT + 1
    svg = Element(
        "svg",
        {"font-family": "system-ui, sans-serif", "font-size": "12", "aria-label": "The model's graph"},
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"{left:g} 0 {width:g} {height}",
        width=f"{width:g}",
        # On a narrow screen it shrinks while it stays legible, and then scrolls.
        style=f"max-width: 100%; min-width: {width * 0.6:.0f}px",
        role="img",
        fill=_INK,
    )
    for box in boxes:
        for source in box.sources:
            start, bend = source.top + _HEIGHT, box.top - (_ROW - _HEIGHT) / 2
            path = f"M{source.x:g} {start}C{source.x:g} {bend:g} {box.x:g} {bend:g} {box.x:g} {box.top}"
            add(svg, "path", d=path + ("" if box.title else f"v{_HEIGHT}"), fill="none", stroke=_LINE)
        if box.title:
            _draw(svg, box)
    return svg


def _boxes(model: Inspection, costs: Mapping[int, Cost]) -> list[_Box]:
    boxes: list[_Box] = []
    # By tensor: the box that gives it, then a box for each further row that it crosses.
    trails: dict[int, list[_Box]] = {}

    def append(reads: list[int], title: str, shape: str, details: str, cost: Cost | None = None) -> _Box:
        feeding = [trails[index] for index in dict.fromkeys(reads) if index in trails]
        row = max((trail[0].row + 1 for trail in feeding), default=0)
        for trail in feeding:
            while trail[-1].row < row - 1:
                trail.append(_Box(trail[-1].row + 1, [trail[-1]]))
                boxes.append(trail[-1])
        boxes.append(
            _Box(row, [trail[row - 1 - trail[0].row] for trail in feeding], title, shape, details, cost)
        )
        return boxes[-1]

    def end(side: str, tensor: TensorInfo, reads: list[int]) -> _Box:
        return append(reads, f"{side} {short_name(tensor.name, 28)}", str(tensor), f"{tensor.name}: {tensor}")

    for tensor in model.inputs:
        trails[tensor.index] = [end("Input", tensor, [])]
    for operator in (each for each in model.operators if not each.subgraph and not each.is_folded):
        cost = costs.get(operator.index, Cost(0, ""))
        title = f"{operator.index}  {shortened(operator.op, 26)}"
        lines = [f"{operator.index} {operator.op}", *(f"{short_name(y.name)}: {y}" for y in operator.outputs)]
        lines.append(f"{operator.macs:,} MACs, {operator.weight_bytes:,} bytes of constants")
        shape = ", ".join(map(str, operator.outputs))
        box = append([x.index for x in operator.inputs if x], title, shape, "\n".join(lines), cost)
        trails |= {y.index: [box] for y in operator.outputs}
    for tensor in model.outputs:
        end("Output", tensor, [tensor.index])
    return boxes


def _place(boxes: list[_Box]) -> None:
    """Each row's boxes stand side by side, in the order of their sources, and its operators are centred."""
    rows: dict[int, list[_Box]] = {}
    for box in boxes:
        rows.setdefault(box.row, []).append(box)
    for _, row in sorted(rows.items()):
        wanted = {box: mean(source.x for source in box.sources) if box.sources else 0 for box in row}
        right = 0.0
        for box in sorted(row, key=wanted.__getitem__):
            box.x, right = right + box.width / 2, right + box.width + _GAP
        real = [box for box in row if box.title] or row
        shift = round(mean(box.x for box in real))
        for box in row:
            box.x -= shift


def _draw(svg: Element, box: _Box) -> None:
    left, right, top = box.x - _WIDTH / 2, box.x + _WIDTH / 2, box.top
    frame = {"x": left, "y": top, "height": _HEIGHT, "rx": 4}
    fill = "white" if box.cost else _END
    add(
        add(svg, "rect", "", class_="bar", width=_WIDTH, fill=fill, stroke=_LINE, **frame),
        "title",
        box.details,
    )
    labels = add(svg, "g", pointer_events="none")
    if box.cost and box.cost.share:
        add(labels, "rect", "", width=_WIDTH * box.cost.share, fill=_COST, fill_opacity=0.75, **frame)
        add(
            labels,
            "text",
            f"{box.cost.share:.1%}",
            x=right - 8,
            y=top + 16,
            text_anchor="end",
            font_weight="600",
        )
    add(labels, "text", box.title, x=left + 8, y=top + 16, font_weight="600")
    add(labels, "text", shortened(box.shape, 24), x=left + 8, y=top + 32, fill=_FAINT, font_size=11)
    if box.cost:
        add(labels, "text", box.cost.text, x=right - 8, y=top + 32, text_anchor="end", font_size=11)
