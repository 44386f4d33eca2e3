"""Recurrent layers as Keras 3 converts them: a WHILE with a counter."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py.analysis import quantize_model
from onert_py.base.arrays import BOOL, FLOAT32, INT32
from onert_py.formats import read_model
from onert_py.limits import DEFAULT_LIMITS
from onert_py.quantize import loops
from tests.quantize.support import Floats, drawn, quantized, require_same_on_tflm
from tests.support.models import Graph, Op, T, build_model, const

FEATURES = 6


class Recurrent(Floats):
    """Its sequences are [step, 1, feature]. The layers' conditions and bodies gather in `callees`."""

    def __init__(self, steps, units=16):
        super().__init__((steps, 1, FEATURES))
        self.steps, self.units, self.callees = steps, units, []

    def typed(self, like, op, *inputs, **options):
        self.add(op, *inputs, **options)
        self.ops[-1].outputs[0] = like
        return self.ops[-1].outputs[0]

    def simple(self, x, depth, h):
        both = self.add("ADD", self.dense(x, depth, self.units), self.dense(h, self.units, self.units))
        return [self.add("TANH", both)]

    def gate(self, x, depth, h, op="LOGISTIC"):
        joined = self.add("CONCATENATION", x, h, axis=1)
        return self.add(op, self.dense(joined, depth + self.units, self.units))

    def gru(self, x, depth, h):
        keeps, new = (
            self.gate(x, depth, h),
            self.gate(x, depth, self.add("MUL", self.gate(x, depth, h), h), "TANH"),
        )
        taken = self.add("MUL", self.add("SUB", np.float32(1), keeps), new)
        return [self.add("ADD", self.add("MUL", keeps, h), taken)]

    def lstm(self, x, depth, h, c):
        taken = self.add("MUL", self.gate(x, depth, h), self.gate(x, depth, h, "TANH"))
        c = self.add("ADD", self.add("MUL", self.gate(x, depth, h), c), taken)
        return [self.add("MUL", self.gate(x, depth, h), self.add("TANH", c)), c]

    def appended(self, rows, row, step, following):
        def vector(first, rest):
            first = self.typed(T(INT32, (1,)), "RESHAPE", first, [1])
            return self.typed(T(INT32, (3,)), "CONCATENATION", first, rest, axis=0)

        head = self.add("SLICE", rows, [0, 0, 0], vector(step, [-1, -1]))
        tail = self.add("SLICE", rows, vector(following, [0, 0]), [-1, -1, -1])
        return self.add("CONCATENATION", head, self.add("RESHAPE", row, [1, 1, self.units]), tail, axis=0)

    def layer(self, cell, sequence, depth=FEATURES, mask=None, first=None):
        """Gives the hidden state of every step, and the last."""
        state, count = T(FLOAT32, (1, self.units)), 2 if cell == "lstm" else 1
        given = [T(FLOAT32, (self.steps, 1, depth)), *[T(BOOL, (self.steps, 1, 1))] * bool(mask)]
        variables = [T(INT32, ()), T(FLOAT32, (self.steps, 1, self.units)), *[state] * count, *given]
        tested, taken, results = ([replace(x) for x in variables] for _ in range(3))
        step, rows, states, given = taken[0], taken[1], taken[2 : 2 + count], taken[2 + count :]
        outer, self.ops, goes_on = self.ops, [], T(BOOL, ())
        following = self.typed(T(INT32, ()), "ADD", step, 1)
        new = getattr(self, cell)(self.add("GATHER", given[0], step), depth, *states)
        if mask:
            is_set = self.typed(T(BOOL, ()), "GATHER", given[1], step)
            new = [self.add("SELECT_V2", is_set, *pair) for pair in zip(new, states, strict=True)]
        ends = [following, self.appended(rows, new[0], step, following), *new, *given]
        self.callees += [
            Graph([Op("LESS", [tested[0], const(self.steps)], [goes_on])], tested, [goes_on]),
            Graph(self.ops, taken, ends),
        ]
        initial = [const(np.zeros(x.shape, x.dtype)) for x in variables[: 2 + count]]
        initial[2] = first or initial[2]
        options = {"cond_subgraph_index": len(self.callees) - 1, "body_subgraph_index": len(self.callees)}
        self.ops = [*outer, Op("WHILE", [*initial, sequence, *[mask] * bool(mask)], results, options)]
        return results[1:3]

    def model(self, *outputs):
        return build_model(Graph(self.ops, self.inputs, list(outputs), "serve"), *self.callees)


def one_layer(cell, steps=20, gives_sequence=False, units=16):
    net = Recurrent(steps, units)
    rows, last = net.layer(cell, *net.inputs)
    return net.model(rows if gives_sequence else net.dense(last, units, 4))


