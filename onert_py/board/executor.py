"""What an `Interpreter` with a port calls in place of its executor."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from onert_py.base.arrays import Array
from onert_py.base.files import FilePath
from onert_py.board.connection import ModelState, connect
from onert_py.board.model import BoardModel
from onert_py.graph import Signature, Tensor
from onert_py.graph.step import State
from onert_py.limits import Limits


class BoardExecutor:
    """A model's entry points on a board, and the state that they share."""

    def __init__(
        self,
        content: bytes,
        port: FilePath,
        baud: int | None,
        like: str | None,
        limits: Limits,
        array_of: Callable[[State], Array],
    ) -> None:
        self._board, self._state = connect(port, baud), ModelState(array_of)
        self._model = cache(partial(BoardModel, self._board, content, like=like, limits=limits))

    def run(self, names: Signature, inputs: Sequence[Array]) -> list[Array]:
        return self._entry(names).run(inputs, self._state)

    def run_batch(
        self, names: Signature, count: int, columns: Sequence[Array], outputs: Sequence[Tensor]
    ) -> list[Array]:
        if not count:
            return [np.empty((0, *y.shape), y.dtype) for y in outputs]
        results = [self._entry(names).run([x[sample, ...] for x in columns]) for sample in range(count)]
        return [np.stack(values) for values in zip(*results, strict=True)]

    def fetch_state(self) -> None:
        self._board.fetch_state(self._state)

    def drop_state(self) -> None:
        self._board.drop_state(self._state)

    def _entry(self, names: Signature) -> BoardModel:
        return self._model(signature=names.key if names.subgraph else None)
