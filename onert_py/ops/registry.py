"""The table of operators, filled by the `operator` decorator."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import Literal, TypeAlias

from onert_py.base.arrays import DType
from onert_py.base.families import import_all, read_index
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.graph.traits import FixedScale, OperatorTraits, Scale, Weights
from onert_py.ops.node_view import NodeView

Configure: TypeAlias = Callable[[NodeView], Step]
QuantizedMode: TypeAlias = Literal["real", "moved", "raw"]

MANY = sys.maxsize
_NO_TRAITS = OperatorTraits()


@record(eq=True)
class Operator:
    name: str
    configure_checked: Configure
    types: tuple[DType, ...]
    typed_by: int | Literal["output"]
    input_counts: range
    output_counts: range
    takes_dynamic_inputs: bool
    is_custom: bool
    quantized: QuantizedMode = "real"
    traits: OperatorTraits = _NO_TRAITS

    def configure_as_is(self, node: NodeView) -> Step:
        """With the operator's own kernels alone. `configure` in adapters.py goes on where they fall short."""
        if self.types and self.typed_by == "output":
            node.declared_output(0, *self.types)
        elif self.types and isinstance(self.typed_by, int):
            node.input(self.typed_by, *self.types)
        return self.configure_checked(node)


def given_inputs(node: NodeView) -> list[Tensor | None]:
    return [node.optional_input(position) for position in range(node.input_count)]


_REGISTERED: dict[str, Operator] = {}


class _Operators(Mapping[str, Operator]):
    """Every operator by name. A look-up imports only its own family."""

    def __getitem__(self, name: str) -> Operator:
        if name not in _REGISTERED:
            for module in read_index("onert_py.ops").get(name, ()):
                import_module(f"onert_py.ops.{module}")
        if name not in _REGISTERED:
            import_all("onert_py.ops")
        return _REGISTERED[name]

    def __iter__(self) -> Iterator[str]:
        import_all("onert_py.ops")
        return iter(_REGISTERED)

    def __len__(self) -> int:
        return sum(1 for _ in self)


OPERATORS = _Operators()


def operator_traits(op: str) -> OperatorTraits:
    """An operator that we do not know declares nothing."""
    return OPERATORS[op].traits if op in OPERATORS else _NO_TRAITS


def operator(
    name: str,
    types: Sequence[DType],
    *,
    inputs: int | tuple[int, int] = 1,
    outputs: int | tuple[int, int] = 1,
    typed_by: int | Literal["output"] = 0,
    takes_dynamic_inputs: bool = False,
    is_custom: bool = False,
    quantized: QuantizedMode = "real",
    scale: Scale | FixedScale | None = None,
    weights: Sequence[Weights] = (),
    fuses_activation: bool = False,
    keeps_values: bool = False,
) -> Callable[[Configure], Configure]:
    """Register a configure function.

    `types` are those of input number `typed_by`, or of the first output. They are checked before the
    function is called, and `onert-py ops` lists them; an operator that moves no data of its own has none.
    `inputs` and `outputs` are a count, or the least and the most.

    `quantized` says what it does with quantized operands, and so what adapters.py may do where its kernels
    fall short: it computes on the `real` values, they are `moved` unchanged, or it reads the `raw` bits.

    The rest are its `OperatorTraits`. Unless `scale` is given, only values that are `moved` keep theirs.
    """
    traits = OperatorTraits(
        scale=scale or (Scale.KEPT if quantized == "moved" else Scale.OWN),
        weights=tuple(weights),
        fuses_activation=fuses_activation,
        keeps_values=keeps_values,
    )

    def register(configure: Configure) -> Configure:
        _REGISTERED[name] = Operator(
            name,
            configure,
            tuple(types),
            typed_by,
            _counts(inputs),
            _counts(outputs),
            takes_dynamic_inputs,
            is_custom,
            quantized,
            traits,
        )
        return configure

    return register


def _counts(allowed: int | tuple[int, int]) -> range:
    least, most = (allowed, allowed) if isinstance(allowed, int) else allowed
    return range(least, most + 1)
