"""The settings of training as users pass them to a `Trainer`, an export or a plan."""

from dataclasses import dataclass

from onert_py.compiler.loaded import LoadedModel
from onert_py.training.on_device import OnDevice
from onert_py.training.settings import Settings


@dataclass(frozen=True, kw_only=True)
class OMTrainingContext(Settings):
    """onert-micro's struct of that name, with other defaults."""

    def _on_device(self, loaded: LoadedModel) -> OnDevice:
        """How `export_c`, which is below this package, reaches it."""
        return OnDevice(loaded, self)
