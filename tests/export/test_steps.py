"""Running an export in bounded steps, and with its state apart from the arena."""

import re

import numpy as np
import pytest

import onert_py
from onert_py.base.arrays import FLOAT32, INT8, INT16
from onert_py.errors import InputError, UnsupportedError
from onert_py.export import export_c
from tests.cores.sweep import convolution, dense
from tests.support.commands import invoke
from tests.support.exported import CC, SANITIZERS, STRICT, call, layer_op
from tests.support.models import Graph, build_model
from tests.support.networks import MODELS, counting_loop, running_total
from tests.support.row_networks import random_network
from tests.support.small_networks import NETWORKS, lenet
from tests.support.table import assert_matches

# The scratch is exactly as large as the header says, and is overwritten between runs, as by another model.
# The first run is abandoned part of the way through.
DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include "net.h"

static uint8_t arena[NET_SCRATCH_BYTES] __attribute__((aligned(16)));
static net_cursor cursor;
static int steps;

#define FINISH(step) for (int status; steps++, (status = step);) if (status != NET_RUNNING) abort()

int main(void) {
  void *const state = malloc(NET_STATE_BYTES);
  net_reset_state(state);
  net_step_with_state(arena, state, &cursor);
  memset(&cursor, 0, sizeof cursor);
  net_reset_state(state);
  while (getchar() != EOF) {
    memset(arena, 0xA7, sizeof arena);
    int i = steps = 0;
#ifdef NET_INPUT0_ROWS
    static uint8_t row[NET_INPUT0_ROW_BYTES];
    for (int y = 0; y < NET_INPUT0_ROWS; y++) {
      if (net_step_with_state(arena, state, &cursor) != -1 || !fread(row, sizeof row, 1, stdin)) abort();
      FINISH(net_push_row_step_with_state(arena, state, &cursor, row));
    }
    if (net_push_row_step_with_state(arena, state, &cursor, row) != -1) abort();
    i++;
#endif
    for (; i < NET_INPUT_COUNT; i++) {
      if (!fread(net_input(arena, i), net_input_bytes(i), 1, stdin)) abort();
    }
    FINISH(net_step_with_state(arena, state, &cursor));
    for (i = 0; i < NET_OUTPUT_COUNT; i++) fwrite(net_output(arena, i), net_output_bytes(i), 1, stdout);
  }
  fwrite(&steps, sizeof steps, 1, stdout);
  free(state);
}
"""


def least_work(model, folder, **options):
    with pytest.raises(UnsupportedError, match="cannot be split further") as refusal:
        export_c(model, folder, step_work=1, **options)
    return int(re.search(r"the least is ([\d,]+)", str(refusal.value))[1].replace(",", ""))


def steps_of_a_right_run(model, folder, **options):
    """Holds three runs in steps to the interpreter, and gives the steps of one."""
    exported = export_c(model, folder, separate_state=True, **options)
    rng, net = np.random.default_rng(0), onert_py.Interpreter(model)
    runs = [[rng.integers(0, 120, x.shape).astype(x.dtype) for x in exported.inputs] for _ in range(3)]
    (folder / "main.c").write_text(DRIVER)
    call([CC, *STRICT, *SANITIZERS, "main.c", "net.c", "-lm", "-o", "net"], folder)
    stream = call(
        [folder / "net"], folder, b"".join(b"I" + b"".join(map(np.ndarray.tobytes, x)) for x in runs)
    )
    for inputs in runs:
        for expected in net.run(*inputs):
            actual, stream = np.frombuffer(stream, expected.dtype, expected.size), stream[expected.nbytes :]
            assert_matches([actual.reshape(expected.shape)], [expected])
    return int.from_bytes(stream, "little")


def one_layer(geometry, dtype):
    op = layer_op(np.random.default_rng(0), geometry, dtype)
    return build_model(Graph([op], op.inputs[:1], op.outputs))


@pytest.mark.parametrize(
    ("network", "target"), list(zip(NETWORKS, [None, "cortex-m4", "cortex-m55", "rv32imc"], strict=True))
)
def test_the_shortest_steps_give_the_same_outputs(tmp_path, network, target):
    model = network(INT8)

    assert steps_of_a_right_run(model, tmp_path, target=target, step_work=least_work(model, tmp_path)) > 10


@pytest.mark.parametrize("seed", range(4))
def test_steps_work_with_row_schedules(tmp_path, seed):
    model, options = random_network(seed), {"ram": "min", "push_rows": seed % 2 == 1}

    steps_of_a_right_run(model, tmp_path, step_work=least_work(model, tmp_path, **options), **options)


@pytest.mark.parametrize("model", [counting_loop, running_total])
def test_steps_work_with_loops_and_state(tmp_path, model):
    assert steps_of_a_right_run(model(), tmp_path, step_work=1 << 30) > 1


@pytest.mark.parametrize("dtype", [INT8, INT16, FLOAT32])
def test_a_dense_layer_is_split_by_channels(tmp_path, dtype):
    model = one_layer(dense(1, 200, 33), dtype)

    assert steps_of_a_right_run(model, tmp_path, target="cortex-m4", step_work=2000) >= 200 * 33 / 2000


def test_a_long_convolution_is_a_loop_and_still_overlaps_its_input(tmp_path):
    model = one_layer(convolution((1, 40, 8, 8), (3, 3), 8), INT8)

    assert steps_of_a_right_run(model, tmp_path, step_work=13000) > 36
    assert (tmp_path / "net.c").read_text().count(", io))") <= 3
    assert export_c(model, tmp_path, step_work=13000).arena_bytes <= export_c(model, tmp_path).arena_bytes


@pytest.mark.parametrize("more", [[], ["--push-rows", "--ram", "min"], ["--hooks"]])
def test_the_released_calls_still_work_with_both_options(tmp_path, more):
    options = ["--step-work", "20000", "--separate-state", "--self-test", *more]
    invoke("export", MODELS / "digits.tflite", "-o", tmp_path, *options)

    call([CC, *STRICT, "net.c", "net_self_test.c", "-lm", "-o", "net"], tmp_path)
    call([tmp_path / "net"], tmp_path)


@pytest.mark.parametrize("work", [0, -1, 1.5, "many"])
def test_the_work_of_a_step_is_a_count(tmp_path, work):
    with pytest.raises(InputError, match="step_work must be"):
        export_c(lenet(INT8), tmp_path, step_work=work)
