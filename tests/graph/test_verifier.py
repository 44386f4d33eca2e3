"""The verifier finds nothing in a sound program, and names each way of breaking one."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py.base.arrays import FLOAT32, INT32
from onert_py.compiler import pipeline
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.host.core import host_target
from onert_py.graph import UNNUMBERED, Padding
from onert_py.graph.verifier import faults_of
from tests.support.models import Graph, Op, T, build_model, const

PAD, CONV, POOL, RESHAPE = range(4)


@pytest.fixture(scope="module")
def program():
    shapes = (1, 4, 4, 2), (1, 6, 6, 2), (1, 4, 4, 3), (1, 3, 3, 3), (27,)
    x, padded, convolved, pooled, y = (T(FLOAT32, shape) for shape in shapes)
    steps = {"stride_h": 1, "stride_w": 1, "padding": Padding.VALID}
    weights, bias = const(np.ones((3, 3, 3, 2), FLOAT32)), const(np.ones(3, FLOAT32))
    ops = [
        Op("PAD", [x, const([[0, 0], [1, 1], [1, 1], [0, 0]])], [padded]),
        Op(
            "CONV_2D",
            [padded, weights, bias],
            [convolved],
            steps | {"dilation_h_factor": 1, "dilation_w_factor": 1},
        ),
        Op("MAX_POOL_2D", [convolved], [pooled], steps | {"filter_height": 2, "filter_width": 2}),
        Op("RESHAPE", [pooled, const([27])], [y]),
    ]
    return LoadedModel(build_model(Graph(ops, [x], [y]))).main()


def in_order(*positions):
    return lambda program: replace(program, stages=tuple(program.stages[k] for k in positions))


def with_step(position, change):
    def broken(program):
        stages = list(program.stages)
        stages[position] = replace(stages[position], step=change(stages[position].step))
        return replace(program, stages=tuple(stages))

    return broken


def with_input(position, place, **changes):
    def change(step):
        inputs = list(step.inputs)
        inputs[place] = replace(inputs[place], **changes)
        return replace(step, inputs=tuple(inputs))

    return with_step(position, change)


def with_output(position, **changes):
    return with_step(position, lambda step: replace(step, outputs=(replace(step.outputs[0], **changes),)))


def with_params(position, **changes):
    return with_step(position, lambda step: replace(step, params=replace(step.params, **changes)))


def test_a_sound_program_has_no_faults(program):
    assert faults_of(program) == []


@pytest.mark.parametrize(
    ("broken", "operator", "fault"),
    [
        (in_order(PAD, POOL, CONV, RESHAPE), "MAX_POOL_2D", "before anything writes it"),
        (in_order(PAD, CONV, POOL), "the caller", "before anything writes it"),
        (in_order(PAD, CONV, CONV, POOL, RESHAPE), "CONV_2D", "a second time"),
        (with_input(POOL, 0, shape=(1, 5, 5, 3)), "MAX_POOL_2D", "but it was written as"),
        (with_input(POOL, 0, dtype=INT32), "MAX_POOL_2D", "but it was written as"),
        (with_input(CONV, 1, data=np.ones((2, 3, 3, 2), FLOAT32)), "CONV_2D", "but it holds"),
        (with_input(CONV, 2, shape=(2,), data=np.ones(2, FLOAT32)), "CONV_2D", "for other channels"),
        (with_output(CONV, index=UNNUMBERED), "CONV_2D", "has no id"),
        (with_output(CONV, index=99), "CONV_2D", "the program lists None"),
        (with_output(POOL, shape=(1, 3, 3, 2)), "MAX_POOL_2D", "keeps channels apart"),
        (with_output(RESHAPE, shape=(26,)), "RESHAPE", "another size"),
        (with_params(CONV, pad_h=3), "CONV_2D", "outside the image"),
        (with_params(POOL, stride_w=2), "MAX_POOL_2D", "outside the image"),
        (with_step(POOL, lambda step: replace(step, params=None)), "MAX_POOL_2D", "takes Pool2DParams"),
    ],
)
def test_a_broken_program_is_found_out(program, broken, operator, fault):
    assert any(operator in each and fault in each for each in faults_of(broken(program)))


def test_every_test_verifies_the_passes(program, monkeypatch):
    monkeypatch.setattr("onert_py.compiler.passes.padding._padded_layer", lambda first, layer: layer)

    with pytest.raises(AssertionError, match=r"after fold_padding: .*before anything writes it"):
        pipeline.compile(program, host_target(None))
