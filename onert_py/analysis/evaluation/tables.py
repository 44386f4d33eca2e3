"""A task's result as tables of text, for the terminal and for the page."""

from collections.abc import Iterator

from onert_py.analysis.evaluation import Evaluation
from onert_py.analysis.tasks.results import TaskResult
from onert_py.analysis.tasks.wake_word import WakeWordResult

_WIDEST_MATRIX = 16
_ROWS_SHOWN = 15

TextTable = tuple[str, list[str], list[list[str]]]
"""A caption, headings and rows."""


def figure_text(value: float | None) -> str:
    if value is None:
        return "undefined"
    return (
        f"{value:,}"
        if isinstance(value, int)
        else f"{value:.4f}"
        if 0.01 <= abs(value) < 1e4
        else f"{value:.4g}"
    )


def tables_of(result: TaskResult) -> Iterator[TextTable]:
    if isinstance(result, Evaluation):
        yield from _confusions(result)
        shown = [number for number, samples in enumerate(result.support) if samples]
        if len(shown) > _WIDEST_MATRIX:
            shown = sorted(shown, key=lambda number: result.f1[number])[:_ROWS_SHOWN]
        columns = (result.support, result.precision, result.recall, result.f1)
        rows = [[result.classes[number], *(figure_text(x[number]) for x in columns)] for number in shown]
        heading = "Class" if len(shown) == sum(map(bool, result.support)) else "Worst classes"
        yield "By class", [heading, "Samples", "Precision", "Recall", "F1"], rows
    if isinstance(result, WakeWordResult):
        rows = [
            [f"{row.cutoff:g}", *map(figure_text, list(vars(row).values())[1:])] for row in result.cutoffs
        ]
        yield "By cutoff", ["Cutoff", "False rejects", "Share", "False accepts", "Per hour"], rows
    if result.against:
        theirs = result.against.main_figures()
        rows = [
            [name, *map(figure_text, (value, theirs[name], result.difference.get(name)))]
            for name, value in result.main_figures().items()
        ]
        yield "Against the other model", ["Figure", "This model", "The other", "Difference"], rows
    if result.requirements:
        rows = [[x.text, figure_text(x.value), "met" if x.is_met else "FAILED"] for x in result.requirements]
        yield "Requirements", ["Requirement", "Value", "Verdict"], rows


def _confusions(result: Evaluation) -> Iterator[TextTable]:
    names, matrix = result.classes, result.confusion_matrix or []
    if len(names) <= _WIDEST_MATRIX:
        rows = [
            [name, *(str(count or ".") for count in row)] for name, row in zip(names, matrix, strict=True)
        ]
        yield "Confusions", ["True \\ predicted", *names], rows
    elif confusions := [(n, a, b) for a, row in enumerate(matrix) for b, n in enumerate(row) if n and a != b]:
        commonest = sorted(confusions, reverse=True)[:_ROWS_SHOWN]
        rows = [[names[true], names[predicted], str(count)] for count, true, predicted in commonest]
        yield "The commonest confusions", ["True", "Predicted", "Samples"], rows
