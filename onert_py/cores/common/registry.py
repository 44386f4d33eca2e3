"""How a core's file registers its lowerings."""

from collections.abc import Callable
from functools import wraps
from typing import TypeAlias

from onert_py.graph.step import Step
from onert_py.kernels.layer import LAYER_KERNELS, Layer, describe_layer
from onert_py.kernels.lowerings import Lowered, lowers
from onert_py.kernels.target import Target

LayerLowering: TypeAlias = Callable[[Layer, Target], Lowered | None]


def lowers_layers(*isas: str) -> Callable[[LayerLowering], LayerLowering]:
    """Register a lowering of convolutions, depthwise and dense layers for these instruction sets."""

    def register(lowering: LayerLowering) -> LayerLowering:
        @lowers(*LAYER_KERNELS, family="chips")
        @wraps(lowering)
        def of_step(step: Step, target: Target) -> Lowered | None:
            layer = describe_layer(step) if target.isa in isas else None
            return None if layer is None or layer.saturates else lowering(layer, target)

        return lowering

    return register
