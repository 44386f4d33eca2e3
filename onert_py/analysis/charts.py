"""The pictures of a memory plan, as SVG that needs no style sheet, script or font from outside."""

import math
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from onert_py.analysis.markup import add
from onert_py.analysis.regions import ArenaUse, Moment, Region
from onert_py.base.arguments import explains_types

_WIDTH, _LEFT, _RIGHT, _TOP = 960, 84, 12, 54
_FONT_SIZE, _LETTER_WIDTH = 12, 7
_MOST_NAMED_STEPS, _LONGEST_NAME, _NAME_LETTER_WIDTH = 60, 18, 6.5
_INK, _GRID, _BOUND, _PEAK = "#24292f", "#e3e6ea", "#c62828", "#f5b800"
_FILLS = {
    "activation": ("#8dbbe8", "#5e9bd6", "#b4d4f2"),
    "ring": ("#86c996", "#5bb071"),
    "scratch": ("#f2a65a",),
    "state": ("#b9a3dc",),
}


class _Area(NamedTuple):
    left: float
    right: float
    upper: float
    lower: float

    def meets(self, other: "_Area") -> bool:
        across = min(self.right, other.right) - max(self.left, other.left)
        return min(across, min(self.lower, other.lower) - max(self.upper, other.upper)) > 0.01


@explains_types
def arena_svg(plan: ArenaUse) -> str:
    """The arena map as a file of its own."""
    return tostring(arena_chart(plan), encoding="unicode") + "\n"


def arena_chart(plan: ArenaUse) -> Element:
    """Address over time, with a rectangle for each region."""
    top = max((region.offset + region.bytes for region in plan.regions), default=0)
    chart = _Chart(plan, 380, top, "address", f"Arena map: {plan.arena_bytes:,} bytes for {plan.target}")
    regions = sorted(plan.regions, key=lambda region: region.first_step)
    areas = [
        _Area(chart.x(x.first_step), chart.x(x.last_step + 1), chart.y(x.offset + x.bytes), chart.y(x.offset))
        for x in regions
    ]
    for number, (region, area) in enumerate(zip(regions, areas, strict=True)):
        fills = _FILLS[region.kind]
        add(chart.bar(*area, fills[number % len(fills)]), "title", _region_details(region, plan))
    for number, region in enumerate(regions):
        label = f"{region.bytes:,}"
        if place := _uncovered_place(len(label) * _LETTER_WIDTH, areas[number], areas[number + 1 :]):
            chart.text(label, place[0], place[1] + 4, "middle")
    return chart.finish(
        {
            kind.replace("ring", "ring buffer"): _FILLS[kind][0]
            for kind in _FILLS
            if any(b.kind == kind for b in plan.regions)
        }
    )


def _uncovered_place(width: float, area: _Area, later: Sequence[_Area]) -> tuple[float, float] | None:
    """The middle of a label. An output may cover part of its input, so a later region may be in the way."""
    left, right, upper, lower = area
    across, up = width / 2, _FONT_SIZE / 2 + 1
    if right - left < 2 * across or lower - upper < 2 * up:
        return None
    covering = [each for each in later if each.meets(area)]
    for y in ((upper + lower) / 2, upper + up, lower - up):
        for x in ((left + right) / 2, min(left + across + 3, right - across)):
            if not any(each.meets(_Area(x - across, x + across, y - up, y + up)) for each in covering):
                return x, y
    return None


def live_chart(plan: ArenaUse) -> Element:
    """The bytes in use at each step."""
    chart = _Chart(plan, 190, plan.lower_bound_bytes, "bytes", "Live bytes at each step")
    for step, moment in enumerate(plan.steps):
        fill = _FILLS["activation"][1 if moment.live_bytes == plan.lower_bound_bytes else 0]
        shape = chart.bar(chart.x(step), chart.x(step + 1), chart.y(moment.live_bytes), chart.y(0), fill)
        add(shape, "title", f"{moment}\n{moment.live_bytes:,} bytes")
    return chart.finish({})


