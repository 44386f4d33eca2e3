"""Row-by-row schedules. ONERT_PY_TEST_SEEDS sets how many random networks are tried."""

import re

import numpy as np
import pytest

from onert_py import InputError, Interpreter, UnsupportedError
from onert_py.analysis import plan_memory
from onert_py.base.arrays import FLOAT32, INT8, INT16
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.schedule.loop import RowLoop
from onert_py.cores.table import TARGETS, device_target
from onert_py.export import export_c, measure_on_target
from onert_py.export.planning import device_image
from onert_py.graph.program import evaluate
from onert_py.memory.checker import PlanError
from onert_py.memory.row_checker import Action, Span, check_rows
from tests.support.commands import invoke, invoke_json
from tests.support.exported import CC, SANITIZERS, STRICT, call, needs_tools, run_exported
from tests.support.layers import Geometry
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.row_networks import Network, random_network
from tests.support.table import SEEDS, assert_matches, random_inputs

A_CORE_OF_EACH_KIND = [None, *{chip.lowerings: name for name, chip in TARGETS.items()}.values()]


def planned(model, core=None, **options):
    return device_image(LoadedModel(model).main(), device_target(core, **options))


def loops(exported):
    return [stage for stage in exported.program.stages if isinstance(stage.step.params, RowLoop)]


def assert_exports_as_numpy_runs(model, **options):
    runs = [random_inputs(np.random.default_rng(seed), model) for seed in range(2)]
    net = Interpreter(model, backend="numpy")
    for inputs, got in zip(runs, run_exported(model, runs, SANITIZERS, **options), strict=True):
        assert_matches(got, net.run(*inputs))


def classifier(dtype=INT8, shape=(1, 48, 12, 3), head="mean"):
    net = Network(np.random.default_rng(5), dtype)
    x = net.tensor(shape)
    y = net.window(x, "CONV_2D", 1, 16)
    y = net.apply(
        "ADD", [y, net.window(net.window(y, "CONV_2D", 1, 8), "CONV_2D", 1, 16)], net.tensor(y.shape)
    )
    size = int(np.prod(y.shape))
    dense = Geometry("FULLY_CONNECTED", (1, size), (6, size), (1, 6))
    y = net.mean(y) if head == "mean" else net.layer(net.reshaped(y, (1, size)), dense)
    return build_model(Graph(net.ops, [x], [y]))


@pytest.mark.parametrize("seed", range(SEEDS + 2))
def test_a_random_network_gives_the_numpy_kernels_outputs(seed):
    core = A_CORE_OF_EACH_KIND[seed % len(A_CORE_OF_EACH_KIND)]
    assert_exports_as_numpy_runs(random_network(seed), target=core, ram="min", push_rows=bool(seed % 2))


