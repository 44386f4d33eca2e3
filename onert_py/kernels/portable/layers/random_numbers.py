"""RANDOM_UNIFORM and RANDOM_STANDARD_NORMAL."""

from onert_py.base.c_fields import I32, Ints
from onert_py.base.fixedpoint import wrap_int32
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.layers.random_numbers import Distribution, Seeds, draw


@record(eq=True, kw_only=True)
class RandomParams:
    count: I32
    seeds: Ints
    """The low and high words of the key, and then of the stream."""


@lowers(draw)
def lower_draw(step: Step[tuple[Distribution, Seeds]], target: Target) -> Lowered:
    (distribution, seeds), (counter, y) = step.params, step.operands
    words = tuple(int(wrap_int32(seed >> bits & 0xFFFFFFFF)) for seed in seeds for bits in (0, 32))
    return one_call(f"om_random_{distribution.__name__}", RandomParams(count=y.size, seeds=words), counter, y)
