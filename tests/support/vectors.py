"""Runs a step's vector kernels between guard bytes, on this CPU or an emulated one, against NumPy."""

import numpy as np

from onert_py.base.arrays import FLOAT32
from onert_py.compiler.configurer import Configurer
from onert_py.cores.host.core import host_target
from onert_py.formats import read_model
from onert_py.graph.program import evaluate
from onert_py.kernels.lowerings import lower
from tests.support.images import run_guarded
from tests.support.layers import random_layer
from tests.support.table import assert_matches, random_values


class Tester:
    __test__ = False

    def __init__(self, isa, run):
        self.isa, self.run = isa, run
        self.rng = np.random.default_rng(0)

    def lower(self, step):
        """None unless all of it runs on this instruction set's own kernels."""
        lowered = lower(step, host_target(self.isa.name))
        calls = lowered.calls if lowered else ()
        return lowered if calls and all(call.kernel.endswith(self.isa.suffix) for call in calls) else None

    def check_step(self, step, lowered, draws):
        constants = {
            x: x.data for call in lowered.calls for x in call.operands if getattr(x, "data", None) is not None
        }
        for guard, draw in zip((0x7F, 0x80, 0xFF), draws, strict=False):
            values = [
                x and (draw(self.rng, x.dtype, x.shape) if x.data is None else x.data) for x in step.inputs
            ]
            inputs = {x: value for x, value in zip(step.inputs, values, strict=True) if x}
            got = run_guarded(self.run, lowered, inputs | constants, step.outputs[0], guard)
            assert_matches([got], evaluate(step, values), label=" ".join(map(str, step.operands)))

    def check(self, model, *draws):
        (step,) = Configurer(read_model(model)).program().steps
        lowered = self.lower(step)
        assert lowered, f"{' '.join(map(str, step.operands))} has no vector kernel"
        self.check_step(step, lowered, draws or (random_values, extremes))

    def outputs(self, model, x):
        """The kernels' and NumPy's, for a model of one step and one input."""
        (step,) = Configurer(read_model(model)).program().steps
        lowered = self.lower(step)
        assert lowered, "it has no vector kernel"
        got = run_guarded(self.run, lowered, {step.inputs[0]: x}, step.outputs[0], 0xFF)
        return got, evaluate(step, [x, *(each and each.data for each in step.inputs[1:])])[0]

    def check_layer(self, geometry, form):
        self.check(random_layer(self.rng, geometry, **form).model())

    @property
    def channel_counts(self):
        lanes, panel = self.isa.lanes, self.isa.lanes * self.isa.tile_vectors
        return sorted(
            {1, 3, *(n + step for n in range(lanes, panel + lanes + 1, lanes) for step in (-1, 0, 1))}
        )


def extremes(rng, dtype, shape):
    bounds = (-1e6, 1e6) if dtype == FLOAT32 else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return rng.choice(np.array(bounds, dtype), shape)
