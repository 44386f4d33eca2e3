"""Flex operators. Only TensorFlow itself runs them, so each is held to its definition."""

import math

import numpy as np

from onert_py.base.arrays import COMPLEX64, FLOAT32, INT32
from tests.support.control import tensor_list
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.oracles import definition
from tests.support.table import Case, case, random_shape, random_values


def complex_values(rng, shape):
    return random_values(rng, FLOAT32, (*shape, 2)).view(COMPLEX64)[..., 0]


def transformed(x, axis, sign):
    """The discrete Fourier transform as a plain sum. With a sign of 1, its inverse."""
    count = x.shape[axis]
    iterations = np.exp(sign * 2j * np.pi * np.outer(range(count), range(count)) / count)
    return np.moveaxis(np.moveaxis(x, axis, -1) @ iterations, -1, axis) / (count if sign > 0 else 1)


def resized(x, axis, size):
    margins = [(0, size if each == axis % x.ndim else 0) for each in range(x.ndim)]
    return np.pad(x, margins).take(range(size), axis)


@case(["FlexErf", "FlexErfc"], FLOAT32)
def error_function(rng, dtype, op):
    shape, function = random_shape(rng), math.erf if op == "FlexErf" else math.erfc
    return Case(one_op_model(op, [T(dtype, shape)], T(dtype, shape)), definition(np.vectorize(function)))


@case(["FlexFFT", "FlexFFT2D", "FlexIFFT", "FlexIFFT2D"], COMPLEX64)
def complex_transform(rng, dtype, op):
    shape, sign = random_shape(rng, 3, 9), 1 if "IFFT" in op else -1

    def expected(x):
        return transformed(transformed(x, -2, sign) if "2D" in op else x, -1, sign)

    model = one_op_model(op, [T(dtype, shape)], T(dtype, shape))
    return Case(model, definition(expected), [[complex_values(rng, shape)]])


@case(["FlexIRFFT", "FlexIRFFT2D"], COMPLEX64)
def inverse_real_transform(rng, dtype, op):
    shape, lengths = random_shape(rng, 3, 9), random_shape(rng, 2 if "2D" in op else 1, 17)

    def expected(x):
        x = transformed(resized(x, -2, lengths[0]), -2, 1) if "2D" in op else x
        half = resized(x, -1, lengths[-1] // 2 + 1)
        mirrored = half[..., 1 : (lengths[-1] + 1) // 2][..., ::-1].conj()
        return transformed(np.concatenate([half, mirrored], -1), -1, 1).real

    model = one_op_model(op, [T(dtype, shape), const(lengths)], T(FLOAT32, ()))
    return Case(model, definition(expected), [[complex_values(rng, shape)]])


@case("FlexComplex", FLOAT32)
def complex_of_parts(rng, dtype):
    shape = random_shape(rng)
    parts = [T(dtype, shape), T(dtype, shape[rng.integers(len(shape) + 1) :])]
    return Case(one_op_model("FlexComplex", parts, T(COMPLEX64, shape)), definition(lambda a, b: a + 1j * b))


@case(["FlexAngle", "FlexConj"], COMPLEX64)
def complex_function(rng, dtype, op):
    shape, is_angle = random_shape(rng), op == "FlexAngle"
    model = one_op_model(op, [T(dtype, shape)], T(FLOAT32 if is_angle else dtype, shape))
    oracle = definition(lambda x: np.arctan2(x.imag, x.real) if is_angle else x.real - 1j * x.imag)
    return Case(model, oracle, [[complex_values(rng, shape)]])


@case(["FlexConcatV2", "FlexPad", "FlexTranspose"], COMPLEX64)
def complex_movement(rng, dtype, op):
    x = T(dtype, random_shape(rng, 3))
    axis, margins, order = int(rng.integers(-3, 3)), rng.integers(3, size=(3, 2)), rng.permutation(3)
    others, expected = {
        "FlexConcatV2": ([x, const(axis)], lambda x: np.concatenate([x, x], axis)),
        "FlexPad": ([const(margins, INT32)], lambda x: np.pad(x, margins)),
        "FlexTranspose": ([const(order, INT32)], lambda x: x.transpose(order)),
    }[op]
    model = one_op_model(op, [x, *others], T(dtype, ()))
    return Case(model, definition(expected), [[complex_values(rng, x.shape)]])


@case([f"FlexTensorList{name}" for name in ("FromTensor", "Gather", "GetItem", "Length")])
def list_of_rows(rng, _):
    x, rows, any_shape = T(rng.choice([FLOAT32, INT32]), random_shape(rng)), tensor_list(), const(-1)
    places = rng.integers(x.shape[0], size=3).astype(INT32)
    outputs = [T(x.dtype, ()), T(x.dtype, ()), T(INT32, ())]
    ops = [
        Op("FlexTensorListFromTensor", [x, any_shape], [rows]),
        Op("FlexTensorListGather", [rows, const(places), any_shape], outputs[:1]),
        Op("FlexTensorListGetItem", [rows, const(places[0]), any_shape], outputs[1:2]),
        Op("FlexTensorListLength", [rows], outputs[2:]),
    ]
    oracle = definition(lambda x: [x[places], np.asarray(x[places[0]]), np.array(len(x), INT32)])
    return Case(build_model(Graph(ops, [x], outputs)), oracle)


@case([f"FlexTensorList{name}" for name in ("Reserve", "SetItem", "Stack")])
def list_with_one_item(rng, _):
    count, *shape = random_shape(rng)
    x, place = T(rng.choice([FLOAT32, INT32]), tuple(shape)), int(rng.integers(count))
    stated = const([-1, shape, [-1] * len(shape)][rng.integers(3)])
    empty, written, y = tensor_list(), tensor_list(), T(x.dtype, ())
    ops = [
        Op("FlexTensorListReserve", [stated, const(count)], [empty]),
        Op("FlexTensorListSetItem", [empty, const(place), x], [written]),
        Op("FlexTensorListStack", [written, stated], [y]),
    ]
    oracle = definition(lambda x: np.stack([x if i == place else np.zeros_like(x) for i in range(count)]))
    return Case(build_model(Graph(ops, [x], [y])), oracle)


@case(["FlexEmptyTensorList", "FlexTensorListPushBack"])
def growing_list(rng, _):
    shape = random_shape(rng)
    items, lists, y = [T(FLOAT32, shape) for _ in range(3)], [tensor_list() for _ in range(4)], T(FLOAT32, ())
    ops = [
        Op("FlexEmptyTensorList", [const(-1), const(-1)], lists[:1]),
        *(Op("FlexTensorListPushBack", [lists[i], x], [lists[i + 1]]) for i, x in enumerate(items)),
        Op("FlexTensorListStack", [lists[-1], const(-1)], [y]),
    ]
    return Case(build_model(Graph(ops, items, [y])), definition(lambda *items: np.stack(items)))
