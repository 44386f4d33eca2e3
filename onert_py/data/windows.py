"""A long labelled log, cut into samples."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from onert_py.data.encoding import ignore
from onert_py.data.folders import Folders
from onert_py.data.numbers import reading
from onert_py.data.rows import Row, Rows, sample_of
from onert_py.data.samples import DataSet, InMemory, Refused, Sample, Span
from onert_py.data.streams import windows
from onert_py.errors import AmbiguousInputError, InputError


class RowWindows(DataSet):
    """A row is a step in time. A window has the class of most of its rows, or the value of its last."""

    def __init__(self, log: Rows, window: int, hop: int) -> None:
        super().__init__(log.path, log.specs, log.reader, log.label_kind)
        if log.size < window:
            raise InputError(f"{log.path} has {log.size:,} rows, but one window takes {window:,}")
        with reading(log.path):
            log.require_every_step()
        self.has_rows_of_values, self.meanings = log.has_rows_of_values, log.meanings
        self._log, self._window, self._hop = log, window, hop
        self.size, self.labels = (log.size - window) // hop + 1, log.labels

    def __iter__(self) -> Iterator[Sample]:
        rows: deque[Row] = deque(maxlen=self._window)
        with reading(self.path):
            for end, row in enumerate(self._log.rows(), 1):
                rows.append(row)
                if end >= self._window and (end - self._window) % self._hop == 0:
                    span = Span(str(self.path), end - self._window, self._window)
                    yield replace(sample_of(self._joined(rows), self), span=span)

    def _joined(self, rows: deque[Row]) -> Row:
        # Counted from the end, so that a tie goes to the later class.
        labels = Counter(row.label for row in reversed(rows))
        if len(labels) > 1:
            self.reader.note("warning: a window holds several labels, and takes the commonest")
        problem = next((row.problem for row in rows if row.problem), None)
        arrays = [] if problem else [np.array(x) for x in zip(*(row.arrays for row in rows), strict=True)]
        where = f"{rows[0].where} and the rest of its window"
        return Row(rows[0].name, where, labels.most_common(1)[0][0], rows[-1].target, arrays, problem)


class FileWindows(DataSet):
    """Each file is a log with one label, that of its folder."""

    def __init__(self, logs: Folders, window: int, hop: int) -> None:
        super().__init__(logs.path, logs.specs, logs.reader, logs.label_kind)
        if len(logs.specs) != 1:
            raise InputError(f"windows of files need a model with one input, but it has {len(logs.specs)}")
        self._logs, self._window, self._hop, self.labels = logs, window, hop, logs.labels
        self.reader = replace(logs.reader, note=ignore)
        self.size, self.reader = sum(1 for _ in self), logs.reader

    def __iter__(self) -> Iterator[Sample]:
        for log in self._logs:
            steps = self.reader.read_steps(log.name, self.specs[0])
            try:
                for number, values in enumerate(windows(steps, self._window, self._hop, "one window")):
                    name = f"{log.name}[{number * self._hop}]"
                    read = InMemory(name, [self.reader.from_steps], self.specs, [values])
                    span = Span(log.name, number * self._hop, self._window)
                    yield replace(log, name=name, read=read, span=span)
            except AmbiguousInputError:
                raise
            except InputError as error:
                yield replace(
                    log, read=Refused(str(error) if log.name in str(error) else f"{log.name}: {error}")
                )

    def files(self) -> Iterator[Path]:
        return self._logs.files()
