"""Cancels the transposes that PyTorch's converters put round each channels-last operator.

Many steps do not mind the order of the axes: elementwise ones, pads, joins, slices and reductions. Those that
touch one another form a region. Each region in turn takes the order that leaves the fewest bytes to be
transposed at its borders, where a transpose that meets its inverse disappears.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from onert_py.base.arrays import Shape
from onert_py.compiler.passes.rewriting import is_plain, is_pure
from onert_py.graph import Node, Tensor
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import Step, runs
from onert_py.graph.traits import Computes, Order, traits_of
from onert_py.ops.copies import view_step
from onert_py.ops.movement.rearranging import Reordering, transpose
from onert_py.ops.movement.reorderings import (
    as_reordering,
    composed,
    inverse,
    is_view,
    moves_elements,
    permuted,
    renumbered,
    reordering,
    reordering_step,
)

Orders: TypeAlias = Mapping[Stage, Order]
"""The stages that run on transposed operands."""
Moves: TypeAlias = tuple[Reordering, ...]
"""Transposes in a row that cannot be merged."""

# The C kernels broadcast in any way over this many axes.
_BROADCAST_AXES = 4
# A longer run of transposes that do not merge is cut, so that the work stays in proportion to the model.
_MOST_MOVES = 8


def with_best_layouts(program: Program) -> Program:
    flow = _Flow(program)
    transposes = [stage.step for stage in flow.passed_over if moves_elements(stage.step)]
    seen = sorted({step.params.perm for step in transposes if runs(step, transpose)})
    orders = _chosen_orders(flow, list(_regions(program.stages)), seen)
    moved_as_written = sum(step.outputs[0].nbytes for step in transposes)
    if not orders and flow.bytes_moved(flow.reads, orders) >= moved_as_written:
        return program
    return _Rewriter(program, flow, orders).rewritten()


class _Origin(NamedTuple):
    """What a tensor is a transpose or a view of."""

    root: Tensor
    moves: Moves = ()
    node: Node | None = None
    """That of the last transpose on the way, or else of the last view."""


class _Flow:
    """Who writes each value and who reads it, with the transposes and views between them passed over."""

    def __init__(self, program: Program) -> None:
        self._origins: dict[int, _Origin] = {}
        self.passed_over: dict[Stage, None] = {}
        self.writers: dict[int, Stage] = {}
        self.reads: dict[int, list[tuple[Tensor, Stage | None]]] = defaultdict(list)
        """By root: each tensor that comes from it, and its reader. None is the caller."""
        for stage in program.stages:
            step = stage.step
            if (move := as_reordering(step)) and self._can_pass_over(step):
                self.passed_over[stage] = None
                root, moves, node = self.origin(step.operands[0])
                node = node if moves and is_view(move) else stage.node
                self._origins[step.outputs[0].index] = _Origin(root, _followed_by(moves, [move]), node)
            else:
                self._add_reads(step.inputs, stage)
                self.writers.update({y.index: stage for y in step.outputs})
        self._add_reads(program.outputs, None)

    def _add_reads(self, inputs: Iterable[Tensor | None], reader: Stage | None) -> None:
        for x in inputs:
            if x and _is_computed(x):
                self.reads[self.origin(x).root.index].append((x, reader))

    def _can_pass_over(self, step: Step) -> bool:
        return (
            all(map(_is_computed, step.operands)) and len(self.origin(step.operands[0]).moves) < _MOST_MOVES
        )

    def origin(self, x: Tensor) -> _Origin:
        return self._origins.get(x.index) or _Origin(x)

    def moves_to(self, x: Tensor, reader: Stage | None, orders: Orders) -> Moves:
        """What takes a root as it is written to `x` as it is read."""
        root, moves, _ = self.origin(x)
        if (writer := self.writers.get(root.index)) and writer in orders:
            shape, order = _written_as(root, writer.step, orders[writer])
            moves = _followed_by((), [reordering(permuted(shape, order), inverse(order)), *moves])
        if reader and reader in orders:
            moves = _followed_by(moves, [reordering(*_read_as(x, orders[reader]))])
        return moves

    def bytes_moved(self, roots: Iterable[int], orders: Orders) -> int:
        """Readers that need the same transpose share it."""
        total = 0
        for reads in filter(None, map(self.reads.get, roots)):
            needed = (self.moves_to(x, reader, orders) for x, reader in reads)
            made = {moves[: last + 1] for moves in needed for last in range(len(moves))}
            total += len(made) * reads[0][0].nbytes
        return total

    def cost(self, roots: Collection[int], orders: Orders) -> tuple[int, int]:
        """The bytes moved, and then those among them that keep a step from folding into a layer."""
        return self.bytes_moved(roots, orders), self.bytes_moved(filter(self._may_fold, roots), orders)

    def _may_fold(self, root: int) -> bool:
        """Whether its one reader is a clamp or a batch norm's step, which folding may give to its writer."""
        writer, reads = self.writers.get(root), self.reads.get(root, ())
        if not (writer and traits_of(writer.step).clamped and len(reads) == 1 and (reader := reads[0][1])):
            return False
        traits, constants = traits_of(reader.step), [x for x in reader.step.operands if x.data is not None]
        is_by_channel = any(x.size == max(x.shape, default=1) for x in constants)
        return traits.computes is Computes.CLAMP or bool(traits.affine and is_by_channel)

    def borders(self, region: Sequence[Stage]) -> tuple[set[int], set[int]]:
        """The roots that a region only reads, and those that it writes."""
        written = {y.index for stage in region for y in stage.step.outputs}
        read = {self.origin(x).root.index for stage in region for x in stage.step.inputs if x}
        return read - written, written


