"""Makes one copy of a chain of slices and joins, as a streaming model has round each of its variables."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from onert_py.compiler.passes.rewriting import reader_counts
from onert_py.graph import Node, Tensor
from onert_py.graph.program import Program
from onert_py.graph.step import Aliasing, State, Step, runs
from onert_py.ops.control.variables import assign
from onert_py.ops.copies import Copies, Run, join_runs


class _Span(NamedTuple):
    """Consecutive elements of a tensor."""

    source: Tensor
    start: int
    size: int


def shorten_copy_chains(program: Program) -> Program:
    """A value that is only copied together, and only copied on, is left out.

    Its sources then live longer, so this is only for models with resource variables, where that pays.
    """
    if not any(runs(step, assign) for step in program.steps):
        return program
    copied = {stage: spans for stage in program.stages if (spans := _spans_of(stage.step))}
    copying_readers = Counter(x.index for stage in copied for x in stage.step.operands[:-1])
    readers, stages = reader_counts(program), []
    left_out: dict[int, list[_Span]] = {}
    nodes_of: dict[int, tuple[Node, ...]] = {}
    for stage in program.stages:
        if stage in copied:
            step, target = stage.step, stage.step.operands[-1]
            spans = [part for span in copied[stage] for part in _at_first_hand(span, left_out)]
            merged = tuple(node for x in step.operands[:-1] for node in nodes_of.get(x.index, ()))
            if step.outputs and readers[target.index] == copying_readers[target.index]:
                left_out[target.index], nodes_of[target.index] = spans, (*merged, *stage.nodes)
                continue
            if merged:
                stage = replace(stage, step=_joining(spans, target), merged=(*stage.merged, *merged))
        stages.append(stage)
    return program.with_stages(stages)


def _spans_of(step: Step) -> list[_Span] | None:
    """What a step lays end to end in its one output or variable, if that is all that it does."""
    is_copy = isinstance(step.kernel, Copies) and step.aliasing is Aliasing.NONE and len(step.outputs) == 1
    if not (runs(step, assign) or is_copy) or any(x.is_dynamic or not x.size for x in step.operands):
        return None
    if any(isinstance(x, State) for x in (*step.operands[:-1], *step.outputs)):
        return None
    assert isinstance(step.kernel, Copies)
    *arrays, whole = (np.empty(x.shape, x.dtype) for x in step.operands)
    sources = {id(array): x for array, x in zip(arrays, step.operands, strict=False)}
    spans, end = [], whole.ctypes.data
    for written, read in step.kernel.pairs(step.params, *arrays, whole):
        owner = read if read.base is None else read.base
        is_plain = written.flags.c_contiguous and read.flags.c_contiguous and written.shape == read.shape
        if not (
            is_plain and id(owner) in sources and written.ctypes.data == end and owner.dtype == whole.dtype
        ):
            return None
        spans.append(
            _Span(sources[id(owner)], (read.ctypes.data - owner.ctypes.data) // read.itemsize, read.size)
        )
        end += written.nbytes
    return spans if end == whole.ctypes.data + whole.nbytes else None


def _at_first_hand(span: _Span, left_out: Mapping[int, Sequence[_Span]]) -> Iterator[_Span]:
    if span.source.index not in left_out:
        yield span
    place = 0
    for source, start, size in left_out.get(span.source.index, ()):
        first, last = max(span.start, place), min(span.start + span.size, place + size)
        if first < last:
            yield _Span(source, start + first - place, last - first)
        place += size


def _joining(spans: Sequence[_Span], target: Tensor) -> Step:
    sources = list(dict.fromkeys(span.source for span in spans))
    params = tuple(Run(sources.index(source), start, size) for source, start, size in spans)
    if isinstance(target, State):
        return Step(join_runs, params, (*sources, target), ())
    return Step(join_runs, params, tuple(sources), (target,))
