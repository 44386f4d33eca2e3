"""The portable training kernels, built again for the host's vectors."""

from onert_py.cores.host.instruction_sets import instruction_set
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers
from onert_py.kernels.portable.training.training import IN_VECTORS, TILED, direct_call, tiled_call
from onert_py.kernels.target import Target
from onert_py.ops.training.layers import TrainedLayer


@lowers(*IN_VECTORS)
def lower_directly(step: Step, target: Target) -> Lowered:
    return direct_call(step, f"_{instruction_set(target).training_suffix}")


@lowers(*TILED)
def lower_layer(step: Step[TrainedLayer], target: Target) -> Lowered:
    return tiled_call(step, target, f"_{instruction_set(target).training_suffix}")