class _Chart:
    """Steps across and bytes upwards, with the peak and the lower bound marked."""

    def __init__(self, plan: ArenaUse, height: int, most_bytes: int, axis: str, title: str) -> None:
        self.plan = plan
        self.bottom = _TOP + height
        self.step_width = (_WIDTH - _LEFT - _RIGHT) / len(plan.steps)
        self.byte_height = height / max(most_bytes, 1)
        names = [_short_name(moment) for moment in plan.steps] if len(plan.steps) <= _MOST_NAMED_STEPS else []
        longest = max(map(len, names), default=0) * _NAME_LETTER_WIDTH
        is_slanted = longest > self.step_width
        total = self.bottom + (round(longest * 0.85) + 24 if is_slanted else 42)
        self.svg = Element(
            "svg",
            {"font-family": "system-ui, sans-serif", "font-size": str(_FONT_SIZE), "aria-label": title},
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {_WIDTH} {total}",
            role="img",
            fill=_INK,
        )
        add(self.svg, "rect", width=_WIDTH, height=total, fill="white")
        self.text(title, _LEFT, 17, "start", font_weight="600", font_size=14)
        self.text(axis, _LEFT - 8, 37, "end")
        peak_width = max(self.step_width, 5)
        for y in (_TOP - 7, self.bottom + 2):
            add(self.svg, "rect", x=self.x(plan.peak_step), y=y, width=peak_width, height=4, fill=_PEAK)
        for amount in _ticks(most_bytes, height // 45):
            self._rule(amount, stroke=_GRID)
            self.text(f"{amount:,}", _LEFT - 8, self.y(amount) + 4, "end")
        self._label_steps(names, is_slanted)

    def x(self, step: float) -> float:
        return _LEFT + step * self.step_width

    def y(self, amount: int) -> float:
        return self.bottom - amount * self.byte_height

    def text(self, text: str, x: float, y: float, anchor: str, **more: str | float) -> None:
        add(self.svg, "text", text, x=x, y=y, text_anchor=anchor, pointer_events="none", **more)

    def bar(self, left: float, right: float, upper: float, lower: float, fill: str) -> Element:
        # A small region stays visible, and an outline never swallows it.
        width, height = right - left, max(lower - upper, 1.5)
        outline = min(1, min(width, height) / 8)
        box = {"x": left, "y": lower - height, "width": width, "height": height}
        return add(
            self.svg,
            "rect",
            "",
            class_="bar",
            fill=fill,
            fill_opacity=0.85,
            stroke="white",
            stroke_width=outline,
            **box,
        )

    def finish(self, legend: dict[str, str]) -> Element:
        bound = self.plan.lower_bound_bytes
        self._rule(bound, stroke=_BOUND, stroke_dasharray="6 4", stroke_width=1.5, pointer_events="none")
        entries = legend | {"peak": _PEAK, f"lower bound, {bound:,}": _BOUND}
        x: float = _WIDTH - _RIGHT
        for label, fill in reversed(entries.items()):
            x -= len(label) * _LETTER_WIDTH + 24
            height = {_BOUND: 2, _PEAK: 4}.get(fill, 12)
            add(self.svg, "rect", x=x + 8, y=33 - height / 2, width=12, height=height, fill=fill)
            self.text(label, x + 24, 37, "start")
        return self.svg

    def _rule(self, amount: int, **style: str | float) -> None:
        add(self.svg, "line", "", x1=_LEFT, x2=_WIDTH - _RIGHT, y1=self.y(amount), y2=self.y(amount), **style)

    def _label_steps(self, names: list[str], is_slanted: bool) -> None:
        y = self.bottom + 19
        for step, name in enumerate(names):
            x = self.x(step + 0.5)
            if is_slanted:
                self.text(
                    name, x + 3, y - 4, "end", font_size=10, transform=f"rotate(-55 {x + 3:.1f} {y - 4})"
                )
            else:
                self.text(name, x, y, "middle", font_size=10)
        if not names:
            for step in _ticks(len(self.plan.steps) - 1, 12):
                self.text(str(step), self.x(step + 0.5), y, "middle")
            self.text("step", (_WIDTH + _LEFT) / 2, y + 17, "middle")


def _ticks(most: int, count: int) -> range:
    """Round numbers from 0 to `most`: about `count` of them."""
    rough = max(most / count, 1)
    decade = 10 ** int(math.log10(rough))
    return range(0, most + 1, next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= rough))


def _short_name(moment: Moment) -> str:
    op = moment.op if len(moment.op) <= _LONGEST_NAME else moment.op[: _LONGEST_NAME - 1] + "…"
    return op if moment.operator is None else f"{moment.operator} {op}"


def _region_details(region: Region, plan: ArenaUse) -> str:
    lines = [*region.short_tensors(), f"{region.kind}: {region.bytes:,} bytes at {region.offset:,}"]
    if region.kind != "state":
        lines += [f"from {plan.steps[region.first_step]}", f"to {plan.steps[region.last_step]}"]
    return "\n".join(lines)
