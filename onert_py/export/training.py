"""The interface that an export needs for on-device training.

`onert_py.training`, which is above this package, provides it.
"""

from typing import Protocol

from onert_py.compiler.link import Image
from onert_py.compiler.loaded import LoadedModel
from onert_py.export.sources import Addition
from onert_py.export.statements import Writer
from onert_py.graph.program import Program


class DeviceTraining(Protocol):
    program: Program
    """The model, with the weights that learn as state."""

    def widened(self, inference: Image) -> Image:
        """The plan of `program`, in an arena that has room for training too."""

    def extra(self, writer: Writer, name: str) -> Addition: ...


class TrainingSettings(Protocol):
    def _on_device(self, loaded: LoadedModel) -> DeviceTraining: ...
