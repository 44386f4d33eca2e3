"""Exports models, compiles them with AddressSanitizer and UBSan, and holds them to recorded outputs.

    python -m tests.export_conformance                 the table of operator cases in tests/cases
    python -m tests.export_conformance CASES [SUITE]   suites of MODEL, MODEL.npz and index.json

A model that `export` refuses is counted, and is a failure only if its name matches `--require`.
`--target each` deals the cases out among the cores. `--interpreter` runs them as images on the host's build
of the chip's interpreter, in the export's arena.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, groupby
from pathlib import Path
from zlib import crc32

import numpy as np

import tests.cases  # noqa: F401
from onert_py import Interpreter, OnertError, UnsupportedError
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import device_target
from onert_py.export import TARGETS
from onert_py.export.emulator import Firmware
from onert_py.export.planning import device_image
from tests.support.exported import SANITIZERS, run_exported
from tests.support.interpreted import HostRuntime
from tests.support.table import ENTRIES, assert_matches

FLAGS = ["-O2", *SANITIZERS]
MOST_STACK_BYTES = 2048
# Every recorded case, but for the two whose sizes depend on data.
MUST_EXPORT = r"^\w+/(?!range\.f32|where_indices\.f32)"


def check_table_entry(position, target):
    drawn = ENTRIES[position].draw(0)
    net = Interpreter(drawn.model, backend="numpy")
    for inputs, got in zip(drawn.runs, outputs_of(drawn.model, drawn.runs, target), strict=True):
        assert_matches(got, net.run(*inputs), drawn.steps)


def check_recorded_case(model, tolerances, most_runs, target):
    with np.load(f"{model}.npz") as file:
        runs, expected = recorded(file, "in")[:most_runs], recorded(file, "out")[:most_runs]
    # An export has fixed shapes, so a model with an open axis is exported for each.
    alike = groupby(runs, lambda inputs: [x.shape for x in inputs])
    results = [outputs for _, group in alike for outputs in outputs_of(model, list(group), target)]
    for got, want in zip(results, expected, strict=True):
        for ours, theirs, tolerance in zip(got, want, tolerances, strict=True):
            if tolerance:
                np.testing.assert_allclose(ours.astype(float), theirs, rtol=0, atol=tolerance)
            else:
                np.testing.assert_array_equal(ours, theirs, strict=True)


def outputs_of(model, runs, target):
    if target is None:
        return run_exported(model, runs, FLAGS)
    shapes = [x.shape for x in runs[0]]
    program = LoadedModel(model, input_shapes=shapes).main()
    if isinstance(target, HostRuntime):
        interpreted = target.run(target.compile(model, input_shapes=shapes), runs)
        assert interpreted.arena_bytes == device_image(program).arena_bytes, "its arena is not the export's"
        return interpreted.outputs
    with tempfile.TemporaryDirectory() as folder:
        firmware = Firmware(
            device_image(program, device_target(target)), TARGETS[target], Path(folder), ["-Werror"]
        )
        results = firmware.run(runs)
    assert not any(result.status for result in results), "a run failed, or wrote outside its arena"
    assert max(result.stack_bytes for result in results) < MOST_STACK_BYTES, "its stack is too deep"
    return [result.outputs for result in results]


def recorded(file, side):
    """The arrays named SIDE_RUN_POSITION, by run."""
    runs = {}
    for run, position in sorted(tuple(map(int, key.split("_")[1:])) for key in file if key.startswith(side)):
        runs.setdefault(run, []).append(file[f"{side}_{run}_{position}"])
    return list(runs.values())


def find_checks(folder, suites, most_runs=None):
    if folder is None:
        return {str(entry): partial(check_table_entry, i) for i, entry in enumerate(ENTRIES)}
    return {
        f"{suite}/{name}": partial(check_recorded_case, folder / suite / name, row["tolerance"], most_runs)
        for suite in suites or sorted(path.name for path in folder.iterdir())
        for name, row in json.loads((folder / suite / "index.json").read_text()).items()
    }


def outcome(check):
    try:
        check()
    except UnsupportedError as error:
        return "refused", str(error)
    except (AssertionError, OnertError) as error:
        return "failed", str(error)
    return "passed", ""


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="?", type=Path)
    parser.add_argument("suites", nargs="*")
    parser.add_argument("-k", default="", help="only the cases whose name matches this pattern")
    parser.add_argument("--require", default=MUST_EXPORT, help="a pattern; default: %(default)s")
    parser.add_argument("--target", choices=[*TARGETS, "each"], help="run in QEMU instead")
    parser.add_argument("--runs", type=int, help="only so many of each recorded case's first runs")
    parser.add_argument("--interpreter", action="store_true", help="run images instead")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--verbose", action="store_true", help="also say why each model is refused")
    args = parser.parse_args()
    if not args.interpreter:
        return check_all(args, TARGETS if args.target == "each" else [args.target])
    with tempfile.TemporaryDirectory() as folder:
        return check_all(args, [HostRuntime(folder, flags=["-O1", *SANITIZERS], add=["all"])])


def check_all(args, targets):
    checks = find_checks(args.cases, args.suites, args.runs)
    # In their own order, one core could get all the cases of a type.
    chosen = sorted(
        (name for name in checks if re.search(args.k, name)), key=lambda name: crc32(name.encode())
    )
    targets = cycle(targets)
    checks = {
        f"{name} on {target or 'the host'}": partial(checks[name], target)
        for name, target in zip(chosen, targets, strict=False)
    }
    counts = Counter()
    with ProcessPoolExecutor(args.jobs) as pool:
        for name, (result, message) in zip(checks, pool.map(outcome, checks.values()), strict=True):
            result = "failed" if result == "refused" and re.search(args.require, name) else result
            counts[result] += 1
            if result == "failed" or (result == "refused" and args.verbose):
                print(f"{name} {result}: {' '.join(message.split())[:400]}", flush=True)
    print(f"export: {counts['passed']} passed, {counts['failed']} failed, {counts['refused']} refused")
    return 0 if counts["passed"] and not counts["failed"] else 1


if __name__ == "__main__":
    sys.exit(main())
