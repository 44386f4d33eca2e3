"""Which types of each operator run in C and are exported, as the compiler finds on drawn models."""

import json
from collections import defaultdict
from contextlib import suppress

import numpy as np

import tests.cases  # noqa: F401
from onert_py import OnertError
from onert_py.analysis.operator_support import UNTYPED
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.pipeline import blockers
from onert_py.cores.host.core import host_target
from onert_py.cores.table import device_target
from tests.support import unconventional
from tests.support.table import ENTRIES

DRAWS = 6
MOST_AXES = 5
TARGETS = {"native": host_target("portable"), "export": device_target()}
# They leave it the same type of the same operator: quantized tensors stay quantized, and constants stay
# constants.
BENDS = [
    unconventional.one_scale,
    unconventional.every_scale,
    unconventional.every_zero_point,
    unconventional.more_axes,
    unconventional.other_option,
]


def type_name(entry):
    return UNTYPED if entry.dtype is None else str(entry.dtype)


def is_covered(op, model):
    """By column. A node that folds into a constant counts as covered."""
    program = LoadedModel(model).main()
    return {
        column: op not in {problem.node.op for problem in blockers(program, target)}
        for column, target in TARGETS.items()
    }


def _trials(entry):
    """Each draw as it is, and again with scales, ranks or options that its case does not draw."""
    for seed in range(DRAWS):
        case = entry.draw(seed)
        yield is_covered(entry.op, case.model)
        with suppress(OnertError):
            model, _, names = unconventional.bend(np.random.default_rng(seed), case, entry.op, 1, BENDS)
            loaded = LoadedModel(model)
            rank = max(x.rank for x in loaded.model.subgraphs[0].tensors)
            if names and rank <= MOST_AXES and not loaded.unsupported:
                yield is_covered(entry.op, model)


def measured_coverage():
    """The text of the coverage file."""
    verdicts = defaultdict(lambda: {column: defaultdict(set) for column in TARGETS})
    for entry in ENTRIES:
        for trial in _trials(entry):
            for column, covered in trial.items():
                verdicts[entry.op][column][type_name(entry)].add(covered)
    lines = []
    for op, columns in sorted(verdicts.items()):
        levels = {
            column: {dtype: "yes" if all(seen) else "partly" for dtype, seen in by_type.items() if any(seen)}
            for column, by_type in columns.items()
        }
        lines.append(f'  "{op}": {json.dumps(levels, sort_keys=True)}')
    return "{\n" + ",\n".join(lines) + "\n}\n"