def bidirectional_then_stacked():
    net = Recurrent(12)
    forward, last = net.layer("simple", *net.inputs)
    backward, _ = net.layer("simple", net.add("REVERSE_V2", *net.inputs, [0]))
    both = net.add("CONCATENATION", forward, net.add("REVERSE_V2", backward, [0]), axis=2)
    return net.model(net.layer("simple", both, 32, first=net.dense(last, 16, 16))[1])


def subgraphs(content):
    return read_model(content, DEFAULT_LIMITS).subgraphs


def require_integer_loops(result, model, count, least_snr, samples=None):
    samples = drawn(model, seed=1) if samples is None else samples
    assert result.ops.count("WHILE") == count
    assert not [x for graph in subgraphs(result.content) for x in graph.tensors if x.dtype == FLOAT32]
    assert not [warning for warning in result.report.warnings if "grown" in warning]
    assert result.snr(model, samples) > least_snr
    require_same_on_tflm(result, samples)


@pytest.mark.parametrize(
    ("cell", "gives_sequence", "scheme", "least_snr"),
    [
        ("simple", True, "int8", 30),
        ("gru", False, "int8", 28),
        ("lstm", True, "16x8", 45),
        ("gru", True, "int4", 20),
    ],
)
def test_a_long_loop_stays_a_loop_and_the_file_shrinks(cell, gives_sequence, scheme, least_snr, tmp_path):
    model = one_layer(cell, 50, gives_sequence, units=48)
    result = quantized(model, tmp_path, scheme=scheme)

    require_integer_loops(result, model, 1, least_snr)
    assert len(result.content) < 0.6 * len(model)
    assert {x.weight_bits for x in result.report.layers} == {4 if scheme == "int4" else 8}


def test_layers_are_stacked_and_one_starts_from_the_state_of_another(tmp_path):
    model = bidirectional_then_stacked()

    require_integer_loops(quantized(model, tmp_path), model, 3, 28)


@pytest.mark.parametrize(("padding", "scheme"), [(0, "int8"), (-0.7, "int8"), (-2, "16x8")])
def test_masked_steps_leave_the_state_alone(padding, scheme, tmp_path):
    net = Recurrent(12)
    is_set = net.typed(T(BOOL, ()), "NOT_EQUAL", *net.inputs, np.float32(padding))
    mask = net.typed(T(BOOL, ()), "REDUCE_ANY", is_set, [2], keep_dims=True)
    model = net.model(net.layer("gru", *net.inputs, mask=mask)[1])
    samples = drawn(model, 120)
    for number, sample in enumerate(samples):
        sample[3 + number % 8 :] = padding

    require_integer_loops(quantized(model, tmp_path, samples[:60], scheme=scheme), model, 1, 28, samples[60:])


@pytest.mark.slow
def test_a_loop_is_about_as_close_as_its_unrolled_steps(tmp_path, monkeypatch):
    model = one_layer("gru", 6)
    kept = quantized(model, tmp_path)
    monkeypatch.setattr(loops, "MOST_UNROLLED", 6)
    unrolled, fresh = quantized(model, tmp_path), drawn(model, seed=1)

    assert "WHILE" in kept.ops and "WHILE" not in unrolled.ops
    assert kept.snr(model, fresh) > unrolled.snr(model, fresh) - 2


def test_a_value_that_is_carried_as_its_kernel_gives_it_is_not_requantized(tmp_path):
    body = subgraphs(quantized(one_layer("simple", gives_sequence=True), tmp_path).content)[2]

    assert {"TANH", "QUANTIZE"} & {node.op for node in body.nodes} == {"TANH"}


def test_watching_a_loop_does_not_count_against_the_limit_of_work(tmp_path):
    model = one_layer("simple", 400)
    result = quantized(model, tmp_path, drawn(model, 10), limits=replace(DEFAULT_LIMITS, work=10**8))

    require_integer_loops(result, model, 1, 25)


def test_two_steps_are_unrolled(tmp_path):
    model = one_layer("simple", 2)

    require_integer_loops(quantized(model, tmp_path), model, 0, 30)


def test_onert_micro_gets_the_steps_unrolled_with_a_warning(tmp_path):
    model, path = one_layer("simple", 4), tmp_path / "out.circle"
    report = quantize_model(model, drawn(model), path, runtime="onert-micro")

    assert len(subgraphs(path.read_bytes())) == 1 and report.snr_db > 28
    assert any("has grown" in warning for warning in report.warnings)


@pytest.mark.slow
def test_a_loop_is_fitted_to_a_chip(tmp_path):
    model, chip = one_layer("gru", 30, units=64), {"target": "cortex-m4"}
    budget = quantized(model, tmp_path, **chip).report.flash_bytes - 4000
    result = quantized(model, tmp_path, flash=budget, **chip)

    require_integer_loops(result, model, 1, 20)
    assert result.report.flash_bytes <= budget and 4 in {x.weight_bits for x in result.report.layers}
