"""Where onert-micro's training stops, or follows gradients that are not the true ones."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from onert_py.base.arrays import FLOAT32
from onert_py.formats.training_files import Rank
from onert_py.graph import ABSENT, Activation, Node, Padding, Subgraph, Tensor
from onert_py.runtimes.findings import Findings, Issue

_LAYERS = ("FULLY_CONNECTED", "CONV_2D", "GRU")
_HALVES = (Rank.UP_1_2_PART, Rank.LOWER_1_2_PART)
_INSTEAD = "`onert-py train` and `onert-py export --train`"
_USE_OURS = f"Train with {_INSTEAD}, which use the true gradient."


@dataclass(frozen=True, kw_only=True)
class Request:
    num_of_train_layers: int
    ranks: Mapping[int, Rank] | None
    """Those of a config file."""
    optimizer: str
    loss: str | None
    has_weights_file: bool


@dataclass(frozen=True)
class _Visit:
    """An operator that the backward pass goes through."""

    node: Node
    operands: list[Tensor | None]
    x: Tensor
    y: Tensor
    rank: Rank | None
    """None if it is frozen."""
    is_first: bool
    """No gradient is computed for its input."""
    trains: bool
    """A layer before it learns from its input's gradient."""
    after_it: str
    """The remedy of leaving all before it frozen."""

    @property
    def learns_weights(self) -> bool:
        return self.rank not in (None, Rank.ONLY_BIAS)

    def misleads(self, why: str) -> Iterator[Issue]:
        if self.trains:
            yield Issue(
                "fault",
                f"Its input's gradient is wrong, so every layer before it learns wrongly: {why}.",
                self.after_it,
            )


def check_training(graph: Subgraph, request: Request, findings: Findings) -> None:
    """The nodes of `graph` must be well formed."""
    nodes, count = graph.nodes, request.num_of_train_layers
    ranks = request.ranks or {node.index: Rank.ALL for node in nodes[-count:]}
    learners = [node for node in nodes if node.index in ranks and node.op in _LAYERS]
    for issue in _whole_model_issues(graph, request, learners):
        findings.add_for_model(issue)
    first, live = min(ranks, default=0), set[int]()
    readers = Counter([*(index for node in nodes for index in set(node.inputs)), *graph.outputs])
    for node in nodes[first:]:
        operands = [None if index == ABSENT else graph.tensors[index] for index in node.inputs]
        later = len(nodes) - node.index - 1
        after_it = (
            _at_most(later) if any(each.op in _LAYERS for each in nodes[node.index + 1 :]) else _USE_OURS
        )
        if node.op not in _RULES or not operands or operands[0] is None:
            findings.add(
                [Issue("operator", "onert-micro has no backward kernel for it.", after_it)], graph, node
            )
        elif any(x and x.dtype != FLOAT32 for x in operands[: 2 if node.op in _LAYERS else 1]):
            remedy = f"Use the float model, or {_INSTEAD}, which train quantized models too."
            findings.add([Issue("type", "onert-micro trains only in float32.", remedy)], graph, node)
        else:
            visit = _Visit(
                node,
                operands,
                operands[0],
                graph.tensors[node.outputs[0]],
                rank=ranks.get(node.index),
                is_first=node.index == first,
                trains=node.inputs[0] in live,
                after_it=_at_most(later + 1) if node.op in _LAYERS else after_it,
            )
            findings.add(_RULES[node.op](visit), graph, node)
            if readers[node.inputs[0]] > 1:
                findings.add(
                    visit.misleads("each reader of a tensor overwrites the others' share"), graph, node
                )
        if node in learners or live.intersection(node.inputs):
            live.update(node.outputs)


def _at_most(count: int) -> str:
    return f"Set num_of_train_layers (--layers) to at most {count}, or train with {_INSTEAD}."


def _whole_model_issues(graph: Subgraph, request: Request, learners: list[Node]) -> Iterator[Issue]:
    count = len(graph.nodes)
    if request.num_of_train_layers > count:
        summary = f"onert-micro aborts, since num_of_train_layers is more than the model's {count} operators."
        yield Issue("limit", summary, "Set it to 0, which is all.")
    if request.ranks and max(request.ranks) >= count:
        summary = f"The config file lists operator {max(request.ranks)}, but the model has only {count}."
        yield Issue("invalid", summary, "Write the config file for this model.")
    if not learners:
        summary = "onert-micro aborts, since no operator that is to learn has weights that it can train."
        yield Issue("limit", summary, f"Include one of {', '.join(_LAYERS)}. The count includes a SOFTMAX.")
    if request.loss in ("mae", "binary_cross_entropy"):
        yield Issue(
            "operator",
            f"onert-micro names the loss {request.loss}, but aborts on it.",
            f"Use mse, or {_INSTEAD}.",
        )
    elif request.loss not in (None, "mse") and not _ends_in_softmax(graph):
        summary = "onert-micro's cross entropy takes probabilities, but the model does not end in SOFTMAX."
        yield Issue("fault", summary, "Add a SOFTMAX to the model.")
    if request.has_weights_file:
        summary = (
            "onert-micro does not count the weights in a .wof as constants: training ruins them, or aborts."
        )
        yield Issue("fault", summary, "Join the two files with `onert-py convert`.")
    if request.ranks and request.optimizer == "adam":
        covered = (node for node in graph.nodes[-request.num_of_train_layers :] if node.op in _LAYERS)
        if any(request.ranks.get(node.index) != Rank.ALL for node in covered):
            summary = "With Adam and frozen weights, saving a checkpoint aborts or reads too far."
            yield Issue(
                "fault", summary, "Save the model in place of a checkpoint, or use SGD.", blocks=False
            )


