"""Tables of numbers in text: CSV as programs and spreadsheets write it.

The first 100 lines settle a table's layout, by these rules:

1. Blank rows and `#` comments are skipped, but a full row of data is no comment. The delimiter is the one
   that splits most lines into numbers.
2. The data starts at the first row that holds a number, unless that row is a header that counts the columns.
3. Any row above it that is as wide names the columns. Columns before the first name are an index.
4. Commas are decimal if some cell can mean nothing else.
"""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np

from onert_py.base.arrays import FLOAT64, INT64, Array
from onert_py.errors import AmbiguousInputError, InputError

LABEL_HEADINGS = ("label", "labels", "class", "target", "y")

_HEAD_LINES = 100
_LONGEST_LINE = 1 << 26
_NUMBER = r"(?i)[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)"
_DECIMAL_COMMA = r"[-+]?\d*,\d+([eE][-+]?\d+)?"
_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"
_SPREADSHEET_ERROR = r"#(N/A|[A-Z/0]+[!?])"
_EXACT_IN_DOUBLE = 2**53


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """What the user says of tables. With None, the file must show it."""

    header: bool | None = None
    """Whether a table that starts with numbers has a header."""
    decimal: Literal["point", "comma"] | None = None
    comments: bool | None = None
    """Whether a full row that starts with `#` is a comment."""
    skip_empty_rows: bool = False
    """Whether an empty row inside a log is only a spacer, and no missing step."""


