"""The description of a layer that every core's lowering starts from."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.pipeline import compile
from onert_py.kernels.layer import lowers_layers
from onert_py.kernels.target import ANY_CORE, Target
from tests.support.layers import random_geometry, random_layer

OPERATORS = ["CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"]


def layers_given_to_a_core(model):
    seen = []
    core = replace(ANY_CORE, lowerings=(lowers_layers(lambda layer, target: seen.append(layer)),))
    compile(LoadedModel(model).main(), Target(core=core))
    return seen


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize(
    ("dtype", "weight_type", "stored", "bits"),
    [
        (INT8, INT8, "INT4", 4),
        (INT8, INT8, None, 8),
        (UINT8, UINT8, None, 8),
        (INT16, INT16, None, 16),
        (FLOAT32, FLOAT32, None, 32),
    ],
)
def test_a_core_is_told_the_width_of_the_weights_in_the_file(op, dtype, weight_type, stored, bits):
    rng = np.random.default_rng(0)
    drawn = random_layer(rng, random_geometry(rng, op), dtype, weight_type, stored=stored)
    assert {layer.weight_bits for layer in layers_given_to_a_core(drawn.model())} == {bits}
