"""Metrics, charts and tables as one page."""

from collections.abc import Iterable, Mapping
from importlib.resources import files
from string import Template
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from onert_py.analysis.markup import add


class Table(NamedTuple):
    caption: str
    headings: list[str]
    rows: list[list[str]]


class DrawnTable(Table):
    """A chart shows the same, so a page leaves it out."""


def metric_text(value: float | None) -> str:
    if value is None:
        return "undefined"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.4f}" if 0.01 <= abs(value) < 1e4 else f"{value:.4g}"


def page(
    title: str,
    task: str,
    metrics: Mapping[str, float | None],
    charts: Iterable[Element],
    tables: Iterable[Table],
    samples: Iterable[Element] = (),
) -> str:
    main = Element("main")
    add(main, "h1", f"{title}: {task}")
    summary = add(main, "dl")
    for name, value in metrics.items():
        add(entry := add(summary, "div"), "dt", name)
        add(entry, "dd", metric_text(value))
    for chart in charts:
        add(main, "figure", class_="chart").append(chart)
    for caption, headings, rows in (table for table in tables if not isinstance(table, DrawnTable)):
        add(main, "h2", caption)
        table = add(add(main, "div", class_="scroll"), "table")
        for tag, cells in (("th", headings), *(("td", row) for row in rows)):
            line = add(table, "tr")
            for cell in cells:
                add(line, tag, cell)
    main.extend(samples)
    template = files("onert_py.analysis").joinpath("templates/report.html").read_text("utf-8")
    parts = {"title": add(Element("head"), "title", f"{title}: onert-py eval"), "page": main}
    return Template(template).substitute(
        {name: tostring(x, "unicode", method="html") for name, x in parts.items()}
    )
