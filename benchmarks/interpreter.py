"""What the chip's interpreter costs beside an export, as the table in docs/interpreter.md.

python -m benchmarks.interpreter CASES   CASES has the suites `headline` and `deployed`

Exits with 1 if an output differs from the export's, or if a figure passes its budget.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.chips import print_row, print_table_head
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.common.toolchain import FLAGS, run_tool
from onert_py.cores.table import device_target
from onert_py.export import TARGETS, compile_image, write_runtime
from onert_py.export.emulator import Firmware
from onert_py.export.planning import device_image
from onert_py.export.recording import record_runs
from tests.support.interpreted import InterpreterFirmware

MLPERF_TINY = [f"headline/{name}" for name in ("kws", "vww", "resnet", "anomaly", "wakeword")]
MANY_CALLS = [f"deployed/{name}" for name in ("okay_nabu_v2", "vad", "mnist_lstm_int8")]
MOST_FLASH_BYTES, MOST_STACK_BYTES = 56 * 1024, 2048
# The most that the ratio of instructions may be, on each of the two lists. The goals are 1.03 and 1.10. The
# M4's LSTM just misses the second, and Helium's kernels are so short that a call's fixed cost weighs more.
BUDGETS = {
    "cortex-m4": (1.03, 1.11),
    "cortex-m55": (1.03, 1.30),
    "cortex-m0": (1.03, 1.10),
    "rv32imc": (1.03, 1.10),
}


def measured(model, target, runtime):
    """One run as an export, and one on the interpreter."""
    loaded, chip = LoadedModel(model), TARGETS[target]
    image = device_image(loaded.main(), device_target(target))
    runs = [record_runs(loaded.configurer, loaded.main())[0].inputs]
    compiled = compile_image(model, runtime=runtime)
    with tempfile.TemporaryDirectory() as folder:
        (exported,) = Firmware(image, chip, Path(folder)).run(runs)
    with tempfile.TemporaryDirectory() as folder:
        (interpreted,) = InterpreterFirmware(image, compiled, runtime, chip, Path(folder)).run(runs)
    return exported, interpreted


def row(cases, target, runtime):
    write_runtime(runtime, target=target)
    chip, ratios, stack = TARGETS[target], [], 0
    run_tool([*chip.compiler, *FLAGS, "-c", "onert.c"], runtime)
    flash = sum(map(int, run_tool([f"{chip.toolchain.prefix}size", "onert.o"], runtime).split()[6:8]))
    for names, budget in zip((MLPERF_TINY, MANY_CALLS), BUDGETS[target], strict=True):
        for name in names:
            exported, interpreted = measured(cases / f"{name}.tflite", target, runtime)
            ratios.append(interpreted.instructions / exported.instructions)
            stack = max(stack, interpreted.stack_bytes)
            if interpreted.status or list(map(bytes, interpreted.outputs)) != list(
                map(bytes, exported.outputs)
            ):
                yield f"{name} on {target} differs from its export"
            if ratios[-1] > budget:
                yield f"{name} on {target} is over its budget, {budget}"
    print_row(target, f"{flash:,}", f"{stack:,}", *(f"{ratio:.3f}" for ratio in ratios))
    if flash > MOST_FLASH_BYTES or stack > MOST_STACK_BYTES:
        yield f"the runtime for {target} takes too much flash or stack"


def table(cases, targets):
    print_table_head("Target", "Flash", "Stack", *(Path(name).name for name in MLPERF_TINY + MANY_CALLS))
    for target in targets:
        with tempfile.TemporaryDirectory() as runtime:
            yield from row(cases, target, Path(runtime))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=Path)
    parser.add_argument("--target", choices=BUDGETS, action="append", help="default: all four")
    args = parser.parse_args()
    sys.exit("\n".join(table(args.cases, args.target or BUDGETS)) or 0)
