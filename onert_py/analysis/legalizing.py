"""A model rewritten for a runtime, then checked, and compared with what it was."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from onert_py.analysis.checking import verdict_of
from onert_py.base.arrays import FLOAT64, Array
from onert_py.compiler.loaded import LoadedModel
from onert_py.data.inputs import random_inputs
from onert_py.errors import InputError, OnertError, UnsupportedError
from onert_py.formats import read_model
from onert_py.formats.conversion import changed_meanings, to_dialect, unapplied_zero_points
from onert_py.formats.dialects import Dialect
from onert_py.graph import Model
from onert_py.graph.specs import TensorSpec
from onert_py.interpreter import EntryPoint, Interpreter
from onert_py.limits import Limits
from onert_py.runtimes.findings import Finding, Kind
from onert_py.runtimes.legalize.rounds import LEGALIZE_TARGETS, Change, Legalizer

DEFAULT_TOLERANCE = 0.1
"""The share of an output's range by which a rewritten model may differ from the original."""

_RUNS = 16
# Sums of floats run in another order.
_FLOAT_TOLERANCE = 1e-4


@dataclass(frozen=True, kw_only=True)
class Difference:
    """How far one output of the new model is from the old one's, at the most, over the seeded runs."""

    output: str
    steps: int | None
    """For integers."""
    error: float | None
    """For floats, as a share of the largest magnitude."""

    @property
    def is_none(self) -> bool:
        return not self.steps and (self.error or 0) <= _FLOAT_TOLERANCE


@dataclass(frozen=True, kw_only=True)
class Legalization:
    target: str
    changes: tuple[Change, ...]
    is_exact: bool
    """Every change is exact, and the runs bear that out."""
    runs: int
    """On how many seeded inputs both models ran, one after another. It is 0 if they could not be compared."""
    differences: tuple[Difference, ...]
    blockers: tuple[Finding, ...]
    """What is left, by the places of the model as it was given; or that the result is too far off."""


def legalized(
    loaded: LoadedModel, target: str, dialect: Dialect, tolerance: float = DEFAULT_TOLERANCE
) -> tuple[bytes, Legalization, list[str]]:
    """The new file, the account of it, and warnings. If a blocker is left, the file is of no use."""
    if target not in LEGALIZE_TARGETS:
        raise InputError(f"the target is one of {', '.join(LEGALIZE_TARGETS)}, not {target!r}")
    legalizer = Legalizer(loaded, target)
    legalizer.legalize()
    result, warnings = legalizer.loaded, []
    differences: tuple[Difference, ...] = ()
    changes, doubts = legalizer.changes(), []
    verdict = verdict_of(result, target)
    if verdict.runs:
        result = LoadedModel(to_dialect(result.content, result.model, dialect), loaded.limits)
        verdict = verdict_of(result, target)
    if verdict.runs:
        warnings = [f"{x.op}: {x.summary}" if x.op else x.summary for x in verdict.warnings]
        if result.model.format != loaded.model.format:
            warnings += [
                *changed_meanings(legalizer.loaded.model, result.model),
                *unapplied_zero_points(result.model),
            ]
        try:
            compared = list(_differences(loaded, result))
        except OnertError as error:
            warnings.append(f"The two models could not be compared: {error}")
            if tolerance < math.inf and not all(x.is_exact for x in changes):
                doubts.append(_doubt("unchecked", f"A change is not exact. {warnings[-1]}", math.inf))
        else:
            differences = tuple(difference for difference, _ in compared)
            doubts += [_too_far(difference, share) for difference, share in compared if share > tolerance]
    mending = Legalization(
        target=target,
        changes=changes,
        is_exact=all(x.is_exact for x in changes) and all(x.is_none for x in differences),
        runs=_RUNS if differences else 0,
        differences=differences,
        blockers=legalizer.traced_back(verdict.blockers) + tuple(doubts),
    )
    return result.content, mending, list(dict.fromkeys(warnings))


def changes_of_dialect(content: bytes, converted: bytes, tolerance: float, limits: Limits) -> list[str]:
    """What the other dialect computes differently. It is an error if that is beyond the tolerance."""
    before, after = read_model(content, limits), read_model(converted, limits)
    changed, ignored = list(changed_meanings(before, after)), list(unapplied_zero_points(after))
    if tolerance == math.inf or not (changed or ignored):
        return changed + ignored
    if ignored:
        raise UnsupportedError(
            f"{ignored[0]}. Give `--for tflm` to rewrite it, or `--tolerance inf` to write it as it is."
        )
    old, new = LoadedModel(content, limits), LoadedModel(converted, limits)
    for difference, share in () if old.errors or old.unsupported else _differences(old, new):
        if share > tolerance:
            finding = _too_far(difference, share)
            raise UnsupportedError(f"{changed[0]}. {finding.summary} {finding.remedy}")
    return changed


