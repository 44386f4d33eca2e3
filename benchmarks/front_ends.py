"""What the built-in front ends cost on emulated chips, as the table in docs/front-ends.md.

python -m benchmarks.front_ends [MANIFEST]   with ESPHome's okay_nabu.json, also a run of that wake word

Exits with 1 if an output differs from the host's, or if a count passes its budget.
"""

import argparse
import sys

from benchmarks.chips import print_row, print_table_head
from onert_py.base.arrays import INT8
from onert_py.data import open_front_end
from onert_py.export import measure_on_target
from tests.support.models import T, one_op_model

TARGETS = "cortex-m4", "cortex-m55", "cortex-m0", "rv32imc"
FRAMES = 49
# Each front end's features in a row, and their scale and zero point.
FRONT_ENDS = {
    "micro": (40, 26 / 255, -128),
    "mfcc": (10, 0.58, 83),
    "mfcc:normalize=none": (10, 0.58, 83),
}
WAKE_WORD = "okay_nabu, a run"
BUDGETS = {
    ("mfcc", "cortex-m4"): 49_000,
    (WAKE_WORD, "cortex-m4"): 180_000,
    (WAKE_WORD, "cortex-m55"): 90_000,
}


def front_end_alone(name):
    width, *quantization = FRONT_ENDS[name]
    x, y = (T(INT8, shape, *quantization) for shape in ((1, FRAMES, width), (1, FRAMES * width)))
    return open_front_end(name).joined_to(one_op_model("RESHAPE", [x], y, new_shape=[1, -1])).content


def measure(manifest, targets):
    rows = [(name, front_end_alone(name), FRAMES) for name in FRONT_ENDS]
    if manifest:
        rows.append((WAKE_WORD, open_front_end(manifest).joined_to(manifest).content, 1))
    print_table_head("Instructions", *targets)
    for name, model, frames in rows:
        measured = {target: measure_on_target(model, target) for target in targets}
        print_row(name, *(f"{round(each.instructions / frames, -2):,.0f}" for each in measured.values()))
        for target, each in measured.items():
            if not each.matches_host:
                yield f"{name} on {target} differs from the host's"
            if each.instructions > frames * BUDGETS.get((name, target), float("inf")):
                yield f"{name} on {target} is over its budget, {BUDGETS[name, target]:,}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("manifest", nargs="?")
    parser.add_argument("--target", choices=TARGETS, action="append", help="default: all four")
    args = parser.parse_args()
    sys.exit("\n".join(measure(args.manifest, args.target or TARGETS)) or 0)
