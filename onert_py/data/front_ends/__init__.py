"""The built-in front ends. Each is a model of one frame, made of ordinary operators."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from onert_py.base.arrays import Array
from onert_py.data.fitting import without_ones
from onert_py.data.front_ends.mel import LogMel, Mfcc
from onert_py.data.front_ends.micro import Micro
from onert_py.data.front_ends.settings import Settings, parse_settings
from onert_py.data.streams import FEW_ROWS, FrontEnd
from onert_py.errors import InputError
from onert_py.graph.about import About
from onert_py.graph.specs import TensorSpec
from onert_py.interpreter import Interpreter
from onert_py.runtimes.esphome import takes_firmware_features

KINDS: dict[str, type[Settings]] = {"micro": Micro, "mfcc": Mfcc, "log-mel": LogMel}


class BuiltIn(FrontEnd):
    scale_tolerance = 0.01
    """An input whose scale is this near the firmware's gets the firmware's own quantized values."""

    def __init__(self, settings: Settings, hop: int | None = None, backend: str = "auto") -> None:
        hop = hop or settings.samples(settings.step_ms)
        super().__init__(Interpreter(settings.model(), backend=backend), hop, rate=settings.rate)
        self.input = replace(self.input, about=About(content="sound"))
        self.settings, self._backend = settings, backend
        self.scales_by_peak = isinstance(settings, LogMel) and settings.normalize == "peak"
        self._with_quantized: BuiltIn | None = None

    def suited_to(self, spec: TensorSpec) -> FrontEnd:
        if not isinstance(self.settings, Micro) or self.settings.output != "auto":
            return self
        if not takes_firmware_features(spec, self.scale_tolerance):
            return self
        if self._with_quantized is None:
            self._with_quantized = BuiltIn(replace(self.settings, output="codes"), self.hop, self._backend)
        return self._with_quantized

    def doubts(self, spec: TensorSpec) -> Iterator[str]:
        if not isinstance(self.settings, Micro):
            return
        if not self.is_hop_given and self.rows_for(spec) < FEW_ROWS:
            yield (
                f"{spec._title} does not show the front end's step: ESPHome's newer wake words take 10 ms, "
                "and older ones 20. Pass micro:step_ms=10 or micro:step_ms=20, or run the model's manifest."
            )

    def feature_blocks(self, signal: Iterable[Array]) -> Iterator[Array]:
        return super().feature_blocks(map(_one_channel, signal))


def _one_channel(samples: Array) -> Array:
    if len(without_ones(samples.shape)) > 1:
        raise InputError(
            f"the front end takes one channel of sound, but it holds {list(samples.shape)} values"
        )
    return samples.ravel()


def built_in(text: str, hop: int | None, rate: int | None, backend: str) -> BuiltIn:
    name, _, given = text.partition(":")
    front_end = BuiltIn(parse_settings(name, KINDS[name], given, rate), hop, backend)
    front_end.is_hop_given = bool(hop) or "step" in given
    return front_end
