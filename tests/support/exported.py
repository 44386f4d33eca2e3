"""Compiles exported models for the host, and runs them."""

import io
import math
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from onert_py.base.arrays import FLOAT32, INT8
from onert_py.export import TARGETS, export_c
from onert_py.graph import Padding
from tests.support.layers import Geometry, random_geometry, random_layer
from tests.support.models import Graph, Op, build_model

CC = os.environ.get("CC", "cc")
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
needs_tools = pytest.mark.skipif(
    any(chip.missing_packages() for chip in TARGETS.values()),
    reason="a cross compiler or QEMU is missing",
)

# The arena is exactly as large as the header says, and starts dirty.
DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "net.h"

static uint8_t arena[NET_ARENA_BYTES] __attribute__((aligned(16)));

int main(void) {
  memset(arena, 0xA7, sizeof arena);
  for (int command; (command = getchar()) != EOF;) {
    if (command == 'R') {
      net_reset(arena);
      continue;
    }
    int i = 0;
#ifdef NET_INPUT0_ROWS
    static uint8_t row[NET_INPUT0_ROW_BYTES];
    for (int y = 0; y < NET_INPUT0_ROWS; y++) {
      if (!net_invoke(arena) || fread(row, 1, sizeof row, stdin) != sizeof row) abort();
      if (net_push_row(arena, row)) abort();
    }
    if (!net_push_row(arena, row) || net_input(arena, i++)) abort();
#endif
    for (; i < NET_INPUT_COUNT; i++) {
      if (fread(net_input(arena, i), 1, net_input_bytes(i), stdin) != net_input_bytes(i)) abort();
    }
    const int status = net_invoke(arena);
    if (status) return fprintf(stderr, "net_invoke returned %d", status), 1;
    for (int i = 0; i < NET_OUTPUT_COUNT; i++) {
      if (net_output_bytes(i)) fwrite(net_output(arena, i), 1, net_output_bytes(i), stdout);
    }
  }
  return 0;
}
"""


def call(command, folder, stdin=b""):
    """The command's output. A failure is an AssertionError with its messages."""
    if command[0] == CC and (os.name == "nt" or not shutil.which(CC)):
        pytest.skip("it needs a C compiler with sanitizers, and POSIX's binary streams")
    result = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, timeout=600)
    assert result.returncode == 0, result.stderr.decode(errors="replace") or result.stdout
    return result.stdout


def run_exported(model, runs, flags=(), **options):
    """The outputs of each run. They are made twice, with a reset between, and must be the same."""
    with tempfile.TemporaryDirectory() as folder:
        options.setdefault("input_shapes", [x.shape for x in runs[0]])
        outputs = export_c(model, folder, **options).outputs
        Path(folder, "main.c").write_text(DRIVER)
        call([CC, *STRICT, *flags, "main.c", "net.c", "-lm", "-o", "net"], folder)
        commands = b"R" + b"".join(b"I" + b"".join(x.tobytes() for x in inputs) for inputs in runs)
        written = call([Path(folder, "net")], folder, commands * 2)
    assert written[: len(written) // 2] == written[len(written) // 2 :], "a reset does not restore the state"
    stream = io.BytesIO(written)

    def read(y):
        return np.frombuffer(stream.read(math.prod(y.shape) * y.dtype.itemsize), y.dtype).reshape(y.shape)

    return [list(map(read, outputs)) for _ in runs]


def layer_op(rng, geometry, dtype):
    layer = random_layer(rng, geometry, dtype, FLOAT32 if dtype == FLOAT32 else INT8)
    return Op(geometry.op, [layer.x, layer.weights, layer.bias], [layer.y], geometry.options)


def many_layers(dtype, rounds):
    """One model of unconnected layers with random geometry, so that one compilation tests them all."""
    rng = np.random.default_rng(1)
    kinds = [("CONV_2D", 1), ("CONV_2D", 2), ("DEPTHWISE_CONV_2D", 1), ("FULLY_CONNECTED", 1)] * rounds
    unit = dict.fromkeys(["stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor"], 1)
    valid = unit | {"padding": Padding.VALID}
    geometries = [
        *(random_geometry(rng, op, groups) for op, groups in kinds),
        # These need no patches: a window is the whole image, or one pixel.
        Geometry("CONV_2D", (3, 5, 2, 7), (9, 5, 2, 7), (3, 1, 1, 9), valid),
        Geometry(
            "DEPTHWISE_CONV_2D", (2, 5, 1, 11), (1, 5, 1, 11), (2, 1, 1, 11), valid | {"depth_multiplier": 1}
        ),
        Geometry("CONV_2D", (1, 3, 1, 7), (9, 1, 1, 7), (1, 3, 1, 9), valid),
    ]
    ops = [layer_op(rng, geometry, dtype) for geometry in geometries]
    return build_model(Graph(ops, [op.inputs[0] for op in ops], [op.outputs[0] for op in ops]))
