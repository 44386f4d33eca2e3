"""What narrow and shared weights take on each core, beside the same layers with int8 weights of their own.

python -m benchmarks.stored_weights
"""

import tempfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import TARGETS, device_target
from onert_py.export.emulator import Firmware
from onert_py.export.planning import device_image
from onert_py.export.sources import model_sources
from onert_py.kernels.target import MOST_COMPACT
from tests.cores.sweep import convolution, dense, hard_inputs
from tests.cores.test_stored_weights import plain_layer, twin
from tests.support.narrow_networks import compressed, in_four_bits, side_by_side

CORES = "cortex-m4", "cortex-m55", "cortex-m0", "rv32imc", "esp32", "esp32s3"


def in_bytes(op):
    x, weights, bias = op.inputs
    return replace(op, inputs=[x, replace(weights, stored=None), bias])


def pairs_of_models():
    """By name: some layers, the compactness that they need, and the ordinary ones to hold them against."""
    rng = np.random.default_rng(0)
    convolutions = [in_four_bits(plain_layer(rng, convolution((1, 8, 8, 64), (3, 3), 64))) for _ in range(3)]
    rows = [in_four_bits(plain_layer(rng, dense(1, *sizes))) for sizes in pairwise([640, 128, 128, 640])]
    steps = [plain_layer(rng, dense(1, 64, 256)) for _ in range(8)]
    shapes = convolution((1, 8, 8, 64), (3, 3), 64), dense(1, 640, 128)
    tabled = [compressed(rng, plain_layer(rng, geometry), 4, per_channel=True) for geometry in shapes]
    return {
        "int4 convolutions": (convolutions, 0, list(map(in_bytes, convolutions))),
        "int4 dense layers": (rows, 0, list(map(in_bytes, rows))),
        "8 dense layers, one matrix": ([twin(steps[0], 1 + k / 8) for k in range(8)], 0, steps),
        "4-bit tables, convolution": (tabled[0], 1, tabled[0]),
        "4-bit tables, dense layer": (tabled[1], MOST_COMPACT, tabled[1]),
    }


def cost(ops, core, compactness=0):
    target = replace(device_target(core), compactness=compactness)
    image = device_image(LoadedModel(side_by_side(ops)).main(), target)
    inputs = hard_inputs(np.random.default_rng(0), image.program.inputs)[:1]
    with tempfile.TemporaryDirectory() as folder:
        (run,) = Firmware(image, TARGETS[core], Path(folder)).run(inputs)
    return np.array([model_sources(image, "net").constants.nbytes, run.instructions])


def main():
    models = pairs_of_models()
    print(f"| Constants / instructions | {' | '.join(models)} |\n| --- |{' ---: |' * len(models)}")
    for core in CORES:
        ratios = (cost(ops, core, level) / cost(plain, core) for ops, level, plain in models.values())
        print(f"| {core} | {' | '.join(f'{flash:.2f} / {time:.2f}' for flash, time in ratios)} |", flush=True)


if __name__ == "__main__":
    main()
