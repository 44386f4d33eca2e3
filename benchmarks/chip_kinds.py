"""What the less usual kinds of model cost on emulated chips, as the table in docs/chips.md.

python -m benchmarks.chip_kinds [--target CORE]...

Exits with 1 if an output differs from the host's, or if a figure on the Cortex-M4 passes its budget.
"""

import argparse
import sys
from functools import partial

from benchmarks.chips import PEERS, print_row, print_table_head
from onert_py.base.arrays import FLOAT32, INT8, INT16
from onert_py.export import measure_on_target
from tests.support.hybrid_networks import hybrid_convolutions, hybrid_dense_layers
from tests.support.models import T, const, one_op_model
from tests.support.torch_networks import residual
from tests.support.transformers import Encoder, transformer
from tests.support.uneven_networks import circle_int16, circle_uint8, with_one_factor

BUDGETED = "cortex-m4"
SHAPE = 64, 4, 16
ELEMENTS = 64 * 4 * 16


def values(dtype=INT8, scale=0.05, shape=SHAPE):
    return T(dtype, shape) if dtype == FLOAT32 else T(dtype, shape, scale)


def lone(name, inputs, output):
    return partial(one_op_model, name, inputs, output)


# Each has the most instructions that it may take for each MAC, or else for each element.
KINDS = {
    "Circle's uint8, with a zero point per channel": (circle_uint8, 3.0),
    "Circle's int16": (circle_int16, 3.6),
    "Hybrid convolutions": (hybrid_convolutions, 2.0),
    "Hybrid dense layers": (hybrid_dense_layers, 2.2),
    "Float, with PyTorch's transposes and batch norms": (partial(residual, FLOAT32), 3.5),
    "An int8 transformer as Keras writes it": (partial(transformer, Encoder.keras_norm), 1.39),
    "An int8 transformer as PyTorch writes it": (partial(transformer, Encoder.pytorch_norm, 32, 32, 4), 2.75),
    "Separable int8 blocks": (partial(with_one_factor, 0.01), 2.0),
    "The same, with one channel's multiplier at 3": (partial(with_one_factor, 3), 2.0),
    "ADD with a tiny output scale, per element": (lone("ADD", [values(), values()], values(scale=0.002)), 22),
    "QUANTIZE from float, per element": (lone("QUANTIZE", [values(FLOAT32)], values()), 10),
    "QUANTIZE from int16, per element": (lone("QUANTIZE", [values(INT16, 0.0003)], values()), 8.7),
    "A channel shuffle, per element": (
        lone("TRANSPOSE", [values(), const([0, 2, 1])], values(shape=(64, 16, 4))),
        2.67,
    ),
}


def table(targets):
    print_table_head("Kind", *targets)
    for name, (build, budget) in KINDS.items():
        measured = [measure_on_target(build(), target) for target in targets]
        rates = {each.target: each.instructions / (each.macs or ELEMENTS) for each in measured}
        print_row(name, *(f"{rate:.2f}" for rate in rates.values()))
        if rates.get(BUDGETED, 0) > budget:
            yield f"{name}: over its budget, {budget}"
        yield from (f"{name}: wrong on {each.target}" for each in measured if not each.matches_host)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--target", choices=PEERS, action="append", help="default: all")
    sys.exit("\n".join(table(parser.parse_args().target or list(PEERS))) or 0)