def _is_computed(x: Tensor) -> bool:
    return x.data is None and is_plain(x)


def _followed_by(moves: Moves, others: Iterable[Reordering]) -> Moves:
    for move in others:
        if moves and (both := composed(moves[-1], move)):
            moves, move = moves[:-1], both
        moves += () if is_view(move) else (move,)
    return moves


def _read_as(x: Tensor, order: Order) -> tuple[Shape, Order]:
    """An input's shape before it is transposed, and its order. One with too few axes broadcasts."""
    if x.size == 1:
        return x.shape, tuple(range(x.rank))
    return (1,) * (len(order) - x.rank) + x.shape, order


def _written_as(y: Tensor, step: Step, order: Order) -> tuple[Shape, Order]:
    """The same for an output, which may lack the axes that were reduced."""
    if y.rank == len(order):
        return y.shape, order
    reduced_axes = traits_of(step).reduced_axes
    assert reduced_axes
    return y.shape, renumbered([axis for axis in order if axis not in reduced_axes(step.params)])


def _rank(step: Step) -> int:
    """How many axes its order has. A pad's one value may have any number."""
    return max(step.operands[0].rank, step.outputs[0].rank)


def _takes_any_order(step: Step) -> bool:
    if not (step.is_elementwise or traits_of(step).transposed) or not is_pure(step):
        return False
    return all(is_plain(x) and x.size for x in step.operands) and _rank(step) > 1


def _with_params_for(step: Step, order: Order) -> Step | None:
    """Its operands are not yet transposed. None if the step cannot take that order."""
    if step.is_elementwise:
        y = step.outputs[0]
        has_kernel = y.rank <= _BROADCAST_AXES or all(
            x.size in (y.size, max(x.shape, default=1)) for x in step.operands
        )
        return step if has_kernel else None
    transposed = traits_of(step).transposed
    params = transposed(step, order) if transposed else None
    return None if params is None else replace(step, params=params)


def _regions(stages: Sequence[Stage]) -> Iterator[list[Stage]]:
    """In running order. Two stages are in one region if they share a tensor with all their axes."""
    links = {
        stage: [x.index for x in stage.step.operands if x.data is None and x.rank == _rank(stage.step)]
        for stage in stages
        if _takes_any_order(stage.step)
    }
    users: dict[int, list[Stage]] = defaultdict(list)
    for stage, indices in links.items():
        for index in indices:
            users[index].append(stage)
    found: set[Stage] = set()
    for first in (stage for stage in links if stage not in found):
        region = [first]
        found.add(first)
        for stage in region:
            neighbours = (each for index in links[stage] for each in users.pop(index, ()))
            new = [each for each in dict.fromkeys(neighbours) if each not in found]
            found.update(new)
            region.extend(new)
        yield region


def _chosen_orders(flow: _Flow, regions: Sequence[Sequence[Stage]], seen: Sequence[Order]) -> Orders:
    """`seen` has the orders of the model's own transposes, which are those worth trying."""
    orders: dict[Stage, Order] = {}
    for region in regions:
        orders |= _best_orders(flow, orders, region, seen)
    # A transpose that has moved on and met nothing goes back.
    for region in (each for each in reversed(regions) if each[0] in orders):
        roots = set[int]().union(*flow.borders(region))
        without = {stage: orders[stage] for stage in orders.keys() - region}
        orders = min(without, orders, key=partial(flow.cost, roots))
    return orders


def _best_orders(flow: _Flow, orders: Orders, region: Sequence[Stage], seen: Sequence[Order]) -> Orders:
    """Of equals, a transpose after the region is the better, since it may meet its inverse further on."""
    read, written = flow.borders(region)

    def cost(choice: Orders) -> tuple[int, int]:
        trial = {**orders, **choice}
        before = flow.bytes_moved(read, trial)
        return before + flow.bytes_moved(written, trial), before

    if not cost({})[0]:
        return {}
    rank = _rank(region[0].step)
    likely = [(0, *range(2, rank), 1), *(order for order in seen if len(order) == rank)]
    choices: list[Orders] = [
        dict.fromkeys(region, order)
        for order in dict.fromkeys(each for order in likely for each in (order, inverse(order)))
        if all(_with_params_for(stage.step, order) for stage in region)
    ]
    return min([{}, *choices], key=cost)


