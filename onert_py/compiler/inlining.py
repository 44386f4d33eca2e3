"""A called subgraph as code within its caller's step, which uses the caller's tensors where they are."""

from collections.abc import Sequence
from dataclasses import replace

from onert_py.compiler.compiled import CompiledStage, LoweredProgram
from onert_py.compiler.passes.rewriting import is_pure
from onert_py.graph import Node, Tensor, invented
from onert_py.graph.program import Stage
from onert_py.graph.step import Aliasing, Step
from onert_py.kernels.form import Lowered, Scratch, Section, Statement, relocated
from onert_py.kernels.portable.movement.copies import copied
from onert_py.kernels.target import Target
from onert_py.memory.lifetimes import in_arena, may_overwrite
from onert_py.memory.planner import plan_arena
from onert_py.ops.copies import view


def inlined(
    callee: LoweredProgram,
    caller: Node,
    arguments: Sequence[Tensor],
    destinations: Sequence[Tensor | None],
    target: Target,
) -> Lowered:
    """Output k is written to `destinations[k]`, unless that is None. In a loop, these are the arguments."""
    body = _Body(callee, caller, arguments, target)
    wanted = [
        (y, destination)
        for y, destination in zip(callee.program.outputs, destinations, strict=True)
        if destination
    ]
    changed = {destination for y, destination in wanted if body.place(y) is not destination}
    wanted = [
        (body.kept_apart(y) if body.place(y) in changed else y, destination)
        for y, destination in wanted
        if destination in changed
    ]
    for y, destination in wanted:
        body.delay_writer(y, destination)
    for y, destination in [
        (y, destination) for y, destination in wanted if not body.write_directly(y, destination)
    ]:
        body.copy(y, destination)
    return body.planned()


class _Body:
    def __init__(
        self, callee: LoweredProgram, caller: Node, arguments: Sequence[Tensor], target: Target
    ) -> None:
        self._program, self._caller, self._target = callee.program, caller, target
        self._ids = callee.program.fresh_ids()
        self._stages: list[CompiledStage] = []
        self._roots: dict[int, int] = {}
        """For a view, the tensor whose bytes it has."""
        for each in callee.stages:
            step = each.stage.step
            if step.aliasing is Aliasing.VIEW and in_arena(step.operands[0]):
                self._roots[step.outputs[0].index] = self._root(step.operands[0])
            else:
                self._stages.append(each)
        self._outside = {x.index: given for x, given in zip(callee.program.inputs, arguments, strict=True)}

    def place(self, tensor: Tensor) -> Tensor | None:
        """The caller's tensor that holds it."""
        return self._outside.get(self._root(tensor)) if in_arena(tensor) else None

    def kept_apart(self, tensor: Tensor) -> Tensor:
        """An early copy of an argument that will be overwritten."""
        spare = invented(tensor.dtype, tensor.shape, index=next(self._ids))
        self._stages.insert(0, self._copying(tensor, spare))
        return spare

    def delay_writer(self, y: Tensor, destination: Tensor) -> None:
        """Move the readers of the destination's old value first, if none of them needs the new one."""
        if (first := self._writer(y)) is None:
            return
        stop = max(self._readers(destination), default=0) + 1
        early: list[CompiledStage] = []
        late, tainted = [self._stages[first]], {x.index for x in self._stages[first].stage.step.outputs}
        for each in self._stages[first + 1 : stop]:
            step = each.stage.step
            needs_it = any(x and in_arena(x) and self._root(x) in tainted for x in step.inputs)
            (late if needs_it else early).append(each)
            tainted.update(x.index for x in step.outputs if needs_it)
        if all(is_pure(each.stage.step) for each in late):
            self._stages[first : max(stop, first + 1)] = early + late

    def write_directly(self, y: Tensor, destination: Tensor) -> bool:
        if self.place(y) or (position := self._writer(y)) is None:
            return False
        step, last_read = self._stages[position].stage.step, max(self._readers(destination), default=-1)
        old_values = [x for x in step.inputs if x and self.place(x) is destination]
        overwrites = step.outputs[0].index == self._root(y) and all(
            may_overwrite(step, x) for x in old_values
        )
        if last_read > position or (last_read == position and not overwrites):
            return False
        self._outside[self._root(y)] = destination
        return True

    def copy(self, y: Tensor, destination: Tensor) -> None:
        there = invented(y.dtype, y.shape, index=next(self._ids))
        self._outside[there.index] = destination
        self._stages.append(self._copying(y, there))

    def planned(self) -> Lowered:
        shadows = [replace(each.stage, step=self._own_operands(each.stage.step)) for each in self._stages]
        shadow = replace(self._program, inputs=(), outputs=(), stages=tuple(shadows), tensors={})
        plan = plan_arena(shadow, [each.scratch_bytes for each in self._stages], self._target.alignment)
        code: list[Statement] = []
        for each, scratch in zip(self._stages, plan.scratch_offsets, strict=True):

            def place(x: Tensor | Scratch, scratch: int = scratch) -> Tensor | Scratch:
                if isinstance(x, Scratch):
                    return Scratch(scratch + x.offset)
                return (self.place(x) or Scratch(plan.offsets[self._root(x)])) if in_arena(x) else x

            assert each.lowered is not None
            calls, is_users = relocated(each.lowered.calls, place), each.stage.node is not self._caller
            code += [Section(self._program.subgraph, each.stage, calls)] if calls and is_users else calls
        return Lowered(tuple(code), plan.arena_bytes)

    def _own_operands(self, step: Step) -> Step:
        """The step as the planner sees it: with only the tensors that live in the callee's scratch."""

        def own(x: Tensor | None) -> Tensor | None:
            return replace(x, index=self._root(x)) if x and in_arena(x) and not self.place(x) else None

        outputs = [y for y in map(own, step.outputs) if y]
        aliasing = step.aliasing if len(outputs) == len(step.outputs) else Aliasing.NONE
        return replace(step, inputs=tuple(map(own, step.inputs)), outputs=tuple(outputs), aliasing=aliasing)

    def _copying(self, source: Tensor, destination: Tensor) -> CompiledStage:
        stage = Stage(self._caller, Step(view, None, (source,), (destination,)))
        return CompiledStage(stage, copied(source, destination, self._target))

    def _root(self, tensor: Tensor) -> int:
        return self._roots.get(tensor.index, tensor.index)

    def _writer(self, y: Tensor) -> int | None:
        written = ((k, x) for k, each in enumerate(self._stages) for x in each.stage.step.outputs)
        return next((k for k, x in written if x.index == self._root(y)), None) if in_arena(y) else None

    def _readers(self, destination: Tensor) -> list[int]:
        steps = enumerate(each.stage.step for each in self._stages)
        return [k for k, step in steps if any(x and self.place(x) is destination for x in step.inputs)]
