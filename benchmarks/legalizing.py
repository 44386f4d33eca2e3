"""What `convert --for` makes of the models that `check` blocks, and what the TFLM wheel then computes.

    python -m benchmarks.legalizing CASES [SUITE...]

It fails if the wheel refuses a legalized model, if it computes other values than we do for it, or if a model
that is called exact leaves the tolerance of the outputs recorded for the original.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from onert_py import Interpreter
from onert_py.analysis.checking import verdict_of
from onert_py.analysis.legalizing import legalized
from onert_py.compiler.loaded import LoadedModel
from onert_py.formats.dialects import CIRCLE, TFLITE
from onert_py.runtimes.legalize.rounds import LEGALIZE_TARGETS
from tests.support.table import FLOAT_TOLERANCE
from tests.support.tflm_probe import probe

SUITES = ("deployed", "keras", "circle", "reported", "traps")


def recorded(path, prefix):
    with np.load(f"{path}.npz") as data:
        keys = sorted(tuple(map(int, key.split("_")[1:])) for key in data if key.startswith(prefix))
        return [[data[f"{prefix}_{s}_{i}"] for s, i in keys if s == step] for step in range(keys[-1][0] + 1)]


def gaps(got, wanted):
    """For each output, the largest over the runs."""
    pairs = zip(zip(*got, strict=True), zip(*wanted, strict=True), strict=True)
    flat = ([np.hstack([x.ravel() for x in side]).astype(float) for side in pair] for pair in pairs)
    return np.array([np.nanmax(np.abs(a - b), initial=0) for a, b in flat])


def on_the_wheel(path, content, is_exact, tolerances):
    """The outcome's name; one in capitals is a failure."""
    net, runs, wanted = Interpreter(content), recorded(path, "in"), recorded(path, "out")
    if any(x.shape != spec.shape for inputs in runs for x, spec in zip(inputs, net.inputs, strict=True)):
        # The recording is of another batch, and a device has only the file's.
        runs = [
            [np.resize(x, spec.shape) for x, spec in zip(inputs, net.inputs, strict=True)] for inputs in runs
        ]
        original = Interpreter(path)
        wanted = [original.run(*inputs) for inputs in runs]
    if (real := probe(content, runs)) is None:
        return "REFUSED"
    ours = [net.run(*inputs) for inputs in runs]
    # A float operator before a QUANTIZE may move a value by a step.
    slack = [FLOAT_TOLERANCE * np.nanmax(np.abs(y)) if y.dtype.kind == "f" else not is_exact for y in ours[0]]
    if (gaps(real.outputs, ours) > slack).any():
        return "DIFFERS"
    if (gaps(real.outputs, wanted) <= tolerances).all():
        return "within tolerance"
    print(f"  {path.parent.name}/{path.name}: off by {gaps(real.outputs, wanted).max():.3g}")
    return "NOT EXACT" if is_exact else "further off"


def main(cases, *suites):
    failures = 0
    for target in LEGALIZE_TARGETS:
        counts = Counter()
        for suite in suites or SUITES:
            for name, row in json.loads(Path(cases, suite, "index.json").read_text()).items():
                loaded = LoadedModel(path := Path(cases, suite, name))
                if verdict_of(loaded, target).runs:
                    continue
                content, mending, _ = legalized(loaded, target, CIRCLE if target == "onert-micro" else TFLITE)
                counts.update(blocked=1, legalized=not mending.blockers)
                if not mending.blockers:
                    counts["exact"] += mending.is_exact
                    if target != "onert-micro":
                        counts[
                            outcome := on_the_wheel(path, content, mending.is_exact, row["tolerance"])
                        ] += 1
                        if outcome.isupper():
                            failures += 1
                            print(f"  {suite}/{name}: {outcome}")
        print(f"{target}: {', '.join(f'{count} {name}' for name, count in counts.items())}")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
