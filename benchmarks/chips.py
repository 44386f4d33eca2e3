"""What exports cost on emulated chips, as the tables in docs/chips.md.

python -m benchmarks.chips FOLDER   beside CMSIS-NN or ESP-NN; FOLDER has MLPerf Tiny's kws.tflite and so on
python -m benchmarks.chips          instructions per MAC, on the networks of tests/support/small_networks.py

Exits with 1 if an output differs from the host's, or if a figure beside a library passes its budget.
"""

import argparse
import sys
from pathlib import Path
from statistics import geometric_mean

from onert_py.base.arrays import FLOAT32, INT8, INT16
from onert_py.export import measure_on_target
from tests.support.small_networks import NETWORKS

MODELS = "kws", "vww", "resnet", "anomaly", "wakeword"
# Millions of instructions, with its kernels called directly. Built by GCC 12.2 and counted in QEMU 7.2.
CMSIS_NN = {
    "cortex-m4": (7.42, 23.4, 28.6, 0.570, 2.13),
    "cortex-m55": (1.78, 6.42, 4.81, 0.147, 0.404),
    "cortex-m0": (29.0, 86.9, 97.6, 1.76, 9.32),
    "rv32imc": (16.2, 48.6, 65.3, 1.47, 5.62),
}
# The same for ESP-NN 1.2.3, built by GCC 13.3.
ESP_NN = {"esp32": (32.0, 82.8, 120, 2.76, 7.77), "esp32s3": (3.79, 12.1, 13.6, 1.28, 1.05)}
PEERS = CMSIS_NN | ESP_NN
# The most that the ratios' geometric mean may be, and that any one may be.
BUDGETS = {
    "cortex-m4": (0.5, 0.7),
    "cortex-m55": (0.38, 0.5),
    "cortex-m0": (0.6, 0.75),
    "rv32imc": (0.72, 0.9),
    "esp32": (0.2, 0.27),
    "esp32s3": (0.5, 0.8),
}


def print_table_head(*titles):
    print_row(*titles)
    print_row("---", *["---:"] * (len(titles) - 1))


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def beside_peers(folder, targets):
    print_table_head("Target", *MODELS, "Geometric mean")
    sizes = {}
    for target in targets:
        measured = sizes[target] = [measure_on_target(folder / f"{name}.tflite", target) for name in MODELS]
        millions = [each.instructions / 1e6 for each in measured]
        ratios = [ours / theirs for ours, theirs in zip(millions, PEERS[target], strict=True)]
        cells = (f"{ours:.3g} ({ratio:.2f})" for ours, ratio in zip(millions, ratios, strict=True))
        print_row(target, *cells, f"{geometric_mean(ratios):.2f}")
        if geometric_mean(ratios) > BUDGETS[target][0] or max(ratios) > BUDGETS[target][1]:
            yield f"{target} is over its budget, {BUDGETS[target]}"
        if not all(each.matches_host for each in measured):
            yield f"an output on {target} differs from the host's"
    print()
    print_table_head("Flash, arena, stack", *MODELS)
    for target, measured in sizes.items():
        print_row(
            target, *(f"{each.flash_bytes} / {each.arena_bytes} / {each.stack_bytes}" for each in measured)
        )


def per_mac(targets):
    print_table_head("int8, 16x8, float", *(network.__name__ for network in NETWORKS))
    for target in targets:
        rows = [
            [measure_on_target(network(dtype), target) for dtype in (INT8, INT16, FLOAT32)]
            for network in NETWORKS
        ]
        print_row(
            target, *(" / ".join(f"{each.instructions / each.macs:.2f}" for each in row) for row in rows)
        )
        if not all(each.matches_host for row in rows for each in row):
            yield f"an output on {target} differs from the host's"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--target", choices=PEERS, action="append", help="default: all")
    args = parser.parse_args()
    targets = args.target or list(PEERS)
    sys.exit("\n".join(beside_peers(args.folder, targets) if args.folder else per_mac(targets)) or 0)
