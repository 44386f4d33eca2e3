"""Seeded single-operator models that no converter would write: the table's cases, bent at random."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

import tests.cases  # noqa: F401
from onert_py import Interpreter, OnertError
from onert_py.base.arrays import INT8, INT16, INT32, INT64
from onert_py.compiler.loaded import LoadedModel
from onert_py.formats import read_model
from onert_py.formats.writer import serialize
from onert_py.graph import ABSENT, Options, Quantization
from onert_py.runtimes.tflm.support import KERNELS
from tests.support.table import ENTRIES


@dataclass
class Drawn:
    label: str
    model: bytes
    runs: list
    expected: list | None
    """Our outputs for each run, or None if we refuse the model."""


class _Bent:
    """The first subgraph of a case, while it is being changed. `node` is the one that the case is about."""

    def __init__(self, rng, case, op):
        self.rng, self.model = rng, read_model(case.model)
        self.graph = self.model.subgraphs[0]
        self.tensors, self.nodes = list(self.graph.tensors), list(self.graph.nodes)
        self.position = next((node.index for node in self.nodes if node.op == op), 0)
        self.fed = {index: [run[i] for run in case.runs] for i, index in enumerate(self.graph.inputs)}
        self.run_count = len(case.runs)

    @property
    def node(self):
        return self.nodes[self.position]

    def operands(self, test=lambda x: True):
        indices = dict.fromkeys((*self.node.inputs, *self.node.outputs))
        return [self.tensors[index] for index in indices if index != ABSENT and test(self.tensors[index])]

    def one(self, test):
        """A list of one operand that passes the test, or an empty one."""
        found = self.operands(test)
        return [found[self.rng.integers(len(found))]] if found else []

    def change(self, x, **fields):
        self.tensors[x.index] = replace(x, **fields)

    def change_node(self, **fields):
        self.nodes[self.position] = replace(self.node, **fields)

    def retype(self, x, dtype):
        data = None if x.data is None else x.data.astype(dtype)
        self.change(x, dtype=dtype, stored_type=dtype.name.upper(), data=data)

    def content(self):
        graph = replace(self.graph, tensors=tuple(self.tensors), nodes=tuple(self.nodes), inputs=(*self.fed,))
        return serialize(replace(self.model, subgraphs=(graph, *self.model.subgraphs[1:]), signatures=()))

    def runs(self):
        def fitted(values, x):
            if values.size == x.size:
                return values.astype(x.dtype).reshape(x.shape)
            return np.resize(values, x.shape).astype(x.dtype)

        return [
            [fitted(values[run], self.tensors[index]) for index, values in self.fed.items()]
            for run in range(self.run_count)
        ]


def _has_scale(x):
    return x.quantization is not None


def _rescale(bent, operands, factor):
    for x in operands:
        bent.change(
            x, quantization=replace(x.quantization, scales=np.float32(x.quantization.scales * factor))
        )


def one_scale(bent):
    _rescale(bent, bent.one(_has_scale), 2 ** bent.rng.uniform(-3, 3))


def one_extreme_scale(bent):
    _rescale(bent, bent.one(_has_scale), 2 ** bent.rng.uniform(-16, 16))


def every_scale(bent):
    _rescale(bent, bent.operands(lambda x: _has_scale(x) and x.data is None), 2 ** bent.rng.uniform(-12, 12))


def _shift(bent, operands, zero_point):
    for x in operands:
        zero_points = np.full_like(x.quantization.zero_points, zero_point)
        bent.change(x, quantization=replace(x.quantization, zero_points=zero_points))


def _holds_quantized(x):
    return _has_scale(x) and x.stored_type in ("INT8", "INT16")


def one_zero_point(bent):
    _shift(bent, bent.one(_holds_quantized), bent.rng.integers(-128, 128))


def every_zero_point(bent):
    zero_point = bent.rng.choice([0, bent.rng.integers(-128, 128)])
    _shift(bent, bent.operands(lambda x: _holds_quantized(x) and x.data is None), zero_point)


def no_scales(bent):
    for x in bent.operands(_has_scale):
        bent.change(x, quantization=None)


def scales_on_int32(bent):
    for x in bent.operands(lambda x: x.stored_type == "INT32" and not _has_scale(x)):
        bent.change(x, quantization=Quantization(np.float32([0.5]), np.int64([0])))


def scale_per_channel(bent):
    for x in bent.one(lambda x: _holds_quantized(x) and x.rank):
        axis = int(bent.rng.integers(x.rank))
        scales = np.float32(x.quantization.scales[0] * bent.rng.uniform(0.5, 2, x.shape[axis]))
        zero_points = np.full(scales.size, x.quantization.zero_points[0])
        bent.change(x, quantization=Quantization(scales, zero_points, axis))


def other_width(bent):
    for x in bent.one(lambda x: x.stored_type in ("INT8", "INT16", "INT32", "INT64")):
        bent.retype(x, {INT8: INT16, INT16: INT8, INT32: INT64, INT64: INT32}[x.dtype])


def wide_indices(bent):
    for x in bent.operands(lambda x: x.stored_type == "INT32" and x.data is not None):
        bent.retype(x, INT64)


def constant_as_input(bent):
    for x in bent.one(lambda x: x.data is not None and x.size and x.stored_type == x.dtype.name.upper()):
        bent.change(x, data=None)
        bent.fed[x.index] = [x.data] * bent.run_count


def input_as_constant(bent):
    for x in bent.one(lambda x: x.index in bent.fed and len(bent.fed) > 1):
        bent.change(x, data=np.resize(bent.fed.pop(x.index)[0], x.shape).astype(x.dtype))


def scalar_as_vector(bent):
    for x in bent.one(lambda x: x.size == 1 and x.index in bent.node.inputs):
        shape = () if x.rank else (1,)
        bent.change(x, shape=shape, data=None if x.data is None else x.data.reshape(shape))


def last_input_absent(bent):
    if len(inputs := bent.node.inputs) > 2:
        bent.change_node(inputs=inputs[:-1] + (ABSENT,) * bent.rng.integers(2))


def more_axes(bent):
    """Constants that have an entry for each axis get one for each new axis."""
    count, op = int(bent.rng.integers(1, 5)), bent.node.op
    sizes = bent.rng.integers(1, 3, count).tolist()
    for x in bent.operands(lambda x: x.index in bent.fed and x.size < 2000):
        bent.change(x, shape=(*sizes, *x.shape))
    paddings = [[0, int(bent.rng.integers(2)) * (op != "MIRROR_PAD")]] * count
    leading = {
        **{op: {1: paddings} for op in ("PAD", "PADV2", "MIRROR_PAD")},
        "BROADCAST_TO": {1: sizes},
        "SLICE": {1: [0] * count, 2: sizes},
        "STRIDED_SLICE": {1: [0] * count, 2: sizes, 3: [1] * count},
        "TRANSPOSE": {1: list(range(count))},
    }
    for position, entries in leading.get(op, {}).items():
        x = bent.tensors[bent.node.inputs[position]] if position < len(bent.node.inputs) else None
        if x and x.data is not None and x.rank == np.ndim(entries):
            rest = np.where(x.data < 0, x.data, x.data + count) if op == "TRANSPOSE" else x.data
            data = np.concatenate([np.array(entries, x.dtype), rest])
            bent.change(x, shape=data.shape, data=data)


def empty_axis(bent):
    for x in bent.one(lambda x: x.index in bent.fed and x.rank and bent.rng.random() < 0.3):
        bent.change(x, shape=(0, *x.shape[1:]))


def other_option(bent):
    rng, given = bent.rng, dict(bent.node.options.given)
    names = [
        name for name, value in given.items() if isinstance(value, int | float) and "subgraph" not in name
    ]
    if names and not bent.node.is_custom:
        name = "fused_activation_function" if "fused_activation_function" in names else None
        name = name if name and rng.random() < 0.4 else names[rng.integers(len(names))]
        if isinstance(given[name], bool):
            given[name] = not given[name]
        elif isinstance(given[name], float):
            given[name] = float(rng.choice([0, -0.5, 1e-4, 3, 100]))
        else:
            given[name] = int(rng.integers(-2 if name == "axis" else 0, 5))
        bent.change_node(options=Options(given))


BENDS = [
    *(
        one_scale,
        one_extreme_scale,
        every_scale,
        one_zero_point,
        every_zero_point,
        no_scales,
        scales_on_int32,
    ),
    *(scale_per_channel, other_width, wide_indices, constant_as_input, input_as_constant, scalar_as_vector),
    *(last_input_absent, more_axes, more_axes, empty_axis, other_option, other_option, other_option),
]


@cache
def _entries():
    """By operator. A type that TFLM has comes up more often than one that it plainly lacks."""
    entries = {}
    for entry in ENTRIES:
        if entry.op in KERNELS:
            is_taken = not KERNELS[entry.op] or str(entry.dtype) in KERNELS[entry.op]
            entries.setdefault(entry.op, []).extend([entry] * (12 if is_taken else 1))
    return entries


def draw(seed, ops=None):
    rng = np.random.default_rng(seed)
    # An operator with many cases has many ways to go wrong.
    ops = sorted(ops or _entries())
    weights = np.sqrt([len(_entries()[op]) for op in ops])
    entries = _entries()[rng.choice(ops, p=weights / weights.sum())]
    entry = entries[rng.integers(len(entries))]
    case = entry.draw(seed)
    if read_model(case.model).format != "tflite":
        return draw(seed + (1 << 32), ops)
    try:
        model, runs, names = bend(rng, case, entry.op, rng.choice([0, 1, 1, 1, 2, 2, 3]))
    except OnertError:
        return draw(seed + (1 << 32), ops)
    try:
        net = Interpreter(model, backend="numpy")
        expected = [net.run(*inputs) for inputs in runs]
    except OnertError:
        expected = None
    if expected is None and rng.random() < 0.8:
        return draw(seed + (1 << 32), ops)
    return Drawn(f"{entry} {' '.join(names)}, seed {seed}", model, runs, expected)


def bend(rng, case, op, count, bends=BENDS):
    """The case's model and runs after `count` changes, and their names. It may no longer be valid."""
    bent, names = _Bent(rng, case, op), []
    for change in rng.permutation(bends) if bent.nodes else ():
        if len(names) < count:
            before = (*bent.tensors, *bent.nodes)
            change(bent)
            names += [change.__name__] * (before != (*bent.tensors, *bent.nodes))
    if not names:
        return case.model, case.runs, names
    loaded = LoadedModel(bent.content())
    for x in bent.tensors:
        if not (inferred := loaded.inferred(loaded.model.subgraphs[0], x.index)).is_dynamic:
            bent.change(x, shape=inferred.shape)
    read_model(model := bent.content())
    return model, bent.runs(), names


def agree(drawn, outputs):
    """Whether a runtime's outputs are ours, but for a step of rounding."""
    graph = read_model(drawn.model).subgraphs[0]
    for ours, theirs in zip(drawn.expected, outputs, strict=True):
        for index, want, got in zip(graph.outputs, ours, theirs, strict=True):
            if want.dtype.kind in "fc":
                tolerance = 1e-4 * np.abs(want[np.isfinite(want)]).max(initial=1e-2)
            else:
                tolerance = int(graph.tensors[index].quantization is not None)
            if want.size != got.size or not np.allclose(
                got.ravel() * 1.0, want.ravel() * 1.0, rtol=0, atol=tolerance, equal_nan=True
            ):
                return False
    return True
