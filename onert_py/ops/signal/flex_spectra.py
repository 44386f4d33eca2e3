"""The Flex operators for Fourier transforms and complex numbers."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from onert_py.base.arrays import COMPLEX64, FLOAT32, INT32, Array, Shape
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.ops.copies import constant, view_step
from onert_py.ops.decompositions import Decomposer, reformatted
from onert_py.ops.elementwise.broadcasting import broadcast_shape
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.number_formats import FLOATS
from onert_py.ops.registry import MANY, operator
from onert_py.ops.signal.spectra import check_working_memory, complex_part, irfft_float, transform_work

Transform = Callable[[Array], Array]

# Each complex transform, and the number of last axes that it runs over.
_COMPLEX_TRANSFORMS: dict[str, tuple[Transform, int]] = {
    "FlexFFT": (np.fft.fft, 1),
    "FlexFFT2D": (np.fft.fft2, 2),
    "FlexIFFT": (np.fft.ifft, 1),
    "FlexIFFT2D": (np.fft.ifft2, 2),
}


@operator("FlexIRFFT", (COMPLEX64,), inputs=2, is_custom=True)
def configure_irfft(node: NodeView) -> Step:
    """Bins beyond those of the length are dropped, and missing ones are zeros."""
    x, y = _spectra_and_samples(node, axes=1)
    graph = Decomposer(node)
    pairs = graph.add("BITCAST", x, like=reformatted(x, FLOAT32))
    (spectra,) = graph.append(view_step(pairs, replace(pairs, shape=(*x.shape[:-1], 2 * x.shape[-1]))))
    return graph.finish(graph.append(Step(irfft_float, None, (spectra,), (y,), other_work=_work(node, y, 1))))


@operator("FlexIRFFT2D", (COMPLEX64,), inputs=2, is_custom=True)
def configure_irfft2d(node: NodeView) -> Step:
    x, y = _spectra_and_samples(node, axes=2)
    return Step(irfft2d, y.shape[-2:], (x,), (y,), other_work=_work(node, y, 2) + _work(node, x, 2))


def irfft2d(lengths: Shape, x: Array, out: Array) -> None:
    out[...] = np.fft.irfft2(x[..., : lengths[1] // 2 + 1].astype(np.complex128), lengths)


def _spectra_and_samples(node: NodeView, axes: int) -> tuple[Tensor, Tensor]:
    x, lengths = node.input(0), node.integers(1)
    require(x.rank >= axes and all(x.shape[-axes:]), f"its input, {x}, holds no spectrum")
    require(len(lengths) == axes and min(lengths) > 0, f"it cannot have the lengths {list(lengths)}")
    return x, node.output(0, (*x.shape[:-axes], *lengths), FLOAT32)


def _configure_complex_transform(transform: Transform, axes: int, node: NodeView) -> Step:
    x = node.input(0)
    require(x.rank >= axes, f"its input, {x}, has too few axes")
    y = node.output(0, x.shape, COMPLEX64)
    return Step(complex_transform, transform, (x,), (y,), other_work=2 * _work(node, y, axes))


def complex_transform(transform: Transform, x: Array, out: Array) -> None:
    out[...] = transform(x.astype(np.complex128))


def _work(node: NodeView, x: Tensor, axes: int) -> int:
    check_working_memory(node, x.size)
    return transform_work(x.size, math.prod(x.shape[-axes:]))


for _name, _transform in _COMPLEX_TRANSFORMS.items():
    operator(_name, (COMPLEX64,), is_custom=True)(partial(_configure_complex_transform, *_transform))


@operator("FlexComplex", (FLOAT32,), inputs=2, is_custom=True)
def configure_complex(node: NodeView) -> Step:
    parts, graph = node.inputs(FLOAT32), Decomposer(node)
    shape, floats = constant(np.array(broadcast_shape(*parts), INT32)), reformatted(parts[0], FLOAT32)
    spread = [graph.add("BROADCAST_TO", part, shape, like=floats) for part in parts]
    pairs = graph.add("PACK", *spread, like=floats, axis=shape.size, values_count=2)
    return graph.finish([graph.add("BITCAST", pairs, like=node.declared_output(0, COMPLEX64))])


@operator("FlexConj", (COMPLEX64,), is_custom=True)
def configure_conjugate(node: NodeView) -> Step:
    x, graph = node.input(0), Decomposer(node)
    pairs = graph.add("BITCAST", x, like=FLOATS)
    mirrored = graph.add("MUL", pairs, np.array([1, -1], FLOAT32), like=FLOATS)
    return graph.finish([graph.add("BITCAST", mirrored, like=node.declared_output(0, COMPLEX64))])


@operator("FlexAngle", (COMPLEX64,), is_custom=True)
def configure_angle(node: NodeView) -> Step:
    x = node.input(0)
    return Step(complex_part, np.angle, (x,), (node.output(0, x.shape, FLOAT32),))


def _configure_as_builtin(op: str, node: NodeView) -> Step:
    graph = Decomposer(node)
    return graph.finish([graph.add(op, *node.inputs(), like=node.declared_output(0, COMPLEX64))])


# A converter leaves these as Flex operators where its builtin ones take no complex numbers.
for _name, _op in {"FlexPad": "PAD", "FlexTranspose": "TRANSPOSE"}.items():
    operator(_name, (COMPLEX64,), inputs=2, is_custom=True)(partial(_configure_as_builtin, _op))


@operator("FlexConcatV2", (COMPLEX64,), inputs=(2, MANY), is_custom=True)
def configure_concatenation(node: NodeView) -> Step:
    graph, axis = Decomposer(node), node.integer(node.input_count - 1)
    y = graph.add("CONCATENATION", *node.inputs()[:-1], like=node.declared_output(0, COMPLEX64), axis=axis)
    return graph.finish([y])
