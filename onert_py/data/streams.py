"""A long signal, fed to a model frame by frame. The signal may come in blocks, so that none holds it all."""

import copy
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from onert_py.base.arguments import explains_types
from onert_py.base.arrays import Array, describe
from onert_py.base.files import FilePath
from onert_py.compiler.loaded import LoadedModel
from onert_py.data.encoding import PCM_FULL_SCALE, Encoder
from onert_py.data.fitting import is_regrouping, without_ones
from onert_py.data.numbers import BLOCK_VALUES
from onert_py.data.overlapping import OverlappingWindows, may_gain
from onert_py.errors import AmbiguousInputError, InputError
from onert_py.formats import ModelSource
from onert_py.graph.specs import TensorSpec, tensor_spec
from onert_py.interpreter import EntryPoint, Interpreter
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.sliding.hop import Hop

if TYPE_CHECKING:
    from onert_py.data.joining import Joined

_MOST_FRAMES = 1024
_LOUDEST = 8
FEW_ROWS = 10
"""A model that takes fewer rows of features than this keeps the earlier ones as state."""


@explains_types
def stream(net: EntryPoint, signal: Array, hop: int | None = None) -> list[Array]:
    """Run on each frame in turn, keeping state, and stack each output over the frames.

    Time is the signal's first axis. A frame is as many of its rows as fill the model's one input, and
    starts `hop` rows after the last; by default frames do not overlap. Rows that fill no frame are left over.
    """
    blocks = run_frames(net, frames([np.asarray(signal)], only_input(net), hop), hop)
    return [np.concatenate(values) for values in zip(*blocks, strict=True)]


