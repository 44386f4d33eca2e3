"""Checks an installed package: it must have vector kernels, and they must match the NumPy backend."""

import os
from pathlib import Path

import numpy as np

from onert_py import Interpreter
from onert_py.executor.extension import ISA_VARIABLE, instruction_sets

MODELS = Path(__file__).parents[2] / "models"

if __name__ == "__main__":
    assert len(instruction_sets()) > 1, f"the core has no vector kernels, only {instruction_sets()}"
    reference = Interpreter(MODELS / "digits.tflite", backend="numpy")
    (spec,) = reference.inputs
    samples = np.random.default_rng(0).integers(-128, 128, (16, *spec.shape), spec.dtype)
    for isa in instruction_sets():
        os.environ[ISA_VARIABLE] = isa
        net = Interpreter(MODELS / "digits.tflite", backend="native")
        for x in samples:
            np.testing.assert_array_equal(net.run(x), reference.run(x), err_msg=isa)
        print(f"{isa}: the same quantized values as NumPy")
