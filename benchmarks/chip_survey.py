"""Finds slow paths on a chip: python -m benchmarks.chip_survey [--target CORE] FILE or FOLDER...

Of all the models' operators, it measures the largest of each kind and kernel in the emulator. It prints their
instructions for each MAC, or for each element where there are no MACs, slowest first.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from onert_py import OnertError
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import TARGETS, device_target
from onert_py.export.emulator import MarkedFirmware
from onert_py.export.measuring import fallback_of, stages_by_operator
from onert_py.export.planning import device_image
from onert_py.export.recording import record_runs

# In a smaller operator, the call costs more than the loop.
LEAST_WORK = 128


class Operator(NamedTuple):
    model: Path
    index: int
    work: int
    fallback: str | None


def load(model, target):
    loaded = LoadedModel(model)
    return loaded, device_image(loaded.main(), device_target(target))


def operators(model, target):
    """Each operator with its kind: its unit of work, its name, its input's type and its kernels."""
    for index, stages in stages_by_operator(load(model, target)[1]).items():
        calls = [call for own in stages.values() for call in own]
        first, macs = next(iter(stages)), sum(stage.macs for stage in stages)
        tensors = [x for stage in stages for x in stage.step.operands if x.data is None]
        work = macs or max((x.size for x in tensors), default=0)
        if calls and tensors and work >= LEAST_WORK:
            kernels = " ".join(dict.fromkeys(call.kernel.removeprefix("om_") for call in calls))
            kind = "MAC" if macs else "element", first.node.op, tensors[0].dtype.name, kernels
            yield kind, Operator(model, index, work, fallback_of(calls))


def largest_of_each_kind(models, target):
    largest = {}
    for model in models:
        try:
            for kind, operator in operators(model, target):
                largest[kind] = max(largest.get(kind, operator), operator, key=lambda each: each.work)
        except OnertError as error:
            print(f"{model.name} is left out: {str(error).splitlines()[0][:100]}", file=sys.stderr)
    return largest


def instructions(model, target):
    """By each operator's index. It is empty if the model does not fit the emulated board."""
    loaded, image = load(model, target)
    inputs = record_runs(loaded.configurer, loaded.main())[0].inputs
    with tempfile.TemporaryDirectory() as folder:
        try:
            return MarkedFirmware(image, TARGETS[target], Path(folder)).instructions(inputs)
        except OnertError as error:
            print(f"{model.name} is left out: {str(error).splitlines()[0][:100]}", file=sys.stderr)
            return {}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--target", default="cortex-m4", choices=TARGETS)
    arguments = parser.parse_args()
    files = (file for path in arguments.paths for file in (sorted(path.rglob("*")) or [path]))
    largest = largest_of_each_kind([x for x in files if x.suffix in (".tflite", ".circle")], arguments.target)
    counts = {model: instructions(model, arguments.target) for model in {x.model for x in largest.values()}}
    rates = {kind: counts[x.model].get(x.index, 0) / x.work for kind, x in largest.items()}
    for kind in sorted(filter(rates.get, rates), key=lambda kind: (kind[0], -rates[kind])):
        (unit, name, dtype, kernels), (model, index, work, fallback) = kind, largest[kind]
        where = f"{model.name} #{index}, {work:,} {unit}s"
        print(f"{rates[kind]:8.2f}  {name} {dtype}: {kernels}  ({where})  {fallback or ''}".rstrip())


if __name__ == "__main__":
    main()