class Table:
    """A file's layout. Its rows are read anew on each pass."""

    def __init__(self, path: Path, note: Callable[[str], None], options: TableOptions) -> None:
        self.path, self.options, header = path, options, options.header
        lines = [text[:1000] for text in islice(self._lines(), _HEAD_LINES)]
        plain = [text for text in lines if not _starts_with_hash(text)]
        commas_split = options.decimal != "comma" or any('",' in text or ',"' in text for text in plain)
        marks = "\t;, " if commas_split else "\t; "
        self._delimiter = max(marks, key=lambda mark: (_merit(mark, plain), _merit(mark, lines)))
        kinds = ([*map(is_number, _cells(text, self._delimiter))] for text in plain)
        self._numeric = next((row for row in reversed(list(kinds)) if any(row)), [])
        """Which cells of a row of data are numbers."""
        head = list(islice(self._filled_rows(), _HEAD_LINES))
        rows = [cells for _, cells in head]
        body = next((i for i, cells in enumerate(rows) if any(map(is_number, cells))), len(rows))
        if body == len(rows):
            raise InputError("it holds no row of numbers")
        is_headed = any(len(cells) >= len(rows[body]) for cells in rows[:body])
        self._repeats = rows[:body]
        self.counts_columns = header is None and not is_headed and _counts_columns(rows[body:])
        """Whether rule 2 took a row of nothing but numbers for the header."""
        if header is not False and _is_numbered_header(rows[body]):
            self._repeats.append(rows[body])
            body += 1
        elif self.counts_columns or (header and not is_headed):
            body += 1
        if body == len(rows):
            raise InputError("it holds no row of numbers below its header")
        self._first_line, first = head[body]
        if body:
            note(f"a table's numbers are taken to start on line {self._first_line}")
        above = [cells for cells in rows[:body] if len(cells) >= len(first)]
        self._margin = min(next(i for i, cell in enumerate(row) if cell) for row in above or [first])
        self._has_decimal_commas = options.decimal == "comma" or (
            options.decimal is None and _shows_decimal_commas([cell for row in rows[body:] for cell in row])
        )
        is_open = self._delimiter == "," and options.decimal is None and not above
        self.may_split_decimals = is_open and _may_be_split_decimals(rows[body:])
        """Whether each comma may be decimal, so that the table has one column."""
        if is_open and _shows_split_decimals(rows[body - 1] if body else [], rows[body:]):
            raise self.commas_in_doubt()
        self.headings = [[cell.casefold() for cell in row[self._margin :]] for row in above]
        self.width = len(first) - self._margin
        """That of the first row of numbers, without the empty cells at its end."""
        self._widest = max([self.width, *map(len, self.headings)])

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line number and the cells of each row of data. A logger that restarts repeats its header."""
        for line, cells in self._filled_rows():
            if line >= self._first_line and cells not in self._repeats:
                if not self.headings and any(cells[: self._margin]):
                    raise InputError(f"line {self._first_line} starts with an empty cell, unlike line {line}")
                yield line, cells[self._margin :]

    def commas_in_doubt(self) -> AmbiguousInputError:
        return AmbiguousInputError(
            f"from line {self._first_line}, its commas may be decimal or may separate columns. Pass "
            "--decimal comma or --decimal point. Several columns with decimal commas need semicolons."
        )

    def require_every_step(self) -> None:
        """In a log, a row with no value is a missing step, and to skip it would shift all later ones."""
        if self.options.skip_empty_rows:
            return
        empty = blank = gap = None
        is_single_spaced, last = False, 0
        for line, text in islice(enumerate(self._lines(), 1), self._first_line - 1, None):
            if not text.strip(" \r\n"):
                blank = blank or line
            elif not text.strip(f' "\r\n{self._delimiter}'):
                empty = empty or line
            elif not _starts_with_hash(text):
                is_single_spaced, last, gap = is_single_spaced or line == last + 1 > 1, line, blank
                # A spreadsheet writes the empty cell of a single column as a blank line.
                if missing := empty or (self.width + self._margin == 1 and is_single_spaced and gap):
                    raise AmbiguousInputError(
                        f"line {missing} is empty, so a step may be missing. Fill it in, or pass "
                        "--skip-empty-rows if the rows around it follow each other."
                    )

    def named(self, name: str) -> list[int]:
        """The places of the columns that have this heading."""
        return sorted({i for row in self.headings for i, cell in enumerate(row) if cell == name.casefold()})

    def column(self, name: str) -> int:
        """The place of a column that is given by its heading, or by its number from 1."""
        if name.isdecimal() and len(name) < 10 and 1 <= int(name) <= self._widest:
            return int(name) - 1
        if not name.isdecimal() and len(places := self.named(name)) == 1:
            return places[0]
        headed = "".join(f", headed {row[:20]}" for row in self.headings[:2])
        raise InputError(f"it has no one column {name!r} among its {self._widest}{headed}")

    def pick(self, line: int, cells: Sequence[str], places: Sequence[int]) -> list[str]:
        """A number beyond the last column means that the row is shifted. Text there is a remark."""
        if max(places, default=0) >= len(cells) or any(map(is_number, cells[self._widest :])):
            raise InputError(f"line {line} has {len(cells)} cells, not {self._widest}")
        return [cells[place] for place in places]

    def numbers(self, line: int, cells: Sequence[str]) -> Array:
        """The cells' values: integers if all are written as such, else doubles."""
        try:
            values = np.array([self._with_point(cell) for cell in cells], FLOAT64)
        except ValueError:
            cell = next(cell for cell in cells if not _is_float(self._with_point(cell)))
            raise InputError(f"line {line}: {_why_no_number(cell)}") from None
        is_whole = _are_integers(cells) and np.abs(values).max(initial=0) <= _EXACT_IN_DOUBLE
        return values.astype(INT64) if is_whole else values

    def is_whole(self, places: Sequence[int]) -> bool:
        """Whether no number in these columns has a fraction: one whole row must not look quantized."""
        picked = ([cells[place] for place in places if place < len(cells)] for _, cells in self.rows())
        return all(_are_integers(cells) or not any(map(_is_fraction, cells)) for cells in picked)

    def _with_point(self, cell: str) -> str:
        # Among decimal commas a point groups thousands; swapped, it fails to parse instead of being misread.
        return cell.translate({ord(","): ".", ord("."): ","}) if self._has_decimal_commas else cell

    def _lines(self) -> Iterator[str]:
        # Numbers are ASCII, so a heading such as "°C" may be in any code page.
        with self.path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            while text := file.readline(_LONGEST_LINE):
                if "\0" in text:
                    raise InputError("it is not UTF-8 text. Save it as CSV in UTF-8.")
                if len(text) == _LONGEST_LINE:
                    raise InputError(f"a line of it has over {_LONGEST_LINE:,} characters")
                yield text

    def _filled_rows(self) -> Iterator[tuple[int, list[str]]]:
        is_in_data = False
        for line, text in enumerate(self._lines(), 1):
            if _starts_with_hash(text) and self._is_comment(line, text, is_in_data):
                continue
            if cells := _cells(text, self._delimiter):
                is_in_data = is_in_data or any(map(is_number, cells))
                yield line, cells

    def _is_comment(self, line: int, text: str, is_in_data: bool) -> bool:
        """A row may start with an id such as `#3` or a colour. Then its other cells are those of data."""
        cells = _cells(text[1:].lstrip(" "), self._delimiter)
        numeric, is_spaced = [*map(is_number, cells)], text[1:2] == " "
        if self.options.comments or not any(numeric):
            return True
        if not self._numeric:
            return is_spaced or not any(numeric[1:])
        # Above the data, `#rate,100` is a setting. So there the first cell must be like the others too.
        start = int(is_in_data and not is_spaced)
        end = max(place for place, is_numeric in enumerate(self._numeric) if is_numeric) + 1
        if numeric[start:end] != self._numeric[start:end] or any(numeric[len(self._numeric) :]):
            return True
        if self.options.comments is None and (is_spaced or _is_fraction(cells[0])):
            raise AmbiguousInputError(
                f"line {line} starts with #, but is a full row of data. "
                "Pass --comments to skip such rows, or --no-comments to read them."
            )
        return False


