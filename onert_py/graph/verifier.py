"""Checks what every pass may assume of a program, and so must leave true. The tests run it after each."""

from collections.abc import Iterator
from inspect import signature
from types import UnionType

from onert_py.graph.model import UNNUMBERED, Tensor
from onert_py.graph.program import Program
from onert_py.graph.step import Aliasing, State, Step
from onert_py.graph.traits import Channels, Computes, has_window, traits_of, window_of


def faults_of(program: Program) -> list[str]:
    """Each broken rule, with the operator that breaks it. A sound program has none."""
    written = {x.index: x for x in program.inputs}
    faults = []
    for stage in program.stages:
        step = stage.step
        found = [fault for x in step.inputs if x for fault in _read_faults(x, written)]
        for y in step.outputs:
            found += _write_faults(y, written, program)
            written[y.index] = y
        found += _params_faults(step) or _trait_faults(step)
        faults += [f"{program.subgraph.locate(stage.node)} {fault}" for fault in found]
    return faults + [f"the caller {fault}" for y in program.outputs for fault in _read_faults(y, written)]


def _read_faults(x: Tensor, written: dict[int, Tensor]) -> Iterator[str]:
    """A reader may have a scale of its own for a value, but not another shape or type."""
    if isinstance(x, State):
        return
    if x.data is not None:
        if (x.data.shape, x.data.dtype) != (x.shape, x.dtype):
            yield f"reads constant {x.index} as {x}, but it holds {x.data.dtype}{list(x.data.shape)}"
    elif x.index not in written:
        yield f"reads tensor {x.index} before anything writes it"
    elif _differ(x, written[x.index]):
        yield f"reads tensor {x.index} as {x}, but it was written as {written[x.index]}"


def _write_faults(y: Tensor, written: dict[int, Tensor], program: Program) -> Iterator[str]:
    if isinstance(y, State):
        return
    if y.index == UNNUMBERED:
        yield "writes a tensor that has no id"
    elif y.index in written:
        yield f"writes tensor {y.index} a second time"
    elif y.index not in program.tensors or _differ(y, program.tensors[y.index]):
        yield f"writes tensor {y.index} as {y}, but the program lists {program.tensors.get(y.index)}"


def _differ(a: Tensor, b: Tensor) -> bool:
    return a.dtype != b.dtype or (a.shape != b.shape and not (a.is_dynamic or b.is_dynamic))


def _params_faults(step: Step) -> list[str]:
    """The type checker cannot follow params through `dataclasses.replace`."""
    first = next(iter(signature(getattr(step.kernel, "pairs", step.kernel)).parameters.values()))
    wanted = type(None) if first.annotation is None else first.annotation
    if wanted is first.empty or not isinstance(wanted, type | UnionType) or isinstance(step.params, wanted):
        return []
    return [
        f"gives {type(step.params).__name__} to a kernel that takes {getattr(wanted, '__name__', wanted)}"
    ]


def _trait_faults(step: Step) -> Iterator[str]:
    """Whether its operands suit what the step and its kernel say of themselves."""
    if not (step.inputs and step.outputs) or any(x.is_dynamic for x in step.operands):
        return
    x, y, traits = step.operands[0], step.outputs[0], traits_of(step)
    if step.aliasing is Aliasing.VIEW and x.nbytes != y.nbytes:
        yield f"views {x} as {y}, which has another size"
    if traits.channels and traits.computes is Computes.WEIGHTED_SUM:
        weights, bias = step.operands[1], step.inputs[2]
        if weights.shape[traits.weights_axis] != y.shape[-1] or (bias and bias.size != y.shape[-1]):
            yield f"has weights or a bias for other channels than those of {y}"
    elif traits.channels is Channels.APART and x.shape[-1] != y.shape[-1]:
        yield f"keeps channels apart, but makes {y} of {x}"
    if has_window(step) and x.size and y.size:
        for axis in window_of(step).axes:
            if axis.pad >= axis.reach or axis.starts()[-1] >= axis.size:
                yield "has a window that lies wholly outside the image"
