"""Operators that remember the latest samples of a stream between runs."""

from math import prod

from onert_py.base.arrays import FLOAT32
from onert_py.base.c_fields import I32
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernels.form import Call, Lowered, Scratch
from onert_py.kernels.lowerings import lower, lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.signal import streaming
from onert_py.ops.signal.streaming import FrameParams, StackerParams


@record(eq=True, kw_only=True)
class StreamFramesParams:
    streams: I32
    frames: I32
    frame_size: I32
    frame_step: I32
    samples: I32 = 0
    """That each stream gains in a run."""
    kept: I32 = 0
    """In each stream's history."""


@record(eq=True, kw_only=True)
class StackFramesParams:
    channels: I32
    frames: I32
    right_context: I32
    step: I32


@record(eq=True, kw_only=True)
class CountDownParams:
    period: I32


@lowers(streaming.delay)
def lower_delay(step: Step[None], target: Target) -> Lowered | None:
    """A delay gives one frame, the oldest."""
    x, history, y = step.operands
    *streams, samples = x.shape
    params = StreamFramesParams(
        streams=prod(streams),
        frames=1,
        frame_size=samples,
        frame_step=samples,
        samples=samples,
        kept=history.shape[-1],
    )
    return one_call("om_stream_frames", params, x, history, y, None, None)


@lowers(streaming.framer)
def lower_framer(step: Step[FrameParams], target: Target) -> Lowered | None:
    x, history, waiting, y, valid = step.operands
    params = StreamFramesParams(
        streams=prod(x.shape[:-1]),
        frames=y.shape[-2],
        samples=x.shape[-1],
        kept=history.shape[-1],
        **vars(step.params),
    )
    return one_call("om_stream_frames", params, x, history, y, waiting, valid)


@lowers(streaming.overlap_add)
def lower_overlap_add(step: Step[FrameParams], target: Target) -> Lowered | None:
    x = step.operands[0]
    params = StreamFramesParams(streams=prod(x.shape[:-2]), frames=x.shape[-2], **vars(step.params))
    return one_call(f"om_overlap_add_{'f32' if x.dtype == FLOAT32 else 's16'}", params, *step.operands)


@lowers(streaming.stacker)
def lower_stacker(step: Step[StackerParams], target: Target) -> Lowered | None:
    x, stack, *_ = step.operands
    params = StackFramesParams(channels=x.size, frames=stack.size // x.size, **vars(step.params))
    return one_call("om_stack_frames", params, *step.operands)


@lowers(streaming.strided_circular_buffer)
def lower_strided_buffer(step: Step[int], target: Target) -> Lowered | None:
    x, history, waiting, y = step.operands
    # The host ends a run from Python, which also keeps the last value of every tensor for a trace.
    moving = target.is_device and lower(Step(streaming.circular_buffer, None, (x, history), (y,)), target)
    if not moving:
        return None
    counting: Call = Call("om_count_down", CountDownParams(period=step.params), (waiting, Scratch()))
    return Lowered((*moving.calls, counting), scratch_bytes=1, ends_run=Scratch())
