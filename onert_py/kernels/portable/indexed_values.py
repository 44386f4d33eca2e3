"""Constants with few distinct values, as indices of a few bits into tables: indexed_values.h.

The tables are found from the values. That covers TFLM's compressed tensors, however the file encodes them,
and also clustered weights, int2, and uint4 with zero points.
"""

from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import UINT8, UINT32, Array
from onert_py.base.c_fields import U8, AnyArray
from onert_py.base.records import record

_WIDEST_INDEX = 7
# The flash of a kernel that decodes them.
_LEAST_SAVED_BYTES = 256


@record(kw_only=True)
class ValueTables:
    entries: AnyArray
    row_entries: U8
    """From one row's table to the next. 0 if all rows have the same."""
    index_bits: U8
    value_bytes: U8
    adds_index: U8
    """A table has only the least value, to which the index is added."""


class Indexed(NamedTuple):
    tables: ValueTables
    indices: Array
    """uint8 [row, value]."""

    @property
    def nbytes(self) -> int:
        return int(self.tables.entries.nbytes + self.indices.size * self.tables.index_bits // 8)

    def saves_flash(self, other_bytes: int) -> bool:
        return self.nbytes <= other_bytes - _LEAST_SAVED_BYTES

    def in_words(self, indices: Array) -> Array:
        """uint32 [piece, word] from some of the indices as [piece, ...]. The lowest bits come first."""
        bits = np.unpackbits(
            indices.reshape(len(indices), -1, 1), axis=2, count=self.tables.index_bits, bitorder="little"
        ).reshape(len(indices), -1)
        padded = np.pad(bits, [(0, 0), (0, -bits.shape[1] % 32)])
        return np.packbits(padded, axis=1, bitorder="little").view(UINT32)


def indexed(rows: Array) -> Indexed | None:
    """The smallest form, with one table or one for each row. None if the values are too many."""
    if rows.itemsize > 4 or not rows.size:
        return None
    forms = (form(rows, is_shared) for form in (_in_tables, _in_ranges) for is_shared in (True, False))
    return min(filter(None, forms), key=lambda form: form.nbytes, default=None)


def _in_tables(rows: Array, is_shared: bool) -> Indexed | None:
    # As bits, so that a float's -0.0 and NaN stay as they are.
    values = np.ascontiguousarray(rows).view(f"u{rows.itemsize}").reshape(1 if is_shared else len(rows), -1)
    ordered = np.sort(values, axis=1, kind="stable")
    is_new = np.insert(ordered[:, 1:] != ordered[:, :-1], 0, True, axis=1)
    if (count := int(is_new.sum(axis=1).max())) > 1 << _WIDEST_INDEX:
        return None
    if count == values.shape[1]:
        return None
    entries, indices = np.zeros((len(values), count), values.dtype), np.empty(values.shape, UINT8)
    for number, own in enumerate(values):
        distinct = ordered[number, is_new[number]]
        entries[number, : len(distinct)], indices[number] = distinct, np.searchsorted(distinct, own)
    return _form(entries, indices.reshape(rows.shape), adds_index=False)


def _in_ranges(rows: Array, is_shared: bool) -> Indexed | None:
    if rows.dtype.kind not in "iu":
        return None
    least = rows.min(axis=None if is_shared else 1, keepdims=True)
    steps = (rows - least).view(f"u{rows.itemsize}")
    return None if steps.max() >= 1 << _WIDEST_INDEX else _form(least, steps.astype(UINT8), adds_index=True)


def _form(entries: Array, indices: Array, adds_index: bool) -> Indexed:
    tables = ValueTables(
        entries=entries,
        row_entries=entries.shape[1] if len(entries) > 1 else 0,
        index_bits=max(int(indices.max()).bit_length(), 1),
        value_bytes=entries.itemsize,
        adds_index=adds_index,
    )
    return Indexed(tables, indices)
