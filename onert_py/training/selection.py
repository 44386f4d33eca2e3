"""Which layers learn, and the refusal of a model that cannot be trained so far back."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping

from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import InputError, UnsupportedError
from onert_py.formats.training_files import Rank, read_config
from onert_py.graph import ABSENT, Node
from onert_py.graph.program import Problem, Program, Stage, raise_problems, require_supported
from onert_py.training.backward import rule_for
from onert_py.training.settings import Settings
from onert_py.training.trainable import NO_GRADIENT, TrainableLayers
from onert_py.training.weights import LEARNING_LAYERS


def last_operators(program: Program, count: int) -> tuple[Node, ...]:
    """0, or more than there are, is all."""
    return program.subgraph.nodes[-count:]


def chosen_operators(program: Program, context: Settings) -> dict[Node, Rank]:
    """Those without weights too."""
    nodes = program.subgraph.nodes
    if context.training_config_info_data is None:
        return dict.fromkeys(last_operators(program, context.num_of_train_layers), Rank.ALL)
    ranks = read_config(context.training_config_info_data)
    if max(ranks) >= len(nodes):
        raise InputError(
            f"there is a rank for operator {max(ranks)}, but the model's are 0 to {len(nodes) - 1}"
        )
    return {nodes[index]: ranks[index] for index in sorted(ranks)}


def trainable_layers(loaded: LoadedModel, context: Settings) -> TrainableLayers:
    program = loaded.main()
    require_supported(program)
    if program.may_end_early:
        raise UnsupportedError("the model cannot be trained: it skips operators on some runs")
    if not program.outputs:
        raise UnsupportedError("the model cannot be trained: it has no output")
    trainable, problems = _attempt(loaded, chosen_operators(program, context), context)
    try:
        raise_problems("the model cannot be trained that far back", problems)
    except UnsupportedError as error:
        raise UnsupportedError(f"{error}\n{_advice(loaded, context)}") from None
    if trainable is None or not trainable.parameters:
        which = "operators that are chosen" if context.training_config_info_data else "last operators"
        raise InputError(f"there are no weights to train in the {which}. {_advice(loaded, context)}")
    return trainable


def _attempt(
    loaded: LoadedModel, chosen: Mapping[Node, Rank], context: Settings
) -> tuple[TrainableLayers | None, list[Problem]]:
    program = loaded.main()
    running = {stage.node for stage in program.stages}
    ranks = {node: rank for node, rank in chosen.items() if node.op in LEARNING_LAYERS and node in running}
    reasons = {
        stage.node: "its weights cannot be trained"
        for stage in program.stages
        if stage.node in chosen and stage.node not in ranks and _has_weights(program, stage)
    }
    trainable = (
        TrainableLayers(loaded, ranks, ("m", "v") if context.optimizer == "adam" else ()) if ranks else None
    )
    if trainable:
        reasons = dict(_blocked(trainable)) | reasons
    return trainable, [
        Problem(program.subgraph, node, reasons[node]) for node in sorted(reasons, key=lambda n: n.index)
    ]


def _has_weights(program: Program, stage: Stage) -> bool:
    if any(_has_weights(callee, inner) for callee in stage.callees for inner in callee.stages):
        return True
    constants = (program.tensors[index].data is not None for index in stage.node.inputs if index != ABSENT)
    return bool(stage.step.macs) and any(constants)


def _blocked(trainable: TrainableLayers) -> Iterator[tuple[Node, str]]:
    yield from ((problem.node, problem.reason) for problem in trainable.problems)
    for stage in trainable.stages:
        is_dequantizing = any(x and x.quantization and x in trainable.features for x in stage.step.inputs)
        if not is_dequantizing and rule_for(stage.step) is None:
            yield stage.node, NO_GRADIENT


def _advice(loaded: LoadedModel, context: Settings) -> str:
    """The counts of operators that would work. A count fails if a smaller one does."""
    program = loaded.main()
    nodes = program.subgraph.nodes

    def fails(count: int) -> bool:
        return bool(_attempt(loaded, dict.fromkeys(nodes[-count:], Rank.ALL), context)[1])

    most = bisect_left(range(1, len(nodes) + 1), True, key=fails)
    least = min((len(nodes) - node.index for node in nodes if node.op in LEARNING_LAYERS), default=most + 1)
    if least > most:
        return (
            f"No --layers would work: only {', '.join(LEARNING_LAYERS)} learn, and a gradient must reach one."
        )
    return f"The largest that would work is --layers {most} (num_of_train_layers={most})" + (
        f", and the smallest {least}." if least < most else "."
    )
