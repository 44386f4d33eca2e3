"""The whole `tensor_arena`: TFLM's allocator, followed step by step through `AllocateTensors`.

What lasts is taken from the arena's end, the tail. Its start, the head, serves in turn to prepare each
operator, to plan, and to hold the activations. The arena must hold both at the worst of those moments.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from onert_py.base.arrays import round_up
from onert_py.graph import Tensor
from onert_py.memory.layout import UNPLACED
from onert_py.runtimes.stored_node import NOTHING, StoredNode
from onert_py.runtimes.tflm.arena import ALIGNMENT, TflmArena
from onert_py.runtimes.tflm.needs.plain import WORD
from onert_py.runtimes.tflm.variables import ResourceVariables

# The sizes of TFLM's own structs.
_ALLOCATORS, _OPTIONS_ALLOCATOR, _VARIABLE_TABLE, _PER_VARIABLE = 116, 8, 12, 20
_PER_SUBGRAPH, _PER_TENSOR, _PER_OPERATOR = 8, 12, 32
_OPEN_TENSOR, _QUANTIZATION = 32, 12
_PER_REQUEST, _SPARE_REQUESTS, _PER_LIFETIME, _PER_PLACED_BUFFER = 12, 12, 24, 40


@dataclass(frozen=True, kw_only=True)
class DeviceArena:
    """The parts of the least `tensor_arena` that works. They add up to it."""

    head_bytes: int
    """Activations and scratch, as placed."""
    bookkeeping_bytes: int
    """The allocator's records of each tensor and operator."""
    kernel_bytes: int
    """What kernels keep: options, multipliers, tables, and the state of signal operators."""
    variable_bytes: int
    startup_bytes: int
    """What preparing and planning need beyond all that, and rounding up to 16."""

    @property
    def total_bytes(self) -> int:
        return sum(vars(self).values())


class _Tail:
    def __init__(self) -> None:
        self.size = 0
        self.parts = Counter[str]()

    def keep(self, part: str, sizes: Iterable[int], alignment: int = ALIGNMENT) -> None:
        for size in sizes:
            grown = round_up(self.size + size, alignment)
            self.parts[part] += grown - self.size
            self.size = grown


def device_arena(arena: TflmArena, plan: Sequence[int]) -> DeviceArena:
    model, tail = arena.loaded.model, _Tail()
    variables = ResourceVariables(model)
    tail.keep("bookkeeping", [_ALLOCATORS], WORD)
    if variables.count:
        tail.keep("bookkeeping", [_VARIABLE_TABLE, _PER_VARIABLE * variables.count])
    graph = _PER_SUBGRAPH * len(model.subgraphs) + _PER_TENSOR * len(arena.tensors)
    tail.keep("bookkeeping", [_OPTIONS_ALLOCATOR, graph, _PER_OPERATOR * len(arena.needs)], WORD)
    for needs in arena.needs.values():
        if needs.options:
            tail.keep("kernel", [needs.options], 1 if needs.options % WORD else WORD)
    for needs in arena.needs.values():
        tail.keep("kernel", needs.initial)

    least = requests = 0
    for view, needs in arena.needs.items():
        tail.keep("kernel", needs.prepared)
        tail.keep("variable", _assigned_first(view, variables))
        # TFLM lets the tail grow over the open tensors, which can wreck them. We keep the two apart.
        least = max(least, _request_list(requests) + sum(map(_open_bytes, needs.opened)) + tail.size)
        requests += len(needs.scratch)

    if requests:
        tail.keep("bookkeeping", [WORD * requests], WORD)
    # TFLM looks a variable up in the plan by its index alone, whatever its subgraph.
    tail.keep("variable", [x.nbytes for x in arena.tensors if x.is_variable and plan[x.index] == UNPLACED])
    lifetimes = WORD * len(model.subgraphs) + _PER_LIFETIME * (len(arena.tensors) + requests)
    placing = _PER_PLACED_BUFFER * (len(arena.activations(plan)) + requests)
    planning = (_request_list(requests) + lifetimes, placing, tail.size)
    least = max(least, sum(round_up(size, ALIGNMENT) for size in planning))

    main = model.subgraphs[0]
    for ends in (main.inputs, main.outputs):
        tail.keep("bookkeeping", [WORD * len(ends)])
        tail.keep("bookkeeping", [_open_bytes(main.tensors[index]) for index in ends], WORD)
    head = arena.arena_bytes(plan)
    return DeviceArena(
        head_bytes=head,
        bookkeeping_bytes=tail.parts["bookkeeping"],
        kernel_bytes=tail.parts["kernel"],
        variable_bytes=tail.parts["variable"],
        startup_bytes=round_up(max(least, head + tail.size), ALIGNMENT) - head - tail.size,
    )


def _assigned_first(view: StoredNode, variables: ResourceVariables) -> list[int]:
    return [view[1].nbytes] if view.node in variables.first_assignments else []


def _request_list(requests: int) -> int:
    return _PER_REQUEST * (requests + _SPARE_REQUESTS)


def _open_bytes(tensor: Tensor) -> int:
    """A TfLiteTensor, with a copy of its zero points."""
    if tensor is NOTHING:
        return 0
    scales = tensor.quantization.scales.size if tensor.quantization else int(tensor.has_zero_scale)
    return _OPEN_TENSOR + (_QUANTIZATION + WORD + WORD * scales if scales else 0)
