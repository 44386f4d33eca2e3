"""What configuring a node gives: a kernel, its filled params, and its operands."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from enum import Enum, auto
from functools import cached_property
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    NamedTuple,
    Protocol,
    TypeAlias,
    TypeGuard,
    TypeVar,
)

from onert_py.base.arrays import Array
from onert_py.base.records import record
from onert_py.graph.model import Node, Subgraph, Tensor
from onert_py.limits import WORK_PER_ELEMENT, WORK_PER_READ, WORK_PER_TIME_STEP, Limits

if TYPE_CHECKING:
    import typing_extensions

    # Nothing is known of a bare `Step`'s params. Code that reads them says which, as `Step[ConvQuant]`.
    Params = typing_extensions.TypeVar("Params", covariant=True, default=object)
else:
    Params = TypeVar("Params", covariant=True)


_Params = TypeVar("_Params")
Kernel: TypeAlias = Callable[Concatenate[_Params, ...], object]
"""A NumPy kernel that takes these params, and then its operands."""


class Aliasing(Enum):
    """How a step's first output may share bytes with its inputs."""

    NONE = auto()
    VIEW = auto()
    """It has the same bytes as the first input, so nothing runs if they share an address."""
    IN_PLACE = auto()
    """It may overwrite an input of the same shape and element size that nothing reads later."""


@record(kw_only=True)
class State(Tensor):
    """A tensor that keeps its value between runs. A kernel gets it among its inputs and may write to it."""

    key: str
    """Unique in the model: states with the same key are the same memory."""
    initial: int | Array
    """What a reset fills it with."""


class EndOfRun(Exception):
    """Raised by a kernel, once it has written its outputs, to skip the rest of the run."""


class Runtime(Protocol):
    """The executor, as the kernels that return their outputs see it."""

    @property
    def limits(self) -> Limits: ...

    def call(self, subgraph: int, inputs: Sequence[Array]) -> list[Array]:
        """Run a subgraph. The caller owns the results."""

    def loop(self) -> AbstractContextManager[Iterator[int]]:
        """Counts a loop's iterations from 1, together with those of the loops inside it."""

    def evaluate(self, deferred: "Deferred", inputs: Sequence[Array | None]) -> list[Array]:
        """Configure one node for these very values, and run it."""


class Deferred(NamedTuple):
    """The params of a node that is configured on each run."""

    subgraph: Subgraph
    node: Node
    inputs: tuple[Tensor | None, ...]


@record()
class Step(Generic[Params]):
    """A configured node. It runs as `kernel(params, *inputs, *outputs)` on arrays; absent inputs are None."""

    kernel: Callable[..., Any]
    params: Params
    inputs: tuple[Tensor | None, ...]
    outputs: tuple[Tensor, ...]
    macs: int = 0
    aliasing: Aliasing = Aliasing.NONE
    prepare: Callable[..., tuple[Any, ...]] | None = None
    """Reshapes the weights: the kernel gets `prepare(params, *inputs[1:])` in place of `inputs[1:]`.

    It runs once, at load, if those inputs are constant.
    """
    is_elementwise: bool = False
    """Each output element depends only on the input elements at its place, so it can run on any part."""
    returns_outputs: bool = False
    """It runs as `outputs = kernel(params, runtime, *inputs)`: control flow, or data-dependent sizes."""
    time_steps: int = 0
    """How many iterations of a Python loop its kernel takes, if a shape decides that."""
    iterations: int | None = None
    """How often a loop runs its body, if that is known."""
    may_end_run: bool = False
    """Its kernel may raise `EndOfRun`."""
    other_work: int = 0
    """What it costs beyond its multiply-adds, its operands and its time steps."""
    shares_weights: bool = False
    """Another layer has the same weights, so a chip should store them apart from this one's constants."""

    if TYPE_CHECKING:
        # Holds params to their kernel. The generated one cannot, where any `Step` is expected.
        def __init__(
            self,
            kernel: Kernel[_Params],
            params: _Params,
            inputs: tuple[Tensor | None, ...],
            outputs: tuple[Tensor, ...],
            macs: int = ...,
            *,
            aliasing: Aliasing = ...,
            prepare: Callable[Concatenate[_Params, ...], tuple[object, ...]] | None = ...,
            is_elementwise: bool = ...,
            returns_outputs: bool = ...,
            time_steps: int = ...,
            iterations: int | None = ...,
            may_end_run: bool = ...,
            other_work: int = ...,
        ) -> None: ...

    @cached_property
    def operands(self) -> tuple[Tensor, ...]:
        """The inputs that are present, then the outputs."""
        return (*filter(None, self.inputs), *self.outputs)

    @property
    def state_keys(self) -> tuple[str, ...]:
        return tuple([tensor.key for tensor in self.inputs if isinstance(tensor, State)])

    @cached_property
    def work(self) -> int:
        """What it counts towards `Limits.work`."""
        written = sum(y.size for y in self.outputs if not y.is_dynamic)
        read = sum(x.size for x in self.inputs if x and x.data is None and not x.is_dynamic)
        main = max(self.macs + WORK_PER_ELEMENT * written, WORK_PER_READ * read)
        return main + self.other_work + WORK_PER_TIME_STEP * self.time_steps

    @property
    def is_empty(self) -> bool:
        """It writes no element, so its kernel is never called."""
        return bool(self.outputs) and not self.returns_outputs and all(0 in y.shape for y in self.outputs)

    def run(self, inputs: Sequence[Array | None], outputs: Sequence[Array]) -> None:
        """Run the kernel with nothing prepared beforehand."""
        if self.prepare:
            inputs = (inputs[0], *self.prepare(self.params, *inputs[1:]))
        self.kernel(self.params, *inputs, *outputs)


def runs(step: Step[object], kernel: Kernel[_Params]) -> TypeGuard[Step[_Params]]:
    """Whether this is its kernel, which tells the type checker what its params are."""
    return step.kernel is kernel


def elementwise(kernel: Kernel[_Params], params: _Params, inputs: Sequence[Tensor], output: Tensor) -> Step:
    """A step whose every output element depends only on the input elements at the same place."""
    return Step(kernel, params, tuple(inputs), (output,), aliasing=Aliasing.IN_PLACE, is_elementwise=True)


def constant_step(outputs: Sequence[Tensor], values: Sequence[Array]) -> Step:
    """A step whose outputs are known already. It has no inputs, so it folds away."""
    return Step(write_constants, tuple(values), (), tuple(outputs))


def write_constants(values: tuple[Array, ...], *outputs: Array) -> None:
    for out, value in zip(outputs, values, strict=True):
        out[...] = value
