"""Operators that remember the latest samples of a stream between runs.

Where TFLM leaves an output unwritten because it is not valid yet, these give zeros.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from onert_py.base import fixedpoint
from onert_py.base.arrays import BOOL, FLOAT32, INT8, INT16, INT32, Array, round_up
from onert_py.base.c_fields import I32
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import EndOfRun, Step
from onert_py.ops.copies import Copies, Pairs
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator


def _samples(node: NodeView) -> Tensor:
    x = node.input(0)
    require(x.rank and x.shape[-1], f"its input, {x}, has no samples along a last axis")
    return x


def _advance(history: Array, x: Array) -> Array:
    """The history followed by `x`, along the last axis. The history moves on to the end of that."""
    stream = np.concatenate([history, x], axis=-1)
    history[...] = stream[..., x.shape[-1] :]
    return stream


@operator("SignalDelay", (INT16,), is_custom=True)
def configure_delay(node: NodeView) -> Step:
    x = _samples(node)
    history = node.private_state("history", (*x.shape[:-1], node.integer_option("delay_length", 0)), INT16)
    return Step(delay, None, (x, history), (node.output(0, x.shape, INT16),))


def delay(params: None, x: Array, history: Array, out: Array) -> None:
    out[...] = _advance(history, x)[..., : x.shape[-1]]


@record(eq=True, kw_only=True)
class FrameParams:
    frame_size: I32
    frame_step: I32


@operator("SignalFramer", (INT16,), outputs=2, is_custom=True)
def configure_framer(node: NodeView) -> Step:
    x, step = _samples(node), node.integer_option("frame_step", 1)
    size = node.integer_option("frame_size", step if node.options.custom("prefill") else 1)
    *streams, samples = x.shape
    require(samples % step == 0, f"its input, {x}, is not a whole number of steps of {step}")
    kept = (size if node.options.custom("prefill") else round_up(size, step)) - step
    history = node.private_state("history", (*streams, kept), INT16)
    waiting = node.private_state(
        "frames to wait", (), INT32, 0 if node.options.custom("prefill") else kept // step
    )
    outputs = (node.output(0, (*streams, samples // step, size), INT16), node.output(1, (), BOOL))
    return Step(framer, FrameParams(frame_size=size, frame_step=step), (x, history, waiting), outputs)


def framer(params: FrameParams, x: Array, history: Array, waiting: Array, out: Array, valid: Array) -> None:
    frames = out.shape[-2]
    windows = sliding_window_view(_advance(history, x), params.frame_size, axis=-1)
    out[...] = windows[..., :: params.frame_step, :][..., :frames, :]
    out[..., : int(waiting), :] = 0
    valid[...] = waiting == 0
    waiting[...] = max(int(waiting) - frames, 0)


@operator("SignalOverlapAdd", (FLOAT32, INT16), is_custom=True)
def configure_overlap_add(node: NodeView) -> Step:
    x = _samples(node)
    require(x.rank >= 2, f"its input, {x}, needs an axis of frames")
    *streams, frames, size = x.shape
    params = FrameParams(frame_size=size, frame_step=node.integer_option("frame_step", 1, size))
    sums = node.private_state("sums", (*streams, size), x.dtype)
    y = node.output(0, (*streams, frames * params.frame_step), x.dtype)
    return Step(overlap_add, params, (x, sums), (y,), time_steps=frames)


def overlap_add(params: FrameParams, x: Array, sums: Array, out: Array) -> None:
    step = params.frame_step
    # Integers saturate after each frame, so the order matters.
    for index, frame in enumerate(np.moveaxis(x, -2, 0)):
        total = sums + frame if x.dtype == FLOAT32 else fixedpoint.saturate(sums.astype(INT32) + frame, INT16)
        out[..., index * step : (index + 1) * step] = total[..., :step]
        sums[..., :-step], sums[..., -step:] = total[..., step:], 0


@record(eq=True, kw_only=True)
class StackerParams:
    right_context: I32
    step: I32


_NOT_STARTED = -1


@operator("SignalStacker", (INT16,), outputs=2, is_custom=True)
def configure_stacker(node: NodeView) -> Step:
    x, channels = node.input(0, rank=1), node.integer_option("num_channels", 1)
    require(x.size == channels, f"its input, {x}, does not have {channels} channels")
    right = node.integer_option("stacker_right_context", 0)
    frames = node.integer_option("stacker_left_context", 0) + 1 + right
    params = StackerParams(right_context=right, step=node.integer_option("stacker_step", 1, frames))
    stack = node.private_state("stack", (frames * channels,), INT16)
    waiting = node.private_state("frames to wait", (), INT32, _NOT_STARTED)
    outputs = (node.output(0, stack.shape, INT16), node.output(1, (), BOOL))
    return Step(stacker, params, (x, stack, waiting), outputs)


def stacker(params: StackerParams, x: Array, stack: Array, waiting: Array, out: Array, valid: Array) -> None:
    if waiting == _NOT_STARTED:
        # The first frame stands in for those before it.
        stack.reshape(-1, x.size)[...] = x
        waiting[...] = params.right_context
    _advance(stack, x)
    valid[...] = waiting == 0
    out[...] = stack if valid else 0
    waiting[...] = (params.step if valid else waiting) - 1


@operator("CIRCULAR_BUFFER", (INT8,), is_custom=True)
def configure_circular_buffer(node: NodeView) -> Step:
    x, declared = node.input(0, rank=4), node.declared_output(0)
    require(x.shape[1] == 1, f"its input, {x}, must hold one time step")
    require(declared.rank == 4 and declared.shape[1], f"its output, {declared}, has no time steps")
    y = node.output(0, (x.shape[0], declared.shape[1], *x.shape[2:]), INT8)
    # TFLM keeps the history in the output, which as a variable starts at its zero point.
    empty = y.zero_point if y.is_variable and y.quantization else 0
    history = node.private_state("history", y.shape, INT8, empty)
    period = _period(node, y)
    if period == 1:
        return Step(circular_buffer, None, (x, history), (y,))
    waiting = node.private_state("runs to wait", (), INT32, period - 1)
    return Step(strided_circular_buffer, period, (x, history, waiting), (y,), may_end_run=True)


def _period(node: NodeView, y: Tensor) -> int:
    """In how many runs the operators after it run once."""
    if (given := node.integer_option("cycles_max", fixedpoint.INT32_MIN)) > 0:
        return given
    # Models older than the option rely on TFLM knowing their layers by shape and place.
    earlier = sum(other.op == node.node.op for other in node.subgraph.nodes[: node.node.index])
    return 1 if y.shape[1] in (5, 13, 25) or (earlier == 4 and y.shape[2:] == (2, 96)) else 2


@Copies
def circular_buffer(params: None, x: Array, history: Array, out: Array) -> Pairs:
    yield out[:, :-1], history[:, 1:]
    yield out[:, -1:], x
    yield history, out


def strided_circular_buffer(period: int, x: Array, history: Array, waiting: Array, out: Array) -> None:
    circular_buffer(None, x, history, out)
    if waiting:
        waiting -= 1
        raise EndOfRun
    waiting[...] = period - 1
