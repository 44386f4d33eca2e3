"""No step relies on bytes that its plan has given up, or writes outside those that it was given."""

from dataclasses import replace
from itertools import accumulate

import numpy as np
import pytest

from onert_py.base.arrays import CACHE_LINE, round_up
from onert_py.compiler.configurer import Configurer
from onert_py.compiler.pipeline import compile
from onert_py.cores.host.core import host_target
from onert_py.executor.build import build
from onert_py.executor.executor import Executor
from onert_py.formats import read_model
from onert_py.memory.checker import PlanError, check_plan
from onert_py.memory.planner import plan_arena
from tests.fuzzing.campaign import models_in
from tests.support.models import build_model
from tests.support.networks import MODELS, branchy, chain, counting_loop, fan, running_total
from tests.support.table import random_inputs

NETWORKS = {
    "chain": build_model(chain(24, 16, 16, 32)),
    "fan": fan(),
    "branchy": branchy(60),
    "state": running_total(),
    **models_in(MODELS),
}


def without_reuse(ready):
    """The same build, in which every tensor and every scratch has bytes of its own."""
    plan, program = ready.plan, ready.program
    sizes = [*(program.tensors[index].nbytes for index in plan.offsets), *plan.scratch_bytes]
    *starts, end = accumulate((round_up(size, CACHE_LINE) for size in sizes), initial=0)
    offsets, scratch = dict(zip(plan.offsets, starts, strict=False)), tuple(starts[len(plan.offsets) :])
    plan = replace(plan, arena_bytes=end, offsets=offsets, scratch_offsets=scratch)
    return build(replace(ready.image.compiled, plan=plan))


def run_poisoned(frame, inputs):
    """Before each step, fill every byte that holds nothing needed. 0xFF is NaN to floats."""
    program, offsets = frame.build.program, frame.build.plan.offsets
    needed_until = {x.index: time for time, step in enumerate(program.steps) for x in step.inputs if x}
    needed_until |= {x.index: len(program.steps) for x in program.outputs}
    written = list(program.inputs)
    frame.load(inputs)
    for time, (step, action) in enumerate(zip(program.steps, frame.step_actions(), strict=True)):
        is_dead = np.ones(frame.arena.size, bool)
        for x in written:
            if x.index in offsets and needed_until.get(x.index, -1) >= time:
                is_dead[offsets[x.index] :][: x.nbytes] = False
        frame.arena[is_dead] = 0xFF
        with np.errstate(all="ignore"):
            action()
        written += step.outputs
    return [frame.value(y) for y in program.outputs]


def check_reuse_is_harmless(model, engine, runs, label=""):
    configurer, target = Configurer(read_model(model)), host_target(None if engine == "numpy" else engine)
    ready = build(compile(configurer.program(), target))
    tight, roomy = (Executor(configurer, target).adopt(choice) for choice in (ready, without_reuse(ready)))
    for inputs in runs:
        for got, want in zip(run_poisoned(tight, inputs), roomy.run(inputs), strict=True):
            np.testing.assert_array_equal(got, want, strict=True, err_msg=label)


def random_runs(model):
    return [random_inputs(np.random.default_rng(seed), model) for seed in range(2)]


@pytest.mark.parametrize("name", NETWORKS)
def test_dead_bytes_never_reach_an_output(name, engine):
    check_reuse_is_harmless(NETWORKS[name], engine, random_runs(NETWORKS[name]))


def test_a_loop_runs_in_poisoned_scratch(engine):
    check_reuse_is_harmless(counting_loop(), engine, [[np.array(5, np.int32)]])


@pytest.mark.parametrize("suite", ["headline", "deployed"])
def test_dead_bytes_never_reach_an_output_of_a_public_model(shared, suite, engine):
    models = models_in(shared / "conformance" / "cases" / suite)
    assert models
    for name, model in models.items():
        check_reuse_is_harmless(model, engine, random_runs(model), name)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda plan: {"offsets": dict.fromkeys(plan.offsets, 0)}, "overwrites"),
        (lambda plan: {"scratch_offsets": (plan.offsets[0], 0, 0)}, "overwrites tensor 0"),
        (lambda plan: {"arena_bytes": plan.arena_bytes - 16}, "outside the arena"),
        (lambda plan: {"offsets": {**plan.offsets, 0: plan.offsets[0] + 4}}, "misaligned"),
    ],
)
def test_the_checker_rejects_a_bad_plan(spoil, message):
    program = Configurer(read_model(NETWORKS["chain"])).program()
    plan = plan_arena(program, [32, 0, 0])
    with pytest.raises(PlanError, match=message):
        check_plan(program, replace(plan, **spoil(plan)))