def test_every_budget_between_the_least_and_the_most_is_met():
    for seed in range(100, 100 + 2 * SEEDS):
        model = random_network(seed)
        least, most = (planned(model, ram=ram).arena_bytes for ram in ("min", None))
        for budget in (least, (least + most) // 2):
            assert least <= planned(model, ram=budget).arena_bytes <= budget
        assert not loops(planned(model, ram=most))


@pytest.mark.parametrize(
    ("dtype", "shape", "head"),
    [(INT8, (1, 48, 12, 3), "dense"), (INT16, (1, 300, 3), "dense"), (FLOAT32, (1, 48, 12, 3), "mean")],
)
def test_a_residual_network_never_holds_a_whole_feature_map(dtype, shape, head):
    model, feature_map = classifier(dtype, shape, head), np.prod(shape[:-1]) * 16 * dtype.itemsize

    assert planned(model, ram="min", push_rows=True).arena_bytes < feature_map / 2
    assert_exports_as_numpy_runs(model, ram="min", push_rows=True)


def test_a_quantized_add_n_sums_one_band_at_a_time():
    net = Network(np.random.default_rng(5), INT8)
    x = net.tensor((1, 24, 6, 2))
    wide = net.window(x, "CONV_2D", 1, 16)
    total = net.apply("ADD_N", [wide, wide], net.tensor(wide.shape))
    model = build_model(Graph(net.ops, [x], [net.window(total, "CONV_2D", 1, 2)]))

    assert planned(model, ram="min").arena_bytes < 24 * 6 * 16
    assert_exports_as_numpy_runs(model, ram="min")


def test_a_cascade_is_defined_by_its_stages():
    model = classifier()
    (loop,) = loops(planned(model, ram="min"))
    inputs = random_inputs(np.random.default_rng(0), model)

    assert_matches(evaluate(loop.step, inputs), Interpreter(model).run(*inputs))


def test_what_cannot_fit_says_the_least_and_where():
    least = planned(classifier(), ram="min").arena_bytes
    with pytest.raises(
        UnsupportedError, match=rf"the least is {least:,} bytes, .* operator \d+ \([A-Z_2]+\)"
    ):
        planned(classifier(), ram=least - 1)


def test_rows_are_gathered_whole_for_an_operator_that_needs_them_all_and_other_inputs_wait():
    x, other, flipped, y = (T(INT16, (1, 9, 5)) for _ in range(4))
    ops = [Op("REVERSE_V2", [x, const([1])], [flipped]), Op("MAXIMUM", [flipped, other], [y])]
    assert_exports_as_numpy_runs(build_model(Graph(ops, [x, other], [y])), push_rows=True)
    x, other, negated, y = (T(FLOAT32, (1, 9, 5)) for _ in range(4))
    ops = [Op("NEG", [x], [negated]), Op("MAXIMUM", [negated, other], [y])]
    assert_exports_as_numpy_runs(build_model(Graph(ops, [x, other], [y])), push_rows=True, ram="min")


def test_a_reset_abandons_a_frame(tmp_path):
    model = classifier()
    (x,) = random_inputs(np.random.default_rng(0), model)
    export_c(model, tmp_path, ram="min", push_rows=True)
    (tmp_path / "main.c").write_text("""
        #include <stdio.h>
        #include "net.h"
        static uint8_t arena[NET_ARENA_BYTES] __attribute__((aligned(16))), row[NET_INPUT0_ROW_BYTES];
        int main(void) {
          net_reset(arena);
          for (int y = 0; y < NET_INPUT0_ROWS / 2; y++) if (net_push_row(arena, row)) return 1;
          net_reset(arena);
          while (fread(row, sizeof row, 1, stdin)) if (net_push_row(arena, row)) return 2;
          return net_invoke(arena) || !fwrite(net_output(arena, 0), NET_OUTPUT0_BYTES, 1, stdout);
        }
""")
    call([CC, *STRICT, "main.c", "net.c", "-lm", "-o", "net"], tmp_path)

    assert call([tmp_path / "net"], tmp_path, x.tobytes()) == Interpreter(model).run(x)[0].tobytes()


@needs_tools
def test_it_runs_on_a_cortex_m4_with_that_cores_kernels():
    whole, rows = (
        measure_on_target(classifier(), "cortex-m4", **options)
        for options in ({}, {"ram": "min", "push_rows": True})
    )

    assert rows.matches_host
    assert rows.instructions < 1.3 * whole.instructions


def test_plan_shows_the_trade_and_the_rings(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(classifier())

    plan = invoke_json("plan", path, "--target", "cortex-m4", "--ram", "min", "--svg", tmp_path / "arena.svg")

    sizes = [point["ram_bytes"] for point in plan["trade_offs"]]
    assert len(sizes) > 1 and sizes == sorted(sizes, reverse=True)
    assert sizes[-1] == plan["total_bytes"] == planned(classifier(), "cortex-m4", ram="min").arena_bytes
    assert any(region["kind"] == "ring" for region in plan["regions"])
    assert "ring buffer" in (tmp_path / "arena.svg").read_text()
    assert re.search(r"1\.00 times", invoke("plan", path, "--ram", "1M").stdout)
    invoke("report", path, "--push-rows", "--ram", "min", "-o", tmp_path / "report.html")
    assert re.search(r"\d rows of", (tmp_path / "report.html").read_text())
    with pytest.raises(InputError, match="not for tflm"):
        plan_memory(path, "tflm", ram="min")


def two_step_schedule(ring_rows=2, moves=True, first_read=1):
    """Four rows of 8 bytes go through a ring, from which each pair of them makes a row of the output."""
    iterations, newest = range(4), 8 * (ring_rows - 1)
    return [
        *[Action(iterations[1:], moved=(8, 0, newest))] * moves,
        Action(iterations, (Span(0, 0, 8, 8, 0, 0, 8),), (Span(None, newest, 0, 8, 1, 0, 8),)),
        Action(
            range(first_read, first_read + 3), (Span(None, 0, 0, 16, 1, 0, 8),), (Span(2, 0, 8, 8, 2, 0, 8),)
        ),
    ]


@pytest.mark.parametrize(
    ("actions", "output_start", "message"),
    [
        (two_step_schedule(moves=False), 64, "tensor 1 are not there"),
        (two_step_schedule(first_read=0), 64, "tensor 1 are not there"),
        (two_step_schedule(ring_rows=3), 64, "outside their place"),
        (two_step_schedule(), 16, "tensor 0 are not there"),
        (two_step_schedule() + two_step_schedule()[-1:], 64, "computed twice"),
        (two_step_schedule()[:-1], 64, "tensor 2 are not there"),
    ],
)
def test_the_checker_rejects_a_bad_schedule(actions, output_start, message):
    places = {0: range(32), None: range(48, 64), 2: range(64, 88)}
    check_rows(two_step_schedule(), places, [0], [2])
    with pytest.raises(PlanError, match=message):
        check_rows(actions, places | {2: range(output_start, output_start + 24)}, [0], [2])