def run_frames(net: EntryPoint, inputs: Iterable[Array], hop: int | None = None) -> Iterator[list[Array]]:
    """Each output, stacked over some frames at a time. With their `hop`, frames that overlap share work."""
    count = min(max(BLOCK_VALUES // (sum(math.prod(y.shape) for y in net.outputs) or 1), 2), _MOST_FRAMES)
    runner = OverlappingWindows(net, hop) if hop and may_gain(net) else net
    results, shapes = map(runner.run, inputs), set()
    while block := list(islice(results, count)):
        by_output = list(zip(*block, strict=True))
        shapes |= {(position, y.shape) for position, values in enumerate(by_output) for y in values}
        if len(shapes) > len(by_output):
            raise InputError("the outputs change shape from frame to frame, so they cannot be stacked")
        yield [np.array(values) for values in by_output]


class FrontEnd:
    """A model that turns each frame of a signal into features, such as TFLM's audio front end.

    `rate` is the sample rate that it takes, to which recordings are resampled.
    """

    scales_by_peak = False
    """Whether each clip is first divided by its largest sample."""
    source: FilePath | None = None
    """The file that it was opened from."""

    @explains_types
    def __init__(self, net: Interpreter, hop: int | None = None, *, rate: int | None = None) -> None:
        if len(net.outputs) != 1 or 0 in net.outputs[0].shape:
            raise InputError("a front end must have one output, which is not empty")
        self.input, self.output = only_input(net), net.outputs[0]
        self.rate = rate or self.input.about.sample_rate
        self._net, self._hop, self._idle = net, hop, [net]
        self.content = net._content
        self.window = math.prod(self.input.shape)
        self.hop = hop or self.window
        self.is_hop_given = bool(hop)

    @explains_types
    def features(self, signal: Array) -> Array:
        """A row for each frame, starting from reset state. Sound is 16-bit PCM, or floats from -1 to 1."""
        signal = self._in_own_type(signal)
        if self.scales_by_peak:
            signal = signal / max(signal.max(initial=0), signal.dtype.type(2.0**-15))
        return np.concatenate(list(self.feature_blocks([signal])))

    def feature_blocks(self, signal: Iterable[Array]) -> Iterator[Array]:
        """The same for a signal in blocks, which is never scaled by its peak."""
        with self._reset_net() as net:
            blocks = map(self._in_own_type, signal)
            yield from (rows for (rows,) in run_frames(net, frames(blocks, self.input, self._hop)))

    def _in_own_type(self, signal: Array) -> Array:
        signal = np.asarray(signal)
        if signal.dtype == self.input.dtype:
            return signal
        if signal.dtype.kind not in "if" or signal.dtype == np.int8:
            raise InputError(f"sound is an array of int16 or of floats, not of {signal.dtype}")
        if signal.dtype.kind == self.input.dtype.kind == "f":
            return signal.astype(self.input.dtype)
        real = signal / PCM_FULL_SCALE if signal.dtype.kind == "i" else signal
        # Filters overshoot, so floats may pass full scale a little.
        if not np.abs(real).max(initial=0) <= (1 if signal.dtype.kind == "i" else _LOUDEST):
            raise InputError(
                f"the sound runs from {signal.min():g} to {signal.max():g}. "
                "Pass floats from -1 to 1, or int16."
            )
        return Encoder().encode_sound(real, self.input)

    def signal_size(self, feature_count: int) -> int:
        """The length of the shortest one-channel signal that gives so many features."""
        return self.window + self.hop * max(feature_count // math.prod(self.output.shape) - 1, 0)

    @explains_types
    def joined_to(
        self, model: ModelSource, hop: int | None = None, *, limits: Limits = DEFAULT_LIMITS
    ) -> "Joined":
        """One model that takes the signal. With a `hop`, each run adds so many rows to earlier features."""
        return self._joined(model, Hop(hop) if hop else None, limits)[0]

    def _joined(
        self, model: ModelSource, hop: Hop | None, limits: Limits
    ) -> "tuple[Joined, tuple[str, ...]]":
        # It imports the writer, which would slow the start of every run.
        from onert_py.data.joining import features_of, join

        loaded = LoadedModel(model, limits)
        require_settings(self, spec := tensor_spec(features_of(loaded), {}))
        return join(self.suited_to(spec), loaded, hop)

    def suited_to(self, spec: TensorSpec) -> "FrontEnd":
        """The form of this front end that feeds such an input."""
        return self

    def doubts(self, spec: TensorSpec) -> Iterator[str]:
        """The settings that are left open for such an input. Reading and joining stop at the first."""
        if not self.is_hop_given:
            yield (
                f"the front end does not say how far apart its frames of {self.window:,} samples are. Pass "
                "--front-end-hop: micro_speech takes 320, and ESPHome's newer wake words 160."
            )

    def rows_for(self, spec: TensorSpec) -> int:
        return max(math.prod(spec.shape) // math.prod(self.output.shape), 1)

    @contextmanager
    def _reset_net(self) -> Iterator[Interpreter]:
        """Signals that are read at the same time each need state of their own."""
        try:
            net = self._idle.pop()
        except IndexError:
            net = copy.deepcopy(self._net)
        try:
            net.reset()
            yield net
        finally:
            self._idle.append(net)


def require_settings(front_end: FrontEnd, spec: TensorSpec) -> None:
    if warning := next(front_end.doubts(spec), None):
        raise AmbiguousInputError(warning)


def only_input(net: EntryPoint) -> TensorSpec:
    if len(net.inputs) != 1:
        raise InputError(f"this needs a model with one input, but it has {len(net.inputs)}")
    return net.inputs[0]


def frames(signal: Iterable[Array], spec: TensorSpec, hop: int | None) -> Iterator[Array]:
    """The input's value for each frame of a signal, which comes in blocks of steps."""
    if hop is not None and hop < 1:
        raise InputError(f"the hop must be at least 1, not {hop}")
    blocks = iter(signal)
    head = list(islice(blocks, 2)) or [np.zeros(0, spec.dtype)]
    if len(head) == 1:
        head = [head[0].reshape(without_ones(head[0].shape) or (1,))]
        if is_regrouping(head[0].shape, spec.shape):
            yield head[0].reshape(spec.shape)
            return
    step_shape, size = without_ones(head[0].shape[1:]), math.prod(spec.shape)
    window = size // max(math.prod(step_shape), 1)
    if not size or not is_regrouping((window, *step_shape), spec.shape):
        takes = describe(spec.dtype, spec.shape)
        raise InputError(f"{spec._title} takes {takes}, which rows of shape {list(step_shape)} do not fill")
    for steps in windows(chain(head, blocks), window, hop or window, f"one frame of {spec._title}"):
        yield steps.reshape(spec.shape)


def windows(blocks: Iterable[Array], window: int, hop: int, what: str) -> Iterator[Array]:
    """Each run of `window` steps that starts at a multiple of `hop`. There must be one."""
    held: Array | None = None
    start = length = 0
    for block in blocks:
        length += len(block)
        held = block if held is None else np.concatenate([held, block])
        while start + window <= len(held):
            yield held[start : start + window]
            start += hop
        held, start = held[start:], max(start - len(held), 0)
    if length < window:
        raise InputError(f"the signal has {length:,} steps, but {what} takes {window:,}")