def _too_far(difference: Difference, share: float) -> Finding:
    summary = f"The output {difference.output!r} would be {share:.0%} off on {_RUNS} seeded inputs."
    return _doubt("fault", summary, math.ceil(100 * share) / 100)


def _doubt(kind: Kind, summary: str, tolerance: float) -> Finding:
    remedy = f"To write it anyway, give `--tolerance {tolerance:g}`, and measure it with `eval --against`."
    return Finding(kind=kind, op=None, type=None, summary=summary, remedy=remedy, places=())


def _differences(old: LoadedModel, new: LoadedModel) -> Iterator[tuple[Difference, float]]:
    """For each output, with the share that the tolerance bounds."""
    before, after = (Interpreter(x.content, limits=x.limits) for x in (old, new))
    ranked = _ranked_outputs(old.model)
    keys = [signature.key for signature in old.model.signatures if signature.subgraph]
    entries: list[tuple[EntryPoint, EntryPoint]] = [(before, after)]
    for first, second in (*entries, *((before.signature(key), after.signature(key)) for key in keys)):
        runs = [_seeded_inputs(first.inputs, seed) for seed in range(_RUNS)]
        # Plain integers may be divisors, or indices into a short table.
        for plain in (1, 0):
            if not _can_run(first, runs):
                runs = [
                    [
                        x if _is_real(spec) else np.full_like(x, plain)
                        for x, spec in zip(inputs, first.inputs, strict=True)
                    ]
                    for inputs in runs
                ]
        before.reset()
        after.reset()
        wanted = [first.run(*inputs) for inputs in runs]
        got = [second.run(*inputs) for inputs in runs]
        for position, spec in enumerate(first.outputs):
            sides = [np.hstack([run[position].ravel() for run in side]) for side in (wanted, got)]
            difference = _difference(spec.name, *sides)
            yield difference, 0 if spec.name in ranked else _share(spec, difference, *sides)


def _ranked_outputs(model: Model) -> set[str]:
    """A detector's boxes and classes. They go by score, so on noise the least change reorders them."""
    return {
        subgraph.tensors[index].name
        for subgraph in model.subgraphs
        for node in subgraph.nodes
        if node.op == "TFLite_Detection_PostProcess"
        for index in node.outputs[:2]
    }


def _share(spec: TensorSpec, difference: Difference, wanted: Array, got: Array) -> float:
    """Of a float's peak, or of a quantized type's range. For plain integers, of the values that differ."""
    if difference.steps is None:
        return difference.error or 0
    if spec.scale is not None and spec.dtype.itemsize <= 2:
        return difference.steps / (1 << 8 * spec.dtype.itemsize)
    return int(np.count_nonzero(wanted != got)) / max(wanted.size, 1)


def _is_real(spec: TensorSpec) -> bool:
    return spec.dtype.kind == "f" or spec.scale is not None


def _can_run(entry: EntryPoint, runs: Sequence[Sequence[Array]]) -> bool:
    try:
        entry.run_batch(map(tuple, runs))
    except InputError:
        return False
    return True


def _seeded_inputs(specs: Sequence[TensorSpec], seed: int) -> list[Array]:
    """Floats run from 0 to 1, and every other time from -1 to 1."""
    return [
        np.asarray(2 * x - 1) if seed % 2 and x.dtype.kind == "f" else x for x in random_inputs(specs, seed)
    ]


def _difference(name: str, wanted: Array, got: Array) -> Difference:
    if wanted.size != got.size:
        raise InputError(f"output {name!r} has another size")
    if wanted.dtype.kind not in "fc":
        return Difference(
            output=name, steps=int(np.abs(wanted.astype(FLOAT64) - got).max(initial=0)), error=None
        )
    # Where the old model has no finite value, the input is outside its domain.
    defined = np.isfinite(wanted)
    peak = float(np.abs(wanted[defined]).max(initial=0)) or 1
    with np.errstate(all="ignore"):
        gaps = np.nan_to_num(np.abs(wanted[defined] - got[defined]), nan=peak, posinf=peak)
    return Difference(output=name, steps=None, error=float(gaps.max(initial=0)) / peak)
