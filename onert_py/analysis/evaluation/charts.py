"""The charts of an evaluation, as SVG: curves, a scatter and a confusion matrix."""

import math
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from onert_py.analysis.markup import add
from onert_py.base.text import shortened

_SIDE, _LEFT, _TOP = 400, 130, 36
_INK, _GRID, _OURS, _THEIRS = "#24292f", "#e3e6ea", "#1b62b0", "#e08a1e"
_Points = Sequence[tuple[float, float]]


def roc_chart(series: Sequence[_Points]) -> Iterator[Element]:
    """Nothing, if the data leaves the curve undefined."""
    if series[0]:
        axes = ("false-positive rate", "true-positive rate")
        yield plot("ROC curve", axes, ((0, 1), (0, 1)), series, is_line=True)


def axis_ends(values: Sequence[float]) -> tuple[float, float]:
    low, high = min(values), max(values)
    return low, high if high > low else low + max(abs(low), 1)


def _canvas(title: str, axes: tuple[str, str], room_below: int, start: int = 0) -> Element:
    """`start` cuts off the part of the left margin that no label needs."""
    width, height = _LEFT + _SIDE + 20 - start, _TOP + _SIDE + room_below
    svg = Element(
        "svg",
        {"font-family": "system-ui, sans-serif", "font-size": "12", "aria-label": title},
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"{start} 0 {width} {height}",
        width=str(width),
        role="img",
        fill=_INK,
    )
    add(svg, "rect", x=start, width=width, height=height, fill="white")
    add(svg, "text", title, x=_LEFT, y=20, font_size=14, font_weight="600")
    add(svg, "text", axes[0], x=_LEFT + _SIDE / 2, y=height - 6, text_anchor="middle")
    turned = f"translate({start + 14} {_TOP + _SIDE / 2}) rotate(-90)"
    add(svg, "text", axes[1], text_anchor="middle", transform=turned)
    return svg


def plot(
    title: str,
    axes: tuple[str, str],
    ends: Sequence[tuple[float, float]],
    series: Sequence[_Points],
    is_line: bool,
    has_diagonal: bool = True,
) -> Element:
    svg, (across, up), bottom = _canvas(title, axes, 44, start=55), ends, _TOP + _SIDE

    def place(x: float, y: float) -> tuple[float, float]:
        shares = (x - across[0]) / (across[1] - across[0]), (y - up[0]) / (up[1] - up[0])
        return _LEFT + _SIDE * shares[0], bottom - _SIDE * shares[1]

    for tick in _ticks(*across):
        x = place(tick, 0)[0]
        add(svg, "line", x1=x, x2=x, y1=_TOP, y2=bottom, stroke=_GRID)
        add(svg, "text", f"{tick:g}", x=x, y=bottom + 16, text_anchor="middle")
    for tick in _ticks(*up):
        y = place(0, tick)[1]
        add(svg, "line", x1=_LEFT, x2=_LEFT + _SIDE, y1=y, y2=y, stroke=_GRID)
        add(svg, "text", f"{tick:g}", x=_LEFT - 6, y=y + 4, text_anchor="end")
    if has_diagonal:
        add(
            svg, "line", x1=_LEFT, y1=bottom, x2=_LEFT + _SIDE, y2=_TOP, stroke="grey", stroke_dasharray="5 4"
        )
    names = ("this model", "the other model")
    for row, (points, colour) in reversed(list(enumerate(zip(series, (_OURS, _THEIRS), strict=False)))):
        placed = [place(*point) for point in points]
        if is_line:
            path = " ".join(f"{x:.1f},{y:.1f}" for x, y in placed)
            add(svg, "polyline", points=path, fill="none", stroke=colour, stroke_width=2)
        for x, y in placed if not is_line or len(placed) < 20 else ():
            add(svg, "circle", cx=x, cy=y, r=2.5, fill=colour, fill_opacity=0.6)
        if len(series) > 1:
            add(svg, "text", names[row], x=_LEFT + _SIDE - 110, y=bottom - 30 + 18 * row, fill=colour)
    return svg


def _ticks(low: float, high: float) -> list[float]:
    decade = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= (high - low) / 6)
    return [step * count for count in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def confusion_chart(classes: Sequence[str], matrix: Sequence[Sequence[int]]) -> Element:
    room_below = 36 + 6 * min(max(map(len, classes)), 15)
    svg, side = _canvas("Confusion matrix", ("predicted", "true"), room_below), _SIDE / len(classes)
    size = min(12, side * 0.9)
    for true, (name, row) in enumerate(zip(classes, matrix, strict=True)):
        middle, label = (true + 0.5) * side, shortened(name, 15)
        add(svg, "text", label, x=_LEFT - 6, y=_TOP + middle + 4, text_anchor="end", font_size=size)
        turned = f"translate({_LEFT + middle + 4:.1f} {_TOP + _SIDE + 10}) rotate(-55)"
        add(svg, "text", label, text_anchor="end", transform=turned, font_size=size)
        for predicted, count in enumerate(row):
            x, y, share = _LEFT + predicted * side, _TOP + true * side, count / (sum(row) or 1)
            box = add(
                svg, "rect", x=x, y=y, width=side, height=side, fill=_OURS, fill_opacity=share, stroke=_GRID
            )
            add(box, "title", f"{name} as {classes[predicted]}: {count:,}")
            if count and side > 7 * len(str(count)):
                ink = "white" if share > 0.6 else _INK
                add(
                    svg,
                    "text",
                    str(count),
                    x=x + side / 2,
                    y=y + side / 2 + 4,
                    text_anchor="middle",
                    fill=ink,
                )
    return svg