def _ends_in_softmax(graph: Subgraph) -> bool:
    outputs = set(graph.outputs)
    for node in reversed(graph.nodes):
        if outputs.intersection(node.outputs) and node.op not in ("SOFTMAX", "LOGISTIC"):
            if node.op not in ("RESHAPE", "QUANTIZE", "DEQUANTIZE"):
                return False
            outputs.update(node.inputs[:1])
    return True


def _activation(visit: _Visit, *allowed: Activation) -> Iterator[Issue]:
    if visit.node.options.fused_activation_function not in (Activation.NONE, *allowed):
        takes = "only RELU as a" if allowed else "no"
        yield Issue("limit", f"onert-micro's backward kernel takes {takes} fused activation.", _USE_OURS)


def _wrong_weights(why: str, what: str = "weights' gradient") -> Issue:
    return Issue("fault", f"Its {what} is wrong: {why}.", _USE_OURS)


def _convolution(visit: _Visit) -> Iterator[Issue]:
    x, y, weights, options = visit.x, visit.y, visit.operands[1], visit.node.options
    assert weights is not None
    yield from _activation(visit, Activation.RELU)
    strides = options.stride_h, options.stride_w
    axes = list(
        zip(
            x.shape[1:3],
            y.shape[1:3],
            weights.shape[1:3],
            strides,
            (options.dilation_h_factor, options.dilation_w_factor),
            strict=True,
        )
    )
    if visit.rank is not None and x.shape[0] > 1:
        yield _wrong_weights("only the first image of the model's batch counts")
    if visit.learns_weights:
        # SAME puts an odd line of padding at the end, where it does no harm.
        overhangs = [
            (out - 1) * stride + (taps - 1) * gap + 1 - size for size, out, taps, stride, gap in axes
        ]
        if options.padding == Padding.SAME and max(overhangs) > 1:
            yield _wrong_weights("the padding is ignored")
        if any(stride != gap and max(out, taps) > 1 for _, out, taps, stride, gap in axes):
            yield _wrong_weights("the stride and the dilation are exchanged")
        if weights.shape[3] != x.shape[3]:
            yield _wrong_weights("the groups are ignored")
    if visit.rank == Rank.LOWER_1_2_PART:
        remedy = f"Use UP_1_2_PART, or {_INSTEAD}."
        yield Issue(
            "fault", "With LOWER_1_2_PART, onert-micro trains the upper half of the channels.", remedy
        )
    if weights.shape[:3] != (1, 1, 1) or x.shape[:3] != (1, *y.shape[1:3]):
        yield from visit.misleads(
            "each output channel overwrites the last, and the filter is not turned round"
        )


def _dense(visit: _Visit) -> Iterator[Issue]:
    x, y, weights = visit.x, visit.y, visit.operands[1]
    assert weights is not None
    yield from _activation(visit, Activation.RELU)
    channels, depth = weights.shape
    rows = y.size // channels
    has_plain_output = y.shape[:2] == (rows, channels)
    if visit.rank in _HALVES:
        summary = (
            "With half of its channels, onert-micro clears a whole gradient in half the room, and crashes."
        )
        yield Issue("fault", summary, f"Use ALL or ONLY_BIAS, or {_INSTEAD}.")
    if visit.learns_weights and not (has_plain_output and x.shape[:2] == (rows, depth)):
        yield Issue(
            "fault",
            "Its weights' gradient is wrong: its tensors are taken to have rank 2.",
            "RESHAPE its input to [rows, depth].",
        )
    if visit.rank is not None and rows > 1 and any(visit.operands[2:]):
        yield _wrong_weights("only the first row counts", "bias's gradient")
    if not has_plain_output:
        yield from visit.misleads("its output is taken to have rank 2")


def _gru(visit: _Visit) -> Iterator[Issue]:
    if visit.rank is not None:
        yield _wrong_weights("nothing is carried back through the state, and the biases get none")
    yield from visit.misleads("none is computed")


def _max_pool(visit: _Visit) -> Iterator[Issue]:
    options = visit.node.options
    if not visit.is_first:
        yield from _activation(visit)
    axes = zip(
        (options.filter_height, options.filter_width),
        (options.stride_h, options.stride_w),
        visit.y.shape[1:3],
        strict=True,
    )
    if any(taps > stride and positions > 1 for taps, stride, positions in axes):
        yield from visit.misleads("windows that overlap overwrite each other's share")


def _softmax(visit: _Visit) -> Iterator[Issue]:
    if not visit.is_first and visit.y.shape != (1, visit.y.size):
        yield Issue(
            "shape",
            "onert-micro's backward kernel takes only the shape [1, n].",
            "RESHAPE its input to that.",
        )
    if visit.node.options.beta != 1:
        yield from visit.misleads("beta is left out")


def _strided_slice(visit: _Visit) -> Iterator[Issue]:
    strides = visit.operands[3]
    if visit.y.size != visit.x.size and not visit.is_first:
        yield Issue(
            "fault",
            "onert-micro's backward kernel reads past its buffer if elements are dropped.",
            visit.after_it,
        )
    elif strides is None or strides.data is None or (strides.data < 0).any():
        yield from visit.misleads("it is copied back in the output's order")


_RULES: dict[str, Callable[[_Visit], Iterator[Issue]]] = {
    "CONV_2D": _convolution,
    "FULLY_CONNECTED": _dense,
    "GRU": _gru,
    "MAX_POOL_2D": _max_pool,
    "RESHAPE": lambda visit: iter(()),
    "SOFTMAX": _softmax,
    "STRIDED_SLICE": _strided_slice,
}