def _starts_with_hash(line: str) -> bool:
    return line.startswith("#") and not re.match(_SPREADSHEET_ERROR, line)


def _may_be_split_decimals(rows: Sequence[list[str]]) -> bool:
    """Whether the rows, split at commas, are also one column of numbers with decimal commas."""
    joined = [",".join(row) for row in rows]
    return any("," in row for row in joined) and all(re.fullmatch(r"[-+]?\d+(,\d+)?", row) for row in joined)


def _shows_split_decimals(title: Sequence[str], rows: Sequence[list[str]]) -> bool:
    """Whether whole numbers have too few headings, or are written as only the halves of a decimal are."""
    cells = [cell for row in rows for cell in row]
    if len(title) > 1:
        is_doubled = len(title) < max(map(len, rows)) <= 2 * len(title)
        return is_doubled and _are_integers([cell for cell in cells if is_number(cell)])
    has_halves = any(re.fullmatch(r"-0|0\d+", cell) for cell in cells)
    return _may_be_split_decimals(rows) and (bool(title) or has_halves)


def _are_integers(cells: Sequence[str]) -> bool:
    return not re.search(r"[^-+0-9]", "".join(cells))


def _is_fraction(cell: str) -> bool:
    return is_number(cell) and not _are_integers([cell]) and cell[-1].lower() not in "nf"


def _cells(line: str, delimiter: str) -> list[str]:
    """A line's cells, without the empty ones at its end."""
    try:
        found = line.split() if delimiter == " " else next(csv.reader([line], delimiter=delimiter), [])
    except csv.Error:
        found = [line]
    cells = [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in found]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _merit(delimiter: str, lines: Sequence[str]) -> tuple[int, bool]:
    """How well a delimiter suits: first by the lines that it splits into numbers, then by being there."""
    rows = [_cells(line, delimiter) for line in lines]
    is_split = [len(row) > 1 and 2 * sum(map(is_number, row)) >= sum(map(bool, row)) for row in rows]
    return sum(is_split), delimiter in "\t;" and any(delimiter in line for line in lines)


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(_NUMBER, cell))


def _is_float(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _counts_columns(rows: Sequence[list[str]]) -> bool:
    """pandas heads unnamed columns 0, 1, 2. A lone 0 is a value, unless all the others have fractions."""
    if len(rows) < 2 or rows[0] != [str(column) for column in range(len(rows[0]))]:
        return False
    return len(rows[0]) > 1 or all(_is_fraction(row[0]) for row in rows[1:])


def _is_numbered_header(cells: Sequence[str]) -> bool:
    """Whether a row only counts the columns, beside an index or the labels."""
    numbers = [cell for cell in cells if is_number(cell)]
    others = [cell.lower() for cell in cells if not is_number(cell)]
    counts = any(numbers == [str(start + i) for i in range(len(numbers))] for start in (0, 1))
    return counts and bool(others) and all(cell in ("", *LABEL_HEADINGS) for cell in others)


def _shows_decimal_commas(cells: Sequence[str]) -> bool:
    return any(re.fullmatch(_DECIMAL_COMMA, cell) and not re.fullmatch(_THOUSANDS, cell) for cell in cells)


def _why_no_number(cell: str) -> str:
    if not cell:
        return "a cell is empty"
    if re.fullmatch(r"[-+]?\d*[.,][\d.,]+", cell):
        return (
            f"{cell!r} is ambiguous: its mark may be decimal or group thousands. "
            "Pass --decimal comma if commas are decimal, and write all numbers with no grouping."
        )
    if _starts_with_hash(cell):
        return f"{cell[:40]!r} is not a number. If its row is a comment, pass --comments."
    return f"{cell[:40]!r} is not a number. Correct it, or leave its column out with --columns."
