"""A table as one sample, or as a long signal in blocks of rows."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from onert_py.base.arrays import FLOAT64, Array
from onert_py.data.numbers import BLOCK_VALUES
from onert_py.data.tables import Table
from onert_py.errors import AmbiguousInputError, InputError


def table_sample(table: Table, columns: Sequence[str], size: int | None, most: int) -> Array:
    """The chosen columns, or else all. `size` values are expected, and `most` allowed."""
    rows: list[tuple[int, Array]] = []
    count = 0
    for line, row in _rows(table, columns):
        rows.append((line, row))
        if (count := count + row.size) > most:
            raise InputError(
                f"by line {line} it holds over {most:,} values, which is too many for one sample. "
                "For a long signal, pass --stream."
            )
    width = len(columns) or table.width
    # The input's size shows whether a row that counts the columns is a header, or values.
    counting = np.array([table.column(name) for name in columns] or range(width))
    if table.counts_columns and count + width == size:
        rows.insert(0, (0, counting))
    elif table.options.header is None and count - width == size != 0 and np.array_equal(rows[0][1], counting):
        del rows[0]
    values = np.concatenate([row for _, row in rows])
    if values.size != size:
        table.require_every_step()
    is_wrapped_vector = values.size == size and all(row.size == width for _, row in rows[:-1])
    if is_wrapped_vector and rows[-1][1].size != width:
        return values
    return _stacked(rows, table, width)


def table_blocks(table: Table, columns: Sequence[str]) -> Iterator[Array]:
    """All blocks are of integers, or none."""
    is_whole = table.is_whole(list(map(table.column, columns)) or range(table.width))
    if table.counts_columns and is_whole:
        raise AmbiguousInputError(
            "its first row counts the columns, as a header from pandas does, but the rows below are whole "
            "numbers too. Pass --header or --no-header."
        )
    rows, width = _rows(table, columns), len(columns) or table.width
    while block := list(islice(rows, max(BLOCK_VALUES // 16 // width, 2))):
        values = _stacked(block, table, width)
        yield values if is_whole else values.astype(FLOAT64)


def _rows(table: Table, columns: Sequence[str]) -> Iterator[tuple[int, Array]]:
    places = [table.column(name) for name in columns]
    for line, cells in table.rows():
        yield line, table.numbers(line, table.pick(line, cells, places) if places else cells)


def _stacked(rows: Sequence[tuple[int, Array]], table: Table, width: int) -> Array:
    for line, row in rows:
        if row.size != width:
            raise InputError(
                f"line {line} has {row.size} values, but line {next(table.rows())[0]} has {width}"
            )
    return np.array([row for _, row in rows])
