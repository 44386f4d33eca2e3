"""`--hooks`: callbacks round the user's operators, and a dump that `compare` reads."""

import shutil

import numpy as np
import pytest

from onert_py.data import open_front_end
from onert_py.export import export_c
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.exported import CC, SANITIZERS, STRICT, call
from tests.support.models import Graph, Op, T, build_model, const
from tests.training.nets import Net

pytestmark = pytest.mark.skipif(not shutil.which(CC), reason="there is no C compiler")

DIGITS = MODELS / "digits.tflite"
MAIN = r"""
#include <stdio.h>
#include <stdlib.h>
#include "net.h"

static uint8_t arena[NET_ARENA_BYTES] __attribute__((aligned(16)));

static void before(void *file, int index, const char *name) { fprintf((FILE *)file, "<%d %s", index, name); }
static void after(void *file, int i, const char *name) { fprintf((FILE *)file, " %d %s>\n", i, name); }
static void put(void *file, const char *line) { fputs(line, (FILE *)file); }

int main(int count, char **arguments) {
  const net_hooks hooks = {before, after, stdout};
  (void)arguments;
  net_reset(arena);
  if (fread(net_input(arena, 0), 1, NET_INPUT0_BYTES, stdin) != NET_INPUT0_BYTES) abort();
  return count > 1 ? net_invoke_with_hooks(arena, &hooks) : net_invoke_dumping(arena, put, stdout);
}
"""


def build(model, folder, **options):
    export_c(model, folder, hooks=True, **options)
    (folder / "main.c").write_text(MAIN)
    call([CC, *STRICT, *SANITIZERS, "main.c", "net.c", "-lm", "-o", "net"], folder)
    return folder / "net"


def test_a_dump_holds_every_tensor_and_shows_where_a_weight_went_wrong(tmp_path):
    seven, log = np.load(MODELS / "seven.npy").tobytes(), tmp_path / "serial.log"
    log.write_bytes(call([build(DIGITS, tmp_path)], tmp_path, seven))

    compared = invoke_json("compare", DIGITS, log)

    assert compared["first_divergence"] is None
    assert sorted(layer["tensor"] for layer in compared["layers"]) == [0, 3, 6, 7, 9, 12, 13]
    assert max(map(len, log.read_bytes().splitlines(keepends=True))) < 100
    assert b"printf" not in (tmp_path / "net.c").read_bytes()

    head, mark, rest = log.read_text().partition("@tensor 6 32 ")
    log.write_text(head + mark + ("8" if rest[0] != "8" else "0") + rest[1:])
    assert "CONV_2D" in invoke("compare", DIGITS, log, status=1).stdout


def test_each_of_the_users_operators_is_called_round_even_where_passes_would_remove_it(tmp_path):
    x, turned, back, flat = (T(np.float32, shape) for shape in ((2, 3), (3, 2), (2, 3), (6,)))
    ops = [Op("TRANSPOSE", [a, const([1, 0])], [b]) for a, b in ((x, turned), (turned, back))]
    model = build_model(Graph([*ops, Op("RESHAPE", [back, const([6])], [flat])], [x], [flat]))

    printed = call([build(model, tmp_path), "hooks"], tmp_path, bytes(24)).decode()

    names = ["TRANSPOSE", "TRANSPOSE", "RESHAPE"]
    assert printed.splitlines() == [f"<{i} {name} {i} {name}>" for i, name in enumerate(names)]


def test_an_export_without_hooks_has_no_trace_of_them(tmp_path):
    export_c(DIGITS, tmp_path)

    assert not any(
        word in (tmp_path / file).read_text() for file in ("net.c", "net.h") for word in ("hook", "dump")
    )


@pytest.mark.parametrize("hop", [None, 2])
def test_a_dump_from_an_export_with_a_front_end_is_compared(hop, tmp_path):
    net, log, front_end = Net(1, 5, 40), tmp_path / "serial.log", "micro:step_ms=10"
    net.dense(net.x, 3)
    (model := tmp_path / "m.circle").write_bytes(net.model())
    sound = np.random.default_rng(0).integers(-9000, 9000, 2000, np.int16).tobytes()
    program = build(model, tmp_path, front_end=open_front_end(front_end), hop=hop)
    log.write_bytes(call([program], tmp_path, sound))

    compared = invoke_json("compare", model, log, "--front-end", front_end)

    assert compared["first_divergence"] is None
    assert {"WHILE", "FULLY_CONNECTED"} <= {layer["op"] for layer in compared["layers"]}
    assert "--front-end" in invoke("compare", model, log, status=1).output

    features = next(
        layer["tensor"] for layer in compared["layers"] if layer["op"] == "WHILE" and layer["size"] % 40 == 0
    )
    head, mark, rest = log.read_text().partition(f"@tensor {features} 0 ")
    log.write_text(head + mark + "0000804f" + rest[8:])
    differing = invoke_json("compare", model, log, "--front-end", front_end, status=1)
    assert differing["first_divergence"]["op"] == "WHILE"


def test_hooks_are_named_as_the_cause_of_not_fitting(tmp_path):
    arguments = ("export", DIGITS, "-o", tmp_path, "--target", "cortex-m4", "--ram", 100)

    assert "because hooks need each tensor whole" in invoke(*arguments, "--hooks", status=1).output
    assert "hooks" not in invoke(*arguments, status=1).output
