"""`plan --target tflm` and `plan --embed`, against what TFLM's wheel allocates and computes."""

from itertools import pairwise

import numpy as np
import pytest

from onert_py import ModelError
from onert_py.analysis import check_model, embed_plan, plan_memory
from onert_py.formats import read_model
from onert_py.formats.metadata import OFFLINE_PLAN
from onert_py.runtimes.tflm.arena import offline_plan_bytes
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.networks import MODELS, branchy, chain, dense, fan, floats
from tests.support.table import random_inputs
from tests.support.tflm_probe import probe

TRAP = (24, 16, 16, 32)


def views():
    x, flat, y = floats(2, 32), floats(1, 64), floats(1, 4)
    return build_model(Graph([Op("RESHAPE", [x, const([1, 64])], [flat]), dense(flat, y)], [x], [y]))


def choice(then, otherwise):
    x, y = (floats(*tensor.shape) for tensor in (*then.inputs, *then.outputs))
    flag = T(np.bool_, (1,))
    branch = Op("IF", [flag, x], [y], {"then_subgraph_index": 1, "else_subgraph_index": 2})
    return build_model(Graph([branch], [flag, x], [y]), then, otherwise)


def svdf():
    x, y, state = floats(1, 8), floats(1, 4), floats(1, 12, is_variable=True)
    weights = [const(np.linspace(-1, 1, 4 * size).reshape(4, size), np.float32) for size in (8, 3)]
    return Graph([Op("SVDF", [x, *weights, const([0.5] * 4), state], [y], {"rank": 1})], [x], [y])


def variable_in_a_branch():
    """The branches' state is tensor 4, an index that the first subgraph also plans."""
    x, flag, ys = floats(1, 8), T(np.bool_, (1,)), [floats(1, 4) for _ in range(4)]
    branch = Op("IF", [flag, x], ys[:1], {"then_subgraph_index": 1, "else_subgraph_index": 2})
    negations = [Op("NEG", [a], [b]) for a, b in pairwise(ys)]
    return build_model(Graph([branch, *negations], [flag, x], ys[-1:]), svdf(), svdf())


def streaming():
    """Two variables that are both read at the start, as the converter writes them."""
    ops, x = [], floats(1, 32)
    handles, olds = [T(np.int32, (), stored="RESOURCE") for _ in range(2)], [floats(1, 32), floats(1, 32)]
    for name, handle, old in zip("ab", handles, olds, strict=True):
        ops += [Op("VAR_HANDLE", [], [handle], {"shared_name": name}), Op("READ_VARIABLE", [handle], [old])]
    last = x
    for handle, old in zip(handles, olds, strict=True):
        new = floats(1, 32)
        ops += [Op("ADD", [last, old], [new]), Op("ASSIGN_VARIABLE", [handle, new], [])]
        last = new
    return build_model(Graph(ops, [x], [last]))


def mean():
    x, y = T(np.int8, (1, 4, 4, 24), 0.5), T(np.int8, (1, 24), 0.25)
    return one_op_model("MEAN", [x, const([1, 2])], y, keep_dims=False)


NETWORKS = {
    "digits": (MODELS / "digits.tflite").read_bytes,
    "trap": lambda: build_model(chain(*TRAP)),
    "views": views,
    "fan": fan,
    "branchy": lambda: branchy(60),
    "scratch": mean,
    "streaming": streaming,
    "subgraphs": lambda: choice(chain(*TRAP), chain(24, 32)),
    "unreached": lambda: build_model(chain(4, 4), chain(*TRAP)),
    "variable": variable_in_a_branch,
}


def probed(model):
    rng = np.random.default_rng(0)
    return probe(model, [random_inputs(rng, model) for _ in range(4)])


@pytest.mark.parametrize("name", NETWORKS)
def test_tflm_allocates_what_is_predicted_and_follows_an_embedded_plan(name):
    model = NETWORKS[name]()
    before, predicted = probed(model), plan_memory(model, "tflm")
    assert predicted.arena_bytes == predicted.tflm.greedy_bytes == before.planned_bytes

    for reorder, promised in ((False, predicted.tflm.embedded_bytes), (True, predicted.tflm.reordered_bytes)):
        embedded = embed_plan(model, reorder=reorder)
        after = probed(embedded)
        assert after.same_outputs(before)
        assert after.planned_bytes == promised == plan_memory(embedded, "tflm").arena_bytes
        assert promised <= before.planned_bytes


@pytest.mark.parametrize(
    ("name", "reorder", "floats_needed"),
    [("trap", False, 48), ("views", False, 68), ("fan", True, 192), ("streaming", True, 96)],
)
def test_embedding_saves_memory(name, reorder, floats_needed):
    plan = plan_memory(embed_plan(NETWORKS[name](), reorder=reorder), "tflm")

    assert plan.arena_bytes == plan.lower_bound_bytes == 4 * floats_needed
    assert plan.arena_bytes < plan_memory(NETWORKS[name](), "tflm").arena_bytes


def test_operators_move_only_on_request():
    def order(model):
        return [node.outputs for node in read_model(model).subgraphs[0].nodes]

    assert order(embed_plan(fan())) == order(fan()) != order(embed_plan(fan(), reorder=True))


def test_a_plan_is_replaced_only_by_a_smaller_one():
    spread = [0, -1, 1024, -1, 2048, -1, 4096]
    poor = build_model(chain(*TRAP), metadata={OFFLINE_PLAN: offline_plan_bytes(spread), "kept": b"yes"})
    assert plan_memory(poor, "tflm").arena_bytes == probed(poor).planned_bytes == 4096 + 128

    better = embed_plan(poor)

    assert probed(better).planned_bytes == 4 * 48
    assert read_model(better).metadata["kept"] == b"yes"
    assert embed_plan(better) == better


def test_the_plan_of_an_ethos_u_model_is_left_alone():
    x, y = floats(4), floats(4)
    plan = {OFFLINE_PLAN: offline_plan_bytes([0, 4096])}
    model = build_model(Graph([Op("ethos-u", [x], [y])], [x], [y]), metadata=plan)

    assert embed_plan(model, reorder=True) == model


def test_a_plan_for_other_tensors_is_reported_and_can_be_replaced():
    stale = build_model(chain(*TRAP), metadata={OFFLINE_PLAN: offline_plan_bytes([0, 16])})
    assert probed(stale) is None

    with pytest.raises(ModelError, match="not a plan for its 7 tensors"):
        plan_memory(stale, "tflm")
    assert not check_model(stale, "tflm").runs
    assert probed(embed_plan(stale)).planned_bytes == 4 * 48


@pytest.mark.parametrize(
    ("name", "most"),
    [("headline/vww", 55_296), ("headline/vww_float", 221_184), ("deployed/okay_nabu_v1", 15_024)],
)
def test_public_models_shrink(shared, name, most):
    model = (shared / f"conformance/cases/{name}.tflite").read_bytes()
    before, after = probed(model), probed(embed_plan(model))

    assert after.same_outputs(before)
    assert after.planned_bytes <= most < before.planned_bytes
