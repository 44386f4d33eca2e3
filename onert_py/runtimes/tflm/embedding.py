"""Our plan for a model, written into it as offsets that stock TFLM follows."""

from onert_py.base.arguments import explains_types
from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import InputError, ModelError
from onert_py.formats import ModelSource
from onert_py.formats.editor import Editor
from onert_py.formats.metadata import OFFLINE_PLAN
from onert_py.formats.reader import reading
from onert_py.graph import Tensor
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.memory.blocks import Block, covering
from onert_py.memory.layout import UNPLACED
from onert_py.memory.ordering import Schedule, Task, order_for_low_peak
from onert_py.memory.placement import THOROUGH, place
from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.tflm import REFERENCE_TARGET, TFLM_TARGETS
from onert_py.runtimes.tflm.arena import CALLEES, TflmArena, offline_plan, offline_plan_bytes
from onert_py.runtimes.tflm.needs import needs_of

# These only copy their input's bytes, in every kernel library, so they may copy them onto themselves.
# No other operator shares bytes with its input: an optimized kernel may read what it has already passed.
_VIEWS = ("EXPAND_DIMS", "RESHAPE", "SQUEEZE")
_ORDER_METADATA = "model_control_dependencies"


@explains_types
def embed_plan(
    source: ModelSource,
    *,
    target: str = REFERENCE_TARGET,
    reorder: bool = False,
    limits: Limits = DEFAULT_LIMITS,
) -> bytes:
    """The model with our offsets. With `reorder`, its operators move too, if that lowers the arena.

    TFLM refuses a model that has offsets if `preserve_all_tensors` is set.
    """
    if target not in TFLM_TARGETS:
        raise InputError(f"the target is one of {', '.join(TFLM_TARGETS)}, not {target!r}")
    arena = TflmArena(LoadedModel(source, limits), target)
    # Offsets for a malformed model could only hide its fault.
    arena.loaded.main()
    choices = [(arena, best_plan(arena))]
    if reorder and (other := reordered(arena)):
        choices.append((other, best_plan(other)))
    arena, plan = min(choices, key=lambda choice: choice[0].arena_bytes(choice[1]))
    limits.check("arena_bytes", arena.arena_bytes(plan), "the arena's size in bytes")
    if plan == _present_plan(arena):
        return arena.loaded.content
    with reading("the model"):
        editor = Editor(arena.loaded.content)
        editor.set_metadata(OFFLINE_PLAN, offline_plan_bytes(plan))
        return editor.finish(editor.dialect)


def best_plan(arena: TflmArena) -> list[int]:
    """Our offsets, unless TFLM would do as well with those that the model has, or with none."""
    present = _present_plan(arena)
    if present and _is_compiled_for_npu(arena):
        return present
    choices = [*([present] if present else []), arena.empty_plan(), _our_plan(arena)]
    return min(choices, key=arena.arena_bytes)


def _present_plan(arena: TflmArena) -> list[int] | None:
    try:
        return offline_plan(arena.loaded.model)
    except ModelError:
        # One that was made for other tensors is as good as none.
        return None


def _is_compiled_for_npu(arena: TflmArena) -> bool:
    """An Ethos-U command stream holds the addresses of the plan that came with it."""
    return any(event.node and event.node.op == "ethos-u" for event in arena.events)


def _our_plan(arena: TflmArena) -> list[int]:
    activations, owners = arena.activations(), view_owners(arena)
    shared: dict[Tensor, Block] = {}
    for tensor, block in activations.items():
        shared[owners[tensor]] = covering([block, shared.get(owners[tensor], block)])
    # TFLM places scratch itself, in the holes that this leaves for it.
    blocks = [*shared.values(), *(block for _, block in arena.scratch)]
    offsets = dict(zip(shared, place(blocks, effort=THOROUGH), strict=False))
    plan = [offsets[owners[tensor]] if tensor in activations else UNPLACED for tensor in arena.tensors]
    # TFLM looks a variable up in the plan by its index alone, whatever its subgraph, and would find the
    # offset of another tensor. It would then give the variable no memory.
    for tensor in arena.tensors:
        if tensor.is_variable:
            plan[tensor.index] = UNPLACED
    return plan


def view_owners(arena: TflmArena) -> dict[Tensor, Tensor]:
    """For each activation, the one whose bytes it has."""
    owners = {tensor: tensor for tensor in arena.activations()}
    # Only a model that configures is known to write each tensor once, before it is read.
    for subgraph in (program.subgraph for program in arena.loaded.programs.values()):
        for node in subgraph.nodes:
            if node.op in _VIEWS and node.outputs:
                source, view = StoredNode(subgraph, node)[0], subgraph.tensors[node.outputs[0]]
                if source in owners and view in owners and arena.sizes[source] == arena.sizes[view]:
                    owners[view] = owners[source]
    return owners


@reading("the model")
def reordered(arena: TflmArena) -> TflmArena | None:
    """The arena of the same model with its operators in an order of lower peak, if there is one."""
    loaded = arena.loaded
    if _ORDER_METADATA in loaded.model.metadata or _is_compiled_for_npu(arena):
        return None
    editor, owners = Editor(loaded.content), view_owners(arena)
    activations = arena.activations()
    for subgraph in (program.subgraph for program in loaded.programs.values()):
        placed = [tensor for tensor in subgraph.tensors if tensor in activations]
        schedule = Schedule(
            tasks=[_task(arena, StoredNode(subgraph, node)) for node in subgraph.nodes],
            owners={tensor.index: owners[tensor].index for tensor in placed},
            sizes={tensor.index: activations[tensor].size for tensor in placed},
            inputs=subgraph.inputs,
            outputs=subgraph.outputs,
        )
        editor.reorder_operators(subgraph.index, order_for_low_peak(schedule, THOROUGH) or ())
    if editor.finish(editor.dialect) == loaded.content:
        return None
    # Offsets made for the old order would be wrong for this one.
    editor.set_metadata(OFFLINE_PLAN, offline_plan_bytes(arena.empty_plan()))
    return TflmArena(LoadedModel(editor.finish(editor.dialect), loaded.limits), arena.target)


def _task(arena: TflmArena, view: StoredNode) -> Task:
    node, step = view.node, arena.loaded.step(view.node)
    return Task(
        reads=node.inputs,
        writes=node.outputs,
        scratch=sum(needs_of(arena.target, view).scratch),
        states=step.state_keys if step else (),
        touches_any_state=node.op in CALLEES or bool(step and step.returns_outputs),
    )