class _Rewriter:
    """Drops every transpose and view, and makes anew those that each reader needs."""

    def __init__(self, program: Program, flow: _Flow, orders: Orders) -> None:
        self._program, self._flow, self._orders = program, flow, orders
        self._ids = program.fresh_ids()
        self._stages: list[Stage] = []
        self._made: dict[tuple[int, Moves], Tensor] = {}
        """By root, and the moves from it."""
        self._views: dict[tuple[int, Shape], Tensor] = {}
        self._places: dict[int, int] = {}
        """That of each root's writer among the new stages."""
        self._latest = next(stage.node for stage in program.stages if moves_elements(stage.step))
        """A transpose that has moved is counted as this one."""

    def rewritten(self) -> Program:
        for stage in self._program.stages:
            if stage not in self._flow.passed_over:
                self._add(stage)
            elif moves_elements(stage.step):
                self._latest = stage.node
        for y in filter(_is_computed, dict.fromkeys(self._program.outputs)):
            self._add_output(y)
        self._credit_dropped_nodes()
        return self._program.with_stages(self._stages)

    def _credit_dropped_nodes(self) -> None:
        """A transpose or a view that has no stage any more is merged into the writer of its root."""
        kept = {stage.node for stage in self._stages}
        for stage in self._flow.passed_over:
            place = self._places.get(self._flow.origin(stage.step.outputs[0]).root.index, 0)
            merged = (*self._stages[place].merged, *(node for node in stage.nodes if node not in kept))
            self._stages[place] = replace(self._stages[place], merged=merged)

    def _add(self, stage: Stage) -> None:
        step, order = stage.step, self._orders.get(stage)
        inputs = tuple(x and self._input(x, stage) for x in step.inputs)
        if order and (reordered := _with_params_for(step, order)):
            outputs = tuple(self._fresh(y, permuted(*_written_as(y, step, order))) for y in step.outputs)
            step = replace(reordered, outputs=outputs)
        for old, new in zip(stage.step.outputs, step.outputs, strict=True):
            self._made[old.index, ()], self._places[old.index] = new, len(self._stages)
        self._stages.append(replace(stage, step=replace(step, inputs=inputs)))

    def _input(self, x: Tensor, reader: Stage) -> Tensor:
        shape, order = _read_as(x, self._orders[reader]) if reader in self._orders else (x.shape, None)
        if x.data is not None and order and x.size > 1:
            data = np.ascontiguousarray(x.data.reshape(shape).transpose(order))
            data.flags.writeable = False
            return replace(x, index=next(self._ids), shape=data.shape, data=data)
        if not _is_computed(x):
            return x
        shape = permuted(shape, order) if order else shape
        found = self._moved(x, shape, self._flow.moves_to(x, reader, self._orders))
        if found.shape != shape:
            if (found.index, shape) not in self._views:
                view, node = view_step(found, self._fresh(x, shape)), self._flow.origin(x).node
                self._views[found.index, shape] = self._append(view, node or reader.node)
            found = self._views[found.index, shape]
        return found if found.quantization is x.quantization else replace(found, quantization=x.quantization)

    def _add_output(self, y: Tensor) -> None:
        """The caller knows it by its id. It is written in the place of a transpose that only it needs."""
        count = len(self._stages)
        found = self._moved(y, y.shape, self._flow.moves_to(y, None, self._orders))
        if len(self._stages) > count:
            last = self._stages.pop()
            self._made = {key: y if each is found else each for key, each in self._made.items()}
            self._append(replace(last.step, outputs=(y,)), last.node)
        elif found.index != y.index:
            node = self._flow.origin(y).node or self._flow.writers[y.index].node
            self._append(view_step(found, y), node)

    def _moved(self, x: Tensor, shape: Shape, moves: Moves) -> Tensor:
        """The root of `x` after these moves. If it has to be made, it gets this shape."""
        root, own_moves, node = self._flow.origin(x)
        found = self._made.get((root.index, ()), root)
        for count, move in enumerate(moves, 1):
            if (key := (root.index, moves[:count])) not in self._made:
                step = reordering_step(move, found, self._fresh(x, shape))
                self._made[key] = self._append(step, node if node and own_moves else self._latest)
            found = self._made[key]
        return found

    def _fresh(self, like: Tensor, shape: Shape) -> Tensor:
        return replace(like, index=next(self._ids), name=f"{like.name}/moved", shape=shape, open_axes=())

    def _append(self, step: Step, node: Node) -> Tensor:
        self._stages.append(Stage(node, step))
        return step.outputs[0]
