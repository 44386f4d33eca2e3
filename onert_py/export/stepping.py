"""Statements that return after each kernel's call, and carry on from there the next time.

They are the cases of one switch, whose labels lie inside the loops. A cursor holds the label and counters.
"""

from collections.abc import Iterable, Iterator
from itertools import count

from onert_py.compiler.link import Image, LinkedCall
from onert_py.export.literals import Constants
from onert_py.export.statements import Around, Writer, block


class SteppingWriter(Writer):
    """For functions that have a `cursor`. `label` is its field that says where this one paused."""

    def __init__(
        self,
        image: Image,
        constants: Constants,
        around: Around,
        *,
        separate_state: bool,
        name: str,
        label: str,
    ) -> None:
        super().__init__(image, constants, around, separate_state=separate_state)
        self._running, self._label, self._labels = f"{name.upper()}_RUNNING", f"cursor->{label}", count(1)
        self.depth = 1
        """How many counters the cursor needs."""

    def body(self, calls: Iterable[LinkedCall], statements: Iterable[str]) -> list[str]:
        # Any return but a pause leaves the cursor ready for the next run.
        start = [f"const uint32_t label = {self._label};", f"{self._label} = 0;"]
        return super().body(calls, [*start, *block("switch (label)", ["case 0:;", *statements])])

    def after_call(self) -> Iterable[str]:
        return self._pause(next(self._labels))

    def counter(self, depth: int) -> tuple[str, str]:
        self.depth = max(self.depth, depth + 1)
        return f"cursor->iterations[{depth}]", f"cursor->iterations[{depth}]"

    def last_iterations(self, iterations: range) -> Iterator[str]:
        label, iteration = next(self._labels), "cursor->band"
        body = [
            *self._pause(label),
            f"const int status = run_iteration({self.memory}, cursor, {iteration});",
            f"if (status == {self._running}) {self._label} = {label};",
            "if (status) return status;",
        ]
        return block(
            f"for ({iteration} = {iterations.start}; {iteration} < {iterations.stop}; {iteration}++)", body
        )

    def _pause(self, label: int) -> list[str]:
        return [f"{self._label} = {label};", f"return {self._running};", f"case {label}:;"]
